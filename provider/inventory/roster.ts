import type { Bag } from "../core/runtime/values";
import { describeFailures, validate } from "../core/schema/validate";
import { firstAddress, type HostNetwork, hostNetwork } from "../network";
import { hasMulticastBit, whyNoBmc } from "./addresses";
import { bmcOf } from "./bmc-identity";
import { InventoryError } from "./errors";
import { given, type Host, type Reading } from "./host";
import type { Item } from "./item";
import { LIMITS, TOO_MANY_HOSTS } from "./limits";
import type { InventoryOptions } from "./options";
import { settleUnused, type Unused } from "./records/unused";
import { Vocabulary } from "./records/vocabulary";
import { type Argument, TAKEN_BY, Unreadable } from "./unreadable";
import { Warnings } from "./warnings";

type Place = Pick<Item, "file" | "line">;

/** The parts of a warning that differ between hosts with the same problem. */
const ADDRESSES = /[\da-f]*[.:][\da-f.:/]+/gi;
const QUOTED = /"[^"]*"/g;

/** The hosts of one inventory. It sees to it that no two share a name, a UUID, a MAC or a BMC. */
export class Roster {
  readonly vocabulary: Vocabulary;
  readonly warnings = new Warnings();
  private readonly hosts: Host[] = [];
  private readonly claims = new Map<string, Place>();
  private readonly bmcs: [what: string, where: Place][] = [];
  private readonly addressed = new Set<string>();
  private readonly unused: Unused[] = [];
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
    if (hasMulticastBit(address)) this.warn("a MAC has an odd first byte, which no real network card has");
    return address;
  }

  /** Reads a key that stays in `vars`, and that the option `columns` may ignore. */
  optional(map: Item, ...keys: [string, ...string[]]): Item {
    const item = map.use(...keys);
    return item.present && this.vocabulary.term(item.label).meaning === "ignore" ? item.holding(undefined) : item;
  }

  /** Notes a key of the current host that the file's format does not use. */
  noteUnused(key: string, item: Item, isQuiet = false): void {
    const term = this.vocabulary.term(key);
    if (term.meaning !== "ignore" && !item.isEmpty) this.unused.push({ term, item, isQuiet });
  }

  /** Notes the keys of a map that have not been read. */
  noteUnread(map: Item, prefix = ""): void {
    for (const [key, item] of map.unused()) this.noteUnused(prefix + key, item);
  }

  /** Warns about the host that is being read. */
  warn(warning: string): void {
    this.warnings.add(warning);
  }

  /** Fails the resource that takes this argument of the host that is being read. Hosts of one `kind` share a log line. */
  refuse(argument: Argument, { file, line }: Place, cause: string, kind = cause): void {
    this.warnings.add(`its ${argument} cannot be declared: ${cause}`, `${argument} ${kind.replace(ADDRESSES, "")}`);
    this.refusals.set(argument, { file, line, cause });
  }

  /** Warns about the whole file, or about entries of it that are no hosts. */
  report(warning: string, ...names: string[]): void {
    this.warnings.report(warning, names);
  }

  /** Adds a host, whose name stands at `where`. */
  add(name: string, where: Item, reading: Reading): void {
    const { node, network, running } = reading;
    if (this.hosts.length >= LIMITS.hosts) throw new InventoryError(where.file, where.line, TOO_MANY_HOSTS);
    this.claim(`the name "${name}"`, where);
    if (node.uuid) this.claim(`the UUID ${node.uuid}`, where);
    settleUnused(this.unused.splice(0), reading, this);
    this.checkBmc(name, node, where);
    if (network) this.checkNetwork(network, where);
    // A NIC that is named by a rule is looked up in what an inspection found.
    const inspect = !running && (network as Partial<HostNetwork> | undefined)?.interfaces?.some(({ match }) => match);
    const [ofNode, ofDeployment] = [this.unreadable(name, "Node"), this.unreadable(name, "Deployment")];
    this.refusals = new Map();

    this.hosts.push({
      name,
      role: reading.role?.toLowerCase(),
      node: given({ name, ...node, inspect: inspect || undefined, alreadyDeployed: running || undefined, ...ofNode }),
      deployment: this.deploymentOf(reading, ofDeployment),
      network: ofDeployment.network ?? network,
      vars: reading.vars,
      warnings: this.warnings.takeFor(name),
    });
  }

  finish(): { hosts: Host[]; warnings: string[] } {
    // Last, since a row that was pasted twice is better told by its name.
    for (const [what, where] of this.bmcs) this.claim(what, where, "; two hosts need two addresses, ports or systems");
    const warnings = this.warnings.lines();
    // An empty list would ask the next `pulumi up` to delete every node.
    if (this.hosts.length === 0) {
      throw new InventoryError(this.path, undefined, ["the file lists no hosts", ...warnings].join("; "));
    }
    return { hosts: this.hosts, warnings };
  }

  private checkBmc(name: string, node: Bag, { file, line }: Place): void {
    const bmc = bmcOf(node);
    const fault = bmc && whyNoBmc(bmc.host);
    if (fault) throw new InventoryError(file, line, `the BMC address of ${name} ${fault}; give the BMC's own address`);
    if (bmc && !node.parentNode) this.bmcs.push([`the BMC ${bmc.identity}`, { file, line }]);
    if (bmc && !bmc.hasPassword) this.warn("the BMC has no password; if it needs one, give the option login");
    if (!node.bmc && !node.driver) {
      this.warn(
        "there is no BMC, so the Node can only adopt one that Ironic has, unless the program adds bmc or driver",
      );
    }
  }

  private checkNetwork(network: Bag, where: Place): void {
    const cause = describeFailures(validate(hostNetwork, network)).replaceAll("\n", "; ");
    if (cause) this.refuse("network", where, cause, cause.replace(QUOTED, ""));
    const address = cause ? undefined : firstAddress(network as HostNetwork);
    // Only a warning, since separate sites may use the same private addresses.
    if (address && this.addressed.has(address))
      this.warnings.add(`an earlier host has the same address, ${address}`, "address used twice");
    if (address) this.addressed.add(address);
  }

  private unreadable(name: string, resource: string): Partial<Record<Argument, Unreadable>> {
    const refusals = [...this.refusals].filter(([argument]) => TAKEN_BY[argument].includes(resource));
    // `driverInfo` may hold the BMC's address and login, so the message does not suggest leaving it out.
    return Object.fromEntries(
      refusals.map(([argument, { file, line, cause }]) => [
        argument,
        new Unreadable(
          `${file}:${line}: the ${argument} of ${name} cannot be declared: ${cause}. Correct the file, or give the ${TAKEN_BY[argument].join(" and the ")} your own \`${argument}\`${argument === "driverInfo" ? "" : ", which may be undefined"}.`,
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
