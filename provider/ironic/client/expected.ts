import type { Effect } from "../../core/resource/effect";
import type { Operation } from "../../core/runtime/operation";
import type { Node } from "./types";

/** A node as the run will leave it before its Deployment begins. A preview changes nothing, so Ironic cannot say. */
export interface Expected {
  node: Node;
  /** Whether it is erased by then, and so already counts against the limit. */
  erased: boolean;
  /** Whether its id is unknown in the preview, so that a Deployment cannot tell that it is the one. */
  anonymous: boolean;
  /** A Deployment that does not know its node has been counted against this one. */
  taken?: true;
}

const expectations = () => new Map<string, Expected>();

/** In a preview, tells the Deployments that follow what becomes of a node. A `futureNode` is anonymous. */
export function expectNode(operation: Operation, node: Node, effects: Effect[], anonymous = !node.uuid): void {
  if (!operation.preview) return;
  const all = operation.session.service(expectations);
  const expected = { node, erased: effects.some(({ harm }) => harm === "erase"), anonymous };
  for (const key of [node.uuid, node.name]) if (key) all.set(key, expected);
}

export function expectedNode(reference: string, operation: Operation): Expected | undefined {
  return operation.session.service(expectations).get(reference);
}

export function anonymousNodes(operation: Operation): Expected[] {
  return [...new Set(operation.session.service(expectations).values())].filter(({ anonymous }) => anonymous);
}
