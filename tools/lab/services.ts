import { existsSync, readFileSync } from "node:fs";
import { startIronic } from "./ironic";
import { type LibvirtAddress, startLibvirt } from "./libvirt";
import { RUNNING_LAB } from "./paths";

/** How to reach the services that all tests share. It is plain data, so it passes between processes. */
export interface LabAddresses {
  ironic: { endpoint: string; log: string };
  slowIronic: { endpoint: string; log: string };
  libvirt: LibvirtAddress;
}

export interface RunningLab extends LabAddresses {
  /** The process that keeps the services. */
  pid: number;
  /** The folder of Pulumi's home and state. */
  pulumi: string;
}

export async function startServices() {
  const [ironic, slowIronic, libvirt] = await Promise.all([
    startIronic({ hardware: ["ipmi", "redfish"] }),
    startIronic({ delays: { deploy: 2, inspect: 3, vendor: 2 } }),
    startLibvirt(),
  ]);
  const { uri, socket, scratch, privileged, enter, log } = libvirt;
  const addresses: LabAddresses = {
    ironic: { endpoint: ironic.endpoint, log: ironic.log },
    slowIronic: { endpoint: slowIronic.endpoint, log: slowIronic.log },
    libvirt: { uri, socket, scratch, privileged, enter, log },
  };
  return { addresses, stop: () => Promise.all([ironic.stop(), slowIronic.stop(), libvirt.stop()]) };
}

/** The lab that `npm run lab -- up` left running, if it still is. */
export function runningLab(): RunningLab | undefined {
  if (!existsSync(RUNNING_LAB)) return undefined;
  const lab: RunningLab = JSON.parse(readFileSync(RUNNING_LAB, "utf8"));
  // After a reboot the id may be some other process's.
  const commandLine = `/proc/${lab.pid}/cmdline`;
  return existsSync(commandLine) && readFileSync(commandLine, "utf8").includes("lab/keeper") ? lab : undefined;
}

export function requireRunningLab(): RunningLab {
  const lab = runningLab();
  if (!lab) throw new Error("The lab is not running. Start it with: npm run lab -- up");
  return lab;
}
