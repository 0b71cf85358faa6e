// Answers many reads of single objects from one list. A list costs Ironic far more than a read, so each has to be
// earned by reads: a small stack never lists a large fleet.
import { setTimeout as delay } from "node:timers/promises";
import type { Operation } from "../../core/runtime/operation";
import { clientOf } from "./client";
import type { Collection, Collections } from "./types";

/** An operation that only reads gets another page of the collection after so many single reads. */
const READS_PER_PAGE = 10;
const PAGE_TIMEOUT_MS = 120_000;

/** So many reads in a row go at once, which is all that a small stack makes. */
const UNBATCHED = 4;
/** A batch closes when no read has joined it for this long. */
const QUIET_MS = 150;
const LONGEST_WAIT_MS = 1500;
const SMALLEST_BATCH = 5;
/** A smaller batch is a sign of a low `--parallel`. Waiting for the next batch would then leave Pulumi's slots idle. */
const CROWD = 20;
/** A list costs Ironic about as much as one read for each ten rows. */
const ROWS_PER_READ = 10;
const MOST_ROWS = 1000;
const BATCH_TIMEOUT_MS = 15_000;

/** The objects of a collection that have been listed, by UUID, by name, by "at MAC" and by "on NODE". */
export class Listing<C extends Collection> {
  complete = false;
  private marker?: string;
  private readonly index = new Map<string, Collections[C][]>();

  constructor(private readonly collection: C) {}

  /** Names match in any case, as they do in some of Ironic's databases. */
  lookup(key: string): Collections[C][] {
    return this.index.get(key.toLowerCase()) ?? [];
  }

  /** Lists the next page. Other operations wait for it too, so it has a time limit of its own. */
  async extend(operation: Operation, timeoutMs: number, limit?: number): Promise<this> {
    const query = { marker: this.marker, ...(limit && { limit }) };
    const { items, marker } = await operation.aside(timeoutMs, (aside) =>
      clientOf(aside).page(this.collection, { query }, aside),
    );
    for (const item of items) {
      const { uuid, name, address, node_uuid: node } = item;
      for (const key of [uuid, name, address && `at ${address}`, node && `on ${node}`])
        if (typeof key === "string") this.index.set(key.toLowerCase(), [...this.lookup(key), item]);
    }
    this.marker = marker;
    this.complete = !marker;
    return this;
  }
}

interface Paging<C extends Collection> {
  listing: Listing<C>;
  reads: number;
  loading?: Promise<void>;
}

/** The whole collection from the cache, for a refresh or a preview. Gives `undefined` if the caller must ask Ironic itself. */
export async function cachedListing<C extends Collection>(
  collection: C,
  operation: Operation,
): Promise<Listing<C> | undefined> {
  if (!operation.readOnly) return undefined;
  const { cache } = clientOf(operation);
  const paging =
    cache.get<Paging<C>>("listing", collection) ??
    cache.set<Paging<C>>("listing", collection, { listing: new Listing(collection), reads: 0 });
  while (!paging.listing.complete) {
    if (!paging.loading && paging.reads++ < READS_PER_PAGE) return undefined;
    paging.loading ??= paging.listing
      .extend(operation, PAGE_TIMEOUT_MS)
      // Listing may be forbidden where reading is not. Single reads will report any other trouble.
      .then(
        () => 0,
        () => Number.NEGATIVE_INFINITY,
      )
      .then((reads) => void Object.assign(paging, { reads, loading: undefined }));
    await operation.wait(paging.loading);
  }
  return paging.listing;
}

/** Gathers the reads that come together. Their list is sent after the last of them and is not kept, so it is as fresh as each. */
class Batcher<C extends Collection> {
  private open?: { size: number; listing: Promise<Listing<C> | undefined> };
  private streak = 0;
  private latest = 0;
  /** The collection has more objects than this. */
  private exceeds = 0;
  private lastWasSmall = false;

  constructor(private readonly collection: C) {}

  async join(operation: Operation): Promise<Listing<C> | undefined> {
    this.streak = Date.now() - this.latest < QUIET_MS ? this.streak + 1 : 1;
    this.latest = Date.now();
    const few = this.streak <= UNBATCHED || (this.lastWasSmall && clientOf(operation).limiter.backlog < CROWD);
    if (!this.open && (few || this.exceeds >= MOST_ROWS)) return undefined;
    this.open ??= { size: 0, listing: this.gather(operation).catch(() => undefined) };
    this.open.size++;
    return operation.wait(this.open.listing);
  }

  private async gather(operation: Operation): Promise<Listing<C> | undefined> {
    const deadline = Date.now() + LONGEST_WAIT_MS;
    do await delay(QUIET_MS);
    while (Date.now() - this.latest < QUIET_MS && Date.now() < deadline);
    const size = this.open?.size ?? 0;
    this.open = undefined;
    this.lastWasSmall = size < CROWD;
    const limit = Math.min(size * ROWS_PER_READ, MOST_ROWS);
    if (size < SMALLEST_BATCH || limit <= this.exceeds) return undefined;
    const listing = await new Listing(this.collection).extend(operation, BATCH_TIMEOUT_MS, limit);
    if (!listing.complete) this.exceeds = limit;
    return listing;
  }
}

const batchers = (): { [C in "nodes" | "ports"]: Batcher<C> } => ({
  nodes: new Batcher("nodes"),
  ports: new Batcher("ports"),
});

/** For the read that each resource of a fleet begins with. An operation that may write gets a list that was sent after it asked. */
export function fleetListing<C extends "nodes" | "ports">(
  collection: C,
  operation: Operation,
): Promise<Listing<C> | undefined> {
  return operation.readOnly
    ? cachedListing(collection, operation)
    : operation.session.service(batchers)[collection].join(operation);
}
