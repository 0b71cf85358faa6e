// PCI, USB and mediated devices that are passed through.
import { Xml } from "../../../client/xml";
import { type HostDevice, hostDeviceId } from "../device-inputs";
import type { Definition, Edit } from "../found";

function readHostDevice(element: Xml): HostDevice | undefined {
  const hex = (path: string, width: number) =>
    (element.number(`source/${path}`) ?? 0).toString(16).padStart(width, "0");
  switch (element.get("@type")) {
    case "pci":
      return {
        pci: `${hex("address@domain", 4)}:${hex("address@bus", 2)}:${hex("address@slot", 2)}.${hex("address@function", 1)}`,
      };
    case "usb":
      if (element.find("source/vendor")) return { usb: `${hex("vendor@id", 4)}:${hex("product@id", 4)}` };
      return { usb: `${element.number("source/address@bus")}.${element.number("source/address@device")}` };
    case "mdev":
      return { mdev: element.get("source/address@uuid") };
    default:
      return undefined;
  }
}

export const readHostDevices = (xml: Xml) => xml.all("devices/hostdev").flatMap((one) => readHostDevice(one) ?? []);

export const hostDeviceIdOf = (element: Xml) => hostDeviceId(readHostDevice(element) ?? {});

function newHostDevice({ pci, usb, mdev }: HostDevice): Xml {
  const hostdev = (attributes: Record<string, string>, ...source: Xml[]) =>
    Xml.of("hostdev", { mode: "subsystem", ...attributes }, Xml.of("source", {}, ...source));
  if (mdev) return hostdev({ type: "mdev", model: "vfio-pci" }, Xml.of("address", { uuid: mdev }));
  if (usb?.includes(".")) {
    const [bus, device] = usb.split(".");
    return hostdev({ type: "usb" }, Xml.of("address", { bus, device }));
  }
  const [first, second, slot, fn] = (pci ?? usb ?? "").split(/[:.]/).map((digits) => `0x${digits}`);
  if (usb) return hostdev({ type: "usb" }, Xml.of("vendor", { id: first }), Xml.of("product", { id: second }));
  return hostdev(
    { type: "pci", managed: "yes" },
    Xml.of("address", { domain: first, bus: second, slot, function: fn }),
  );
}

export function editHostDevices({ xml, notes }: Definition, { inputs, written }: Edit): void {
  if (!inputs.hostDevices && !written.hostDevices) return;
  const [wanted = [], earlier = []] = [inputs.hostDevices, written.hostDevices];
  const ids = wanted.map(hostDeviceId);
  const ours = [...(notes.hostDevices ?? []), ...earlier.map(hostDeviceId)];
  const present = xml.all("devices/hostdev").map(hostDeviceIdOf);
  for (const element of xml.all("devices/hostdev")) {
    if (ours.includes(hostDeviceIdOf(element)) && !ids.includes(hostDeviceIdOf(element))) element.remove();
  }
  for (const one of wanted) if (!present.includes(hostDeviceId(one))) xml.ensure("devices").append(newHostDevice(one));
  notes.hostDevices = ids.length > 0 ? ids : undefined;
}
