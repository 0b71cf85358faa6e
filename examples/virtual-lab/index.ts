import * as pulumi from "@pulumi/pulumi";
import { ironic, libvirt, VirtualBareMetalHost } from "pulumi-baremetal";

const config = new pulumi.Config();
const prefix = config.get("prefix") ?? "virtual-lab";

const pool = new libvirt.Pool(prefix, { path: config.require("poolPath") });
const network = new libvirt.Network(prefix, { mode: "isolated" });

export const machines = Array.from({ length: config.getNumber("hosts") ?? 1 }, (_, index) => {
  const name = `${prefix}-${index}`;
  const consoleLog = `${config.get("logFolder") ?? "/var/log/libvirt/qemu"}/${name}-console.log`;

  const host = new VirtualBareMetalHost(name, {
    redfish: {
      url: config.require("redfishUrl"),
      username: config.get("redfishUsername"),
      password: config.getSecret("redfishPassword"),
    },
    memory: config.get("memory") ?? "2GiB",
    disk: { pool: pool.name, size: "20GiB" },
    network: network.name,
    domain: { console: { logFile: consoleLog } },
    // Redfish inspection and a live ISO need neither Ironic's agent nor DHCP. Cleaning would need both.
    node: { inspect: true, inspectInterface: "redfish", deployInterface: "ramdisk", automatedClean: false },
  });

  new ironic.Deployment(name, {
    node: host.node.id,
    liveIso: config.require("isoUrl"),
    // The emulator fetches the ISO itself, so Ironic needs no web server of its own.
    instanceInfo: { ramdisk_image_download_source: "http" },
  });
  return { name, node: host.node.id, domain: host.domain.id, consoleLog };
});
