import * as pulumi from "@pulumi/pulumi";
import { ironic, libvirt, VirtualBareMetalHost } from "pulumi-baremetal";

const config = new pulumi.Config();
const name = config.get("name") ?? "machine";

const pool = new libvirt.Pool(name, { path: config.require("poolPath") });

// For a physical machine, an ironic.Node with its `bmc` and `ports` takes this one's place.
const host = new VirtualBareMetalHost(name, {
  redfish: { url: config.require("redfishUrl") },
  network: config.get("network") ?? "provisioning",
  memory: "1GiB",
  disk: { pool: pool.name, size: "512MiB" },
  domain: { console: { logFile: config.require("consoleLog") } },
  node: {
    inspect: true,
    // Without a hint, the agent passes over a disk of less than 4 GiB.
    rootDevice: { name: "/dev/vda" },
    fastTrack: config.getBoolean("fastTrack") ?? true,
  },
});

new ironic.Deployment(name, {
  node: host.node.id,
  image: { source: config.require("imageUrl"), checksum: config.require("imageChecksum") },
  userData: config.require("userData"),
  onChange: "rebuild",
});

export const node = host.node.id;
