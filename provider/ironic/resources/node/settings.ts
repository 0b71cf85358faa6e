import type { Causes } from "../../../core/resource/causes";
import { plainDigest } from "../../../core/resource/digests";
import { type Bag, child, mapValues } from "../../../core/runtime/values";
import { markOf } from "../../client/marks";
import { toWire } from "../../client/spelling";
import { hasFailed, isDeployed, isUnmovedSince } from "../../client/states";
import type { Node } from "../../client/types";
import { isSoftware } from "./hardware";
import type { NodeInputs } from "./inputs";
import { type Fingerprints, isTaken, type NodeNotes, nodeNotes, SETTINGS, type Setting } from "./notes";

// RAID, BIOS settings, firmware and clean steps: what a node has of them, and the steps that apply them.
// Ironic reports them in a vendor's own terms or not at all, so the node's mark remembers what was applied.

/** What Ironic last read from the BMC. */
export interface Reported {
  /** The version of each component. */
  firmware?: Record<string, string>;
  bios?: Record<string, string | null>;
}

/** What the program declares, with the causes that hold the key to its digests. */
export interface Declared {
  inputs: NodeInputs;
  causes: Causes;
}

/** In place of a fingerprint: a failure may have left anything. */
const UNKNOWN = "unknown";

export const canBeServiced = (setting: Setting) => setting === "bios" || setting === "firmware";

export function raidTarget({ raid }: NodeInputs): Bag {
  return raid?.logicalDisks.length ? { logical_disks: raid.logicalDisks.map((disk) => toWire(disk)) } : {};
}

export const imagePrint = ({ component, version }: { component: string; version: string }) =>
  plainDigest(component, version).slice(0, 12);

/** That of `firmware` has a word for each image, so that one can change without the others. */
export function fingerprintsOf(
  settings: readonly Setting[],
  { inputs, causes }: Declared,
  { uuid }: Node,
): Fingerprints {
  const print = (setting: Setting) =>
    setting === "firmware"
      ? inputs.firmware?.map(imagePrint).sort().join(" ")
      : causes.digests.of(setting, uuid, inputs[setting] ?? null);
  return Object.fromEntries(settings.map((setting) => [setting, print(setting)]));
}

/** The notes of what was applied, as the mark should hold them from now on. */
export function renewedNotes({ inputs, causes }: Declared, node: Node): Partial<NodeNotes> {
  const { applied: recorded, applying } = nodeNotes(node);
  const renew = (prints: Fingerprints) =>
    mapValues(prints, (print, name) => {
      const value = name === "firmware" ? undefined : inputs[name as Setting];
      return value ? causes.digests.renew(print, name, node.uuid, value) : print;
    });
  return { applied: recorded && renew(recorded), applying: applying && { ...applying, parts: renew(applying.parts) } };
}

export const arrayOf = (node: Node) => plainDigest(node.uuid, node.raid_config ?? {});

/** What the node has, counting a cleaning or servicing that ended while no run was watching. */
export function applied(node: Node): Fingerprints {
  const { applied: recorded = {}, applying } = nodeNotes(node);
  if (!applying) {
    // Somebody else may have built an array.
    const built = !recorded.raid && Array.isArray(node.raid_config?.logical_disks);
    return built ? { ...recorded, raid: plainDigest(node.uuid, node.target_raid_config ?? {}) } : recorded;
  }
  if (isUnmovedSince(node, applying.after)) return recorded;
  const aborted = isDeployed(node) && node.last_error;
  if (!hasFailed(node) && !aborted && !/^(clean|servic)/.test(node.provision_state))
    return { ...recorded, ...applying.parts };
  const touched = applying.parts.raid && applying.array !== undefined && applying.array !== arrayOf(node);
  return { ...recorded, ...(applying.parts.bios && { bios: UNKNOWN }), ...(touched && { raid: UNKNOWN }) };
}

/** The images that are not known to be flashed. */
export function staleFirmware(inputs: NodeInputs, node: Node, { firmware }: Reported) {
  const flashed = applied(node).firmware?.split(" ") ?? [];
  return (inputs.firmware ?? []).filter((image) => {
    const version = child(firmware, image.component);
    return version ? version !== image.version : !flashed.includes(imagePrint(image));
  });
}

/** Ironic keeps every BIOS value as Python prints it. */
export const printed = (value: unknown) => (typeof value === "boolean" ? (value ? "True" : "False") : String(value));

function biosMatches({ bios = {} }: NodeInputs, reported: Reported["bios"]): boolean {
  return Object.entries(bios).every(([name, value]) => child(reported, name) === printed(value));
}

/** The declared settings that the node is not known to have. */
export function unapplied({ inputs, causes }: Declared, node: Node, reported: Reported): Setting[] {
  const declared = SETTINGS.filter((setting) => Object.keys(inputs[setting] ?? {}).length > 0);
  const has = applied(node);
  return declared.filter((setting) => {
    if (setting === "firmware") return staleFirmware(inputs, node, reported).length > 0;
    if (setting === "bios" && has.bios !== UNKNOWN && biosMatches(inputs, reported.bios)) return false;
    if (setting === "raid" && has.raid === plainDigest(node.uuid, raidTarget(inputs))) return false;
    // A digest under a key that was lost cannot be compared, so the declared value is accepted.
    return causes.digests.matches(has[setting] ?? "", node.uuid, inputs[setting]) === false;
  });
}

/** Whether the stack set the machine up from empty, so that declaring a setting is enough to have it applied. */
export function isOursFromEmpty(node: Node): boolean {
  const { spared, goesOn } = nodeNotes(node);
  return !spared && (markOf(node)?.origin === "created" || goesOn === true);
}

/**
 * Whether a setting that the node lacks has a cause for being applied. `wiped` says that the disks are erased anyway.
 * A setting that was applied, and that somebody else has changed since, has none.
 */
export function isDue(setting: Setting, { inputs, causes }: Declared, node: Node, wiped = false): boolean {
  const action = isTaken(node) ? "service" : "clean";
  const asking = causes.inputsFor(action);
  const has = applied(node);
  if (asking.includes(setting) || (causes.hasBegun(action) && has[setting] === UNKNOWN)) return true;
  const flashed = (image: { component: string; version: string }) => has.firmware?.includes(imagePrint(image));
  const drifted =
    causes.isApplied(setting) || (causes.accepts && setting === "firmware" && inputs.firmware?.every(flashed));
  if (drifted) return false;
  if (asking.includes(action === "service" ? "serviceOnChange" : "alreadyDeployed")) return true;
  return action === "clean" && (wiped || (causes.isFirstProvisioning && isOursFromEmpty(node)));
}

export function stepsFor(settings: Setting[], inputs: NodeInputs, node: Node, reported: Reported): Bag[] {
  const builds = Boolean(inputs.raid?.logicalDisks.length);
  const values = Object.entries(inputs.bios ?? {}).map(([name, value]) => ({ name, value }));
  const images = staleFirmware(inputs, node, reported).map(({ component, url }) => ({ component, url }));
  const steps: Record<Setting, Bag[]> = {
    raid: [
      { interface: "raid", step: "delete_configuration" },
      // The agent builds no array on a disk that has partitions.
      ...(isSoftware(inputs.raid) ? [{ interface: "deploy", step: "erase_devices_metadata" }] : []),
      ...(builds ? [{ interface: "raid", step: "create_configuration" }] : []),
    ],
    bios: [{ interface: "bios", step: "apply_configuration", args: { settings: values } }],
    firmware: [{ interface: "firmware", step: "update", args: { settings: images } }],
    cleanSteps: inputs.cleanSteps ?? [],
  };
  return settings.flatMap((setting) => steps[setting]);
}
