// What a volume's mark says that it was made from, and how that differs from what the program declares.
import type { Digests } from "../../../core/resource/digests";
import { compact } from "../../../core/runtime/values";
import { matchesFormat1 } from "../migrations";
import { isKeyOf } from "../storage/facts";
import { isReady, type ReadyVolume } from "../storage/lifecycle";
import type { VolumeNotes } from "../storage/notes";
import { isUrl } from "../storage/source";
import type { FoundVolume, VolumeChange, VolumeInputs } from "./inputs";

type Declared = Pick<VolumeChange, "inputs" | "digests">;
type Made = VolumeNotes["content"];

/** What the inputs stand for on the host and on the web. Each is looked up only where its spelling has changed. */
export interface Resolved {
  basePath?: string;
  originalKey?: string;
  checksum?: string;
  /** Whether a volume whose mark does not tell has the inline content. */
  holdsContent?: boolean;
}

/** Another login to the same URL is the same image. */
const withoutLogin = (input: string, value: string) =>
  input === "content" ? value : value.replace(/^([a-z][a-z\d+.-]*:\/\/)[^/?#]*@/i, "$1");

const digestFor = (digests: Digests, input: string, value: string) =>
  digests.of(input, input, withoutLogin(input, value));

/** `undefined` if the digest was made under a key that this state does not have. */
function matches(digests: Digests, digest: string | undefined, input: string, value: string | undefined) {
  if (digest === undefined || value === undefined) return digest === value;
  return matchesFormat1(digest, input, value) ?? digests.matches(digest, input, withoutLogin(input, value));
}

const originOf = (inputs: VolumeInputs) =>
  (["content", "cloneOf", "source"] as const).find((key) => inputs[key] !== undefined);

const listOf = ({ checksum }: VolumeInputs) => (checksum !== undefined && isUrl(checksum) ? checksum : undefined);

/** The image's own digest, as "sha256:…". */
const checksumOf = (inputs: VolumeInputs, resolved: Resolved) => (listOf(inputs) ? resolved.checksum : inputs.checksum);

/** `undefined` unless both are known, and of one algorithm. */
function sameChecksum(digests: Digests, made: string | undefined, wanted: string | undefined): boolean | undefined {
  const [[algorithm, noted], [wantedAlgorithm, hex]] = [made?.split(":") ?? [], wanted?.split(":") ?? []];
  if (!noted || algorithm !== wantedAlgorithm) return undefined;
  return noted.includes(".") ? digests.matches(noted, "checksum", wanted) : noted === hex;
}

export function contentOf({ inputs, digests }: Declared, resolved: Resolved): Made {
  const input = originOf(inputs);
  if (!input) return undefined;
  const [list, checksum] = [listOf(inputs), checksumOf(inputs, resolved)];
  const hidden = !list && checksum && digests.isSecret("checksum");
  return compact({
    source: digestFor(digests, input, inputs[input] ?? ""),
    checksum: hidden ? `${checksum.split(":")[0]}:${digests.keyed("checksum", checksum)}` : checksum,
    checksumFile: list && digestFor(digests, "checksum", list),
    original: input === "cloneOf" ? resolved.originalKey : undefined,
  });
}

const triggerIn = ({ rebuildTrigger }: VolumeInputs) =>
  rebuildTrigger === undefined ? undefined : String(rebuildTrigger);

export function triggerOf({ inputs, digests }: Declared): string | undefined {
  const trigger = triggerIn(inputs);
  return trigger === undefined ? undefined : digestFor(digests, "rebuildTrigger", trigger);
}

/** Whether the mark shows that the volume has been made under the declared trigger. */
export const hasHadTrigger = ({ inputs, digests }: Declared, found: FoundVolume): boolean =>
  matches(digests, found.record?.notes.trigger, "rebuildTrigger", triggerIn(inputs)) === true;

/** Whether the declared `source`, `content` or `cloneOf` is spelt as when the volume was made. */
export function hasOrigin({ inputs, digests }: Declared, made: Made): boolean | undefined {
  const input = originOf(inputs);
  return matches(digests, made?.source, input ?? "", input && inputs[input]);
}

/** A checksum file or an original that has changed under the same name is no change. */
export function isSpelledAsMade(declared: Declared, made: Made): boolean {
  const { inputs, digests } = declared;
  const list = listOf(inputs);
  const checksum =
    list || (inputs.checksum ?? made?.checksum) === undefined || sameChecksum(digests, made?.checksum, inputs.checksum);
  return [hasOrigin(declared, made), matches(digests, made?.checksumFile, "checksum", list), checksum].every(Boolean);
}

export function isOverlayOn({ backingId, facts }: FoundVolume & ReadyVolume, reference: string): boolean {
  return [backingId, facts.backingPath].includes(reference);
}

/** With the state lost: the inputs in which the program has moved on from the mark. A digest under another key tells nothing. */
export function editsSinceMark(
  { inputs, causes }: Pick<VolumeChange, "inputs" | "causes">,
  found: FoundVolume,
): string[] {
  if (!isReady(found) || !found.record || found.record.mark?.origin === "adopted") return [];
  const { digests } = causes;
  const { content: made, trigger, accepted, backing } = found.record.notes;
  const { backingVolume, unpack = true } = inputs;
  const [origin, list, wanted] = [originOf(inputs), listOf(inputs), triggerIn(inputs)];
  const checksum = list
    ? matches(digests, made?.checksumFile, "checksum", list)
    : sameChecksum(digests, made?.checksum, inputs.checksum);
  const content = [
    origin && hasOrigin({ inputs, digests }, made) === false && origin,
    checksum === false && "checksum",
    made?.unpacked === !unpack && "unpack",
    // A base that was changed by hand is no edit.
    backingVolume && !isOverlayOn(found, backingVolume) && backing === found.facts.backingPath && "backingVolume",
  ];
  const pulled = trigger && wanted !== undefined && matches(digests, trigger, "rebuildTrigger", wanted) === false;
  return [...(accepted ? [] : content), pulled && "rebuildTrigger"].filter((input): input is string => Boolean(input));
}

export interface Difference {
  input: "backingVolume" | "content" | "cloneOf" | "source" | "checksum" | "unpack";
  /** The mark's digest was made under a key that has been lost, so it may as well be the same. */
  uncertain?: boolean;
}

/** The input that declares other content than the volume has. */
export function differenceOf(
  change: VolumeChange,
  found: FoundVolume & ReadyVolume,
  resolved: Resolved,
): Difference | undefined {
  const { inputs, mark, digests } = change;
  const { backingVolume, unpack = true } = inputs;
  if (backingVolume && !isOverlayOn(found, backingVolume)) {
    if (!resolved.basePath || resolved.basePath !== found.facts.backingPath) return { input: "backingVolume" };
  }
  const [input, made] = [originOf(inputs), found.record?.notes.content];
  if (!input) return undefined;
  if (resolved.holdsContent !== undefined) return resolved.holdsContent ? undefined : { input };
  // Where the content of a volume made elsewhere came from is unknown, not different.
  if (!made) return mark.origin === "created" ? { input } : undefined;
  if (input === "source" && made.unpacked === !unpack) return { input: "unpack" };
  if (isSpelledAsMade(change, made) || isKeyOf(made.original, resolved.originalKey)) return undefined;
  const same = sameChecksum(digests, made.checksum, checksumOf(inputs, resolved));
  if (same !== undefined) return same ? undefined : { input: "checksum" };
  const origin = hasOrigin(change, made);
  return origin ? undefined : { input, uncertain: origin === undefined };
}
