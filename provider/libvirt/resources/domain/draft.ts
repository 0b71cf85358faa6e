// The definition that a domain should have: the one it has, with the declared edits and nothing else.
import type { Capabilities } from "../../client/capabilities";
import { digestOf, holdsFragment, mergeFragment, withdrawFragment } from "../../client/extra-xml";
import { writeMetadata } from "../../client/metadata";
import { Xml } from "../../client/xml";
import type { Reservation } from "../network/entries";
import { editDisks, sourceOf } from "./disks";
import { editSettings, editSize } from "./edit-settings";
import {
  type Definition,
  type DomainChange,
  type DomainNotes,
  domainNotes,
  type FoundDomain,
  type Resolved,
} from "./found";
import type { DomainInputs } from "./inputs";
import { attachmentOf, editInterfaces, macOf } from "./interfaces";
import { isX86 } from "./settings";

// A q35 machine can take a device live only into a port that it had when it started.
const SPARE_PORTS = 4;
const BUILT_IN_PORTS = 4;

export interface Draft extends Definition {
  /** The MAC of each declared interface. */
  macs: string[];
  reservations: (Reservation & { network: string; mac: string })[];
  /** The reservations that the stack made and no longer wants. */
  released: DomainNotes["reserved"];
}

/** What every new domain has before its inputs are applied. */
export function skeleton(inputs: DomainInputs, uuid: string, host: Capabilities): Definition {
  const arch = inputs.arch ?? host.arch;
  const guest = host.guests.find((one) => one.arch === arch);
  const machine = inputs.machine ?? (isX86(arch) ? "q35" : guest?.machines.find((name) => name === "virt"));
  const xml = Xml.of("domain", { type: inputs.type ?? (guest?.kvm ? "kvm" : "qemu") })
    .put("name", inputs.name)
    .put("uuid", uuid);
  xml.put("os/type", "hvm").ensure("os/type").set({ arch, machine });
  const devices = xml
    .ensure("devices")
    .add(
      Xml.of("channel", { type: "unix" }, Xml.of("target", { type: "virtio", name: "org.qemu.guest_agent.0" })),
      Xml.of("rng", { model: "virtio" }, Xml.of("backend", { model: "random" }, "/dev/urandom")),
    );
  if (isX86(arch)) {
    xml.ensure("features").add(Xml.of("acpi"), Xml.of("apic"));
    // The boot loader of some cloud images fails without a display adapter.
    devices.ensure("video/model").set({ type: "vga" });
  }
  if (machine?.includes("q35")) {
    const index = BUILT_IN_PORTS + (inputs.disks?.length ?? 0) + (inputs.interfaces?.length ?? 0) + SPARE_PORTS;
    // libvirt fills in the ports below this one.
    devices.add(
      Xml.of("controller", { type: "pci", index: 0, model: "pcie-root" }),
      Xml.of("controller", { type: "pci", index, model: "pcie-root-port" }),
    );
  }
  return { xml, notes: domainNotes.parse({}), volumeIds: {}, networkIds: {} };
}

export function draft(base: Definition | FoundDomain, change: DomainChange, resolved: Resolved): Draft {
  const { inputs, written } = change;
  const { extraXml } = inputs;
  const definition = { ...base, xml: base.xml.clone(), notes: structuredClone(base.notes) };
  const { xml, notes } = definition;
  const cold = (edit: () => void) => {
    const before = String(xml);
    edit();
    if (String(xml) !== before) notes.revision = base.notes.revision + 1;
  };

  editSize(xml, change);
  const extra = extraXml && digestOf(extraXml);
  const merged = notes.extra === extra;
  cold(() => {
    if (!merged || !extra) withdrawFragment(xml, written.extraXml, extraXml);
    editSettings(definition, change, resolved);
  });
  editDisks(definition, change, resolved);
  const macs = editInterfaces(definition, change, resolved);
  cold(() => {
    if (extraXml && !(merged && holdsFragment(xml, extraXml))) mergeFragment(xml, extraXml);
  });
  if (extraXml ?? written.extraXml) notes.extra = extra;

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

  forgetGone(notes, "live" in base && base.live ? [xml, base.live] : [xml]);
  // Parsed, to put its keys in the order in which they are read back.
  writeMetadata(xml, change.mark, domainNotes.parse(notes));
  return { ...definition, macs, reservations, released };
}

/** A device stays in the notes while the running guest has it, since it is still to be unplugged. */
function forgetGone(notes: DomainNotes, views: Xml[]): void {
  const paths = views.flatMap((xml) => [
    ...xml.all("devices/disk").map(sourceOf),
    ...xml.all("sysinfo/entry").map((entry) => entry.get("@file")),
    xml.get("os/kernel"),
    xml.get("os/initrd"),
  ]);
  const macs = views.flatMap((xml) => xml.all("devices/interface").map(macOf));
  for (const path of Object.keys(notes.files)) if (!paths.includes(path)) delete notes.files[path];
  for (const mac of Object.keys(notes.interfaces)) if (!macs.includes(mac)) delete notes.interfaces[mac];
}
