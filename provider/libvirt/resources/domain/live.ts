// Brings a running guest into line with its stored definition, as far as libvirt can without a restart.
import { isDeepStrictEqual } from "node:util";
import type { Host } from "../../client/host";
import { readMetadata } from "../../client/metadata";
import { hasCode, ignore } from "../../client/rpc/errors";
import type { Xml } from "../../client/xml";
import { isCdrom, sourceOf } from "./disks";
import { type Definition, domainNotes, type FoundDomain } from "./found";
import { attachmentOf, macOf } from "./interfaces";
import { mebibytes, memoryOf, vcpusOf } from "./settings";

const LIVE = 1;
const EJECT_BY_FORCE = 4;

interface Device {
  element: Xml;
  /** What it is called in the guest: a disk's target, an interface's MAC. */
  slot: string;
  traits: unknown[];
}

/** The disks and interfaces that the stack manages. */
function devicesOf(xml: Xml, { notes }: Pick<Definition, "notes">): Device[] {
  const disks = xml.all("devices/disk").filter((disk) => (sourceOf(disk) ?? "") in notes.files);
  const interfaces = xml.all("devices/interface").filter((one) => macOf(one) in notes.interfaces);
  return [
    ...disks.map((element) => ({
      element,
      slot: element.get("target@dev") ?? "",
      traits: [
        sourceOf(element),
        ...["target@bus", "driver@type", "driver@cache", "serial"].map((path) => element.get(path)),
      ],
    })),
    ...interfaces.map((element) => ({
      element,
      slot: macOf(element),
      traits: [attachmentOf(element), element.get("model@type")],
    })),
  ];
}

const lacking = (from: Device[], others: Device[]) =>
  from.filter((one) => !others.some(({ slot, traits }) => slot === one.slot && isDeepStrictEqual(traits, one.traits)));

/** What the running guest lacks of a definition: `cold` needs a restart for certain, `hot` may be applied live. */
export function differences(definition: Pick<Definition, "xml" | "notes">, live: Xml | undefined, leftToBmc = false) {
  if (!live) return { cold: [], hot: [] };
  const { xml, notes } = definition;
  const devices = (view: Xml) => devicesOf(view, definition).filter(({ element }) => !(leftToBmc && isCdrom(element)));
  const changed = [...lacking(devices(xml), devices(live)), ...lacking(devices(live), devices(xml))];
  const named = (conditions: Record<string, boolean>) => Object.keys(conditions).filter((name) => conditions[name]);
  return {
    cold: named({
      memory: mebibytes(memoryOf(xml)[1]) !== mebibytes(memoryOf(live)[1]),
      vCPUs: vcpusOf(xml)[1] !== vcpusOf(live)[1],
      settings: notes.revision !== readMetadata(live, domainNotes).notes.revision,
    }),
    hot: named({
      "vCPU count": vcpusOf(xml)[1] === vcpusOf(live)[1] && vcpusOf(xml)[0] !== vcpusOf(live)[0],
      disks: changed.some(({ element }) => element.name === "disk"),
      interfaces: changed.some(({ element }) => element.name === "interface"),
    }),
  };
}

export function pendingChanges(found: FoundDomain, leftToBmc = false): string[] {
  const { cold, hot } = differences(found, found.live, leftToBmc);
  return [...cold, ...hot];
}

/** Returns libvirt's reason for each edit that it could not apply. */
export async function applyLive(
  host: Host,
  found: FoundDomain,
  leftToBmc: boolean,
  resized: boolean,
): Promise<string[]> {
  const { xml, live } = found;
  if (!live) return [];
  const reasons: string[] = [];
  const attempt = (call: Promise<unknown>) =>
    call.catch((error) => {
      if (!hasCode(error)) throw error;
      reasons.push(error.reason);
    });

  const [[memory], [liveMemory, mostMemory]] = [memoryOf(xml), memoryOf(live)];
  // The balloon moves in its own time, and others may move it, so it is set only when the program has changed.
  if (resized && memory !== liveMemory && memory <= mostMemory) {
    await attempt(host.call("domainSetMemory", found, memory / 1024, LIVE));
  }
  const [[vcpus], [liveVcpus, mostVcpus]] = [vcpusOf(xml), vcpusOf(live)];
  if (vcpus !== liveVcpus && vcpus <= mostVcpus) await attempt(host.call("domainSetVcpus", found, vcpus, LIVE));

  const devices = (view: Xml) => devicesOf(view, found).filter(({ element }) => !(leftToBmc && isCdrom(element)));
  const [stored, running] = [devices(xml), devices(live)];
  const occupied = [
    ...live.all("devices/disk").map((disk) => disk.get("target@dev")),
    ...live.all("devices/interface").map(macOf),
  ];
  for (const { element, slot } of lacking(running, stored)) {
    // A disk that is only swapped, or moved to another bus, may be the one that the guest runs from.
    const stays = stored.some(
      (one) => one.slot === slot || (sourceOf(element) && sourceOf(one.element) === sourceOf(element)),
    );
    if (stays) continue;
    // Few buses can lose a CD-ROM drive, but any drive can lose its disc.
    if (isCdrom(element)) await attempt(update(host, found, element.clone().drop("source", "backingStore")));
    else await attempt(host.call("domainDetach", found, String(element), LIVE));
  }
  for (const { element, slot } of lacking(stored, running)) {
    const elsewhere = sourceOf(element) && running.some((one) => sourceOf(one.element) === sourceOf(element));
    if (!occupied.includes(slot)) {
      if (!elsewhere) await attempt(attach(host, found, element));
    } else if (element.name === "interface" || isCdrom(element)) {
      await attempt(update(host, found, element));
    }
  }
  return reasons;
}

const update = (host: Host, found: FoundDomain, element: Xml) =>
  host.call("domainUpdateDevice", found, String(element), LIVE | EJECT_BY_FORCE);

/** At its stored address if the running guest has that free, so that its name in the guest survives a restart. */
async function attach(host: Host, found: FoundDomain, element: Xml): Promise<void> {
  const send = (device: Xml) => host.call("domainAttach", found, String(device), LIVE).then(() => true);
  if (!(await send(element).catch(ignore()))) await send(element.clone().drop("address"));
}
