// Distinguishes objects that a killed run created from those that `retainOnDelete` or `state delete` dropped.
// Both kinds have our mark, and neither is in state.

import type { Mark } from "../../core/resource/mark";
import { claimedAt } from "../../core/resource/mark";
import { decodeState, hasRecord } from "../../core/resource/state";
import type { Bag } from "../../core/runtime/values";
import { holdsClaim } from "../../core/safety/ownership";

/** What Pulumi has recorded of a stack. Types are the plugin's tokens, also for the dynamic host. */
export interface Records {
  project: string;
  stack: string;
  inState: { type: string; id: string; state: Bag; retained?: boolean }[];
  /** The creates that began and never returned. `retained` stands for `retainOnDelete` and `protect`. */
  pending: { type: string; name: string; retained?: boolean; onDelete?: unknown }[];
  /** When the last `up` or import ended that was not killed, in milliseconds since 1970. */
  lastRunEnded?: number;
}

export interface Sighting {
  type: string;
  id: string;
  server: string;
  mark: Mark;
  /** The object or its mark shows that its create never finished. */
  unfinished: boolean;
}

export interface Verdict {
  /** Whether a killed run created or adopted it. */
  killed: boolean;
  why: string;
  pending?: Records["pending"][number];
}

/** A seed is a volume too, and an unfinished seed looks like any other unfinished volume. */
const family = (type: string) => type.replace(/:CloudInitDisk$/, ":Volume");

function entriesFor({ inState }: Records, { type, id }: Pick<Sighting, "type" | "id">) {
  return inState
    .filter((entry) => entry.id === id && family(entry.type) === family(type) && hasRecord(entry.state))
    .map(({ state, retained }) => ({ record: decodeState(state).record, retained }));
}

export function isInState(records: Records, seen: Pick<Sighting, "type" | "id" | "mark">): boolean {
  return entriesFor(records, seen).some(({ record }) => holdsClaim(record, seen.mark));
}

/** For an object whose claim no entry of the state holds. `undefined` if it is in state all the same. */
export function verdictOn(records: Records, seen: Sighting): Verdict | undefined {
  const verdict = evidenceOf(records, seen);
  // A rename or a `--replace` that was killed leaves an entry with the old claim, whose Delete keeps the object.
  const stale = entriesFor(records, seen).filter(({ record }) => record.server === seen.server);
  return stale.length === 0 || (verdict.killed && !stale.some(({ retained }) => retained)) ? verdict : undefined;
}

function evidenceOf({ pending: all, lastRunEnded }: Records, { type, mark, unfinished }: Sighting): Verdict {
  const pending = all.findLast((one) => family(one.type) === family(type) && one.name === mark.resource);
  const verdict = (killed: boolean, why: string) => ({ killed, why, pending });
  if (mark.origin === "imported") return verdict(false, "it was imported, and then dropped from state");
  if (pending?.retained) return verdict(false, "the program retains or protects it");
  if (unfinished) return verdict(true, "its create never finished");
  if (!pending) return verdict(false, "it was retained or dropped from state, or the state was lost");
  // Pulumi keeps a pending create even after a later run has finished that resource.
  if (lastRunEnded !== undefined && lastRunEnded >= (claimedAt(mark.claim) ?? 0)) {
    return verdict(false, "its create is pending, but a later run may have recorded it and then dropped it from state");
  }
  return verdict(true, "its create is pending");
}
