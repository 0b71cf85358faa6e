// The devices among a domain's inputs, but for its network interfaces.
import { z } from "zod";
import { flagged, object, optional, required } from "../../../core/schema/fields";
import { fragmentOf } from "../../client/extra-xml";
import { hostPath, imageReference, isUuid, line } from "../../client/fields";
import { ipAddress } from "../network/ip";

export const CPU_MODES = ["host-passthrough", "host-model", "maximum", "custom"] as const;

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
    extraXml: optional(fragmentOf("disk"), "XML to merge into this `<disk>`, such as `<driver io='native'/>`."),
  },
  ({ volume, path }, complain) => {
    if (!volume === !path) complain("volume", "or path is required, but not both");
  },
);

export type Disk = z.output<typeof disk>;

export const referenceOf = ({ volume, path }: Disk) => volume ?? path ?? "";

export const filesystem = object(
  "Filesystem",
  {
    source: required(hostPath, "A folder on the libvirt host."),
    target: required(
      line.refine((tag) => Buffer.byteLength(tag) <= 36, "must be at most 36 bytes long"),
      "The tag by which the guest mounts it, as in `mount -t virtiofs TAG /mnt`.",
    ),
    driver: optional(z.enum(["virtiofs", "9p"]), 'How it is shared. Defaults to "virtiofs".'),
    readOnly: optional(z.boolean(), "Whether the guest may only read it. With virtiofs this needs libvirt 11.", {
      default: false,
    }),
    accessMode: optional(
      z.enum(["mapped", "passthrough", "squash"]),
      'For 9p, how the guest\'s owners and modes are kept: in extended attributes ("mapped", the default), on the files themselves ("passthrough"), or there as far as QEMU may ("squash").',
    ),
  },
  ({ driver, target, accessMode = "passthrough" }, complain) => {
    if (driver !== "9p" && accessMode !== "passthrough") complain("accessMode", 'needs driver "9p"');
    if (driver === "9p" && Buffer.byteLength(target) > 31) complain("target", "must be at most 31 bytes long for 9p");
  },
);

export type Filesystem = z.output<typeof filesystem>;

const lowerCase = { canonical: (text: string) => text.toLowerCase() };
const fullPciAddress = (text: string) => (text.split(":").length === 2 ? `0000:${text}` : text).toLowerCase();

export const hostDevice = object(
  "HostDevice",
  {
    pci: optional(
      z.string().regex(/^([\da-f]{4,8}:)?[\da-f]{2}:[01][\da-f]\.[0-7]$/i, 'must be like "0000:01:00.0"'),
      "A PCI address, as `lspci -D` prints it. The host's driver loses the device while the guest runs.",
      { canonical: fullPciAddress },
    ),
    usb: optional(
      flagged(z.string().regex(/^([\da-f]{4}:[\da-f]{4}|\d{1,3}\.\d{1,3})$/i, 'must be like "046d:c52b", or "1.4"'), {
        canonical: (text) => (text.includes(":") ? text.toLowerCase() : text.split(".").map(Number).join(".")),
      }),
      'A USB device, as `lsusb` prints it: by vendor and product ("046d:c52b"), or by bus and device number ("1.4").',
    ),
    mdev: optional(
      z.string().refine(isUuid, "must be a UUID"),
      "The UUID of a mediated PCI device, such as a vGPU.",
      lowerCase,
    ),
  },
  ({ pci, usb, mdev }, complain) => {
    if ([pci, usb, mdev].filter(Boolean).length !== 1) complain("pci", "or usb or mdev is required, and only one");
  },
);

export type HostDevice = z.output<typeof hostDevice>;

export function hostDeviceId({ pci, usb, mdev }: HostDevice): string {
  return pci ? fullPciAddress(pci) : (usb ?? mdev ?? "").toLowerCase();
}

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
