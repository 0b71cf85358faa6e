// The disks that a Node's `rootDevice` and `keepDisks` came to. They are noted on the node, where every later run finds them.
import { isDeepStrictEqual } from "node:util";
import type { Effect } from "../../core/resource/effect";
import { Refusal } from "../../core/runtime/errors";
import type { Bag } from "../../core/runtime/values";
import { textOfHints } from "./device-hints";
import { notesOf } from "./marks";
import type { Verb } from "./states";
import { labelOf, type Node, type Step } from "./types";

export interface KeptDisk {
  label: string;
  serial?: string;
  wwn?: string;
}

/** Rules and hints are in Ironic's spelling. A `problem` says why a rule came to no disk, and what to do. */
export interface DiskChoice {
  root?: { rule: Bag; hint?: Bag; label?: string; problem?: string };
  kept?: { rule: Bag; disks: KeptDisk[] }[];
  keptProblem?: string;
  /** The inventory's disks that are not kept. */
  erased?: string[];
  /** When the inspection ended whose inventory all this comes from. */
  inspectedAt?: string;
}

export const diskChoiceOf = (node: Node): DiskChoice => notesOf<{ disks: DiskChoice }>(node).disks ?? {};

export const isSameDisk = (one: Omit<KeptDisk, "label">, other: Omit<KeptDisk, "label">) =>
  one.serial === other.serial && one.wwn === other.wwn;

export const keptDisks = ({ kept = [] }: DiskChoice): KeptDisk[] =>
  kept.flatMap(({ disks }) => disks).filter((disk, at, all) => all.findIndex((one) => isSameDisk(one, disk)) === at);

// The agent assembles each software array, and erases it as a disk of its own. An array may be newer than the inventory.
const EVERY_ARRAY = { name: "<in> /dev/md" };

/** For `skip_block_devices`. The agent tests each partition too, and only a disk's serial and WWN together find them all. */
export function skipHints(choice: DiskChoice): Bag[] {
  const hints = keptDisks(choice).flatMap(({ serial, wwn }) => [serial ? { serial } : [], wwn ? { wwn } : []].flat());
  return hints.length > 0 ? [...hints, EVERY_ARRAY] : [];
}

export const skipListOf = ({ properties }: Node): unknown[] => [properties.skip_block_devices ?? []].flat();
export const listsHint = (list: unknown[], hint: unknown) => list.some((one) => isDeepStrictEqual(one, hint));
export const skipsKeptDisks = (node: Node) =>
  skipHints(diskChoiceOf(node)).every((hint) => listsHint(skipListOf(node), hint));

/** The rule and disk behind the node's root device hint, if that hint is ours and is the one that counts. */
export function chosenRoot(node: Node): DiskChoice["root"] {
  const { root } = diskChoiceOf(node);
  const counts = root && isDeepStrictEqual(root.hint ?? root.rule, node.properties.root_device);
  return counts && !node.instance_info.root_device ? root : undefined;
}

/** What a cleaning erases and what it keeps. */
export function lossByCleaning(node: Node): Pick<Effect, "erases" | "keeps"> {
  const choice = diskChoiceOf(node);
  const { kept, erased } = choice;
  const named = erased && [...erased, "any disk that is newer than its inspection"].join(", ");
  if (!kept) return { erases: named ? `its disks: ${named}` : "its disks" };
  const rules = `the disks that match keepDisks (${kept.map(({ rule }) => textOfHints(rule)).join("; ")})`;
  if (!named || choice.keptProblem) return { erases: `all but ${rules}`, keeps: rules };
  return { erases: named, keeps: [...keptDisks(choice).map(({ label }) => label), "its software arrays"].join(", ") };
}

/** These steps never read the list of disks to skip. */
export const ignoresKeptDisks = ({ interface: from, step }: Step) => from === "raid" || step === "burnin_disk";

export const disksRefusal = (node: Node, problem: string) =>
  new Refusal(`The disks of node ${labelOf(node)} were left untouched: ${problem}.`);

export const OLD_AGENT =
  "keepDisks needs ironic-python-agent 11.3 or later, and the node's agent is older. Inspect it again with a newer ramdisk";

// An inspection's own heartbeats come within this of its end. An earlier one may be from another ramdisk.
const INSPECTION_MS = 5 * 60_000;

function ranOldAgent({ driver_internal_info: info, inspection_finished_at }: Node): boolean {
  const [major = Number.NaN, minor = 0] = String(info.agent_version).split(".").map(Number);
  const heardAt = Date.parse(`${String(info.agent_last_heartbeat).slice(0, 19)}Z`);
  const outdated = heardAt < Date.parse(inspection_finished_at ?? "") - INSPECTION_MS;
  return !outdated && (major < 11 || (major === 11 && minor < 3));
}

export const sparesDisks = ({ interface: from }: Step) => from === "bios" || from === "firmware";

/** Why a verb must not be sent, if it could erase a kept disk or write the image to the wrong one. */
export function whyDisksAtRisk(verb: Verb, node: Node, steps: Step[] = []): string | undefined {
  const writesImage = verb === "active" || verb === "rebuild";
  const cleans = (verb === "provide" || verb === "deleted") && node.automated_clean !== false;
  if (!writesImage && !cleans && steps.every(sparesDisks)) return undefined;
  const { kept, keptProblem } = diskChoiceOf(node);
  const rootProblem = writesImage ? chosenRoot(node)?.problem : undefined;
  if (rootProblem || !kept || keptProblem) return rootProblem ?? keptProblem;
  if (!skipsKeptDisks(node))
    return "its properties.skip_block_devices no longer lists the disks of keepDisks. Run `pulumi up --refresh` to put them back";
  const step = steps.find(ignoresKeptDisks);
  if (step)
    return `the step ${step.interface}.${step.step} would erase the disks of keepDisks too. Remove either the step or keepDisks`;
  return ranOldAgent(node) ? OLD_AGENT : undefined;
}

export function assertDisksSafe(verb: Verb, node: Node, steps?: Step[]): void {
  const problem = whyDisksAtRisk(verb, node, steps);
  if (problem) throw disksRefusal(node, problem);
}
