// What may happen to a volume.

import type { BlindChange, Plan, Step } from "../../../core/resource/contract";
import type { Effect } from "../../../core/resource/effect";
import type { Mark } from "../../../core/resource/mark";
import { Refusal } from "../../../core/runtime/errors";
import { formatSize, parseSize } from "../../../core/schema/units";
import { volumeId } from "../../client/fields";
import type { Ref, VolumeRef } from "../../client/rpc/procedures";
import type { Attachment } from "../storage/attachments";
import { erasure } from "../storage/effects";
import { driverFormat, type Facts, hasSize } from "../storage/facts";
import {
  assertNotMoved,
  fingerprintOf,
  hiddenNotes,
  isHalfOfFirstUpload,
  isReady,
  type ReadyVolume,
} from "../storage/lifecycle";
import { blockedNotes, type RestartStep, stepsToRestart } from "../storage/restart";
import { type SnapshotStep, stepsToDrop } from "../storage/snapshots";
import { isUrl } from "../storage/source";
import { searchNote } from "../storage/users";
import type { StoredVolume } from "../storage/volumes";
import { type Difference, differenceOf, hasHadTrigger, type Resolved } from "./content";
import { CONTENT, ORIGINS, type VolumeChange, type VolumeInputs } from "./inputs";

export interface Seen extends Resolved {
  /** The declared volume, with its pool by name. */
  wanted: VolumeRef;
  /** In a run, the base or the original, if no running pool lists it. */
  unlisted?: string;
  /** Read only for a rebuild: what names the volume, and which of those guests may be restarted. */
  attachments?: Attachment[];
  guests?: Ref[];
}

export interface VolumeStep extends Step {
  /** "keep" grows it if need be, and brings its record up to date. "look" and "find origin" start or rescan a pool. */
  do: "look" | "find origin" | "make" | "rebuild" | "keep";
  /** The content that the program asks for is not the volume's. */
  deferred?: boolean;
  /** No edit of the program caused that difference. */
  accepted?: boolean;
  /** The preview's notes that the run repeats as warnings. */
  warnings?: string[];
}

export type PlannedStep = VolumeStep | RestartStep | SnapshotStep;

/** The last step on the volume itself. A rebuild carries out those on guests and snapshots as it goes. */
export const ownStepOf = (steps: PlannedStep[]) =>
  steps.findLast((step): step is VolumeStep => step.do !== "restart guest" && step.do !== "drop snapshot");

/** What making the volume anew does to what is there. */
export function rebuildOf(found: StoredVolume, mark: Mark, because: string[]): Effect {
  const id = volumeId(found);
  if (isReady(found) || found.hidden)
    return erasure("rebuild", id, because, { fingerprint: fingerprintOf(found, mark), keeps: "its name and path" });
  const effect = erasure("rebuild", id, [], { purpose: "to finish making it", finishes: ["rebuild"] });
  return isHalfOfFirstUpload(found) ? { ...effect, harm: "none", erases: undefined } : effect;
}

export function planVolume(change: VolumeChange, seen: Seen): Plan<PlannedStep> {
  const plan = planData(change, seen);
  const rebuild = plan.steps.find(({ effect }) => effect)?.effect;
  if (!rebuild) return plan;
  const { guests = [], attachments = [] } = seen;
  return {
    ...plan,
    steps: [...plan.steps, ...stepsToRestart(guests, rebuild), ...stepsToDrop(attachments, rebuild)],
    // A certain rebuild that a guest blocks is refused, so only an uncertain one needs these notes.
    notes: [...(plan.notes ?? []), ...(rebuild.uncertainty ? blockedNotes(guests, attachments, rebuild) : [])],
  };
}

function planData(change: VolumeChange, seen: Seen): Plan<VolumeStep> {
  const { found, mark } = change;
  if (!found) {
    assertMakeable(change);
    return { steps: [{ do: "look" }, { do: "make" }] };
  }
  assertNotMoved(found, seen.wanted);
  const id = volumeId(found);
  if (found.hidden) return planHidden(change, found);
  if (!isReady(found)) {
    assertMakeable(change);
    const effect = found.facts && rebuildOf(found, mark, []);
    const notes = [`will make volume ${id} anew, since its last upload did not finish`];
    return { steps: [{ do: "make", effect: effect?.harm === "erase" ? effect : undefined }], notes };
  }

  if (seen.unlisted) return { steps: [{ do: "find origin" }] };

  return planReady(change, found, differenceOf(change, found, seen));
}

/** The inputs behind a difference. A new file in the same list of checksums shows as another checksum. */
const inputsBehind = ({ checksum = "" }: VolumeInputs, { input }: Difference): string[] =>
  input === "checksum" && isUrl(checksum) ? [input, "source"] : [input];

/** Adding a trigger only records it, and the mark shows whether a run that was killed has already acted on it. */
function isTriggered(change: VolumeChange, found: StoredVolume): boolean {
  const { causes, written, kind } = change;
  const changed =
    causes.inputsFor("rebuild").includes("rebuildTrigger") &&
    (kind !== "update" || written.rebuildTrigger !== undefined);
  return changed && !hasHadTrigger(change, found);
}

function planReady(change: VolumeChange, found: ReadyVolume, difference: Difference | undefined): Plan<VolumeStep> {
  const { inputs, mark, unknown, causes, kind } = change;
  const { onChange = "fail" } = inputs;
  const id = volumeId(found);
  const behind = difference ? inputsBehind(inputs, difference) : [];
  const edits = behind.filter((input) => causes.isEdited(input));
  const allowed = causes.inputsFor("rebuild").some((input) => edits.includes(input));
  const triggered = isTriggered(change, found);
  const adopted = mark.origin === "adopted";
  if (!adopted && (triggered || allowed)) {
    assertMakeable(change);
    if ([id, found.facts.path].includes(inputs.backingVolume ?? inputs.cloneOf ?? "")) {
      throw new Refusal(`The volume ${id} cannot be made from itself. Declare a new volume under another name.`);
    }
    const effect = rebuildOf(found, mark, [...edits, ...(triggered ? ["rebuildTrigger"] : [])]);
    return { steps: [{ do: "rebuild", effect }], notes: [searchNote(found)] };
  }
  if (triggered)
    throw new Refusal(
      `The volume ${id} was adopted, so it is never overwritten. Undo the change to rebuildTrigger, or import the volume.`,
    );
  const differs = difference && (edits.length > 0 || !difference.uncertain) ? difference.input : undefined;
  if (differs && onChange !== "defer" && (edits.length > 0 || kind === "adopt")) {
    const remedy = adopted
      ? "A volume that was adopted is never overwritten: declare another"
      : 'Set onChange: "rebuild" to discard its data and make it anew';
    throw new Refusal(
      `The volume ${id} was made from another ${differs}. ${remedy}, or set onChange: "defer" to keep it as it is.`,
    );
  }

  const possible = adopted ? [] : possibleCauses(change, edits);
  if (possible.length > 0) {
    const uncertainty = `${unknown.join(", ")} is not known yet`;
    return { steps: [{ do: "rebuild", effect: { ...rebuildOf(found, mark, possible), uncertainty } }] };
  }
  assertFits(id, inputs, found.facts);
  const notes = permissionNotes(change, found);
  if (kind === "update" && inputs.rebuildTrigger !== undefined && change.written.rebuildTrigger === undefined) {
    notes.push(`will only record the rebuildTrigger of volume ${id}; its next change rebuilds the volume`);
  }
  const unsure = unknown.find((input) => CONTENT.includes(input));
  if (edits.length > 0) notes.push(`will keep volume ${id} as it is, though its ${differs} has changed`);
  else if (unsure && onChange !== "defer" && !causes.accepts) {
    notes.push(`will fail to update volume ${id} if its ${unsure}, which is not known yet, has changed`);
  }
  const warnings = difference && edits.length === 0 ? [accepting(id, difference)] : [];
  return {
    steps: [{ do: "keep", deferred: differs !== undefined, accepted: differs && edits.length === 0, warnings }],
    notes: [...notes, ...warnings],
    deferred: differs ? behind : [],
  };
}

const accepting = (id: string, { input, uncertain }: Difference) =>
  uncertain
    ? `could not compare the secret ${input} of volume ${id} with its mark, since the key for comparing secrets was in the stack's earlier state; the volume stays as it is`
    : `volume ${id} was made from another ${input}, and stays as it is, since no edit asks for a rebuild; to discard its data, change rebuildTrigger`;

/** The inputs that may turn out to rebuild the volume: those that are not known yet, and these edits. */
function possibleCauses(
  change: Pick<BlindChange<VolumeInputs, object>, "inputs" | "unknown" | "causes">,
  edits: string[],
) {
  const { inputs, unknown, causes } = change;
  if (causes.accepts) return [];
  const allowed = inputs.onChange === "rebuild" || unknown.includes("onChange");
  return [...new Set([...edits, ...unknown])].filter(
    (key) => key === "rebuildTrigger" || (allowed && CONTENT.includes(key)),
  );
}

const editsIn = ({ causes }: Pick<VolumeChange, "causes">) =>
  [...CONTENT, "rebuildTrigger"].filter((key) => causes.isEdited(key));

/** A run plans again once it can see the volume, so the effect is only for a preview to show. */
function planHidden(change: VolumeChange, found: StoredVolume): Plan<VolumeStep> {
  const because = change.mark.origin === "adopted" ? [] : possibleCauses(change, editsIn(change));
  const uncertainty = found.hidden === "pool stopped" ? "its pool is stopped" : "libvirt cannot read it now";
  const effect = because.length > 0 ? { ...rebuildOf(found, change.mark, because), uncertainty } : undefined;
  return { steps: [{ do: "look", effect }, { do: "make" }], notes: hiddenNotes(found) };
}

export function worstCase(change: BlindChange<VolumeInputs, object>): Effect[] {
  const because = possibleCauses(change, editsIn(change));
  return change.old && because.length > 0 ? [erasure("rebuild", change.old.id, because)] : [];
}

export function assertMakeable({ inputs, unknown }: VolumeChange): void {
  if (inputs.size || ORIGINS.some((key) => inputs[key] !== undefined) || unknown.length > 0) return;
  throw new Refusal(
    `The new volume ${inputs.name} needs a \`size\`, a \`source\`, a \`content\`, a \`cloneOf\` or a \`backingVolume\`.`,
  );
}

export function assertFits(id: string, { size, format }: VolumeInputs, facts: Facts): void {
  if (format && driverFormat({ format }) !== driverFormat(facts) && format !== facts.posesAs) {
    throw new Refusal(
      `The volume ${id} has the format ${facts.format}, not ${format}, and is never converted. Change \`format\`.`,
    );
  }
  if (size !== undefined && parseSize(size) < facts.capacity && !hasSize(facts.capacity, size)) {
    const has = formatSize(facts.capacity);
    throw new Refusal(
      `The volume ${id} has ${has}, and never shrinks to ${size}: that would cut off data. Set \`size\` to ${has} or more.`,
    );
  }
}

function permissionNotes({ inputs: { permissions = {}, onChange } }: VolumeChange, found: ReadyVolume): string[] {
  const { facts, record } = found;
  const commands = { owner: "chown", group: "chgrp", mode: "chmod" };
  const lacking = (["owner", "group", "mode"] as const).filter((key) => {
    const made = key === "mode" ? undefined : record?.notes.permissions?.[key];
    return ![undefined, facts[key], made].includes(permissions[key]);
  });
  if (lacking.length === 0) return [];
  const id = volumeId(found);
  if (onChange === "defer") return [`will keep the permissions of volume ${id} as they are`];
  throw new Refusal(
    `libvirt cannot change the permissions of volume ${id}, which has the ${lacking.map((key) => `${key} ${facts[key]}`).join(" and ")}. ` +
      `On the host, run ${lacking.map((key) => `\`${commands[key]} ${permissions[key]}\``).join(" and ")} on ${facts.path}, and then run again. ` +
      (lacking.includes("mode")
        ? "If both the mode and the content of the file change, the next refresh treats the volume as adopted, so a destroy keeps it. "
        : "") +
      "Or change rebuildTrigger too, which discards the volume's data.",
  );
}
