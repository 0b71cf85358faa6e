import { createHash } from "node:crypto";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileServerCommand } from "../../../provider/site/services";
import { startDaemon } from "../daemon";
import { ensureIronic, type Ironic } from "../ironic";
import { GATEWAY, type ProvisioningNetwork } from "./network";

const PORT = 8080;

export const FILES_URL = `http://${GATEWAY}:${PORT}`;

/** The site's file server on the provisioning network, for Ironic's boot CDs and what a test publishes. */
export async function startWebServer(network: ProvisioningNetwork, root: string, ironic: Ironic) {
  const log = `${root}.log`;
  const served = { address: GATEWAY, port: PORT, folder: root, database: join(ironic.log, "../ironic.db"), log };
  const daemon = startDaemon("env", [...network.enter, ...fileServerCommand(await ensureIronic(), served)], { log });
  await daemon.ready(() => readFileSync(log, "utf8").includes("Running on"));

  /** Returns the file as a Deployment's `image` takes it. */
  function publish(name: string, content: string | Buffer) {
    writeFileSync(join(root, name), content);
    return { source: `${FILES_URL}/${name}`, checksum: createHash("sha256").update(content).digest("hex") };
  }

  return { url: FILES_URL, root, log, publish, stop: () => daemon.stop() };
}
