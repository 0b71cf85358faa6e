import type { Operation } from "../../core/runtime/operation";
import { clientOf } from "./client";
import { labelOf, type Node } from "./types";

const MEDIA_SINCE = 93;

export interface Medium {
  media_types: string[];
  inserted: boolean;
  image: string | null;
}

/** The virtual CDs and DVDs that the node's BMC has inserted now. `undefined` if this Ironic is too old to ask it. */
export async function insertedMedia(node: Node, operation: Operation): Promise<Medium[] | undefined> {
  const client = clientOf(operation);
  if ((await client.version(operation)).minor < MEDIA_SINCE) return undefined;
  const action = `read the virtual media of node ${labelOf(node)}`;
  const media = await client.call<Medium[]>(
    { action, path: ["nodes", node.uuid, "vmedia"], unqueued: true },
    operation,
  );
  return media.filter(({ inserted, media_types }) => inserted && media_types.some((type) => /^(CD|DVD)$/i.test(type)));
}
