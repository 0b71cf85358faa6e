import type { RealLab } from "./lab";
import type { Machine } from "./machine";
import { NETWORK } from "./network";

export interface MachineSpec {
  /** The sizes of its disks, which are the volumes `NAME.qcow2`, `NAME-1.qcow2` and so on. */
  disks?: string[];
  bootMode?: "bios" | "uefi";
  /** Arguments of the Node, beside inspection and fast track. */
  node?: object;
  /** Arguments of the Deployment, beside the node and the lab's image. Without them there is no Deployment. */
  deployment?: object;
}

/** A test's program for one emulated machine. */
export function machineProgram(lab: RealLab, machine: Machine, spec: MachineSpec): string {
  const { disks = ["512MiB"], bootMode, node, deployment } = spec;
  const json = JSON.stringify;
  const host = {
    redfish: { url: lab.redfish.url },
    network: NETWORK,
    memory: "1GiB",
    bootMode,
    node: { inspect: true, fastTrack: true, rootDevice: { name: "/dev/vda" }, ...node },
  };
  const deploy = `new ironic.Deployment(name, { node: host.node.id, ...${json({ image: lab.image, ...deployment })} });`;
  return `
    import { ironic, libvirt, VirtualBareMetalHost } from "pulumi-baremetal";
    const name = ${json(machine.name)};
    const pool = new libvirt.Pool(name, { path: ${json(machine.poolPath)} });
    const volumes = ${json(disks)}.map((size, index) => {
      const file = name + (index ? "-" + index : "") + ".qcow2";
      return new libvirt.Volume(file, { pool: pool.name, size });
    });
    const host = new VirtualBareMetalHost(name, {
      ...${json(host)},
      domain: {
        console: { logFile: ${json(machine.consoleLog)} },
        disks: volumes.map((volume) => ({ volume: volume.id })),
      },
    });
    ${deployment ? deploy : ""}`;
}
