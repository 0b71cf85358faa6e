import { unescape as percentDecoded } from "node:querystring";
import { type Mark, parseMark } from "../../core/resource/mark";
import { ConflictError } from "../../core/runtime/errors";
import { flatten } from "../../core/runtime/text";
import { type Bag, child, compact, isBag, mapValues } from "../../core/runtime/values";
import { jsonMap } from "../../core/schema/fields";
import { type PatchStep, patchFor } from "./patch";
import { MARK_KEY } from "./spelling";

/** The map that holds a mark. */
export type Holder = "extra" | "instance_info";

/** A map of the user's that also holds the mark. */
export const markedMap = jsonMap.refine(
  (map) => !(MARK_KEY in map),
  `must not set "${MARK_KEY}", which is the ownership mark`,
);

// Ironic masks a value of `instance_info` that looks like "secret-x y" or "token=x", such as the owner "p/secret-store".
// Each of its patterns needs one of its key words and one of these characters.
const KEY_WORD = /pass|pswd|secret|token|key|kek|configdrive|cookie|credential|fsid|suffix/i;
const MASK_TRIGGERS = /[-='"<%]/g;

function mapDeep(value: unknown, change: (value: unknown) => unknown): unknown {
  const changed = change(value);
  if (changed !== value) return changed;
  if (Array.isArray(value)) return value.map((item) => mapDeep(item, change));
  return isBag(value) ? mapValues(value, (member) => mapDeep(member, change)) : value;
}

/** Stores a text that Ironic might mask as `{ escaped }`, in percent-encoding. Any other text stays readable. */
function escapeText(value: unknown): unknown {
  if (typeof value !== "string" || !KEY_WORD.test(value)) return value;
  const escaped = value.replace(MASK_TRIGGERS, (character) => `%${character.charCodeAt(0).toString(16)}`);
  return escaped === value ? value : { escaped };
}

function unescapeText(value: unknown): unknown {
  const escaped = child(value, "escaped");
  return typeof escaped === "string" ? percentDecoded(escaped) : value;
}

function storedMark(entity: Bag, holder: Holder): unknown {
  const stored = child(entity[holder], MARK_KEY);
  return holder === "instance_info" ? mapDeep(stored, unescapeText) : stored;
}

export function markOf(entity: Bag, holder: Holder = "extra"): Mark | undefined {
  return parseMark(storedMark(entity, holder));
}

/** Beside the mark, a resource notes what a later run must know and the object itself cannot tell. */
export function notesOf<Notes>(entity: Bag, holder: Holder = "extra"): Partial<Notes> {
  const notes = child(storedMark(entity, holder), "notes");
  return isBag(notes) ? (notes as Partial<Notes>) : {};
}

/** The entry to merge into the holder. A note that is `undefined` is dropped. */
export function markEntry(mark: Mark | undefined, notes: object = {}): Bag {
  const kept = JSON.parse(JSON.stringify(notes)) as Bag;
  return compact({ [MARK_KEY]: mark && { ...mark, ...(Object.keys(kept).length > 0 && { notes: kept }) } });
}

/** The patch that writes a mark, or removes it. It keeps the notes that `notes` does not mention. */
export function markPatch(
  entity: Bag,
  mark: Mark | undefined,
  notes: object = {},
  holder: Holder = "extra",
): PatchStep[] {
  const plain = markEntry(mark, { ...notesOf<Bag>(entity, holder), ...notes });
  const entry = holder === "instance_info" ? mapDeep(plain, escapeText) : plain;
  return patchFor(entity, { now: { [holder]: entry }, before: { [holder]: { [MARK_KEY]: {} } }, distrust: true });
}

/** As `markPatch`, for an object that was read again since `found`, and may have been claimed meanwhile. */
export function claimPatch(
  found: Bag,
  latest: Bag,
  mark: Mark | undefined,
  notes: object = {},
  holder: Holder = "extra",
): PatchStep[] {
  const now = markOf(latest, holder);
  if (now && now.claim !== markOf(found, holder)?.claim && now.claim !== mark?.claim) {
    throw new ConflictError(
      flatten(
        `"${now.resource}" of ${now.owner} claimed the object while this run was waiting. Declare it in one stack only.`,
      ),
    );
  }
  return markPatch(latest, mark, notes, holder);
}
