import type { Operation } from "../../core/runtime/operation";
import { clientOf } from "./client";
import type { Node } from "./types";

const LIST_TIMEOUT_MS = 120_000;

/** Makes a reader of some fields of every node. The resources of one run share its answer for `lifetimeMs`. */
export function sharedNodeList(fields: string, lifetimeMs: number): (operation: Operation) => Promise<Node[]> {
  const listing = (): { nodes?: Promise<Node[]>; expires: number } => ({ expires: 0 });
  return (operation) => {
    const shared = operation.session.service(listing);
    if (!shared.nodes || Date.now() > shared.expires) {
      shared.expires = Number.POSITIVE_INFINITY;
      shared.nodes = operation.aside(LIST_TIMEOUT_MS, (aside) =>
        clientOf(aside).list("nodes", { query: { fields } }, aside),
      );
      shared.nodes.then(
        () => Object.assign(shared, { expires: Date.now() + lifetimeMs }),
        () => Object.assign(shared, { expires: 0 }),
      );
    }
    return operation.wait(shared.nodes);
  };
}
