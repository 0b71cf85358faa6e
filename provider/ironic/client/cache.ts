// Everything that a run remembers of Ironic's answers. The rule of freshness: an answer is given until the greatest age
// of its kind, and never for the node that a request would erase or interrupt, which `Machine.assess` reads afresh.
import { Interrupted } from "../../core/runtime/errors";
import type { Operation } from "../../core/runtime/operation";
import type { Node } from "./types";

const WHOLE_RUN = Number.POSITIVE_INFINITY;

const MAX_AGE_MS = {
  /** A whole collection, for operations that only read. Any write of the run ends it sooner. */
  listing: 120_000,
  /** Which nodes have a parent. Each child is then read afresh. */
  parents: 30_000,
  /** The BMC of every node. */
  bmcs: 10_000,
  /**
   * A node that its Node resource has just made available, for its Deployment to start from. The Deployment's first
   * request is the reservation, which Ironic refuses if another came first, and whose reply shows the node as it is.
   */
  enrolled: 2000,
  /** The nodes that an allocation may pick, for a preview. */
  pool: WHOLE_RUN,
  driver: WHOLE_RUN,
  /** Its key has the time of the inspection. */
  inventory: WHOLE_RUN,
};

type Kind = keyof typeof MAX_AGE_MS;

export class Cache {
  /** The node that each operation's `find` read. Its `observe` must plan from that same reading, whatever its age. */
  readonly found = new WeakMap<Operation, Node | undefined>();
  private readonly kinds = new Map<Kind, Map<string, { value: unknown; expires: number }>>();
  private readonly disabled = new Set<Kind>();

  get<T>(kind: Kind, key: string): T | undefined {
    const entry = this.entries(kind).get(key);
    return entry && Date.now() < entry.expires && !this.disabled.has(kind) ? (entry.value as T) : undefined;
  }

  /** As `get`, for an answer that serves once. */
  take<T>(kind: Kind, key: string): T | undefined {
    const value = this.get<T>(kind, key);
    this.entries(kind).delete(key);
    return value;
  }

  set<T>(kind: Kind, key: string, value: T): T {
    const entries = this.entries(kind);
    entries.set(key, { value, expires: Date.now() + MAX_AGE_MS[kind] });
    // Entries are in the order of their age, so this frees the memory of all that have expired.
    for (const [oldest, { expires }] of entries) {
      if (Date.now() < expires) break;
      entries.delete(oldest);
    }
    return value;
  }

  /** What `ask` gives, shared with other operations. Its age counts from its arrival, and a failure is not kept. */
  async share<T>(kind: Kind, key: string, operation: Operation, ask: () => Promise<T>): Promise<T> {
    const shared = this.get<Promise<T>>(kind, key);
    if (shared) {
      return operation.wait(shared).catch((error) => {
        // The operation that asked was interrupted, which says nothing about this one.
        if (error instanceof Interrupted && !operation.signal.aborted) return this.share(kind, key, operation, ask);
        throw error;
      });
    }
    const answer = ask().finally(() => this.entries(kind).delete(key));
    this.entries(kind).set(key, { value: answer, expires: WHOLE_RUN });
    await answer;
    return this.set(kind, key, answer);
  }

  clear(kind: Kind): void {
    this.kinds.delete(kind);
  }

  /** Gives no answer of this kind for the rest of the run. */
  disable(kind: Kind): void {
    this.disabled.add(kind);
  }

  private entries(kind: Kind) {
    const entries = this.kinds.get(kind) ?? new Map<string, { value: unknown; expires: number }>();
    this.kinds.set(kind, entries);
    return entries;
  }
}
