import type { Effect } from "../../core/resource/effect";
import type { Operation } from "../../core/runtime/operation";
import type { Node } from "./types";

/** A node as the run will leave it before its Deployment begins. A preview changes nothing, so Ironic cannot say. */
export interface Expected {
  node: Node;
  /** Whether it is erased by then, and so already counts against the limit. */
  erased: boolean;
  /** Whether this stack has listed its cleaning, in this run or an earlier one. */
  cleaned: boolean;
  /** Whether its id is unknown in the preview, so that a Deployment cannot tell that it is the one. */
  anonymous: boolean;
  /** A Deployment that does not know its node has been counted against this one. */
  taken?: true;
}

const expectations = () => new Map<string, Expected>();

/** In a preview, tells the Deployments that follow what becomes of a node. A `futureNode` is anonymous. */
export function expectNode(operation: Operation, node: Node, effects: Effect[], cleaned = false): void {
  if (!operation.preview) return;
  const all = operation.session.service(expectations);
  const erased = effects.some(({ harm }) => harm === "erase");
  const expected = { node, erased, cleaned: cleaned || erased, anonymous: !node.uuid };
  for (const key of [node.uuid, node.name]) if (key) all.set(key, expected);
}

export function expectedNode(reference: string, operation: Operation): Expected | undefined {
  return operation.session.service(expectations).get(reference);
}

export function anonymousNodes(operation: Operation): Expected[] {
  return [...new Set(operation.session.service(expectations).values())].filter(({ anonymous }) => anonymous);
}
