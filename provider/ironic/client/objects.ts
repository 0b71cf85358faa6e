import { randomUUID } from "node:crypto";
import { ConflictError } from "../../core/runtime/errors";
import type { Operation, WriteOperation } from "../../core/runtime/operation";
import type { Bag } from "../../core/runtime/values";
import { isRejected } from "./answers";
import { clientOf } from "./client";
import { cachedListing, fleetListing, type Listing } from "./listing";
import { canonicalReference, isReference, UNROUTED } from "./names";
import type { Collection, Collections, Node, Port } from "./types";

/** The object with this name or UUID, if Ironic has one. */
export async function readObject<C extends Collection>(
  collection: C,
  reference: string,
  operation: Operation,
): Promise<Collections[C] | undefined> {
  return readFrom(await cachedListing(collection, operation), collection, reference, operation, operation.preview);
}

/** As `readObject`, for the read that each node of a fleet begins with. With `trustMiss`, a fresh list may say that there is none. */
export async function readNodeOfMany(
  reference: string,
  operation: Operation,
  trustMiss = false,
): Promise<Node | undefined> {
  const listing = await fleetListing("nodes", operation);
  return readFrom(listing, "nodes", reference, operation, operation.readOnly ? operation.preview : trustMiss);
}

/** Only Ironic's own 404 may drop a resource from state, so an object that the listing lacks is read, unless `trustMiss`. */
async function readFrom<C extends Collection>(
  listing: Listing<C> | undefined,
  collection: C,
  given: string,
  operation: Operation,
  trustMiss: boolean,
): Promise<Collections[C] | undefined> {
  const reference = canonicalReference(given);
  if (!isReference(reference)) return undefined;
  const alike = listing?.lookup(reference) ?? [];
  const listed = alike.find(({ uuid, name }) => reference === uuid || reference === name);
  if (listed || (trustMiss && listing?.complete && alike.length === 0)) return listed;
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

export async function portAt(address: string, operation: Operation): Promise<Port | undefined> {
  const listing = await fleetListing("ports", operation);
  const ports = listing?.complete
    ? listing.lookup(`at ${address}`)
    : await clientOf(operation).list("ports", { query: { address } }, operation);
  return ports.find((port) => port.address === address);
}

/** A node's ports or port groups. A node that has just been deleted has none. */
export async function portsOf<C extends "ports" | "portgroups">(
  collection: C,
  node: string,
  operation: Operation,
): Promise<Collections[C][]> {
  const listing = await cachedListing(collection, operation);
  if (listing) return listing.lookup(`on ${node}`);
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
      throw isRejected(error, 409) ? new ConflictError(error.message) : error;
    }
  });
}
