// The definition that a domain should have: the one it has, with the declared edits and nothing else.

import { Refusal } from "../../../../core/runtime/errors";
import { type Bag, filterValues, isBag, mapValues } from "../../../../core/runtime/values";
import { isFromFragment } from "../../../client/fragment/pairs";
import { readMetadata, writeMetadata } from "../../../client/metadata";
import type { Xml } from "../../../client/xml";
import type { Reservation } from "../../network/reservations";
import { hostDeviceId, referenceOf } from "../device-inputs";
import {
  type Definition,
  type DomainChange,
  type DomainNotes,
  domainNotes,
  type Edit,
  type FoundDomain,
  type Resolved,
} from "../found";
import { DEVICE_INPUTS, SETTINGS } from "../inputs";
import { type BootDevices, bootDeviceOf, editBoot, setsBootOrder } from "./boot";
import { declaredFileOf, namesOf } from "./disks";
import { Drafting } from "./drafting";
import { editDisks } from "./edit-disks";
import { editInterfaces } from "./edit-interfaces";
import { editSettings } from "./edit-settings";
import { DOMAIN, type Fragments } from "./extra";
import { editFilesystems, tagOf } from "./filesystems";
import { editHostDevices, hostDeviceIdOf } from "./host-devices";
import { attachmentOf, macOf } from "./interfaces";
import { assertNoSecretArguments } from "./secrets";
import { readSettings } from "./settings";
import { editSize, settleMemory } from "./size";

export interface Draft extends Definition {
  reservations: Reservation[];
  /** The reservations that the stack made and no longer wants. */
  released: DomainNotes["reserved"];
  /** The fragments that libvirt has yet to see. */
  fresh: Fragments["fresh"];
}

export function draft(
  base: Definition | FoundDomain,
  change: Edit & Pick<DomainChange, "mark" | "causes" | "digests">,
  resolved: Resolved,
): Draft {
  const { inputs, written } = change;
  const guest = "state" in base ? (base.live ?? base.saved) : undefined;
  const drafting = new Drafting(base, resolved, inputs.extraXml);
  const { xml, notes, fragments, extra } = drafting;
  const declared = (device: Xml) => isDeclared(drafting, change, device);
  const fragment = { key: DOMAIN, input: "extraXml", text: inputs.extraXml, written: written.extraXml, declared };

  assertNoSecretArguments(base, change);
  editSize(xml, change);
  drafting.coldFor(xml, SETTINGS, () => {
    fragments.retract(xml, fragment);
    editSettings(drafting, change, resolved, guest !== undefined);
    editFilesystems(drafting, change);
    editHostDevices(drafting, change);
  });
  const first = editDisks(drafting, change);
  const macs = editInterfaces(drafting, change);
  const leftToBmc = inputs.managedByBmc && change.kind !== "create";
  if (!leftToBmc && (inputs.bootOrder || !setsBootOrder(inputs))) {
    if (editBoot(xml, base.xml, change, bootDevices(base, change, first)))
      drafting.needRestart(["bootOrder", ...Object.values(DEVICE_INPUTS).flat()]);
  }
  if (extra) assertApart(xml.find("devices")?.children.filter(declared) ?? [], extra);
  drafting.coldFor(xml, ["extraXml"], () => fragments.merge(xml, fragment, () => declaredSettings(drafting, inputs)));
  // libvirt takes either kind of boot order, but not both.
  const numbered = xml.find("devices")?.children.filter((device) => device.find("boot")) ?? [];
  if (extra?.find("os/boot")) for (const device of numbered) device.drop("boot");
  else if (!inputs.bootOrder && numbered.length > 0) xml.drop("os/boot");
  settleMemory(xml, base.xml, change);

  const reservations = (inputs.interfaces ?? []).flatMap(({ ip, hostname }, index) => {
    const element = xml.all("devices/interface").find((one) => macOf(one) === macs[index]);
    const network = element && attachmentOf(element).network;
    return network && (ip ?? hostname) ? [{ network, mac: macOf(element), ip, hostname }] : [];
  });
  const managed = (inputs.interfaces ?? written.interfaces) !== undefined;
  const released = notes.reserved.filter(
    (old) => managed && !reservations.some(({ network, mac }) => network === old.network && mac === old.mac),
  );
  if (managed) notes.reserved = reservations.map(({ network, mac }) => ({ network, mac }));

  if (drafting.coldInputs.length > 0) {
    const waiting = guest && readMetadata(guest, domainNotes).notes.revision !== base.notes.revision;
    const earlier = waiting ? (notes.coldEdits ?? []) : [];
    const edits = [...new Set([...earlier, ...drafting.coldInputs.filter((input) => change.causes.isEdited(input))])];
    notes.coldEdits = guest && edits.length > 0 ? edits : undefined;
  }
  notes.restartOnChange = inputs.restartOnChange || undefined;
  notes.shutdownTimeout = notes.restartOnChange && inputs.shutdownTimeout;
  const awaited = macs.filter((_, index) => inputs.interfaces?.[index]?.waitForIp);
  notes.awaited = awaited.length > 0 ? awaited : undefined;
  const withoutSecret = inputs.readyWhen?.cloudInit ? { cloudInit: true } : undefined;
  notes.readyWhen = change.digests.isSecret("readyWhen") ? withoutSecret : inputs.readyWhen;
  // From here on the Domain waits itself.
  notes.awaitedBy = undefined;
  if (!notes.awaited && !inputs.readyWhen) notes.oldLeases = undefined;
  forgetGone(drafting, guest ? [xml, guest] : [xml]);
  // Parsed, to put its keys in the order in which they are read back.
  writeMetadata(xml, change.mark, domainNotes.parse(notes));
  const { volumeIds, backing, networkIds } = base;
  return { xml, notes, volumeIds, backing, networkIds, reservations, released, fresh: fragments.fresh };
}

/** The first of `disks` takes over from another of the program's disks, never from one that somebody else attached. */
function bootDevices(base: Definition, edit: Edit, { disk, cdrom }: BootDevices): BootDevices {
  const { inputs, written, kind } = edit;
  const booted = bootDeviceOf(base.xml, "hd");
  const listed = [...(inputs.disks ?? []), ...(written.disks ?? [])].map(referenceOf);
  const ours = !booted || declaredFileOf(base, booted) || namesOf(base, booted).some((name) => listed.includes(name));
  const [now, before] = [inputs, written].map(({ disks }) => disks?.[0] && referenceOf(disks[0]));
  const isNew = !base.xml.all("devices/disk").some((one) => namesOf(base, one).includes(now ?? ""));
  const asked = kind === "update" && (before ? now !== before : isNew);
  return {
    hd: ours && (base.notes.defaults || asked) ? disk : undefined,
    cdrom: base.notes.defaults ? cdrom : undefined,
  };
}

/** Whether a typed input stands for the device. */
function isDeclared(definition: Definition, { inputs }: Edit, device: Xml): boolean {
  if (isFromFragment(device)) return false;
  if (device.name === "disk") return declaredFileOf(definition, device) !== undefined;
  if (device.name === "interface") return macOf(device) in definition.notes.interfaces;
  if (device.name === "filesystem") return inputs.filesystems?.some(({ target }) => target === tagOf(device)) ?? false;
  return device.name === "hostdev" && (inputs.hostDevices ?? []).map(hostDeviceId).includes(hostDeviceIdOf(device));
}

function assertApart(declared: Xml[], extra: Xml): void {
  const idOf = (device: Xml) =>
    ({ disk: device.get("target@dev"), interface: macOf(device).toLowerCase(), filesystem: tagOf(device) })[
      device.name
    ];
  for (const device of extra.find("devices")?.children ?? []) {
    if (!idOf(device) || !declared.some((one) => one.name === device.name && idOf(one) === idOf(device))) continue;
    const remedy =
      device.name === "filesystem" ? "Declare it once" : `Put what it adds in that ${device.name}'s own extraXml`;
    throw new Refusal(`extraXml has a <${device.name}> ${idOf(device)}, which the inputs declare too. ${remedy}.`);
  }
}

/** The settings that the inputs give, and of an object only the keys that they give. */
function declaredSettings(definition: Definition, inputs: Bag): Bag {
  const settings = filterValues<unknown>(readSettings(definition), (_, key) => inputs[key] !== undefined);
  return mapValues(settings, (value, key) => {
    const given = inputs[key];
    return isBag(value) && isBag(given) ? filterValues(value, (_, inner) => inner in given) : value;
  });
}

/** A device stays in the notes while the running guest has it, since it is still to be unplugged. */
function forgetGone(definition: Definition, views: Xml[]): void {
  const { notes } = definition;
  const present = views.flatMap((xml) => [
    ...xml.all("devices/disk").map((disk) => declaredFileOf(definition, disk)),
    ...xml.all("sysinfo/entry").map((entry) => entry.get("@file")),
    ...xml.all("devices/interface").map(macOf),
    ...[xml.get("os/kernel"), xml.get("os/initrd"), DOMAIN],
  ]);
  for (const noted of [notes.files, notes.interfaces, notes.targets ?? {}, notes.fragments ?? {}]) {
    for (const key of Object.keys(noted)) if (!present.includes(key)) delete noted[key];
  }
}
