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
import { type Argument, TAKEN_BY, Unreadable } from "./unreadable";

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
  private refusals = new Map<Argument, Place & { cause: string }>();

  constructor(
    private readonly path: string,
    readonly options: InventoryOptions,
  ) {
    this.vocabulary = new Vocabulary(path, options.columns);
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

  /** Fails the resource that takes this argument of the host that is being read. */
  refuse(argument: Argument, { file, line }: Place, cause: string): void {
    this.warn(`its ${argument} cannot be declared: ${cause}`);
    this.refusals.set(argument, { file, line, cause });
  }

  /** Warns about the whole file, or about entries of it that are no hosts. */
  report(warning: string, ...names: string[]): void {
    const known = this.warned.get(warning) ?? [];
    known.push(...names);
    this.warned.set(warning, known);
  }

  /** Adds a host, whose name stands at `where`. */
  add(name: string, where: Item, reading: Reading): void {
    const { node, network, running } = reading;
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
    if (faults.length > 0) this.refuse("network", where, describeFailures(faults).replaceAll("\n", "; "));
    const [ofNode, ofDeployment] = [this.unreadable(name, "Node"), this.unreadable(name, "Deployment")];
    this.refusals = new Map();

    const warnings = [...this.pending];
    this.pending = new Set();
    for (const warning of warnings) this.report(warning, name);
    this.hosts.push({
      name,
      role: reading.role?.toLowerCase(),
      node: given({ name, ...node, alreadyDeployed: running || undefined, ...ofNode }),
      deployment: this.deploymentOf(reading, ofDeployment),
      network: ofDeployment.network ?? network,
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
    // An empty list would ask the next `pulumi up` to delete every node.
    if (this.hosts.length === 0) {
      throw new InventoryError(this.path, undefined, ["the file lists no hosts", ...warnings].join("; "));
    }
    return { hosts: this.hosts, warnings };
  }

  private unreadable(name: string, resource: string): Partial<Record<Argument, Unreadable>> {
    const refusals = [...this.refusals].filter(([argument]) => TAKEN_BY[argument].includes(resource));
    return Object.fromEntries(
      refusals.map(([argument, { file, line, cause }]) => [
        argument,
        new Unreadable(
          `${file}:${line}: the ${argument} of ${name} cannot be declared: ${cause}. Correct the file, or give the ${TAKEN_BY[argument].join(" and the ")} your own \`${argument}\`, which may be undefined.`,
        ),
      ]),
    );
  }

  private deploymentOf({ deployment = {}, network, running }: Reading, unreadable: Bag): Bag | undefined {
    const { image } = this.options;
    const own = given({
      ...deployment,
      image: deployment.image ?? (deployment.liveIso ? undefined : image && { ...image }),
    });
    if (!own.image && !own.liveIso) return undefined;
    const all = given({ ...own, network, alreadyDeployed: running || undefined, ...unreadable });
    // Network data that the file gives as it is outranks addresses that it gives in another form.
    return all.networkData ? given({ ...all, network: undefined }) : all;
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
