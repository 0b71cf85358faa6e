import { type Bag, compact } from "../core/runtime/values";
import { InventoryError } from "./errors";
import type { Item } from "./item";

export interface InventoryOptions {
  /** The scheme for a spreadsheet's BMC addresses that have none, such as "redfish-virtualmedia". Defaults to "ipmi". */
  bmcScheme?: string;
  /** The image for hosts whose file names none. Without an image, a host has no `deployment`. */
  image?: { source: string; checksum?: string };
}

/** One machine, with the arguments of its `ironic.Node` and `ironic.Deployment` as plain data. */
export interface Host {
  name: string;
  role: string | undefined;
  node: Bag;
  deployment: Bag | undefined;
  vars: Bag;
}

/** Drops what the file did not give: absent values, and empty maps and lists. */
export function given(bag: Bag): Bag {
  const isEmpty = (value: unknown) => typeof value === "object" && Object.keys(value ?? {}).length === 0;
  return Object.fromEntries(Object.entries(compact(bag)).filter(([, value]) => !isEmpty(value)));
}

/** The hosts of one file. It sees to it that no two share a name, a UUID or a MAC. */
export class Roster {
  readonly hosts: Host[] = [];
  private readonly claims = new Map<string, number>();

  constructor(readonly options: InventoryOptions) {}

  /** Reads a MAC that only one port may have. */
  mac(item: Item): string {
    const address = item.mac();
    this.claim(`the MAC ${address}`, item);
    return address;
  }

  /** Adds a host, whose name stands at `where`. */
  add(name: string, where: Item, host: { role?: string; node: Bag; deployment?: Bag; vars: Bag }): void {
    this.claim(`the name "${name}"`, where);
    if (host.node.uuid) this.claim(`the UUID ${host.node.uuid}`, where);
    const deployment = given({ ...host.deployment });
    if (!deployment.liveIso && this.options.image) deployment.image ??= { ...this.options.image };
    this.hosts.push({
      name,
      role: host.role?.toLowerCase(),
      node: given({ name, ...host.node }),
      deployment: deployment.image || deployment.liveIso ? deployment : undefined,
      vars: host.vars,
    });
  }

  private claim(what: string, { file, line }: Item): void {
    // Ironic on MySQL does not tell names apart by case.
    const key = what.toLowerCase();
    const first = this.claims.get(key);
    if (first !== undefined) {
      throw new InventoryError(file, line, `${what} is used twice, on line ${first} and line ${line}`);
    }
    this.claims.set(key, line);
  }
}
