import type { Operation } from "../../core/runtime/operation";
import { clientOf } from "./client";
import type { Collection, Collections } from "./types";

// A page costs Ironic far more than a single read, so each has to be earned: a small stack never lists a large fleet.
const READS_PER_PAGE = 10;
const LIFETIME_MS = 120_000;
const PAGE_TIMEOUT_MS = 120_000;

class Listing<Item> {
  readonly index = new Map<string, Item[]>();
  readonly started = Date.now();
  reads = 0;
  marker?: string;
  complete = false;
  loading?: Promise<void>;

  constructor(readonly writes: number) {}
}

/** Answers the many reads of a refresh or preview from one listing. No write is ever decided from it. */
export class Snapshot<C extends Collection> {
  private listing?: Listing<Collections[C]>;

  constructor(
    private readonly collection: C,
    private readonly keysOf: (item: Collections[C]) => (string | null | undefined)[],
  ) {}

  /** The items with this key, or `undefined` if the caller must ask Ironic itself. */
  async lookup(key: string, operation: Operation): Promise<Collections[C][] | undefined> {
    if (!operation.readOnly) return undefined;
    const { writes } = clientOf(operation);
    if (this.listing?.writes !== writes || Date.now() - this.listing.started > LIFETIME_MS)
      this.listing = new Listing(writes);
    const { listing } = this;
    while (!listing.complete) {
      if (!listing.loading && listing.reads++ < READS_PER_PAGE) return undefined;
      listing.loading ??= this.load(listing, operation);
      await operation.wait(listing.loading);
    }
    return listing.index.get(key) ?? [];
  }

  private async load(listing: Listing<Collections[C]>, operation: Operation): Promise<void> {
    try {
      const query = { marker: listing.marker };
      const page = await operation.aside(PAGE_TIMEOUT_MS, (aside) =>
        clientOf(aside).page(this.collection, { query }, aside),
      );
      for (const item of page.items) {
        for (const key of this.keysOf(item)) if (key) listing.index.set(key, [...(listing.index.get(key) ?? []), item]);
      }
      Object.assign(listing, { marker: page.marker, complete: !page.marker, reads: 0 });
    } catch {
      // Listing may be forbidden where reading is not. Single reads will report any other trouble.
      listing.reads = Number.NEGATIVE_INFINITY;
    } finally {
      listing.loading = undefined;
    }
  }
}
