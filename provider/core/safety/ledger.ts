import type { Stored } from "../resource/state";
import { parseUrn } from "../runtime/urn";
import { UNKNOWN } from "../runtime/values";

/** What the resources of one run have named and hold, so that they cannot work against each other. */
export class Ledger {
  private readonly namers = new Map<string, string>();
  private readonly declared = new Set<string>();
  private readonly holders = new Map<string, Set<string>>();
  /** By URN, what this run replaces. */
  readonly replaced = new Map<string, { id: string; stored: Stored; deleteFirst: boolean }>();

  /** Records what a resource names. Returns a name that another resource took first, if there is one. */
  declare(urn: string, names: string[]): { name: string; urn: string } | undefined {
    this.declared.add(urn);
    for (const name of names.filter((candidate) => !candidate.includes(UNKNOWN))) {
      const first = this.namers.get(name) ?? urn;
      if (first !== urn) return { name, urn: first };
      this.namers.set(name, urn);
    }
    return undefined;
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

  hold(urn: string, token: string, id: string): void {
    const key = `${token} ${id}`;
    this.holders.set(key, (this.holders.get(key) ?? new Set<string>()).add(urn));
  }

  otherHolders(urn: string, token: string, id: string): string[] {
    return [...(this.holders.get(`${token} ${id}`) ?? [])].filter((holder) => holder !== urn);
  }
}
