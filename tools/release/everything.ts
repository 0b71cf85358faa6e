// A program with one of every resource. Tests run it under both hosts, and each release's fixture is recorded from it.
import * as pulumi from "@pulumi/pulumi";
import { ironic, libvirt } from "pulumi-baremetal";

const config = new pulumi.Config();
const prefix = config.require("prefix");
const mac = (index: number) => `${config.require("macPrefix")}:0${index}`;

const node = new ironic.Node(`${prefix}-node`, {
  driver: "fake-hardware",
  driverInfo: { ipmi_password: "plain-bmc-password" },
  ports: [{ address: mac(1) }],
  extra: { rack: config.get("rack") ?? "r1", note: pulumi.secret("wrapped-note") },
});
const bond = new ironic.PortGroup(`${prefix}-bond`, { node: node.id, mode: "802.3ad" });
const port = new ironic.Port(
  `${prefix}-port`,
  { node: node.id, address: mac(2), portGroup: bond.id, extra: { cable: "c1" } },
  { ignoreChanges: ["extra.cable"] },
);
const deployment = new ironic.Deployment(
  `${prefix}-os`,
  {
    node: node.id,
    image: { source: "http://images.example/debian.qcow2", checksum: "ab".repeat(32) },
    userData: "#cloud-config\npassword: plain-user-data\n",
  },
  { dependsOn: port },
);

// Ironic allocates only a node whose power state it knows.
const spare = new ironic.Node(`${prefix}-spare`, { driver: "fake-hardware", resourceClass: prefix, powerState: "off" });
new ironic.Allocation(`${prefix}-allocation`, { resourceClass: prefix }, { dependsOn: spare });

const pool = new libvirt.Pool(`${prefix}-pool`, { path: config.require("poolPath") });
const network = new libvirt.Network(`${prefix}-net`, { mode: "isolated" });
const disk = new libvirt.Volume(`${prefix}.qcow2`, { pool: pool.name, size: config.get("size") ?? "1GiB" });
const seed = new libvirt.CloudInitDisk(`${prefix}-seed.iso`, { pool: pool.name, userData: "plain-seed-data" });
const domain = new libvirt.Domain(`${prefix}-vm`, {
  type: "qemu",
  memory: "64MiB",
  disks: [{ volume: disk.id }],
  cloudInit: seed.id,
  interfaces: [{ network: network.name, mac: mac(3) }],
});

export const nodeId = node.id;
export const provisionState = deployment.currentProvisionState;
export const domainState = domain.state;
