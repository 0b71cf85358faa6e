// What a running guest lacks of its stored definition, and which of that libvirt may give it without a restart.
import { isDeepStrictEqual } from "node:util";
import { readMetadata } from "../../../client/metadata";
import type { Xml } from "../../../client/xml";
import { type Definition, domainNotes } from "../found";
import { declaredFileOf, isCdrom, settingsOf, sourceOf } from "./disks";
import { attachmentOf, macOf } from "./interfaces";
import { mebibytes, memoryOf, vcpusOf } from "./settings";

type Stored = Pick<Definition, "xml" | "notes" | "backing">;

export interface Device {
  element: Xml;
  /** What it is called in the guest: a disk's target, an interface's MAC. */
  slot: string;
  traits: unknown[];
}

export interface DeviceChange {
  verb: "attach" | "detach" | "eject" | "update";
  slot: string;
  /** As it is to be; for "detach" and "eject", as it is. */
  element: Xml;
}

export const slotOf = (device: Xml) => (device.name === "disk" ? (device.get("target@dev") ?? "") : macOf(device));

/** The disks and interfaces that the stack manages. */
export function devicesOf(view: Xml, definition: Stored, leftToBmc = false): Device[] {
  const disks = view
    .all("devices/disk")
    .filter((disk) => declaredFileOf(definition, disk) && !(leftToBmc && isCdrom(disk)));
  const interfaces = view.all("devices/interface").filter((one) => macOf(one) in definition.notes.interfaces);
  const device = (element: Xml, ...traits: unknown[]) => ({ element, slot: slotOf(element), traits });
  return [
    ...disks.map((disk) => device(disk, sourceOf(disk), settingsOf(disk))),
    ...interfaces.map((one) => device(one, attachmentOf(one), one.get("model@type"))),
  ];
}

const lacking = (from: Device[], others: Device[]) =>
  from.filter((one) => !others.some(({ slot, traits }) => slot === one.slot && isDeepStrictEqual(traits, one.traits)));

/** By input: `cold` needs a restart for certain, `hot` may be applied live. */
export function differences(definition: Stored, live: Xml | undefined, leftToBmc = false) {
  if (!live) return { cold: [], hot: [] };
  const { xml, notes } = definition;
  const [stored, running] = [devicesOf(xml, definition, leftToBmc), devicesOf(live, definition, leftToBmc)];
  const changed = [...lacking(stored, running), ...lacking(running, stored)];
  const named = (conditions: Record<string, boolean>) => Object.keys(conditions).filter((name) => conditions[name]);
  return {
    cold: named({
      memory: mebibytes(memoryOf(xml)[1]) !== mebibytes(memoryOf(live)[1]),
      vcpus: vcpusOf(xml)[1] !== vcpusOf(live)[1],
      settings: notes.revision !== readMetadata(live, domainNotes).notes.revision,
    }),
    hot: named({
      vcpus: vcpusOf(xml)[1] === vcpusOf(live)[1] && vcpusOf(xml)[0] !== vcpusOf(live)[0],
      disks: changed.some(({ element }) => element.name === "disk"),
      interfaces: changed.some(({ element }) => element.name === "interface"),
    }),
  };
}

export function pendingChanges(found: Stored & { live?: Xml; saved?: Xml }, leftToBmc = false): string[] {
  const { cold, hot } = differences(found, found.live ?? found.saved, leftToBmc);
  return [...cold, ...hot];
}

/** What to try on the running guest, removals first. */
export function deviceChanges(definition: Stored, live: Xml, leftToBmc = false): DeviceChange[] {
  const [stored, running] = [devicesOf(definition.xml, definition, leftToBmc), devicesOf(live, definition, leftToBmc)];
  const hasSource = (devices: Device[], element: Xml) =>
    sourceOf(element) && devices.some((one) => sourceOf(one.element) === sourceOf(element));
  const occupied = [...live.all("devices/disk"), ...live.all("devices/interface")].map(slotOf);
  const changes: DeviceChange[] = [];
  for (const { element, slot } of lacking(running, stored)) {
    // A disk that is only swapped, or moved to another bus, may be the one that the guest runs from.
    if (stored.some((one) => one.slot === slot) || hasSource(stored, element)) continue;
    // Few buses can lose a CD-ROM drive, but any drive can lose its disc.
    changes.push({ verb: isCdrom(element) ? "eject" : "detach", slot, element });
  }
  for (const { element, slot } of lacking(stored, running)) {
    if (!occupied.includes(slot)) {
      if (!hasSource(running, element)) changes.push({ verb: "attach", slot, element });
    } else if (element.name === "interface" || isCdrom(element)) changes.push({ verb: "update", slot, element });
  }
  return changes;
}
