import { type Mark, parseMark } from "../../core/resource/mark";
import { LookAgain } from "../../core/runtime/errors";
import { flatten } from "../../core/runtime/text";
import { type Bag, child, compact, isBag } from "../../core/runtime/values";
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

export function markOf(entity: Bag, holder: Holder = "extra"): Mark | undefined {
  return parseMark(child(entity[holder], MARK_KEY));
}

/** Beside the mark, a resource notes what a later run must know and the object itself cannot tell. */
export function notesOf<Notes>(entity: Bag, holder: Holder = "extra"): Partial<Notes> {
  const notes = child(child(entity[holder], MARK_KEY), "notes");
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
  const entry = markEntry(mark, { ...notesOf<Bag>(entity, holder), ...notes });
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
    throw new LookAgain(flatten(`"${now.resource}" of ${now.owner} claimed the object while this run was waiting.`));
  }
  return markPatch(latest, mark, notes, holder);
}
