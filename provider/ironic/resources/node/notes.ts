import { markOf, notesOf } from "../../client/marks";
import type { Node } from "../../client/types";

/** A trigger that was pulled, and what the node showed before. Once it shows something else, the action happened. */
export interface Pulled {
  value: string;
  before: string | null;
}

/** Fingerprints of `raid` and `bios`. */
export type Configuration = { raid?: string; bios?: string };

export interface NodeNotes {
  /** Though adopted, it goes on to `available`: it was discovered nameless, or we took it out of that state. */
  goesOn: true;
  /** Its disks may hold a system that Ironic knows nothing of: the program said so, or Ironic lost the node. */
  spared: "declared" | "lost";
  /** To be protected once deployed, which is the earliest that Ironic allows it. */
  protect: { reason?: string };
  maintenanceForUpdates: true;
  inspected: Pulled;
  rebooted: Pulled;
  applied: Configuration;
  /** A manual cleaning that was about to be requested when the node's state was last changed at `after`. */
  applying: { parts: Configuration; after: string | null };
}

export const nodeNotes = (node: Node) => notesOf<NodeNotes>(node);

/** Why an idle node must not be cleaned without being asked. One that is `available` has been cleaned since. */
export function sparedFor(node: Node): NodeNotes["spared"] | undefined {
  return node.provision_state === "available" ? undefined : nodeNotes(node).spared;
}

/** Whether the node goes on to `available` when the program names no state. */
export function goesOn(node: Node): boolean {
  if (sparedFor(node)) return false;
  return markOf(node)?.origin === "created" || nodeNotes(node).goesOn === true;
}
