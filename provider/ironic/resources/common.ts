import { z } from "zod";
import type { Identity, Removal, Server } from "../../core/resource/contract";
import { ConflictError, ProviderError } from "../../core/runtime/errors";
import type { Operation, WriteOperation } from "../../core/runtime/operation";
import { optional } from "../../core/schema/fields";
import { clientOf } from "../client/client";
import { markOf } from "../client/marks";
import { readNodeOfMany } from "../client/objects";
import { loginScope } from "../client/scope";
import { type Entity, labelOf, type Node } from "../client/types";

export const DEPLOYMENT = "baremetal:ironic:Deployment";
export const ALLOCATION = "baremetal:ironic:Allocation";
export const NODE = "baremetal:ironic:Node";
export const PORT = "baremetal:ironic:Port";

/** An object that Ironic wants gone before it deletes another. */
export interface Dependant {
  token: string;
  id: string;
}

/** The dependants that this run deletes too. */
export async function doomedAmong(removal: Removal<unknown, unknown>, dependants: Dependant[]): Promise<Dependant[]> {
  const doomed = await Promise.all(dependants.map(({ token, id }) => removal.willRemove(token, id)));
  return dependants.filter((_, at) => doomed[at]);
}

/** Deletes them in order, and then has the core plan the delete that waited for them anew. */
export async function removeDependants(
  removal: Removal<unknown, unknown>,
  dependants: Dependant[],
  operation: WriteOperation,
): Promise<never> {
  for (const { token, id } of dependants) await removal.removeFirst(token, id, operation);
  throw new ConflictError(
    "The objects that must be deleted before this resource keep changing. Run the command again.",
  );
}

export const server: Server = { address: (operation) => clientOf(operation).endpoint(operation), scope: loginScope };

export function identityOf(entity: Entity, label = labelOf(entity)): Identity {
  return { id: entity.uuid, label, mark: markOf(entity) };
}

/** For resources whose `node` input is a name or a UUID. Their state holds the UUID. */
export const nodeName = optional(z.string(), "The node's name.", { follows: ["node"] });

export function sameNode(inputs: { node?: string }, state: { nodeName?: string }): "node"[] {
  return inputs.node !== undefined && inputs.node === state.nodeName ? ["node"] : [];
}

/** Reads the node that a resource is declared on, and keeps it for `nodeFor`. */
export async function readNode(reference: string, operation: Operation, known?: Node): Promise<Node | undefined> {
  const node = known ?? (await readNodeOfMany(reference, operation));
  clientOf(operation).cache.found.set(operation, node);
  return node;
}

/** The node as this operation just read it. In a preview it may be yet to be created. */
export async function nodeIfAny(reference: string, operation: Operation): Promise<Node | undefined> {
  const node = clientOf(operation).cache.found.get(operation);
  return node && [node.uuid, node.name].includes(reference) ? node : readNode(reference, operation);
}

export async function nodeFor(reference: string, operation: Operation): Promise<Node> {
  const node = await nodeIfAny(reference, operation);
  if (node) return node;
  throw new ProviderError(
    `${await server.address(operation)} has no node ${reference}. If this program declares it, pass its \`id\`, so that it is made first.`,
  );
}
