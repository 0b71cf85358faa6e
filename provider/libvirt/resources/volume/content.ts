// Whether the program asks for other content than a volume was made with.
import { parseDigest } from "../../../core/schema/digest";
import { digestOf } from "../../client/extra-xml";
import type { ReadyVolume } from "../storage/lifecycle";
import type { VolumeNotes } from "../storage/notes";
import { isUrl } from "../storage/source";
import type { FoundVolume, VolumeChange, VolumeInputs } from "./inputs";

/** What the inputs stand for on the host and on the web. Each is looked up only where its spelling has changed. */
export interface Resolved {
  basePath?: string;
  originalKey?: string;
  checksum?: string;
  /** Whether a volume that was made elsewhere has the inline content. */
  holdsContent?: boolean;
}

export function contentOf(
  { source, checksum, content, cloneOf }: VolumeInputs,
  resolved: Resolved,
): VolumeNotes["content"] {
  if (content !== undefined) return { source: digestOf(`content ${content}`) };
  if (cloneOf !== undefined) return { source: digestOf(`copy ${cloneOf}`), original: resolved.originalKey };
  if (source === undefined) return undefined;
  return checksum !== undefined && isUrl(checksum)
    ? { source: digestOf(source), checksum: resolved.checksum, checksumFile: digestOf(checksum) }
    : { source: digestOf(source), checksum };
}

export const triggerOf = ({ rebuildTrigger }: Partial<VolumeInputs>) =>
  rebuildTrigger === undefined ? undefined : digestOf(String(rebuildTrigger));

/** Only the program is a cause: a checksum file or an original that has changed under the same name is none. */
export function isSpelledAsMade(inputs: VolumeInputs, made: VolumeNotes["content"]): boolean {
  const wanted = contentOf(inputs, { checksum: made?.checksum });
  return (["source", "checksum", "checksumFile"] as const).every((key) => wanted?.[key] === made?.[key]);
}

export function isOverlayOn({ backingId, facts }: FoundVolume & ReadyVolume, reference: string): boolean {
  return [backingId, facts.backingPath].includes(reference);
}

/** The input that asks for other content. */
export function changedContent({ inputs, mark }: VolumeChange, found: FoundVolume & ReadyVolume, resolved: Resolved) {
  const { backingVolume, content, cloneOf, unpack = true } = inputs;
  if (backingVolume && !isOverlayOn(found, backingVolume)) {
    if (!resolved.basePath || resolved.basePath !== found.facts.backingPath) return "backingVolume";
  }
  const [wanted, made] = [contentOf(inputs, resolved), found.record?.notes.content];
  if (!wanted) return undefined;
  const input = content !== undefined ? "content" : cloneOf ? "cloneOf" : "source";
  if (resolved.holdsContent !== undefined) return resolved.holdsContent ? undefined : input;
  // Where the content of a volume made elsewhere came from is unknown, not different.
  if (!made) return mark.origin === "created" ? input : undefined;
  if (input === "source" && made.unpacked === !unpack) return "unpack";
  if (isSpelledAsMade(inputs, made) || (made.original && made.original === wanted.original)) return undefined;
  const [before, after] = [made.checksum, wanted.checksum].map((text) => (text ? parseDigest(text) : undefined));
  if (before && before.algorithm === after?.algorithm) return before.hex === after.hex ? undefined : "checksum";
  return made.source === wanted.source ? undefined : input;
}

/** What an adoption or an import first declares is only recorded. */
export function isTriggered({ inputs, written, kind }: VolumeChange, found: FoundVolume): boolean {
  const [wanted, known] = [triggerOf(inputs), found.record?.notes.trigger];
  if (kind === "adopt" || (kind === "update" && written.rebuildTrigger === undefined)) return false;
  return wanted !== undefined && known !== undefined && wanted !== known;
}
