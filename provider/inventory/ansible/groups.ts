import type { Item } from "../item";
import { LIMITS, TOO_DEEP, TOO_MANY_HOSTS } from "../limits";

export type Variables = Map<string, Item>;

interface Member {
  variables: Variables;
  /** The groups that list it directly. */
  parents: Set<string>;
}

const RANGE = /\[(\d+|[a-z]):(\d+|[a-z])(?::(\d+))?\]/i;

/** "node[01:03]" stands for three hosts. */
function expand(pattern: string, where: Item, room: number): string[] {
  const [whole, first = "", last = "", step = "1"] = RANGE.exec(pattern) ?? [];
  if (!whole) return [pattern];
  const isLetters = /\D/.test(first);
  const [from = 0, to = 0] = [first, last].map((end) => (isLetters ? end.charCodeAt(0) : Number(end)));
  const count = Math.floor((to - from) / Number(step)) + 1;
  if (!(count >= 1 && Number.isFinite(count))) where.fail("has a range that runs backwards");
  if (count > room) where.fail(`has too wide a range: ${TOO_MANY_HOSTS}`);
  return Array.from({ length: count }, (_, index) => from + index * Number(step)).flatMap((at) => {
    const text = isLetters ? String.fromCharCode(at) : String(at).padStart(first.length, "0");
    return expand(pattern.replace(whole, text), where, room / count);
  });
}

/** An Ansible inventory, whichever files it came from. */
export class Groups {
  readonly hosts = new Map<string, Member & { where: Item }>();
  readonly groups = new Map<string, Member>();
  private readonly depths = new Map<string, number>();

  group(name: string): Member {
    const group = this.groups.get(name) ?? { variables: new Map(), parents: new Set() };
    this.groups.set(name, group);
    return group;
  }

  addHosts(pattern: string, where: Item, group: string, variables: ReadonlyMap<string, Item>): void {
    // What follows a colon is the port of SSH.
    for (const name of expand(
      pattern.replace(/^([^:]*(\[.*\][^:]*)?):\d+$/, "$1"),
      where,
      LIMITS.hosts - this.hosts.size,
    )) {
      const host = this.hosts.get(name) ?? { variables: new Map(), parents: new Set(), where };
      for (const [key, value] of variables) host.variables.set(key, value);
      host.parents.add(group);
      this.hosts.set(name, host);
    }
  }

  /** All of a host's groups, each overriding those before it: parents come first, and then the alphabet decides. */
  groupsOf(host: Member & { where: Item }): string[] {
    const names = new Set(["all", ...host.parents]);
    for (const name of names) for (const parent of this.group(name).parents) names.add(parent);
    const priority = (name: string) => Number(this.group(name).variables.get("ansible_group_priority")?.loose() ?? 1);
    const depth = (name: string) => this.depthOf(name, host.where, 0);
    return [...names].sort((a, b) => depth(a) - depth(b) || priority(a) - priority(b) || (a < b ? -1 : 1));
  }

  private depthOf(name: string, where: Item, below: number): number {
    if (name === "all") return 0;
    if (below > LIMITS.depth) where.fail(`is in a group that is its own child, or ${TOO_DEEP}`);
    const known = this.depths.get(name);
    const depth =
      known ??
      [...this.group(name).parents].reduce(
        (most, parent) => Math.max(most, this.depthOf(parent, where, below + 1)),
        0,
      ) + 1;
    this.depths.set(name, depth);
    return depth;
  }
}
