import * as pulumi from "@pulumi/pulumi";
import { ironic, libvirt } from "pulumi-baremetal";

const config = new pulumi.Config();
const image = {
  source: "http://images.example/debian-13.qcow2",
  checksum: "9f86d081884c7d659a2feaa0c55ad015a3bf4f1b2b0b822cd15d6c15b0f00a08",
};

// Three machines. For real ones, give `bmc: { address, username, password }` in place of `driver`.
const hosts = [0, 1, 2].map((index) => {
  const name = `master-${index}`;
  const node = new ironic.Node(name, {
    driver: "fake-hardware",
    ports: [{ address: `52:54:00:aa:b${index}:01` }],
    properties: { cpu_arch: "x86_64" },
    resourceClass: "control-plane",
    inspect: true,
  });
  new ironic.Port(`${name}-storage`, { node: node.id, address: `52:54:00:aa:b${index}:02`, pxeEnabled: false });
  return new ironic.Deployment(name, { node: node.id, image, userData: `#cloud-config\nhostname: ${name}\n` });
});

// Three virtual machines, each with a disk of its own.
const pool = new libvirt.Pool("cluster", { path: config.require("poolPath") });
const guests = [0, 1, 2].map((index) => {
  const disk = new libvirt.Volume(`vm-${index}.qcow2`, { pool: pool.name, size: "20GiB" });
  return new libvirt.Domain(`vm-${index}`, {
    memory: "256MiB",
    vcpus: 1,
    disks: [{ volume: disk.id }],
    running: true,
    // An empty disk has no system to answer the power button. Leave this out for a real guest.
    shutdownTimeout: "1s",
  });
});

export const hostStates = hosts.map((host) => host.currentProvisionState);
export const guestUuids = guests.map((guest) => guest.uuid);
