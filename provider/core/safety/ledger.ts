import type { Stored } from "../resource/state";
import { parseUrn } from "../runtime/urn";
import { type Bag, UNKNOWN } from "../runtime/values";
import type { Hold, Journal } from "./journal";

/** How a resource came to hold an object: its state was compared with the program, a create took it or would, or it was read. */
export type Holding = Hold["by"];

/** What state had for a resource when this run reached it. */
export interface Previous {
  id: string;
  stored: Stored;
  /** The inputs that it was compared with, to which Pulumi had applied `ignoreChanges`. */
  compared?: Bag;
  /** Present if our diff asked for a replacement. */
  replacement?: { deleteFirst: boolean; reason: string };
}

/** What the resources of one run have named, hold and remove, so that they cannot work against each other. */
export class Ledger {
  private readonly namers = new Map<string, string>();
  private readonly declared = new Map<string, Bag>();
  private readonly holders = new Map<string, Map<string, Holding>>();
  private readonly removals = new Map<string, { ended: Promise<unknown>; done?: true }>();
  /** By URN. */
  readonly previous = new Map<string, Previous>();
  /** The URNs whose create has begun. */
  readonly created = new Set<string>();
  /** The URNs that were sent a Delete, and so may have left the state since the run began. */
  readonly dropped = new Set<string>();
  /** The URNs that this run has imported. */
  readonly imported = new Set<string>();
  /** By URN and claim, the deletes that are under way or done. */
  readonly deletes = new Map<string, Promise<unknown>>();
  /** `pulumi destroy` sends no Check. */
  sawCheck = false;

  constructor(private readonly journal?: Journal) {}

  /** Records what a resource names. Returns a name that another resource took first, if there is one. */
  declare(urn: string, inputs: Bag, names: string[]): { name: string; urn: string } | undefined {
    this.declared.set(urn, inputs);
    for (const name of names.filter((candidate) => !candidate.includes(UNKNOWN))) {
      const first = this.namers.get(name) ?? urn;
      if (first !== urn) return { name, urn: first };
      this.namers.set(name, urn);
    }
    return undefined;
  }

  isDeclared(urn: string): boolean {
    return this.declared.has(urn);
  }

  /** The inputs of a resource that the engine replaces though our diff asked for no such thing, until its create begins. */
  forced(urn: string): Bag | undefined {
    return this.previous.get(urn)?.replacement || this.created.has(urn) ? undefined : this.declared.get(urn);
  }

  /** A resource of this type that names one of `names` and holds no object: its create failed, or has yet to run. */
  awaiting(token: string, names: string[]): string | undefined {
    const holds = (urn: string) =>
      [...this.holders.values()].some((urns) => urns.has(urn) && urns.get(urn) !== "preview");
    return names
      .map((name) => this.namers.get(name))
      .find((urn) => urn && parseUrn(urn).token === token && !holds(urn));
  }

  /** The program declares or reads the object, so no delete of this run may reach it. */
  hold(urn: string, token: string, id: string, by: Holding): void {
    const holders = this.holders.get(`${token} ${id}`) ?? new Map<string, Holding>();
    const hold = { urn, token, id, by };
    if (holders.get(urn) !== by) this.journal?.({ hold });
    this.holders.set(`${token} ${id}`, holders.set(urn, by));
  }

  holdersOf(token: string, id: string): { urn: string; by: Holding }[] {
    return [...(this.holders.get(`${token} ${id}`) ?? [])].map(([urn, by]) => ({ urn, by }));
  }

  /** Runs the removal of an object, so that other deletes can wait for it. A plan notes one with no work. */
  async removing(token: string, id: string, work = async () => {}): Promise<void> {
    const earlier = this.removals.get(`${token} ${id}`)?.ended;
    const removal: { ended: Promise<unknown>; done?: true } = { ended: earlier ? earlier.then(work, work) : work() };
    this.removals.set(`${token} ${id}`, removal);
    await removal.ended;
    removal.done = true;
  }

  /** Whether this run has begun to remove an object. */
  removes(token: string, id: string): boolean {
    return this.removals.has(`${token} ${id}`);
  }

  hasRemoved(token: string, id: string): boolean {
    return this.removals.get(`${token} ${id}`)?.done === true;
  }

  /** Ends as the removal of an object does. */
  async removalOf(token: string, id: string): Promise<void> {
    await this.removals.get(`${token} ${id}`)?.ended;
  }
}
