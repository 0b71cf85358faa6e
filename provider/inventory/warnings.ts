import { mapping } from "./options";

const NAMES_SHOWN = 3;

const unusedKeys = (keys: string[]) => `these are not used: ${keys.map((key) => JSON.stringify(key)).join(", ")}`;

/** An inventory's warnings. Each host has its own, and the log has one line for each cause. */
export class Warnings {
  private readonly causes = new Map<string, { warning: string; names: string[]; varies: boolean }>();
  private readonly unused = new Set<string>();
  /** The causes of the host that is being read, by its warnings. */
  private pending = new Map<string, string>();
  private pendingKeys: string[] = [];

  /** Hosts whose warnings differ only in their own values give the same `cause`. */
  add(warning: string, cause = warning): void {
    this.pending.set(warning, cause);
  }

  addUnused(key: string): void {
    if (!this.pendingKeys.includes(key)) this.pendingKeys.push(key);
    this.unused.add(key);
  }

  report(warning: string, names: string[], cause = warning): void {
    const known = this.causes.get(cause) ?? { warning, names: [], varies: false };
    for (const name of names) if (known.names.at(-1) !== name) known.names.push(name);
    known.varies ||= warning !== known.warning;
    this.causes.set(cause, known);
  }

  /** Ends the host that is being read, and gives its warnings. */
  takeFor(name: string): string[] | undefined {
    const { pending, pendingKeys } = this;
    if (pending.size === 0 && pendingKeys.length === 0) return undefined;
    [this.pending, this.pendingKeys] = [new Map(), []];
    for (const [warning, cause] of pending) this.report(warning, [name], cause);
    return [...pending.keys(), ...(pendingKeys.length > 0 ? [unusedKeys(pendingKeys)] : [])];
  }

  lines(): string[] {
    const lines = [...this.causes.values()].map(({ warning, names, varies }) => {
      const more = names.length > NAMES_SHOWN ? ` and ${names.length - NAMES_SHOWN} more` : "";
      const whose = varies ? ` (the values are those of ${names[0]})` : "";
      return names.length > 0 ? `${names.slice(0, NAMES_SHOWN).join(", ")}${more}: ${warning}${whose}` : warning;
    });
    const [first] = this.unused;
    if (first === undefined) return lines;
    return [...lines, `${unusedKeys([...this.unused])}; to silence one, give ${mapping(first, "ignore")}`];
  }
}
