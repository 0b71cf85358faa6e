import type { Stored } from "../resource/state";
import { parseUrn } from "../runtime/urn";
import { type Bag, UNKNOWN } from "../runtime/values";
import type { Journal } from "./journal";

/** What the resources of one run have named, hold and failed at, so that they cannot work against each other. */
export class Ledger {
  private readonly namers = new Map<string, string>();
  private readonly declared = new Set<string>();
  private readonly holders = new Map<string, Set<string>>();
  private readonly removed = new Set<string>();
  /** Declared, and owed a create or an update that has not come. With its inputs. */
  private readonly due = new Map<string, Bag>();
  private failure?: string;
  /** By URN, what this run replaces. */
  readonly replaced = new Map<string, { id: string; stored: Stored; deleteFirst: boolean }>();

  constructor(private readonly journal?: Journal) {}

  /** Records what a resource names. Returns a name that another resource took first, if there is one. */
  declare(urn: string, inputs: Bag, names: string[]): { name: string; urn: string } | undefined {
    this.declared.add(urn);
    this.due.set(urn, inputs);
    for (const name of names.filter((candidate) => !candidate.includes(UNKNOWN))) {
      const first = this.namers.get(name) ?? urn;
      if (first !== urn) return { name, urn: first };
      this.namers.set(name, urn);
    }
    return undefined;
  }

  /** The resource needs nothing, or has had its create or update. */
  settle(urn: string): void {
    this.due.delete(urn);
  }

  /** The inputs of a resource that the engine replaces though the diff asked for no such thing, as under `--replace`. */
  forced(urn: string): Bag | undefined {
    return this.replaced.has(urn) ? undefined : this.due.get(urn);
  }

  /** `what` is a resource's name in quotes, or a function's token. */
  fail(what: string): void {
    this.failure ??= `${what} failed in this run`;
  }

  /**
   * Why a delete of this resource is suspect, if it is. With `--continue-on-error`, the engine skips whatever depends on
   * a failure, perhaps another provider's, and then deletes the old halves all the same.
   */
  troubleFor(urn: string): string | undefined {
    if (this.failure) return this.failure;
    // A delete that comes before its own replacement comes while others are still to run.
    if (this.due.has(urn) || (this.replaced.has(urn) && !this.declared.has(urn))) return undefined;
    const [skipped] = this.due.keys();
    return skipped && `"${parseUrn(skipped).name}" was skipped in this run`;
  }

  /** A resource of this type that names one of `names` and holds no object: its create failed, or has yet to run. */
  awaiting(token: string, names: string[]): string | undefined {
    const holds = (urn: string) => [...this.holders.values()].some((urns) => urns.has(urn));
    return names
      .map((name) => this.namers.get(name))
      .find((urn) => urn && parseUrn(urn).token === token && !holds(urn));
  }

  isDeclared(urn: string): boolean {
    return this.declared.has(urn);
  }

  /** The program declares or reads the object, so no delete of this run may reach it. */
  hold(urn: string, token: string, id: string): void {
    const holders = this.holders.get(`${token} ${id}`) ?? new Set<string>();
    if (!holders.has(urn)) this.journal?.({ hold: { urn, token, id } });
    this.holders.set(`${token} ${id}`, holders.add(urn));
  }

  holdersOf(token: string, id: string): string[] {
    return [...(this.holders.get(`${token} ${id}`) ?? [])];
  }

  remove(token: string, id: string): void {
    this.removed.add(`${token} ${id}`);
  }

  removes(token: string, id: string): boolean {
    return this.removed.has(`${token} ${id}`);
  }
}
