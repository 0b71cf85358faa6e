import { type Effect, isHarmful } from "../../../core/resource/effect";
import { Refusal } from "../../../core/runtime/errors";
import type { Operation } from "../../../core/runtime/operation";
import { flatten } from "../../../core/runtime/text";
import { type Bag, compact } from "../../../core/runtime/values";
import type { Machine } from "../../client/machine";
import { markOf, markPatch } from "../../client/marks";
import { portAt, portsOf, readObject } from "../../client/objects";
import { fieldsOf, type PatchStep, patchFor, type Wanted } from "../../client/patch";
import { fromWire, toWire } from "../../client/spelling";
import { labelOf, type Port, type PortGroup } from "../../client/types";
import { createPort, deletePort, editPort, holdsNetwork, patchPort } from "../port/edits";
import { portFields, portGroupFields } from "../port/inputs";
import { assertDeletable, disconnection, guardedPortEdits, type PortKind, portTitle, vifOf } from "../port/plan";
import { type FoundNode, macConflict, type NodeChange } from "./find";
import { type NodeInputs, networkOfBond } from "./inputs";

// The ports and port groups that a Node lists. They carry no mark of their own: the node's covers them.

const groupFields = { name: true, ...portGroupFields };

export function describePorts({ ports, groups }: FoundNode, known: NodeInputs): NodeInputs {
  type Listed<Key extends "ports" | "portGroups"> = NonNullable<NodeInputs[Key]>[number];
  return {
    ports: ports.map((port) => ({
      ...fromWire<Listed<"ports">>(
        port,
        portFields,
        known.ports?.find(({ address }) => address === port.address),
      ),
      address: port.address,
      portGroup: groups.find(({ uuid }) => uuid === port.portgroup_uuid)?.name ?? undefined,
    })),
    portGroups: groups.map((group) => ({
      ...fromWire<Listed<"portGroups">>(
        group,
        groupFields,
        known.portGroups?.find(({ name }) => name === group.name),
      ),
      name: labelOf(group),
    })),
  };
}

type Existing = Pick<FoundNode, "ports" | "groups">;

function onWire(kind: PortKind, source: NodeInputs, { groups }: Existing): Bag[] {
  const named = (name: string) => groups.find((group) => group.name === name);
  if (kind === "portgroups") {
    return (source.portGroups ?? []).map((group) =>
      toWire(
        holdsNetwork(named(group.name)) ? { ...group, physicalNetwork: networkOfBond(source, group.name) } : group,
      ),
    );
  }
  return (source.ports ?? []).map(({ portGroup, ...port }) =>
    compact({
      ...toWire(port),
      physical_network: portGroup ? networkOfBond(source, portGroup) : port.physicalNetwork,
      portgroup_uuid: portGroup && (named(portGroup)?.uuid ?? portGroup),
    }),
  );
}

/** Pairs what is listed with what exists: a port by its MAC, or else by its name, which makes a new MAC an edit. */
function match(kind: PortKind, { inputs, written }: NodeChange, found: Existing) {
  const key = kind === "ports" ? "address" : "name";
  const [now, before] = [onWire(kind, inputs, found), onWire(kind, written, found)];
  const all: (Port | PortGroup)[] = kind === "ports" ? found.ports : found.groups;
  const twin = <T extends Bag>(list: T[], of: Bag) => list.find((other) => other[key] === of[key]);
  const gone = all.filter((port) => twin(before, port) && !twin(now, port) && !markOf(port));
  const added = now.filter((fields) => !twin(all, fields));
  // Ironic deletes no port that carries a VIF, so the one new MAC takes the place of such a port.
  const swapped = kind === "ports" && gone.length === 1 && added.length === 1 ? gone.find(vifOf) : undefined;
  const listed = now.map((fields) => {
    const renumbered = (port: Port | PortGroup) =>
      port === swapped || (!!port.name && port.name === fields.name && !twin(now, port));
    const existing = twin(all, fields) ?? all.find(renumbered);
    return { kind, existing, wanted: { now: fields, before: twin(before, existing ?? fields) } };
  });
  // A port with a mark has become a resource of its own, and stays.
  const dropped = all.filter(
    (port) => twin(before, port) && !markOf(port) && !listed.some(({ existing }) => existing === port),
  );
  return { listed, dropped };
}

const KINDS = ["portgroups", "ports"] as const;

export function listedPorts(change: NodeChange, found: Existing = { ports: [], groups: [] }) {
  return KINDS.flatMap((kind) => match(kind, change, found).listed);
}

/** The MACs that the node has once its ports are as listed. */
export function macsAfter(change: NodeChange): string[] {
  const found = change.found ?? { ports: [], groups: [] };
  const { listed, dropped } = match("ports", change, found);
  const untouched = found.ports.filter(
    (port) => !dropped.includes(port) && !listed.some(({ existing }) => existing === port),
  );
  return [...untouched, ...(change.inputs.ports ?? [])].map(({ address }) => address);
}

/** A port that was a resource of its own loses that mark, so that deleting the old resource leaves it be. */
function editOf(port: Port | PortGroup, wanted: Wanted): PatchStep[] {
  return [...patchFor(port, wanted), ...markPatch({ extra: port.extra }, undefined)];
}

export function guardedListEdits(change: NodeChange, found: FoundNode): string[] {
  return listedPorts(change, found).flatMap(({ kind, existing, wanted }) =>
    existing ? guardedPortEdits(kind, existing, patchFor(existing, wanted), found.node) : [],
  );
}

export function portEffects(change: NodeChange, found: FoundNode): Effect[] {
  const effects = KINDS.flatMap((kind) => {
    const { listed, dropped } = match(kind, change, found);
    const because = [kind === "ports" ? "ports" : "portGroups"];
    for (const port of dropped) assertDeletable(kind, port, found.node);
    return [
      ...dropped.map((port) => disconnection(kind, port, found.node, "delete", because)),
      ...listed.flatMap(({ existing, wanted }) =>
        existing ? disconnection(kind, existing, found.node, patchFor(existing, wanted), because) : [],
      ),
    ];
  });
  return effects.filter(isHarmful);
}

/** Refuses a listed port that belongs to another node or another stack. */
export async function assertPortsFree(change: NodeChange, found: FoundNode, operation: Operation): Promise<void> {
  for (const { kind, existing, wanted } of listedPorts(change, found)) {
    const owner = existing && markOf(existing)?.owner;
    if (existing && owner && owner !== change.mark.owner) {
      throw new Refusal(
        `The ${portTitle(kind, existing)} is owned by ${flatten(owner)}, so node ${labelOf(found.node)} cannot list it. Take it out of the Node, or release it from that stack first.`,
      );
    }
    // At create, the search by MAC has already refused another node's port.
    if (kind !== "ports" || existing?.address === wanted.now.address || change.kind !== "update") continue;
    const port = await portAt(String(wanted.now.address), operation);
    const holder = port && (await readObject("nodes", port.node_uuid, operation));
    if (port && holder) throw macConflict(port, holder, found.node, change.inputs);
  }
}

/** Keeps `found` up to date as it goes. */
export async function syncPorts(machine: Machine, change: NodeChange, found: FoundNode): Promise<void> {
  const record = (kind: PortKind, uuid: string, port?: Port | PortGroup) => {
    const list: (Port | PortGroup)[] = kind === "ports" ? found.ports : found.groups;
    const index = list.findIndex((other) => other.uuid === uuid);
    list.splice(index < 0 ? list.length : index, 1, ...(port ? [port] : []));
  };
  async function write(kind: PortKind) {
    for (const { existing, wanted } of match(kind, change, found).listed) {
      const port = existing
        ? await editPort(machine, kind, existing, (latest) => editOf(latest, wanted))
        : await createPort(machine, kind, wanted.now);
      record(kind, port.uuid, port);
    }
  }
  async function drop(kind: PortKind) {
    for (const port of match(kind, change, found).dropped) {
      await deletePort(machine, kind, port);
      record(kind, port.uuid);
    }
  }
  async function freeNames(kind: PortKind) {
    const { listed } = match(kind, change, found);
    for (const { existing, wanted } of listed) {
      if (!existing?.name || existing.name === wanted.now.name) continue;
      if (!listed.some((other) => other.wanted.now.name === existing.name)) continue;
      const unname = (latest: Bag) => patchFor(latest, { now: {}, before: { name: existing.name } });
      record(kind, existing.uuid, await patchPort(machine, kind, existing, unname));
    }
  }
  /** Before API 1.102 the ports of a bond must agree at every moment, so they leave it for a new network. */
  async function leaveBonds() {
    for (const { existing, wanted } of match("ports", change, found).listed) {
      const group = found.groups.find(({ uuid }) => uuid === existing?.portgroup_uuid);
      if (!existing || !group || holdsNetwork(group) || !wanted.now.portgroup_uuid) continue;
      if (!fieldsOf(patchFor(existing, wanted)).includes("physical_network")) continue;
      const leaveGroup = (latest: Bag) => patchFor(latest, { now: {}, before: { portgroup_uuid: group.uuid } });
      record("ports", existing.uuid, await patchPort(machine, "ports", existing as Port, leaveGroup));
    }
  }
  const oldGroups = [...found.groups];
  // Groups come first, so that ports can join them, and go last, once they are empty. A name is freed before it is taken.
  await write("portgroups");
  if (oldGroups.some((old, index) => old.physical_network !== found.groups[index]?.physical_network))
    found.ports = await portsOf("ports", machine.node.uuid, machine.operation);
  await drop("ports");
  await leaveBonds();
  await freeNames("ports");
  await write("ports");
  await drop("portgroups");
}
