// The nested objects among a domain's inputs.
import { isIPv4 } from "node:net";
import { z } from "zod";
import { object, optional, required } from "../../../core/schema/fields";
import { mac, parseMac } from "../../../core/schema/mac";
import { hostPath, imageReference, line, objectName } from "../../client/fields";
import { deviceName } from "../network/inputs";
import { hostname, ipAddress } from "../network/ip";

export const CPU_MODES = ["host-passthrough", "host-model", "maximum", "custom"] as const;
export const ADDRESS_SOURCES = ["lease", "agent", "arp"] as const;

export const count = z.int().min(1);

export const disk = object(
  "Disk",
  {
    volume: optional(imageReference, "The id of a volume."),
    path: optional(hostPath, "A file or block device on the libvirt host, in place of `volume`."),
    format: optional(
      line,
      'The image format. Defaults to the volume\'s; for a file in no pool, "qcow2" if its name ends so, else "raw".',
      { optIn: true },
    ),
    bus: optional(
      z.enum(["virtio", "scsi", "sata", "ide", "usb"]),
      'Defaults to "virtio" for a disk, and for a CD-ROM to a bus that the machine type has.',
    ),
    serial: optional(
      z.string().regex(/^[\w.+ -]+$/, "may hold only letters, digits, spaces and _ . + -"),
      "The serial number that the guest sees.",
    ),
    cache: optional(z.enum(["none", "writethrough", "writeback", "directsync", "unsafe"]), "QEMU's cache mode."),
  },
  ({ volume, path }, complain) => {
    if (!volume === !path) complain("volume", "or path is required, but not both");
  },
);

export type Disk = z.output<typeof disk>;

export const referenceOf = ({ volume, path }: Disk) => volume ?? path ?? "";

export const networkInterface = object(
  "Interface",
  {
    network: optional(objectName, "The name or UUID of a libvirt network."),
    bridge: optional(deviceName, "A bridge of the host, in place of `network`."),
    mac: optional(mac, "Its MAC address. One is chosen otherwise, and kept through edits."),
    model: optional(line, 'The device that the guest sees. Defaults to "virtio".'),
    ip: optional(ipAddress, "An IPv4 address to reserve for it in the network's DHCP server.", { optIn: true }),
    hostname: optional(
      hostname,
      "A name for it in the network's DHCP and DNS. Without `ip`, a free address is reserved.",
      { optIn: true },
    ),
    waitForIp: optional(
      z.union([z.boolean(), z.enum(ADDRESS_SOURCES)], 'must be true, false, "lease", "agent" or "arp"'),
      'Waits until a running guest has an address here, as told by a DHCP "lease", the guest "agent" or the host\'s "arp" table; `true` takes whichever knows first.',
      { local: true },
    ),
  },
  ({ network, bridge, mac, ip, hostname, waitForIp }, complain) => {
    if (!network === !bridge) complain("network", "or bridge is required, but not both");
    if (mac && Number.parseInt(parseMac(mac), 16) % 2 === 1) {
      complain("mac", "is a multicast address; its first byte must be even");
    }
    if (ip && !isIPv4(ip)) complain("ip", "must be an IPv4 address, since DHCPv6 does not go by MAC");
    if (bridge && (ip || hostname)) complain(ip ? "ip" : "hostname", "needs a libvirt network, not a bridge");
    if (bridge && waitForIp === "lease") complain("waitForIp", 'cannot be "lease" on a bridge; use "agent" or "arp"');
  },
);

export type Interface = z.output<typeof networkInterface>;

export const cpu = object(
  "Cpu",
  {
    mode: optional(z.enum(CPU_MODES), "How the model is chosen."),
    model: optional(line, 'A named model, such as "EPYC". It implies mode "custom".'),
    sockets: optional(count, "Sockets, cores and threads must multiply to the most vCPUs."),
    cores: optional(count, "Cores in a socket."),
    threads: optional(count, "Threads in a core."),
  },
  ({ mode = "custom", model }, complain) => {
    if (model && mode !== "custom") complain("model", `cannot be given in mode "${mode}"`);
  },
);

export type Cpu = z.output<typeof cpu>;

export function asCpu(value: string | Cpu): Cpu {
  if (typeof value !== "string") return value;
  const mode = CPU_MODES.find((one) => one === value);
  return mode ? { mode } : { model: value };
}

export const graphics = object("Graphics", {
  type: required(z.enum(["vnc", "spice", "none"]), "The protocol."),
  listen: optional(ipAddress, "The host address to listen on. Defaults to loopback."),
  port: optional(z.int().min(5900).max(65535), "A fixed port. Otherwise libvirt picks one."),
});

export type Graphics = z.output<typeof graphics>;

export const asGraphics = (value: Graphics["type"] | Graphics) => (typeof value === "string" ? { type: value } : value);
