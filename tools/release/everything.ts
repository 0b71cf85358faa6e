// A program with one of every resource. Tests run it under both hosts, and each release's fixture is recorded from it.
import * as pulumi from "@pulumi/pulumi";
import { ironic, libvirt } from "pulumi-baremetal";

const config = new pulumi.Config();
const prefix = config.require("prefix");
const mac = (index: number) => `${config.require("macPrefix")}:0${index}`;

const rollout = {
  group: prefix,
  skipReadyCheck: true,
  before: { command: ["true", "drain"] },
  after: { command: ["true", "uncordon"] },
};
const addressed = (index: number) => ({
  interfaces: [{ mac: mac(index), addresses: [`192.0.2.${10 + index}/24`], gateway4: "192.0.2.1" }],
});

const node = new ironic.Node(`${prefix}-node`, {
  driver: "fake-hardware",
  fastTrack: true,
  softPower: true,
  serviceOnChange: "service",
  rollout,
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
    // A fixture needs a URL that stays the same, and this one must not be looked up.
    verifyImage: false,
    userData: "#cloud-config\npassword: plain-user-data\n",
    network: addressed(1),
    rollout,
  },
  { dependsOn: port },
);

// Ironic allocates only a node whose power state it knows.
const spare = new ironic.Node(`${prefix}-spare`, { driver: "fake-hardware", resourceClass: prefix, powerState: "off" });
new ironic.Allocation(`${prefix}-allocation`, { resourceClass: prefix }, { dependsOn: spare });

const trait = `CUSTOM_${prefix.toUpperCase().replace(/\W/g, "_")}`;
const reset = { interface: "bios", step: "factory_reset" } as const;
new ironic.Runbook(`${prefix}-runbook`, { name: trait, steps: [reset] });
new ironic.DeployTemplate(`${prefix}-template`, { name: trait, steps: [{ ...reset, priority: 100 }] });

const pool = new libvirt.Pool(`${prefix}-pool`, { path: config.require("poolPath") });
const network = new libvirt.Network(`${prefix}-net`, { mode: "isolated" });
const disk = new libvirt.Volume(`${prefix}.qcow2`, { pool: pool.name, size: config.get("size") ?? "1GiB" });
const file = new libvirt.Volume(`${prefix}.txt`, {
  pool: pool.name,
  content: "plain-file-content",
  permissions: { mode: "0640" },
  rebuildTrigger: 1,
});
new libvirt.Volume(`${prefix}-copy.txt`, { pool: pool.name, cloneOf: file.id });
const seed = new libvirt.CloudInitDisk(`${prefix}-seed.iso`, {
  pool: pool.name,
  userData: "plain-seed-data",
  network: addressed(3),
});
const domain = new libvirt.Domain(`${prefix}-vm`, {
  type: "qemu",
  memory: "64MiB",
  shutdownTimeout: "1s",
  disks: [{ volume: disk.id, extraXml: '<driver discard="unmap"/>' }],
  cloudInit: seed.id,
  interfaces: [{ network: network.name, mac: mac(3), extraXml: '<link state="up"/>' }],
  filesystems: [{ source: config.require("poolPath"), target: "images", driver: "9p", readOnly: true }],
});
new libvirt.Snapshot(`${prefix}-snapshot`, { domain: domain.name, description: "as it was made", revertTrigger: 1 });

export const nodeId = node.id;
export const provisionState = deployment.currentProvisionState;
export const domainState = domain.state;
