import type { Operation } from "../../core/runtime/operation";
import type { Node } from "./types";

// A Deployment begins moments after its Node ends, and can start from what that last saw. Its first request is the
// reservation, which Ironic refuses if another came first, and whose reply shows the node as it is.

const LIFETIME_MS = 2000;

const replies = () => ({ nodes: new Map<string, { node: Node; at: number }>(), allocating: false });

export function passOn(node: Node, { session }: Operation): void {
  const { nodes } = session.service(replies);
  nodes.set(node.uuid, { node, at: Date.now() });
  // This only frees the memory: in a busy run it fires too late to judge by.
  setTimeout(() => nodes.delete(node.uuid), LIFETIME_MS).unref();
}

/** The node as it was just passed on, once. */
export function takeLastReply(uuid: string, { session }: Operation): Node | undefined {
  const { nodes, allocating } = session.service(replies);
  const reply = nodes.get(uuid);
  nodes.delete(uuid);
  return reply && !allocating && Date.now() - reply.at < LIFETIME_MS ? reply.node : undefined;
}

/** Ironic reserves a node for an allocation in the background, so no reply of this run can be relied on. */
export function distrustLastReplies({ session }: Operation): void {
  session.service(replies).allocating = true;
}
