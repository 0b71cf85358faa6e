import { createHash } from "node:crypto";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { startDaemon } from "../daemon";
import { GATEWAY, type ProvisioningNetwork } from "./network";

const PORT = 8080;

/** Serves a new folder on the provisioning network: the agent's images, Ironic's boot CDs, and what a test publishes. */
export async function startWebServer(network: ProvisioningNetwork, root: string) {
  mkdirSync(root);
  const log = `${root}.log`;
  const command = ["python3", "-u", "-m", "http.server", "--bind", GATEWAY, "--directory", root, String(PORT)];
  const daemon = startDaemon("env", [...network.enter, ...command], { log });
  await daemon.ready(() => readFileSync(log, "utf8").includes("Serving HTTP"));
  const url = `http://${GATEWAY}:${PORT}`;

  /** Returns the file as a Deployment's `image` takes it. */
  function publish(name: string, content: string | Buffer) {
    writeFileSync(join(root, name), content);
    return { source: `${url}/${name}`, checksum: createHash("sha256").update(content).digest("hex") };
  }

  return { url, root, log, publish, stop: () => daemon.stop() };
}
