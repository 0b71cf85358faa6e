import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { promisify } from "node:util";
import { credentials } from "@grpc/grpc-js";
import type { PluginInfo } from "@pulumi/pulumi/proto/plugin_pb";
import { ResourceProviderClient } from "@pulumi/pulumi/proto/provider_grpc_pb";
import { ConfigureRequest } from "@pulumi/pulumi/proto/provider_pb";
import { Empty } from "google-protobuf/google/protobuf/empty_pb";
import { version } from "../../../package.json";
import { CHECKOUT } from "../../lab/paths";
import { interleave, OURS, type Row, timed } from "../row";

const BARE = "node -e 0";

async function startPlugin() {
  const started = performance.now();
  const plugin = spawn(join(CHECKOUT, "bin/pulumi-resource-baremetal"), { stdio: ["ignore", "pipe", "inherit"] });
  const [port] = await once(plugin.stdout, "data");
  const options = { "grpc.enable_http_proxy": 0 };
  const client = new ResourceProviderClient(`127.0.0.1:${Number(port)}`, credentials.createInsecure(), options);
  try {
    const info = await promisify(client.getPluginInfo).call(client, new Empty());
    const firstAnswer = performance.now() - started;
    await promisify(client.configure).call(client, new ConfigureRequest());
    assert.equal((info as PluginInfo).getVersion(), version);
    return { firstAnswer, configured: performance.now() - started };
  } finally {
    client.close();
    plugin.kill();
    await once(plugin, "exit");
  }
}

async function startNode() {
  return { firstAnswer: 1000 * (await timed(() => once(spawn("node", ["-e", "0"]), "exit"))) };
}

export const startup: Row = {
  name: "startup",
  work: "Plugin start, to its first answer",
  measure: (scale) => interleave({ [OURS]: startPlugin, [BARE]: startNode }, { runs: 15 }, scale),
  targets: [{ what: "time ÷ `node -e 0`", value: (m) => m(OURS, "firstAnswer") / m(BARE, "firstAnswer"), atMost: 6 }],
};
