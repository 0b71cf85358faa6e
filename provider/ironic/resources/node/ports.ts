import { Refusal } from "../../../core/runtime/errors";
import type { Operation } from "../../../core/runtime/operation";
import { type Bag, compact } from "../../../core/runtime/values";
import type { Machine } from "../../client/machine";
import { markOf, markPatch } from "../../client/marks";
import { portAt, readObject } from "../../client/objects";
import { type PatchStep, patchFor, type Wanted } from "../../client/patch";
import { fromWire, toWire } from "../../client/spelling";
import { labelOf, type Port, type PortGroup } from "../../client/types";
import {
  createPart,
  deletePart,
  guardedEdits,
  type Part,
  partTitle,
  patchPart,
  portFields,
  portGroupFields,
} from "../parts";
import type { NodeInputs } from "./inputs";
import { type FoundNode, macConflict, type NodeChange } from "./observe";

// The ports and port groups that a Node lists. They carry no mark of their own: the node's covers them.

const groupFields = { name: true, ...portGroupFields };

export function describeParts({ ports, groups }: FoundNode, known: NodeInputs): NodeInputs {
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

/** One part: what is declared of it, what was, and what exists. */
interface Item {
  collection: Part;
  existing?: Port | PortGroup;
  wanted?: Wanted;
}

function itemsOf(
  collection: Part,
  { inputs, written }: NodeChange,
  { ports, groups }: Omit<FoundNode, "node">,
): Item[] {
  const key = collection === "ports" ? "address" : "name";
  const wire = (source: NodeInputs): Bag[] => {
    if (collection === "portgroups") return (source.portGroups ?? []).map((group) => toWire(group));
    return (source.ports ?? []).map(({ portGroup, ...port }) =>
      compact({
        ...toWire(port),
        portgroup_uuid: portGroup && (groups.find(({ name }) => name === portGroup)?.uuid ?? portGroup),
      }),
    );
  };
  const [now, before] = [wire(inputs), wire(written)];
  return [...new Set([...now, ...before].map((part) => part[key]))].map((identity) => {
    const match = (part: Bag) => part[key] === identity;
    const declared = now.find(match);
    const existing = (collection === "ports" ? ports : groups).find(match);
    return { collection, existing, wanted: declared && { now: declared, before: before.find(match) } };
  });
}

/** A part that was a resource of its own loses that mark, so that deleting the old resource leaves it be. */
function editOf(part: Port | PortGroup, wanted: Wanted): PatchStep[] {
  return [...patchFor(part, wanted), ...markPatch({ extra: part.extra }, undefined)];
}

function allItems(change: NodeChange, parts: Omit<FoundNode, "node">): Item[] {
  return [...itemsOf("portgroups", change, parts), ...itemsOf("ports", change, parts)];
}

export function declaredParts(change: NodeChange): [Part, Bag][] {
  return allItems(change, { ports: [], groups: [] }).flatMap(({ collection, wanted }): [Part, Bag][] =>
    wanted ? [[collection, wanted.now]] : [],
  );
}

export function guardedPartEdits(change: NodeChange, found: FoundNode): string[] {
  return allItems(change, found).flatMap(({ collection, existing, wanted }) =>
    existing && wanted ? guardedEdits(collection, existing, patchFor(existing, wanted), found.node) : [],
  );
}

/** Refuses a listed part that belongs to another node or another stack. */
export async function assertPartsFree(change: NodeChange, found: FoundNode, operation: Operation): Promise<void> {
  for (const { collection, existing, wanted } of allItems(change, found)) {
    const owner = wanted && existing && markOf(existing)?.owner;
    if (existing && owner && owner !== change.mark.owner) {
      throw new Refusal(
        `The ${partTitle(collection, existing)} is owned by ${owner}, so node ${labelOf(found.node)} cannot list it.`,
      );
    }
    // At create, the search by MAC has seen to this.
    if (existing || !wanted || collection !== "ports" || change.kind !== "update") continue;
    const port = await portAt(String(wanted.now.address), operation);
    const holder = port && (await readObject("nodes", port.node_uuid, operation));
    if (port && holder) throw macConflict(port, holder, labelOf(found.node));
  }
}

/** Keeps `found` up to date as it goes. */
export async function syncParts(machine: Machine, change: NodeChange, found: FoundNode): Promise<void> {
  const record = (collection: Part, uuid: string, part?: Port | PortGroup) => {
    const list: (Port | PortGroup)[] = collection === "ports" ? found.ports : found.groups;
    const index = list.findIndex((other) => other.uuid === uuid);
    list.splice(index < 0 ? list.length : index, 1, ...(part ? [part] : []));
  };
  // Groups come first, so that ports can join them, and go last, once they are empty.
  for (const collection of ["portgroups", "ports"] as const) {
    for (const { existing, wanted } of itemsOf(collection, change, found)) {
      if (!wanted) continue;
      const part = existing
        ? await patchPart(machine, collection, existing, (latest) => editOf(latest, wanted))
        : await createPart(machine, collection, wanted.now);
      record(collection, part.uuid, part);
    }
  }
  for (const { collection, existing, wanted } of allItems(change, found).reverse()) {
    // One with a mark has become a resource of its own.
    if (wanted || !existing || markOf(existing)) continue;
    await deletePart(machine, collection, existing);
    record(collection, existing.uuid);
  }
}
