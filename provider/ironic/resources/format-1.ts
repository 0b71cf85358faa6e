// The migration of marks of format 1. A resource's first update rewrites its mark, and nothing else does.
import { plainDigest } from "../../core/resource/digests";
import { mapValues } from "../../core/runtime/values";
import { withoutCredentials } from "../../core/schema/credentials";
import { markOf } from "../client/marks";
import type { Node } from "../client/types";

/** Format 1 does not tell whether the program ever asked for an idle node to be cleaned, so such a node's disks are preserved. */
export const isPreservedByUpgrade = (node: Node): boolean => markOf(node)?.format === 1;

/** The notes that format 2 no longer has. Each of them could hold an unkeyed digest of a secret. */
export const DROPPED_NODE_NOTES = { asked: undefined };
export const DROPPED_DEPLOYMENT_NOTES = { adoptedWith: undefined };

/** Format 1 digested an image's URLs with their logins and signatures. This swaps each such digest for one without. */
export function withoutUrlLogins<Notes>(notes: Notes, { instance_info: info }: Pick<Node, "instance_info">): Notes {
  const urls = Object.values(info).filter((value) => typeof value === "string");
  const signed = urls.filter((url) => withoutCredentials(url) !== url);
  if (signed.length === 0) return notes;
  const swaps = new Map(
    signed.map((url) => [plainDigest("image", url), plainDigest("image", withoutCredentials(url))]),
  );
  const swap = (value: unknown): unknown => {
    if (typeof value === "string") return swaps.get(value) ?? value;
    return value && typeof value === "object" && !Array.isArray(value) ? mapValues({ ...value }, swap) : value;
  };
  return swap(notes) as Notes;
}
