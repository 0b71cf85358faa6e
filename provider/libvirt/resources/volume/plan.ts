// What may happen to a volume that already holds data.
import { createHash } from "node:crypto";
import { Refusal } from "../../../core/runtime/errors";
import { parseDigest } from "../../../core/schema/digest";
import { formatSize, parseSize } from "../../../core/schema/units";
import { digestOf } from "../../client/extra-xml";
import { volumeId } from "../../client/fields";
import type { Host } from "../../client/host";
import { assertNotMoved, isReady, type ReadyVolume } from "../storage/lifecycle";
import { sourceLabel } from "../storage/source";
import { download, withSource } from "../storage/transfer";
import { assertUnused } from "../storage/users";
import { driverFormat, type Facts, hasSize, requireVolume, type VolumeNotes } from "../storage/volumes";
import type { FoundVolume, VolumeChange, VolumeInputs } from "./inputs";

export function contentOf({ source, checksum }: VolumeInputs): VolumeNotes["content"] {
  return source === undefined ? undefined : { source: digestOf(source), checksum };
}

/** The input that asks for other content than the volume was made with. */
export async function changedContent(host: Host, { inputs, mark }: VolumeChange, found: FoundVolume & ReadyVolume) {
  const { backingVolume } = inputs;
  if (backingVolume && ![found.backingId, found.facts.backingPath].includes(backingVolume)) {
    if ((await requireVolume(host, backingVolume)).path !== found.facts.backingPath) return "backingVolume";
  }
  const [wanted, made] = [contentOf(inputs), found.record?.notes.content];
  if (!wanted) return undefined;
  // Where the content of a volume made elsewhere came from is unknown, not different.
  if (!made) return mark.origin === "created" ? "source" : undefined;
  const [before, after] = [made.checksum, wanted.checksum].map((text) => (text ? parseDigest(text) : undefined));
  if (before && before.algorithm === after?.algorithm) return before.hex === after.hex ? undefined : "checksum";
  return made.source === wanted.source ? undefined : "source";
}

export async function planVolume(host: Host, change: VolumeChange): Promise<string[]> {
  const { inputs, found, kind, mark, unknown } = change;
  if (!found) {
    if (inputs.size || inputs.source || inputs.backingVolume || unknown.length > 0) return [];
    throw new Refusal(`The new volume ${inputs.name} needs a \`size\`, a \`source\` or a \`backingVolume\`.`);
  }
  await assertNotMoved(host, found, inputs);
  const id = volumeId(found);
  const idle = (facts: Facts) =>
    assertUnused(host, found, facts.path, {
      verb: "rebuild",
      remedy: "Stop or remove what uses it first.",
      liveOnly: true,
    });
  if (!isReady(found)) {
    if (found.facts) await idle(found.facts);
    return found.hidden ? [] : [`will make volume ${id} anew, since its last upload did not finish`];
  }

  const { onChange = "fail" } = inputs;
  const changed = await changedContent(host, change, found);
  if (changed && onChange === "rebuild" && mark.origin !== "adopted") {
    await idle(found.facts);
    return [`will re-image volume ${id} for its new ${changed}, which discards all data on it`];
  }
  if (changed && onChange !== "defer") {
    const remedy =
      mark.origin === "adopted"
        ? "A volume that was adopted is never overwritten: declare another"
        : 'Set onChange: "rebuild" to discard its data and make it anew';
    throw new Refusal(
      `The volume ${id} was made from another ${changed}. ${remedy}, or set onChange: "defer" to keep it as it is.`,
    );
  }
  assertFits(id, inputs, found.facts);
  if (kind === "adopt" && inputs.source && onChange !== "defer" && !found.record?.notes.content) {
    await assertHoldsSource(host, found, { ...inputs, source: inputs.source });
  }
  if (changed) return [`will keep volume ${id} as it is, though its ${changed} has changed`];
  const unsure = unknown.find((input) => ["source", "checksum", "backingVolume"].includes(input));
  if (!unsure || onChange === "defer") return [];
  const outcome = onChange === "fail" ? `fail to update volume ${id}` : `re-image volume ${id}, discarding its data,`;
  return [`will ${outcome} if its ${unsure}, which is not known yet, has changed`];
}

export function assertFits(id: string, { size, format }: VolumeInputs, facts: Facts): void {
  if (format && driverFormat({ format }) !== driverFormat(facts)) {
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

/** A matching name is no proof of a finished upload: another tool may have left half of one. */
async function assertHoldsSource(host: Host, found: ReadyVolume, from: { source: string; checksum?: string }) {
  const refuse = (why: string) =>
    new Refusal(
      `The volume ${volumeId(found)} already exists, but ${why}, so it may be an unfinished upload. It was left as it is. ` +
        'Delete it to have it uploaded, or set onChange: "defer" to adopt it anyway.',
    );
  const { operation } = host;
  const length = await withSource(from, operation, async (content) => content.length).catch(() => undefined);
  if (length !== undefined && found.facts.length < length) {
    throw refuse(`holds ${found.facts.length} bytes where ${sourceLabel(from.source)} has ${length}`);
  }
  if (!from.checksum || operation.preview) return;
  const { algorithm, hex } = parseDigest(from.checksum);
  const hash = createHash(algorithm);
  operation.progress(`checking the content of ${volumeId(found)}`);
  await download(host, found, length ?? 0, (data) => hash.update(data));
  if (hash.digest("hex") !== hex) throw refuse("its content does not have the declared checksum");
}
