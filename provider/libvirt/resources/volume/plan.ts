// What may happen to a volume.
import type { BlindChange, Plan, Step } from "../../../core/resource/contract";
import type { Effect } from "../../../core/resource/effect";
import type { Mark } from "../../../core/resource/mark";
import { Refusal } from "../../../core/runtime/errors";
import { formatSize, parseSize } from "../../../core/schema/units";
import { volumeId } from "../../client/fields";
import type { VolumeRef } from "../../client/rpc/procedures";
import { erasure } from "../storage/effects";
import { driverFormat, type Facts, hasSize } from "../storage/facts";
import { assertNotMoved, fingerprintOf, isReady, type ReadyVolume } from "../storage/lifecycle";
import type { StoredVolume } from "../storage/volumes";
import { changedContent, isTriggered, type Resolved } from "./content";
import { ORIGINS, type VolumeChange, type VolumeInputs } from "./inputs";

const CONTENT: string[] = [...ORIGINS, "checksum", "unpack"];

export interface Seen extends Resolved {
  /** The declared volume, with its pool by name. */
  wanted: VolumeRef;
}

export interface VolumeStep extends Step {
  /** "keep" grows it if need be, and brings its record up to date. */
  do: "make" | "rebuild" | "keep";
  /** The content that the program asks for is not the volume's. */
  deferred?: boolean;
}

/** What making the volume anew does to what is there. */
export function rebuildOf(found: StoredVolume, mark: Mark, because: string[]): Effect {
  const id = volumeId(found);
  if (isReady(found) || found.hidden)
    return erasure("rebuild", id, because, { fingerprint: fingerprintOf(found, mark) });
  const { generation, seen, permissions } = found.record?.notes ?? {};
  // No guest has had the half of a first upload. Without our mode or its key, too little proves that this is one.
  const proven = !permissions?.mode && (seen !== undefined || (found.facts?.type ?? "file") === "file");
  const first = proven && (generation === 0 || (generation === undefined && !seen));
  const effect = erasure("rebuild", id, [], { purpose: "to finish making it", finishes: ["rebuild"] });
  return first ? { ...effect, harm: "none", erases: undefined } : effect;
}

export function planVolume(change: VolumeChange, seen: Seen): Plan<VolumeStep> {
  const { inputs, found, mark, unknown } = change;
  if (!found) {
    assertMakeable(change);
    return { steps: [{ do: "make" }] };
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

  const { onChange = "fail" } = inputs;
  const changed = changedContent(change, found, seen);
  const triggered = isTriggered(change, found);
  const because = [...(changed ? [changed] : []), ...(triggered ? ["rebuildTrigger"] : [])];
  const adopted = mark.origin === "adopted";
  if (!adopted && (triggered || (changed && onChange === "rebuild"))) {
    assertMakeable(change);
    if ([id, found.facts.path].includes(inputs.backingVolume ?? inputs.cloneOf ?? "")) {
      throw new Refusal(`The volume ${id} cannot be made from itself. Declare a new volume under another name.`);
    }
    return { steps: [{ do: "rebuild", effect: rebuildOf(found, mark, because) }] };
  }
  if (triggered)
    throw new Refusal(
      `The volume ${id} was adopted, so it is never overwritten. Take back the change to rebuildTrigger, or import the volume.`,
    );
  if (changed && onChange !== "defer") {
    const remedy = adopted
      ? "A volume that was adopted is never overwritten: declare another"
      : 'Set onChange: "rebuild" to discard its data and make it anew';
    throw new Refusal(
      `The volume ${id} was made from another ${changed}. ${remedy}, or set onChange: "defer" to keep it as it is.`,
    );
  }

  const unsure = unknown.filter((input) => CONTENT.includes(input));
  const causes = adopted ? [] : causesAmong(unknown, inputs, changed);
  if (causes.length > 0) {
    const doubt = `${causes.join(", ")} is not known yet`;
    return { steps: [{ do: "rebuild", effect: { ...rebuildOf(found, mark, causes), doubt } }] };
  }
  assertFits(id, inputs, found.facts);
  const notes = permissionNotes(change, found);
  if (change.kind === "update" && inputs.rebuildTrigger !== undefined && change.written.rebuildTrigger === undefined) {
    notes.push(`will only record the rebuildTrigger of volume ${id}; its next change rebuilds the volume`);
  }
  if (changed) notes.push(`will keep volume ${id} as it is, though its ${changed} has changed`);
  else if (unsure.length > 0 && onChange !== "defer") {
    notes.push(`will fail to update volume ${id} if its ${unsure[0]}, which is not known yet, has changed`);
  }
  return { steps: [{ do: "keep", deferred: changed !== undefined }], notes };
}

/** Of the inputs that may differ, those that would then rebuild the volume. */
function causesAmong(keys: string[], { onChange }: Partial<VolumeInputs>, changed?: string): string[] {
  const allowed = onChange === "rebuild" || keys.includes("onChange");
  const content = [...keys.filter((key) => CONTENT.includes(key)), ...(changed ? [changed] : [])];
  return [...(allowed ? content : []), ...keys.filter((key) => key === "rebuildTrigger")];
}

/** Only a preview meets a stopped pool, since a run starts it. */
function planHidden({ inputs, written, unknown, mark }: VolumeChange, found: StoredVolume): Plan<VolumeStep> {
  const edited = (Object.keys(inputs) as (keyof VolumeInputs)[]).filter((key) => inputs[key] !== written[key]);
  const causes =
    mark.origin === "adopted" ? [] : causesAmong([...edited.filter((key) => key !== "onChange"), ...unknown], inputs);
  const effect = { ...rebuildOf(found, mark, causes), doubt: "its pool is stopped" };
  return { steps: causes.length > 0 ? [{ do: "rebuild", effect }] : [] };
}

export function planBlind({ inputs, unknown, old }: BlindChange<VolumeInputs, object>): Effect[] {
  if (!old) return [];
  const causes = causesAmong([...new Set([...old.edited.filter((key) => key !== "onChange"), ...unknown])], inputs);
  // An edit that was deferred or refused takes effect once it is allowed.
  if (old.edited.includes("onChange") && inputs.onChange === "rebuild" && causes.length === 0) causes.push("onChange");
  return causes.length > 0 ? [erasure("rebuild", old.id, causes)] : [];
}

function assertMakeable({ inputs, unknown }: VolumeChange): void {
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
        ? "A volume that is both written to and given another mode counts as adopted from the next refresh on. "
        : "") +
      "Or change rebuildTrigger too, which discards the volume's data.",
  );
}
