import { setTimeout as delay } from "node:timers/promises";
import type { Operation } from "../../core/runtime/operation";
import { clientOf } from "./client";
import type { Collection, Collections } from "./types";

/** So many reads in a row go at once, which is all that a small stack makes. */
const UNBATCHED = 4;
/** A batch closes when no read has joined it for this long. */
const QUIET_MS = 150;
const LONGEST_WAIT_MS = 1500;
/** A list costs Ironic about as much as one read for each ten rows, so a small batch never lists a large fleet. */
const ROWS_PER_READ = 10;
const SMALLEST_BATCH = 5;
const MOST_ROWS = 1000;
const LIST_TIMEOUT_MS = 15_000;

export interface Listed<Item> {
  items: Item[];
  complete: boolean;
}

/** Answers reads that come together from one list. The list is sent after the last of them, so it is as fresh as each. */
export class Batches<C extends Collection> {
  private open?: { size: number; list: Promise<Listed<Collections[C]> | undefined> };
  private streak = 0;
  private latest = 0;
  /** There are more objects than this. */
  private exceeds = 0;

  constructor(private readonly collection: C) {}

  /** Gives `undefined` if the caller must ask Ironic itself. */
  async join(operation: Operation): Promise<Listed<Collections[C]> | undefined> {
    this.streak = Date.now() - this.latest < QUIET_MS ? this.streak + 1 : 1;
    this.latest = Date.now();
    if (!this.open && (this.streak <= UNBATCHED || this.exceeds >= MOST_ROWS)) return undefined;
    this.open ??= { size: 0, list: this.gather(operation).catch(() => undefined) };
    this.open.size++;
    return operation.wait(this.open.list);
  }

  private async gather(operation: Operation): Promise<Listed<Collections[C]> | undefined> {
    const deadline = Date.now() + LONGEST_WAIT_MS;
    do await delay(QUIET_MS);
    while (Date.now() - this.latest < QUIET_MS && Date.now() < deadline);
    const size = this.open?.size ?? 0;
    this.open = undefined;
    const limit = Math.min(size * ROWS_PER_READ, MOST_ROWS);
    if (size < SMALLEST_BATCH || limit <= this.exceeds) return undefined;
    const { items, marker } = await operation.aside(LIST_TIMEOUT_MS, (aside) =>
      clientOf(aside).page(this.collection, { query: { limit } }, aside),
    );
    if (marker) this.exceeds = limit;
    return { items, complete: !marker };
  }
}
