// The firmware and the devices that a host can give its guests.
import { z } from "zod";
import { compact } from "../core/runtime/values";
import { object, optional, required } from "../core/schema/fields";
import type { Host } from "./client/host";
import { ignore } from "./client/rpc/errors";
import { Xml } from "./client/xml";
import { isX86 } from "./resources/domain/xml/firmware";

export const FIRMWARE = ["bios", "uefi", "uefi-secure"] as const;

/** For the machine type that a new domain gets. */
export async function firmwareOf(host: Host, arch: string, machines: string[]): Promise<(typeof FIRMWARE)[number][]> {
  if (machines.length === 0) return [];
  const machine = machines.find((name) => name === (isX86(arch) ? "q35" : "virt"));
  const xml = Xml.parse(await host.call("domainCapabilities", undefined, arch, machine, "qemu", 0));
  const offers = (path: string, name: string, value: string) =>
    xml.all(path).some((one) => one.get("@name") === name && one.all("value").some(({ text }) => text === value));
  const uefi = offers("os/enum", "firmware", "efi");
  // QEMU brings its own BIOS, which libvirt lists only where the distribution describes it.
  const has = { bios: isX86(arch), uefi, "uefi-secure": uefi && offers("os/loader/enum", "secure", "yes") };
  return FIRMWARE.filter((name) => has[name]);
}

export const deviceInfo = object("HostDeviceInfo", {
  type: required(
    z.enum(["pci", "usb", "mdev"]),
    "Its kind. The field of that name is what a Domain's `hostDevices` takes.",
  ),
  pci: optional(z.string(), 'Its PCI address, such as "0000:01:00.0".'),
  usb: optional(z.string(), 'Its USB bus and device number, such as "1.4".'),
  mdev: optional(z.string(), "The UUID of a mediated device."),
  vendorId: optional(z.string(), 'Such as "10de".'),
  productId: optional(z.string(), 'Such as "2204".'),
  vendor: optional(z.string(), "The vendor's name, if the host knows it."),
  product: optional(z.string(), "The product's name, if the host knows it, or a mediated device's type."),
  pciClass: optional(z.string(), 'Its PCI class, subclass and interface, such as "030000" for a display adapter.'),
  driver: optional(z.string(), 'The host\'s driver that has it now, such as "vfio-pci".'),
  iommuGroup: optional(z.int(), "Its IOMMU group. A PCI device that has none cannot be passed through."),
  numaNode: optional(z.int(), "The NUMA node that it is attached to."),
});

type DeviceInfo = z.output<typeof deviceInfo>;

const LIST = { pci: 1 << 1, usb: 1 << 2, mdev: 1 << 14 };

export function readDevice(device: Xml): DeviceInfo {
  const details = device.ensure("capability");
  const type = details.get("@type") === "usb_device" ? "usb" : details.get("@type") === "mdev" ? "mdev" : "pci";
  const hex = (name: string, width: number) => (details.number(name) ?? 0).toString(16).padStart(width, "0");
  const digits = (path: string) => details.get(path)?.replace(/^0x/, "");
  const address = {
    pci: () => `${hex("domain", 4)}:${hex("bus", 2)}:${hex("slot", 2)}.${hex("function", 1)}`,
    usb: () => `${details.number("bus")}.${details.number("device")}`,
    // Older daemons have the UUID only in the name.
    mdev: () => details.get("uuid") ?? device.get("name")?.slice(5, 41).replaceAll("_", "-"),
  };
  return compact({
    type,
    [type]: address[type](),
    vendorId: digits("vendor@id"),
    productId: digits("product@id"),
    vendor: details.get("vendor") || undefined,
    product: details.get("product") || details.get("type@id"),
    pciClass: digits("class"),
    driver: device.get("driver/name"),
    iommuGroup: details.number("iommuGroup@number"),
    numaNode: details.number("numa@node"),
  });
}

/** libvirt's driver for devices is a package or a daemon of its own, and a host without it lists none. */
export async function devicesOf(host: Host): Promise<DeviceInfo[]> {
  const names = (await host.call("deviceList", true, LIST.pci | LIST.usb | LIST.mdev).catch(ignore())) ?? [];
  // A device may have been unplugged since the list.
  const texts = await Promise.all(names.sort().map((name) => host.call("deviceXml", name, 0).catch(ignore())));
  return texts.flatMap((text) => (text ? [readDevice(Xml.parse(text))] : []));
}
