import { randomUUID } from "node:crypto";
import { LookAgain } from "../../core/runtime/errors";
import type { Operation, WriteOperation } from "../../core/runtime/operation";
import type { Bag } from "../../core/runtime/values";
import { isRejected } from "./answers";
import { Batches } from "./batch";
import { clientOf } from "./client";
import { canonicalReference, isReference, UNROUTED } from "./names";
import { Snapshot } from "./snapshot";
import type { Collection, Collections, Node, Port } from "./types";

const snapshots = (): { [C in Collection]?: Snapshot<C> } => ({
  nodes: new Snapshot("nodes", ({ uuid, name }) => [uuid, name]),
  ports: new Snapshot("ports", ({ uuid, name, address, node_uuid }) => [
    uuid,
    name,
    `at ${address}`,
    `on ${node_uuid}`,
  ]),
  portgroups: new Snapshot("portgroups", ({ uuid, name, node_uuid }) => [uuid, name, `on ${node_uuid}`]),
  allocations: new Snapshot("allocations", ({ uuid, name }) => [uuid, name]),
});

function recall<C extends Collection>(collection: C, key: string, operation: Operation) {
  return operation.session.service(snapshots)[collection]?.lookup(key, operation);
}

/** The object with this name or UUID, if Ironic has one. */
export async function readObject<C extends Collection>(
  collection: C,
  given: string,
  operation: Operation,
): Promise<Collections[C] | undefined> {
  const reference = canonicalReference(given);
  if (!isReference(reference)) return undefined;
  const recalled = await recall(collection, reference, operation);
  // Only Ironic's word may drop a resource from state, so outside a preview a miss is checked.
  if (recalled?.[0] || (recalled && operation.preview)) return recalled[0];
  if (collection === "nodes" && UNROUTED.includes(reference)) {
    const nodes = await clientOf(operation).list("nodes", { query: { fields: "uuid,name" } }, operation);
    const uuid = nodes.find(({ name }) => name === reference)?.uuid;
    return uuid ? readObject(collection, uuid, operation) : undefined;
  }
  const request = { action: `read ${collection.slice(0, -1)} ${reference}`, path: [collection, reference] };
  const found = await clientOf(operation).callIfThere<Collections[C]>(request, operation);
  // Older Ironics strip ".json" from a name. Some databases ignore its case, and would refuse a second spelling.
  const matches = [found?.uuid, found?.name?.toLowerCase()].includes(reference.toLowerCase());
  return matches ? found : undefined;
}

const batches = (): { [C in "nodes" | "ports"]: Batches<C> } => ({
  nodes: new Batches("nodes"),
  ports: new Batches("ports"),
});

/** A run that only reads has its snapshot instead. */
const joinBatch = <C extends "nodes" | "ports">(collection: C, operation: Operation) =>
  operation.readOnly ? undefined : operation.session.service(batches)[collection].join(operation);

/** As `readObject`, for the read that each node of a fleet begins with. With `trustMiss`, a list may say that there is none. */
export async function readNodeOfMany(
  given: string,
  operation: Operation,
  trustMiss = false,
): Promise<Node | undefined> {
  const listed = await joinBatch("nodes", operation);
  const reference = canonicalReference(given);
  const node = listed?.items.find(({ uuid, name }) => reference === uuid || reference === name);
  const spelt = listed?.items.some(({ name }) => name?.toLowerCase() === reference.toLowerCase());
  return node || (trustMiss && listed?.complete && !spelt) ? node : readObject("nodes", given, operation);
}

export async function portAt(address: string, operation: Operation): Promise<Port | undefined> {
  const listed = await joinBatch("ports", operation);
  const ports =
    (listed?.complete ? listed.items : await recall("ports", `at ${address}`, operation)) ??
    (await clientOf(operation).list("ports", { query: { address } }, operation));
  return ports.find((port) => port.address === address);
}

/** A node's ports or port groups. A node that has just been deleted has none. */
export async function portsOf<C extends "ports" | "portgroups">(
  collection: C,
  node: string,
  operation: Operation,
): Promise<Collections[C][]> {
  const recalled = await recall(collection, `on ${node}`, operation);
  if (recalled) return recalled;
  return clientOf(operation)
    .list(collection, { query: { node } }, operation)
    .catch((error) => {
      if (isRejected(error, 404)) return [];
      throw error;
    });
}

/** Creates an object exactly once: it gets its UUID here, so a lost reply can be followed by a look. */
export function createObject<C extends Collection>(
  collection: C,
  title: string,
  fields: () => Bag | Promise<Bag>,
  operation: WriteOperation,
): Promise<Collections[C]> {
  const client = clientOf(operation);
  let uuid: string = randomUUID();
  return client.withRetries(operation, async (again) => {
    const made = again && (await readObject(collection, uuid, operation));
    if (made) return made;
    const body = { uuid, ...(await fields()) };
    uuid = body.uuid;
    try {
      return await client.attempt<Collections[C]>(
        { action: `create ${title}`, method: "POST", path: [collection], body },
        operation,
      );
    } catch (error) {
      throw isRejected(error, 409) ? new LookAgain(error.message) : error;
    }
  });
}
