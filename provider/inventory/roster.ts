import type { Bag } from "../core/runtime/values";
import { describeFailures, validate } from "../core/schema/validate";
import { hostNetwork } from "../network";
import { bmcOf } from "./bmc-identity";
import { InventoryError } from "./errors";
import { given, type Host, type Reading } from "./host";
import type { Item } from "./item";
import { LIMITS, TOO_MANY_HOSTS } from "./limits";
import type { InventoryOptions } from "./options";
import { Vocabulary } from "./records/vocabulary";

type Place = Pick<Item, "file" | "line">;

const NAMES_SHOWN = 3;

/** The hosts of one inventory. It sees to it that no two share a name, a UUID, a MAC or a BMC. */
export class Roster {
  readonly vocabulary: Vocabulary;
  private readonly hosts: Host[] = [];
  private readonly claims = new Map<string, Place>();
  private readonly bmcs: [what: string, where: Place][] = [];
  private readonly warned = new Map<string, string[]>();
  private pending = new Set<string>();

  constructor(
    private readonly path: string,
    readonly options: InventoryOptions,
  ) {
    this.vocabulary = new Vocabulary(path, options.columns);
  }

  get size(): number {
    return this.hosts.length;
  }

  has(name: string, mac: string | undefined): boolean {
    return [`the name "${name}"`, `the MAC ${mac}`].some((what) => this.claims.has(what.toLowerCase()));
  }

  /** Reads a MAC that only one port may have. */
  mac(item: Item): string {
    const address = item.mac();
    this.claim(`the MAC ${address}`, item);
    return address;
  }

  /** Warns about the host that is being read. */
  warn(warning: string): void {
    this.pending.add(warning);
  }

  /** Warns about the whole file, or about entries of it that are no hosts. */
  report(warning: string, ...names: string[]): void {
    const known = this.warned.get(warning) ?? [];
    known.push(...names);
    this.warned.set(warning, known);
  }

  /** Adds a host, whose name stands at `where`. */
  add(name: string, where: Item, reading: Reading): void {
    const { node, network, running, parked } = reading;
    if (this.hosts.length >= LIMITS.hosts) throw new InventoryError(where.file, where.line, TOO_MANY_HOSTS);
    this.claim(`the name "${name}"`, where);
    if (node.uuid) this.claim(`the UUID ${node.uuid}`, where);
    const bmc = bmcOf(node);
    if (bmc && !node.parentNode) this.bmcs.push([`the BMC ${bmc.identity}`, { file: where.file, line: where.line }]);
    if (bmc && !bmc.hasPassword) this.warn("the BMC has no password; if it needs one, give the option login");
    if (!node.bmc && !node.driver) {
      this.warn(
        "there is no BMC, so the Node can only adopt one that Ironic has, unless the program adds bmc or driver",
      );
    }
    const faults = network ? validate(hostNetwork, network) : [];
    if (faults.length > 0) this.warn(`the network is not valid: ${describeFailures(faults).replaceAll("\n", "; ")}`);

    const warnings = [...this.pending];
    this.pending = new Set();
    for (const warning of warnings) this.report(warning, name);
    this.hosts.push({
      name,
      role: reading.role?.toLowerCase(),
      node: given({
        name,
        ...node,
        alreadyDeployed: running || undefined,
        provisionState: parked ? "manageable" : undefined,
      }),
      deployment: parked ? undefined : this.deploymentOf(reading),
      network,
      vars: reading.vars,
      warnings: warnings.length > 0 ? warnings : undefined,
    });
  }

  finish(): { hosts: Host[]; warnings: string[] } {
    // Last, since a row that was pasted twice is better told by its name.
    for (const [what, where] of this.bmcs) this.claim(what, where, "; two hosts need two addresses, ports or systems");
    const warnings = [...this.warned].map(([warning, names]) => {
      const more = names.length > NAMES_SHOWN ? ` and ${names.length - NAMES_SHOWN} more` : "";
      return names.length > 0 ? `${names.slice(0, NAMES_SHOWN).join(", ")}${more}: ${warning}` : warning;
    });
    // An empty list would have the next `pulumi up` delete every node.
    if (this.hosts.length === 0) {
      throw new InventoryError(this.path, undefined, ["the file lists no hosts", ...warnings].join("; "));
    }
    return { hosts: this.hosts, warnings };
  }

  private deploymentOf({ deployment = {}, drive, network, running }: Reading): Bag | undefined {
    const { image } = this.options;
    const own = given({
      ...deployment,
      image: deployment.image ?? (deployment.liveIso ? undefined : image && { ...image }),
    });
    if (!own.image && !own.liveIso) return undefined;
    const added = given({ ...drive, network: own.networkData || drive?.networkData ? undefined : network });
    return given({ ...own, ...added, fromHostFile: Object.keys(added), alreadyDeployed: running || undefined });
  }

  private claim(what: string, { file, line }: Place, advice = ""): void {
    // Ironic on MySQL does not tell names apart by case.
    const key = what.toLowerCase();
    const first = this.claims.get(key);
    if (first) {
      const places =
        first.file === file ? `on line ${first.line} and line ${line}` : `here and at ${first.file}:${first.line}`;
      throw new InventoryError(file, line, `${what} is used twice, ${places}${advice}`);
    }
    this.claims.set(key, { file, line });
  }
}
