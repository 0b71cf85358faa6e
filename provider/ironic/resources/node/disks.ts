// Resolves `rootDevice` and `keepDisks` against the inventory. A rule keeps the disks that it was first resolved to.
import { isDeepStrictEqual } from "node:util";
import type { Effect } from "../../../core/resource/effect";
import { type Bag, child, compact, isBag } from "../../../core/runtime/values";
import { matchesHints, textOfHints } from "../../client/device-hints";
import {
  type DiskChoice,
  diskChoiceOf,
  disksRefusal,
  isSameDisk,
  keptDisks,
  listsHint,
  OLD_AGENT,
  skipHints,
  skipListOf,
  skipsKeptDisks,
} from "../../client/disk-choice";
import { effectOf } from "../../client/effects";
import { type Disk, labelOfDisk } from "../../client/inventory";
import { camelCase, fromWire, toWire } from "../../client/spelling";
import { isDeployed } from "../../client/states";
import type { Node } from "../../client/types";
import type { FoundNode, NodeChange } from "./find";
import { rootDevice, STOP_KEEPING } from "./hardware";
import type { NodeInputs } from "./inputs";

const NO_INVENTORY =
  'keepDisks cannot be checked, since Ironic has no inventory of its disks. Inspect it with inspect: true and inspectInterface: "agent". While it is deployed, automatedClean: false lets it be undeployed without a cleaning';

const wireRules = ({ keepDisks = [] }: NodeInputs) => keepDisks.map((rule) => toWire(rule));
const listOf = (disks: Disk[]) => disks.map(labelOfDisk).join(", ") || "no disk";
const isArray = ({ name }: Disk) => name.startsWith("/dev/md");
const isSkipped = (disk: Disk, choice: DiskChoice) => skipHints(choice).some((hint) => matchesHints(disk, hint));

/** RAID makes new disks, which no earlier inventory shows. */
function hasRaid({ inputs }: NodeChange, node: Node): boolean {
  const volumes = child(node.raid_config, "logical_disks");
  const steps = inputs.cleanSteps?.some((step) => step.interface === "raid");
  return !!inputs.raid || !!steps || (Array.isArray(volumes) && volumes.length > 0);
}

function chooseKept({ inputs, causes, found, unknown }: NodeChange, before: DiskChoice): DiskChoice {
  const disks = found?.hardware?.disks;
  const declared = wireRules(inputs);
  // Only an edit takes a disk off the list: an adoption or a lost state does not.
  const edited = causes.isEdited("keepDisks") && !unknown.includes("keepDisks");
  const byHand = inputs.properties?.skip_block_devices !== undefined;
  const standing = edited || byHand ? [] : (before.kept ?? []).map(({ rule }) => rule);
  const problems: string[] = [];

  const kept = [...declared, ...standing.filter((rule) => !listsHint(declared, rule))].map((rule) => {
    const earlier = before.kept?.find((one) => isDeepStrictEqual(one.rule, rule))?.disks ?? [];
    if (!disks) {
      if (earlier.length === 0) problems.push(NO_INVENTORY);
      else if (before.keptProblem && before.keptProblem !== NO_INVENTORY) problems.push(before.keptProblem);
      return { rule, disks: earlier };
    }
    // At another boot, the root disk may have the name that a kept disk had.
    const isRoot = (disk: Disk) => earlier.length > 0 && before.root?.hint && matchesHints(disk, before.root.hint);
    const isEarlier = (disk: Disk) => earlier.some((one) => isSameDisk(one, disk));
    const present = disks.filter(
      (disk) => !isArray(disk) && (isEarlier(disk) || (matchesHints(disk, rule) && !isRoot(disk))),
    );
    const nameless = present.filter(({ serial, wwn }) => !serial && !wwn);
    if (present.length === 0) {
      problems.push(
        `the rule "${textOfHints(rule)}" of keepDisks matches no disk. Its last inspection found ${listOf(disks)}. Correct the rule, and for a software array name its disks`,
      );
    } else if (nameless.length > 0) {
      problems.push(
        `keepDisks cannot keep ${listOf(nameless)}: the agent protects a disk's partitions only by its serial number or WWN, and this disk has neither`,
      );
    }
    const named = present.filter((disk) => !nameless.includes(disk));
    return {
      rule,
      disks: [
        ...named.map((disk) => compact({ label: labelOfDisk(disk), serial: disk.serial, wwn: disk.wwn })),
        ...earlier.filter((one) => !named.some((disk) => isSameDisk(one, disk))),
      ],
    };
  });
  return kept.length > 0
    ? { kept, keptProblem: problems[0] ?? (found?.hardware?.oldAgent ? OLD_AGENT : undefined) }
    : {};
}

/** The hint that finds this disk and no other at every boot. A RAID controller's volumes may share a WWN or a serial. */
function hintFor(disk: Disk, disks: Disk[]): Bag | undefined {
  return ["serial", "wwn", "wwn_with_extension", "by_path"]
    .map((key) => compact({ [key]: child(disk, camelCase(key)) }))
    .find((hint) => Object.keys(hint).length > 0 && disks.filter((one) => matchesHints(one, hint)).length === 1);
}

function chooseRoot(change: NodeChange, node: Node, before: DiskChoice, kept: DiskChoice): DiskChoice["root"] {
  if (!change.inputs.rootDevice || hasRaid(change, node)) return undefined;
  const rule = toWire(change.inputs.rootDevice);
  const earlier = isDeepStrictEqual(before.root?.rule, rule) ? before.root : undefined;
  const disks = change.found?.hardware?.disks;
  if (!disks) return earlier;

  const failing = (why: string) => ({ rule, problem: `rootDevice (${textOfHints(rule)}) ${why}` });
  const matching = disks.filter((disk) => matchesHints(disk, rule));
  const free = matching.filter((disk) => !isSkipped(disk, kept));
  const onlyMatch = (hint: unknown) => {
    const [first, second] = isBag(hint) ? disks.filter((disk) => matchesHints(disk, hint)) : [];
    return second ? undefined : first;
  };
  const same = onlyMatch(earlier?.hint) ?? free.find((disk) => disk === onlyMatch(node.properties.root_device));
  if (same && isSkipped(same, kept) && isDeployed(node))
    return failing(`resolves to ${labelOfDisk(same)}, which keepDisks matches too. Correct one of them`);
  const disk = same && !isSkipped(same, kept) ? same : free[0];
  if (!disk && matching.length > 0)
    return failing(`matches only ${listOf(matching)}, which keepDisks keeps. Correct one of them`);
  if (!disk) {
    return failing(
      `matches no disk. Its last inspection found ${listOf(disks)}. Correct the rule. For a disk that was put in since, change inspectTrigger, or while the node is deployed give the hint as properties.root_device, which is not checked`,
    );
  }
  // The agent took the first match at its own boot, and Ironic does not record which that was.
  if (disk !== same && free.length > 1 && isDeployed(node))
    return failing(
      `matches ${listOf(free)}, and any of them may hold the system. Add that disk's serial to rootDevice`,
    );
  return compact({ rule, hint: hintFor(disk, disks), label: labelOfDisk(disk) });
}

/** What to note on the node. Absent if the program has no rule. */
export function chooseDisks(change: NodeChange, node: Node): DiskChoice | undefined {
  const before = diskChoiceOf(node);
  const kept = chooseKept(change, before);
  const root = chooseRoot(change, node, before, kept);
  if (!root && !kept.kept) return undefined;
  const erased = change.found?.hardware?.disks?.filter((disk) => !isSkipped(disk, kept)).map(labelOfDisk);
  return compact({ root, ...kept, erased, inspectedAt: erased && node.inspection_finished_at });
}

/** The keys of `properties` that stand for the choice. Hints to skip that others wrote stay. */
export function diskProperties(change: NodeChange, node: Node): { now: Bag; before: Bag } {
  const choice = chooseDisks(change, node) ?? {};
  const root = compact({ root_device: choice.root?.hint });
  const [wanted, ours] = [skipHints(choice), skipHints(diskChoiceOf(node))];
  if (wanted.length + ours.length === 0 || change.inputs.properties?.skip_block_devices !== undefined)
    return { now: root, before: {} };
  const list = [...skipListOf(node).filter((hint) => !listsHint([...ours, ...wanted], hint)), ...wanted];
  return { now: { ...root, ...(list.length > 0 && { skip_block_devices: list }) }, before: { skip_block_devices: [] } };
}

/** Taking a disk off the list erases nothing today, but every later cleaning would without saying so. */
export function unkeptEffects(change: NodeChange): Effect[] {
  const node = change.found?.node;
  if (!node) return [];
  const stay = keptDisks(chooseDisks(change, node) ?? {});
  const before = diskChoiceOf(node);
  const open = change.unknown.includes("keepDisks");
  const lost = keptDisks(before).filter((disk) => open || !stay.some((one) => isSameDisk(one, disk)));
  const unresolved = stay.length === 0 && change.causes.isEdited("keepDisks") && !change.inputs.keepDisks?.length;
  const parts = [
    ...lost.map(({ label }) => label),
    ...(before.kept ?? []).flatMap(({ rule, disks }) =>
      unresolved && disks.length === 0 ? `that matches "${textOfHints(rule)}"` : [],
    ),
  ];
  const { object } = effectOf("manage", node);
  return parts.map((part) => ({
    ...{ harm: "erase", action: STOP_KEEPING, part, object, because: ["keepDisks"] },
    erases: "that disk at the next cleaning",
    uncertainty: open ? "keepDisks is not known yet" : undefined,
  }));
}

/** `node` has the program's edits and notes. A running machine is refused only a rule that was just written. */
export function assertDisksFound({ inputs, written, unknown }: NodeChange, node: Node, cleans: boolean): void {
  const { root, keptProblem } = diskChoiceOf(node);
  const matters = (key: "rootDevice" | "keepDisks") =>
    !unknown.includes(key) &&
    (!isDeployed(node) || (written.name !== undefined && !isDeepStrictEqual(inputs[key], written[key])));
  // With no inventory the rules are still noted, so that a later destroy is refused.
  const kept = matters("keepDisks") && (cleans || keptProblem !== NO_INVENTORY) && keptProblem;
  const problem = kept || (matters("rootDevice") && root?.problem);
  if (problem) throw disksRefusal(node, problem);
}

export function diskRemarks({ inputs, unknown }: NodeChange, node: Node): string[] {
  if (unknown.includes("rootDevice") || unknown.includes("keepDisks")) return [];
  const { root, kept = [], keptProblem } = diskChoiceOf(node);
  const declared = wireRules(inputs);
  const undeclared = kept.filter(({ rule }) => !listsHint(declared, rule)).map(({ rule }) => textOfHints(rule));
  return [
    keptProblem && `it will not be cleaned or given an image: ${keptProblem}`,
    root?.problem && `it will not be given an image: ${root.problem}`,
    undeclared.length > 0 &&
      `it still keeps the disks that match "${undeclared.join("; ")}", since no edit of keepDisks took that rule out`,
  ].flatMap((remark) => remark || []);
}

/** A rule counts as applied while the latest inventory has the disks that it was resolved to. */
export function describeDiskRules({ node, hardware }: FoundNode, known: NodeInputs): NodeInputs {
  const { root, kept = [], inspectedAt } = diskChoiceOf(node);
  const current = !hardware?.disks || inspectedAt === node.inspection_finished_at;
  const noted = kept.map(({ rule }) => rule);
  const keeps = current && skipsKeptDisks(node) && wireRules(known).every((rule) => listsHint(noted, rule));
  const stands = known.rootDevice && root && isDeepStrictEqual(root.hint ?? root.rule, node.properties.root_device);
  return {
    keepDisks: keeps ? known.keepDisks : undefined,
    ...(stands && { rootDevice: current ? fromWire(root.rule, rootDevice.shape) : undefined }),
  };
}
