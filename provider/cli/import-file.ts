import { writeFileSync } from "node:fs";
import type { Mark } from "../core/resource/mark";
import { ProviderError } from "../core/runtime/errors";
import type { Operation } from "../core/runtime/operation";
import { clientOf } from "../ironic/client/client";
import { markOf } from "../ironic/client/marks";
import type { Entity } from "../ironic/client/types";
import { survey } from "../libvirt/survey";
import { type Command, type Invocation, UsageError } from "./command";
import { byName, filtersNodes, listNodes, matcher, NODE_FILTERS } from "./nodes";
import { configured, NOTHING_CONFIGURED } from "./services";
import { oneLine } from "./table";

interface Candidate {
  type: string;
  name: string;
  id: string;
  mark: Mark | undefined;
}

const KINDS = {
  ironic: ["Node", "PortGroup", "Port", "Deployment", "Allocation"],
  libvirt: ["Pool", "Volume", "CloudInitDisk", "Network", "Domain", "Snapshot"],
};
type Service = keyof typeof KINDS;

const SERVICES = Object.keys(KINDS) as Service[];
const ALL_KINDS = Object.values(KINDS).flat();
const kindOf = ({ type }: Candidate) => type.slice(type.lastIndexOf(":") + 1);

/** The nodes that pass the filters, each with what belongs to it. */
async function fromIronic(invocation: Invocation, operation: Operation): Promise<Candidate[]> {
  const client = clientOf(operation);
  const hasAllocations = (await client.version(operation)).minor >= 52;
  const [nodes, groupsOf, portsOf, allocationsOf] = await Promise.all([
    listNodes(invocation, ["instance_info"], operation),
    client.list("portgroups", { query: { fields: "uuid,name,node_uuid,extra" } }, operation).then(byNode),
    client.list("ports", { query: { fields: "uuid,address,node_uuid,extra" } }, operation).then(byNode),
    byNode(hasAllocations ? await client.list("allocations", {}, operation) : []),
  ]);
  return nodes.flatMap((node) => {
    const name = node.name ?? `node-${node.uuid}`;
    const candidate = (kind: string, entity: Entity, called: string, mark = markOf(entity)) => ({
      type: `baremetal:ironic:${kind}`,
      name: called,
      id: entity.uuid,
      // The ports that a stack's Node lists carry no mark of their own.
      mark: mark ?? markOf(node),
    });
    const { image_source, boot_iso } = node.instance_info;
    const isRunning = node.provision_state === "active" && (image_source || boot_iso);
    return [
      candidate("Node", node, name),
      ...groupsOf(node).map((group) => candidate("PortGroup", group, group.name ?? `${name}-bond`)),
      ...portsOf(node).map((port) => candidate("Port", port, `${name}-${port.address.replaceAll(":", "")}`)),
      ...(isRunning ? [candidate("Deployment", node, name, markOf(node, "instance_info"))] : []),
      ...allocationsOf(node).map((allocation) => candidate("Allocation", allocation, allocation.name ?? name)),
    ];
  });
}

function byNode<T extends { node_uuid: string | null }>(items: T[]): (node: Entity) => T[] {
  const groups = new Map<string | null, T[]>();
  for (const item of items) groups.set(item.node_uuid, [...(groups.get(item.node_uuid) ?? []), item]);
  return ({ uuid }) => groups.get(uuid) ?? [];
}

async function fromLibvirt(invocation: Invocation, operation: Operation): Promise<Candidate[]> {
  const named = matcher(invocation, "name");
  const rank = (candidate: Candidate) => KINDS.libvirt.indexOf(kindOf(candidate));
  return (await survey(operation))
    .filter(({ name, id }) => named(name) || (id.includes("/") && named(id)))
    .sort((a, b) => rank(a) - rank(b) || byName(a.name, b.name) || byName(a.id, b.id));
}

const SOURCES = { ironic: fromIronic, libvirt: fromLibvirt };

function wantedKinds({ values }: Invocation): string[] {
  const given = values("type").flatMap((value) => value.split(","));
  return (given.length > 0 ? given : ALL_KINDS).map((type) => {
    const kind = ALL_KINDS.find((known) => known.toLowerCase() === type.toLowerCase().replace(/.*:|s$/g, ""));
    if (!kind) throw new UsageError(`--type must be one of ${ALL_KINDS.join(", ")}`);
    return kind;
  });
}

/** Those named, or else those that are configured and that the filters can apply to. */
async function wantedServices(invocation: Invocation, kinds: string[]): Promise<Service[]> {
  const unknown = invocation.words.find((word) => !Object.hasOwn(KINDS, word));
  if (unknown) throw new UsageError(`"${unknown}" is neither ironic nor libvirt`);
  if (invocation.words.length > 0) return SERVICES.filter((service) => invocation.words.includes(service));
  if (filtersNodes(invocation)) return ["ironic"];
  const fitting = SERVICES.filter((service) => KINDS[service].some((kind) => kinds.includes(kind)));
  if (fitting.length === 1) return fitting;
  const has = await invocation.operate(15_000, configured);
  if (!has.ironic && !has.libvirt) throw new ProviderError(NOTHING_CONFIGURED);
  return fitting.filter((service) => has[service]);
}

/** Gives each a name of its own within its type: two pools may hold volumes that are named alike. */
function toResources(candidates: Candidate[]) {
  const taken = new Set<string>();
  return candidates.map(({ type, name: wanted, id }) => {
    // "::" separates the parts of a URN.
    const base = wanted.replace(/:{2,}/g, "-");
    let name = base;
    for (let count = 2; taken.has(`${type} ${name}`); count++) name = `${base}-${count}`;
    taken.add(`${type} ${name}`);
    // Pulumi makes a variable of the name, and fails on one that starts with a digit.
    return /^[a-z_]/i.test(name) ? { type, name, id } : { type, name: `_${name}`, logicalName: name, id };
  });
}

export const importFile: Command = {
  summary: "write the JSON that `pulumi import --file` takes",
  words: "[ironic|libvirt]",
  description: [
    "Lists what exists on Ironic, on libvirt, or on each that is configured, for `pulumi import`. It changes nothing.",
    "",
    "  pulumi-baremetal import-file ironic --out fleet.json",
    "  pulumi import --file fleet.json --out fleet.ts",
    "",
    "A filter may be given twice, or with commas, to allow several values.",
  ].join("\n"),
  options: {
    out: { value: "FILE", short: "o", help: "write here instead of to standard output" },
    type: { value: "TYPE", help: `only these of ${ALL_KINDS.join(", ")}` },
    ...NODE_FILTERS,
    "include-owned": { help: "also list what a stack already manages" },
  },
  connects: true,
  async run(invocation) {
    const kinds = wantedKinds(invocation);
    const found: Candidate[] = [];
    for (const service of await wantedServices(invocation, kinds)) {
      const listed = await invocation.operate(300_000, (operation) => SOURCES[service](invocation, operation));
      found.push(...listed.filter((candidate) => kinds.includes(kindOf(candidate))));
    }
    const resources = toResources(found.filter(({ mark }) => !mark || invocation.has("include-owned")));
    if (resources.length < found.length) {
      const owners = oneLine([...new Set(found.flatMap(({ mark }) => mark?.owner ?? []))].join(", "));
      invocation.note(`Left out ${found.length - resources.length} managed by ${owners}; --include-owned lists them.`);
    }
    if (resources.length === 0) invocation.note("There is nothing to import.");

    const json = JSON.stringify({ resources }, null, 2);
    const out = invocation.values("out").at(-1) ?? "-";
    if (out === "-") {
      invocation.print(json);
    } else {
      writeFileSync(out, `${json}\n`);
      invocation.note(`Wrote ${resources.length} to ${out}. Next: pulumi import --file ${out}`);
    }
    return 0;
  },
};
