import { Refusal } from "../../../core/runtime/errors";
import type { Operation } from "../../../core/runtime/operation";
import { type Bag, child, filterValues } from "../../../core/runtime/values";
import { Denied, isRejected } from "../../client/answers";
import { bmcSettings } from "../../client/bmc";
import { clientOf } from "../../client/client";
import type { Node } from "../../client/types";
import type { NodeChange } from "./find";
import { isSoftware } from "./hardware";
import type { NodeInputs } from "./inputs";

// The interfaces that follow from `bmc` and `raid`, where the program names none.

/** Whether the site has enabled an interface for the node's driver. True where that is not known. */
export type IsEnabled = (kind: string, name: string) => boolean;

/** What Ironic has turned down in this run, as "driver kind name". A project's login can learn it no other way. */
const refused = () => new Set<string>();

export const driverOf = ({ driver, bmc }: NodeInputs, node?: Node) =>
  driver ?? (bmc && bmcSettings(bmc).driver) ?? node?.driver;

export async function enabledInterfaces(driver: string | undefined, operation: Operation): Promise<IsEnabled> {
  if (!driver) return () => true;
  const client = clientOf(operation);
  const request = { action: `read driver ${driver}`, path: ["drivers", driver] };
  const read = () => client.callIfThere<Bag>(request, operation).catch(Denied.ignore);
  const details = await client.cache.share("driver", driver, operation, read);
  const version = await client.version(operation);
  return (kind, name) =>
    version.has("nodes", `${kind}_interface`) &&
    !operation.session.service(refused).has(`${driver} ${kind} ${name}`) &&
    ((details?.[`enabled_${kind}_interfaces`] as string[] | undefined)?.includes(name) ?? true);
}

/** Repeats a write for as long as Ironic names another interface that it lacks. */
export async function learningInterfaces<T>(
  inputs: NodeInputs,
  node: Node | undefined,
  operation: Operation,
  write: () => Promise<T>,
): Promise<T> {
  for (const named = new Set<string>(); ; ) {
    try {
      return await write();
    } catch (error) {
      const [, kind, name] =
        (isRejected(error, 400) && /interfaces\.(\w+)' entrypoint: ([\w-]+)/.exec(error.reason)) || [];
      if (!kind || named.has(kind) || child(inputs, `${kind}Interface`)) throw error;
      named.add(kind);
      operation.session.service(refused).add(`${driverOf(inputs, node)} ${kind} ${name}`);
    }
  }
}

function ofScheme({ bmc, driver: chosen }: NodeInputs): Record<string, string> {
  const { driver, interfaces = {} } = bmc ? bmcSettings(bmc) : {};
  return chosen && chosen !== driver ? {} : interfaces;
}

const bootsFromNetwork = (name: unknown) => /pxe$|^http$/.test(String(name));

/** The interfaces that work through any BMC, and so outlast a change of driver. */
const PORTABLE: Record<string, RegExp> = {
  boot: /^(i?pxe|http(-ipxe)?)$/,
  deploy: /^(?!fake$)/,
  inspect: /^(agent|inspector)$/,
  network: /./,
  raid: /^agent$/,
  rescue: /^agent$/,
  storage: /./,
};

const kindsOf = (node: Node) => Object.keys(node).flatMap((field) => /^(\w+)_interface$/.exec(field)?.[1] ?? []);

/** The interfaces to set, in Ironic's terms. `null` asks for the site's default. */
export function impliedInterfaces(change: NodeChange, node: Node | undefined, isEnabled: IsEnabled): Bag {
  const { inputs, written, unfinished, mark } = change;
  const [now, before] = [ofScheme(inputs), ofScheme(written)];
  const held = (kind: string) => node?.[`${kind}_interface`];
  const usable = (kind: string) => {
    const name = now[kind];
    // Virtual media is the point of a scheme that names it, so Ironic gets to refuse that one.
    return name && ((kind === "boot" && !bootsFromNetwork(name)) || isEnabled(kind, name)) ? name : null;
  };
  const wanted: Record<string, string | null> = {};

  if (!node) for (const kind of Object.keys(now)) wanted[kind] = usable(kind);
  else if (driverOf(inputs, node) !== node.driver) {
    for (const kind of kindsOf(node)) {
      const name = String(held(kind));
      const outranked = kind === "boot" && now.boot && !bootsFromNetwork(now.boot);
      if (outranked || !PORTABLE[kind]?.test(name) || !isEnabled(kind, name)) wanted[kind] = usable(kind);
    }
  } else {
    for (const kind of Object.keys(now)) {
      const edited = written.bmc && before[kind] !== undefined && before[kind] !== now[kind];
      if (edited || child(written, `${kind}Interface`)) wanted[kind] = usable(kind);
    }
    // The edit that failed may have been one of scheme, and have been taken back.
    if (unfinished && mark.origin === "created" && bootsOtherwise(inputs, node)) wanted.boot = usable("boot");
  }

  const raid = "raid" in wanted ? wanted.raid : held("raid");
  if (isSoftware(inputs.raid) && raid !== "fake" && driverOf(inputs, node) !== "fake-hardware") wanted.raid = "agent";
  else if (isSoftware(written.raid) && inputs.raid?.logicalDisks.length && now.raid) wanted.raid = usable("raid");

  const undeclared = filterValues(wanted, (name, kind) => !child(inputs, `${kind}Interface`) && (!!node || !!name));
  return Object.fromEntries(Object.entries(undeclared).map(([kind, name]) => [`${kind}_interface`, name]));
}

/** Whether the scheme says virtual media and the node boots from the network, or the reverse. */
export function bootsOtherwise(inputs: NodeInputs, node: Node): boolean {
  const { boot } = ofScheme(inputs);
  if (!boot || inputs.bootInterface || !node.boot_interface) return false;
  return bootsFromNetwork(boot) !== bootsFromNetwork(node.boot_interface);
}

export function assertSoftwareRaidPossible(inputs: NodeInputs, node: Node, isEnabled: IsEnabled): void {
  const name = String(node.raid_interface ?? "fake");
  if (!isSoftware(inputs.raid) || name === "fake" || (name === "agent" && isEnabled("raid", name))) return;
  const why = name === "agent" ? "which this Ironic has not enabled" : `and it has "${name}"`;
  const remedy = name === "agent" ? "Add it to Ironic's enabled_raid_interfaces" : 'Set raidInterface: "agent"';
  throw new Refusal(`Software RAID on node ${node.name} needs the raidInterface "agent", ${why}. ${remedy}.`);
}
