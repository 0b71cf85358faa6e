// The reads that a diagnosis needs beside the node. Any of them may fail, and the diagnosis is then less exact.
import { messageOf } from "../../core/runtime/errors";
import type { Operation } from "../../core/runtime/operation";
import { clientOf } from "./client";
import { type Evidence, heartbeatOf, isWaiting } from "./diagnosis";
import { latestError } from "./history";
import { bootsFromMedia } from "./likely-causes";
import { insertedMedia } from "./media";
import { portsOf } from "./objects";
import { hiddenReason } from "./redaction";
import { hasFailed } from "./states";
import type { Node } from "./types";

/** A BMC that does not answer must not hold the answer up. */
export const PATIENCE_MS = 15_000;

/** `gaps` says what could not be read, and why. */
export async function gatherEvidence(node: Node, operation: Operation): Promise<Evidence & { gaps: string[] }> {
  const gaps: string[] = [];
  const attempt = <T>(read: (aside: Operation) => Promise<T>) =>
    operation.aside(PATIENCE_MS, read).catch((error) => void gaps.push(messageOf(error)));
  const booting = isWaiting(node) && !heartbeatOf(node);
  const [failure, media, ports] = await Promise.all([
    hasFailed(node) && !node.last_error ? attempt((aside) => latestError(node, aside)) : undefined,
    booting && bootsFromMedia(node) ? attempt((aside) => insertedMedia(node, aside)) : undefined,
    booting ? attempt((aside) => portsOf("ports", node.uuid, aside)) : undefined,
  ]);
  const hidden = hasFailed(node) && !failure && hiddenReason(node);
  if (hidden) gaps.unshift(`Ironic's error cannot be shown, since ${hidden}`);
  return {
    node,
    now: clientOf(operation).now(),
    failure,
    hasMedia: media && media.length > 0,
    ports: ports?.length,
    gaps,
  };
}
