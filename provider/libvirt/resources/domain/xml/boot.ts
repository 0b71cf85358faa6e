// What boots. `<os><boot>` names only kinds of device, and libvirt takes of each the first in an order of its own.
import { isDeepStrictEqual } from "node:util";
import { goal } from "../../../client/fields";
import { Xml } from "../../../client/xml";
import type { Edit } from "../found";
import { type DomainInputs, domainInputs } from "../inputs";

/** Of each kind, such as "hd", the device that is to boot. */
export type BootDevices = Record<string, Xml | undefined>;

function kindOf(device: Xml): string {
  if (device.name === "interface") return "network";
  return { cdrom: "cdrom", floppy: "fd" }[device.get("@device") ?? ""] ?? "hd";
}

const nameOf = (device: Xml | undefined) => device?.get("mac@address") ?? device?.get("target@dev");

const ofKind = (xml: Xml, kind: string) =>
  [...xml.all("devices/disk"), ...xml.all("devices/interface")].filter((device) => kindOf(device) === kind);

function numbered(xml: Xml): Xml[] {
  const order = (device: Xml) => device.number("boot@order") ?? 0;
  return (xml.find("devices")?.children ?? []).filter(order).sort((one, other) => order(one) - order(other));
}

export function bootOrderOf(xml: Xml) {
  const kinds = [...xml.all("os/boot").map((boot) => boot.get("@dev")), ...numbered(xml).map(kindOf)];
  return domainInputs.bootOrder.safeParse([...new Set(kinds)]).data;
}

/** Whether any `extraXml` has a say in it. */
export function setsBootOrder({ disks = [], cdroms = [], interfaces = [], extraXml }: Partial<DomainInputs>): boolean {
  return [{ extraXml }, ...disks, ...cdroms, ...interfaces].some((one) => /<boot\b/.test(one.extraXml ?? ""));
}

/** Numbered devices cannot name a kind that the domain does not have. */
export function hasBootOrder(xml: Xml, order: string[]): boolean {
  const possible = numbered(xml).length > 0 ? order.filter((kind) => ofKind(xml, kind).length > 0) : order;
  return isDeepStrictEqual([...new Set(possible)], bootOrderOf(xml));
}

/** Of a definition as libvirt stores it, which is in its own order. */
export function bootDeviceOf(xml: Xml, kind: string): Xml | undefined {
  return numbered(xml).find((device) => kindOf(device) === kind) ?? ofKind(xml, kind)[0];
}

/** Whether libvirt would pick the device by itself. */
function comesFirst(xml: Xml, device: Xml): boolean {
  const siblings = ofKind(xml, kindOf(device));
  if (device.name === "interface") return device.is(siblings[0]);
  const rank = (disk: Xml) => (nameOf(disk) ?? "").padStart(8);
  return siblings.every((one) => one.get("target@bus") === device.get("target@bus") && rank(one) >= rank(device));
}

/**
 * Makes the chosen devices boot, and of the other kinds those that did `before`, however the devices have changed.
 * Returns whether the guest will boot from something else than it did.
 */
export function editBoot(xml: Xml, before: Xml, edit: Edit, chosen: BootDevices): boolean {
  const wanted = goal(edit, "bootOrder", edit.inputs.cdroms?.length ? ["hd", "cdrom"] : ["hd"]);
  const order = [...new Set<string>(wanted ?? bootOrderOf(before))];
  const previous = (kind: string) => nameOf(bootDeviceOf(before, kind));
  const devices = order.flatMap((kind) => {
    const all = ofKind(xml, kind);
    return chosen[kind] ?? all.find((one) => nameOf(one) === previous(kind)) ?? all[0] ?? [];
  });
  const other = devices.some((device) => ![undefined, nameOf(device)].includes(previous(kindOf(device))));
  const reordered = wanted !== undefined && !hasBootOrder(before, order);
  const layout = (view: Xml) =>
    order.flatMap((kind) => ofKind(view, kind).map((one) => `${one.get("target@bus")}${nameOf(one)}`));
  if (!reordered && !other) {
    const wasNumbered = numbered(before).length > 0;
    if (wasNumbered && devices.every((device) => device.find("boot"))) return false;
    if (!wasNumbered && isDeepStrictEqual(layout(xml), layout(before))) return false;
  }
  if (order.length === 0) return false;

  for (const device of xml.find("devices")?.children ?? []) device.drop("boot");
  const os = xml.ensure("os").drop("boot");
  if (devices.every((device) => comesFirst(xml, device))) os.add(...order.map((dev) => Xml.of("boot", { dev })));
  else for (const [index, device] of devices.entries()) device.append(Xml.of("boot", { order: index + 1 }));
  return reordered || other;
}
