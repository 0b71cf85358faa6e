import { createSocket } from "node:dgram";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { startDaemon } from "./daemon";
import { tempFolder } from "./process";
import { ensureBmcEmulators } from "./redfish";

// One BMC, as vbmcd starts it, without the manager and its control port.
const SERVE = `
import json, sys
from virtualbmc.vbmc import VirtualBMC
bmc = VirtualBMC(**json.loads(sys.argv[1]))
print("listening", flush=True)
bmc.listen(timeout=1)
`;

async function freeUdpPort(): Promise<number> {
  const socket = createSocket("udp4");
  await new Promise<void>((resolve) => socket.bind(0, "127.0.0.1", resolve));
  const { port } = socket.address();
  await new Promise<void>((resolve) => socket.close(resolve));
  return port;
}

/** Starts virtualbmc for one libvirt domain, which need not exist yet. Returns a `bmc` input and `stop`. */
export async function startIpmi(uri: string, domain: string, login = { username: "admin", password: "ipmi-secret" }) {
  const bin = await ensureBmcEmulators();
  const folder = tempFolder("ipmi");
  const log = join(folder.path, "vbmc.log");
  const port = await freeUdpPort();
  const config = { ...login, port, address: "127.0.0.1", domain_name: domain, libvirt_uri: uri };
  const daemon = startDaemon(join(bin, "python"), ["-c", SERVE, JSON.stringify(config)], {
    log,
    env: { HOME: folder.path },
  });
  await daemon.ready(() => readFileSync(log, "utf8").includes("listening"));
  return {
    bmc: { address: `ipmi://127.0.0.1:${port}`, ...login },
    log,
    stop: () => daemon.stop().then(folder.remove),
  };
}
