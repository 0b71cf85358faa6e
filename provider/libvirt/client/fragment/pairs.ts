// Which element of a definition each element of a fragment stands for. No two stand for the same one.
import type { Xml } from "../xml";
import { alike, digestOf, hasValues, type Spellings } from "./values";

export interface Reading {
  spellings?: Spellings;
  /** Devices that the typed inputs stand for, so that the fragment does not. */
  declared?(device: Xml): boolean;
}

/** A domain has one of these, so the fragment changes that one rather than adding another. */
export const SOLE_DEVICES = ["emulator", "memballoon", "video", "graphics", "redirfilter", "iommu", "vsock"];
/** The attributes that tell siblings of one name apart. */
const IDENTIFYING = ["name", "id", "vcpu", "cellid", "iothread", "value", "addr", "address", "ip", "start", "service"];
const ALIAS = "ua-extra-";

/** Part of the machine, so that libvirt lists it unasked: a numbered controller, or q35's watchdog. */
const isBuiltIn = (device: Xml) => device.get("@index") !== undefined || device.get("@model") === "itco";

export const isAddedDevice = (parent: Xml, child: Xml) =>
  parent.name === "devices" && !SOLE_DEVICES.includes(child.name) && child.name !== "lease" && !isBuiltIn(child);

export const isFromFragment = (device: Xml) => device.get("alias@name")?.startsWith(ALIAS) === true;

/** libvirt may respell a device beyond recognition, so each that the fragment adds is given an alias. */
export function aliasFor(devices: Xml, device: Xml): string {
  const digest = (one: Xml) => digestOf(String(one).replace(/>\s+</g, "><"));
  const twin = devices.children.filter((one) => digest(one) === digest(device)).findIndex((one) => one.is(device));
  return device.get("alias@name") ?? `${ALIAS}${digest(device)}${twin > 0 ? `-${twin + 1}` : ""}`;
}

const isArgument = ({ kind }: Xml) => kind === "{http://libvirt.org/schemas/domain/qemu/1.0}arg";

/** QEMU's arguments, each option with its values: one "-global" is not another. */
function optionsIn(commandline: Xml): Xml[][] {
  const options: Xml[][] = [];
  for (const argument of commandline.children.filter(isArgument)) {
    if (options.length === 0 || argument.get("@value")?.startsWith("-")) options.push([]);
    options.at(-1)?.push(argument);
  }
  return options;
}

function pairArguments(actual: Xml, wanted: Xml): (Xml | undefined)[] {
  const words = (option: Xml[]) => JSON.stringify(option.map((argument) => argument.get("@value")));
  const free = optionsIn(actual);
  return optionsIn(wanted).flatMap((option) => {
    const at = free.findIndex((one) => words(one) === words(option));
    return at < 0 ? option.map(() => undefined) : free.splice(at, 1).flat();
  });
}

function identityOf(child: Xml): string[] {
  if (child.get("@index")) return ["type", "index"];
  if (child.name === "watchdog") return ["model"];
  if (child.name === "sysinfo") return ["type"];
  // A device has one address, and one source.
  if (["address", "source", "mac", "driver"].includes(child.name)) return [];
  return IDENTIFYING.filter((name) => child.get(`@${name}`)).slice(0, 1);
}

export interface Pair {
  child: Xml;
  counterpart?: Xml;
  /** The counterpart holds all of it. */
  whole: boolean;
}

/** With `stored`, `actual` is what libvirt made of `wanted`, so elements that nothing tells apart pair up in order. */
export function pairs(actual: Xml, wanted: Xml, reading: Reading, stored = false): Pair[] {
  const args = pairArguments(actual, wanted);
  const result = wanted.children.map((child): Pair => {
    const counterpart = isArgument(child) ? args.shift() : undefined;
    return { child, counterpart, whole: counterpart !== undefined };
  });
  const free = actual.children.filter((one) => !(actual.name === "devices" && reading.declared?.(one)));
  const pass = (whole: boolean, fits: (one: Xml, child: Xml, device: boolean) => boolean) => {
    for (const pair of result.filter(({ child, counterpart }) => !counterpart && !isArgument(child))) {
      const { child } = pair;
      const at = free.findIndex((one) => one.kind === child.kind && fits(one, child, isAddedDevice(actual, child)));
      if (at >= 0) Object.assign(pair, { counterpart: free.splice(at, 1)[0], whole });
    }
  };
  pass(true, (one, child, device) => device && one.get("alias@name") === aliasFor(wanted, child));
  pass(true, (one, child) => !isFromFragment(one) && holds(one, child, reading));
  pass(false, (one, child) => !isFromFragment(one) && holds(one, child, {}));
  pass(false, (one, child, device) => {
    if (device) return stored && !one.find("alias") && one.get("@type") === child.get("@type");
    const identity = identityOf(child);
    const several = wanted.children.filter(({ kind }) => kind === child.kind).length > 1;
    return identity.length > 0 ? identity.every((key) => alike(one, child, key)) : stored || !several;
  });
  return result;
}

export function holds(actual: Xml, wanted: Xml, reading: Reading): boolean {
  return hasValues(actual, wanted, reading.spellings) && pairs(actual, wanted, reading).every(({ whole }) => whole);
}
