// Apart from services.ts, which sets Ironic up with the product's code: the oracle's histories import this file.
import { existsSync, readFileSync } from "node:fs";
import type { LibvirtAddress } from "./libvirt";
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
