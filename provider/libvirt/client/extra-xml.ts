// `extraXml`: a fragment that is merged into the definition which the typed inputs give.
import { createHash } from "node:crypto";
import { ProviderError } from "../../core/runtime/errors";
import { parsedBy } from "../../core/schema/fields";
import { Xml } from "./xml";

const DEVICES = new Set(
  `audio channel console controller crypto disk emulator filesystem graphics hostdev hub input interface iommu lease
   memballoon panic parallel redirdev redirfilter rng serial shmem smartcard sound tpm video vsock watchdog`.split(
    /\s+/,
  ),
);
/** A domain has one of these, so the fragment changes that one rather than adding another. */
const SOLE_DEVICES = ["emulator", "memballoon", "video", "graphics", "redirfilter", "iommu", "vsock"];
/** The attributes that tell siblings of one name apart. */
const IDENTIFYING = ["name", "id", "vcpu", "cellid", "value", "addr", "address"];
const ALIAS = "ua-extra-";

export const digestOf = (text: string) => createHash("sha256").update(text).digest("hex").slice(0, 16);

/** Takes a whole `<root>` element, or only what goes inside. In a domain, devices need no `<devices>` around them. */
export function parseFragment(root: string, text: string): Xml {
  const body = text.replace(/^\s*<\?xml.*?\?>/s, "");
  const prefixes = ["qemu=domain/qemu", "dnsmasq=network/dnsmasq", "fs=storagepool/fs"].map((entry) =>
    entry.replace(/(.*)=(.*)/, ' xmlns:$1="http://libvirt.org/schemas/$2/1.0"'),
  );
  const wrapper = Xml.parse(`<${root}${prefixes.join("")}>${body}</${root}>`);
  if (wrapper.children.length === 0) throw new ProviderError("holds no XML element");
  const fragment = (wrapper.children.length === 1 && wrapper.find(root)) || wrapper;
  for (const name of ["name", "uuid"]) {
    if (fragment.find(name)) throw new ProviderError(`must not set <${name}>, by which the object is found again`);
  }
  if (root === "domain") {
    for (const device of fragment.children.filter(({ name }) => DEVICES.has(name))) {
      fragment.ensure("devices").append(device);
    }
  }
  return fragment;
}

export const fragmentOf = (root: string) => parsedBy((text) => parseFragment(root, text));

/** Whether the document holds all of the fragment, allowing for how libvirt respells what it is given. */
export function holdsFragment(document: Xml, text: string): boolean {
  return holds(document, parseFragment(document.name, text));
}

/** Takes out what only the earlier fragment had. Call it before the typed inputs are applied, which may restore it. */
export function withdrawFragment(document: Xml, earlier: string | undefined, text: string | undefined): void {
  if (earlier === undefined || earlier === text) return;
  const kept = text === undefined ? undefined : parseFragment(document.name, text);
  withdraw(document, parseFragment(document.name, earlier), kept);
}

export function mergeFragment(document: Xml, text: string): void {
  merge(document, parseFragment(document.name, text));
}

const isAddedDevice = (parent: Xml, child: Xml) =>
  parent.name === "devices" && !SOLE_DEVICES.includes(child.name) && child.name !== "lease" && !child.get("@index");

/** libvirt may respell a device beyond recognition, so each that the fragment adds is given an alias. */
const aliasFor = (device: Xml) => device.get("alias@name") ?? ALIAS + digestOf(String(device).replace(/>\s+</g, "><"));

function holds(actual: Xml, wanted: Xml): boolean {
  const converted = wanted.get("@unit") !== actual.get("@unit");
  const alike = (one: string, other: string) =>
    one.trim().toLowerCase() === other.trim().toLowerCase() || (one.trim() !== "" && Number(one) === Number(other));
  return (
    actual.kind === wanted.kind &&
    // An attribute that libvirt leaves out had its default value.
    (converted ||
      Object.entries(wanted.attributes).every(([name, value]) => alike(actual.get(`@${name}`) ?? value, value))) &&
    (converted || wanted.children.length > 0 || wanted.text.trim() === "" || alike(actual.text, wanted.text)) &&
    wanted.children.every((child) => counterpart(actual, wanted, child, true) !== undefined)
  );
}

/** The child of `actual` that `child` of `wanted` stands for. With `whole`, only if it holds all of it. */
function counterpart(actual: Xml, wanted: Xml, child: Xml, whole = false): Xml | undefined {
  const candidates = actual.children.filter(({ kind }) => kind === child.kind);
  if (isAddedDevice(actual, child)) {
    const ours = (one: Xml) => one.get("alias@name")?.startsWith(ALIAS);
    const aliased = candidates.find((one) => one.get("alias@name") === aliasFor(child));
    return aliased ?? candidates.find((one) => !ours(one) && holds(one, child));
  }
  const exact = candidates.find((one) => holds(one, child));
  if (exact || whole) return exact;
  const identity = child.get("@index")
    ? ["type", "index"]
    : IDENTIFYING.filter((name) => child.get(`@${name}`)).slice(0, 1);
  if (identity.length === 0 && wanted.children.filter(({ kind }) => kind === child.kind).length > 1) return undefined;
  return candidates.find((one) => identity.every((name) => one.get(`@${name}`) === child.get(`@${name}`)));
}

function merge(actual: Xml, wanted: Xml): void {
  actual.set(wanted.attributes);
  if (wanted.children.length === 0 && wanted.text.trim() !== "") actual.text = wanted.text;
  // Matched before any is added, so that two alike in the fragment stay two.
  const pairs = wanted.children.map((child) => [child, counterpart(actual, wanted, child)] as const);
  for (const [child, existing] of pairs) {
    if (!existing) {
      const copy = actual.append(child.clone());
      if (isAddedDevice(actual, child)) copy.ensure("alias").set({ name: aliasFor(child) });
    } else if (!isAddedDevice(actual, child) || child.find("alias")) merge(existing, child);
  }
}

function withdraw(actual: Xml, earlier: Xml, kept: Xml | undefined): void {
  for (const name of Object.keys(earlier.attributes)) {
    if (kept?.get(`@${name}`) === undefined && !isRoot(actual)) actual.set({ [name]: undefined });
  }
  for (const child of earlier.children) {
    const existing = counterpart(actual, earlier, child);
    if (!existing) continue;
    if (isAddedDevice(actual, child)) {
      if (!kept?.children.some((one) => aliasFor(one) === aliasFor(child))) existing.remove();
      continue;
    }
    const keptChild = kept && counterpart(kept, earlier, child);
    withdraw(existing, child, keptChild);
    const bare = existing.text.trim() === "" && Object.keys(existing.attributes).length === 0;
    const emptied = existing.children.length === 0 && (child.children.length === 0 || bare);
    if (!keptChild && (emptied || SOLE_DEVICES.includes(child.name))) existing.remove();
  }
}

const isRoot = ({ name }: Xml) => ["domain", "network", "pool"].includes(name);
