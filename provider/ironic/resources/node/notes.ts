import type { DiskChoice } from "../../client/disk-choice";
import { Machine } from "../../client/machine";
import { markOf, markPatch, notesOf } from "../../client/marks";
import { isDeployed } from "../../client/states";
import type { Node } from "../../client/types";
import { isPreservedByUpgrade } from "../format-1";

/** A trigger that was pulled, and what the node showed before. Once it shows something else, the action happened. */
export interface Pulled {
  value: string;
  before: string | null;
  /** For a login that cannot see what the node shows. */
  done?: true;
}

/** The inputs that Ironic applies by a manual cleaning, in the order of their steps. */
export const SETTINGS = ["raid", "bios", "firmware", "cleanSteps"] as const;
export type Setting = (typeof SETTINGS)[number];
export type Fingerprints = Partial<Record<Setting, string>>;

export interface NodeNotes {
  /** Though adopted, it goes on to `available`: it was discovered nameless. */
  goesOn: true;
  /** Though adopted, it goes back to `available`, since we took it out of that state. */
  returns: true;
  /** Why its disks are preserved, as they may hold a system that Ironic does not know: the program said so, Ironic lost the node, or its old mark does not tell. */
  spared: "declared" | "lost" | "upgraded";
  /** The program has `alreadyDeployed: false`, so it may be erased though it was found powered on. */
  erasable: true;
  /** The program takes it further than `enroll`, so one that is still there was never finished. */
  leavesEnroll: true;
  /** To be protected once deployed, which is the earliest that Ironic allows it. */
  protect: { reason?: string };
  /** To be powered off again after a deploy. */
  power: "power off" | "soft power off";
  maintenanceForUpdates: true;
  /** It has taken another machine's place, as the program's `spare`. */
  spare: string;
  /** The `boot_mode` and `secure_boot` capabilities that wait for the next re-image. */
  nextBoot: string;
  uncleanedAt: string | null;
  disks: DiskChoice;
  inspected: Pulled;
  rebooted: Pulled;
  /** Until then, a machine that answers may still be the system that was asked to restart. */
  restartsBy: string;
  /** A servicing of ours began, and the node has not been seen active since. */
  servicing: true;
  applied: Fingerprints;
  /** The declared settings that the last run left unapplied. */
  pending: Setting[];
  /** What Ironic reported for each component in the last run, where `firmware` is declared. */
  firmwareVersions: Record<string, string>;
  /** A cleaning or servicing that was about to be requested when the node's state was last changed at `after`. */
  applying: {
    parts: Fingerprints;
    after: string | null;
    /** The fingerprint of `raid_config` then, which tells whether a failed cleaning got as far as the array. */
    array?: string;
  };
}

export const nodeNotes = (node: Node) => notesOf<NodeNotes>(node);

/** Why an idle node must not be cleaned without being asked. One that is `available` has been cleaned since. */
export function whyPreserved(node: Node): NodeNotes["spared"] | undefined {
  const state = node.provision_state;
  if (state === "available" || (isDeployed(node) && state !== "adopt failed")) return undefined;
  return nodeNotes(node).spared ?? (isPreservedByUpgrade(node) ? "upgraded" : undefined);
}

/** Whether the node goes on to `available` when the program names no state. */
export function goesOn(node: Node): boolean {
  const { goesOn, returns } = nodeNotes(node);
  return !whyPreserved(node) && (markOf(node)?.origin === "created" || goesOn === true || returns === true);
}

/** Whether a stack took the node through its first cleaning, and so has listed that. */
export function isCleanedBy(owner: string, node: Node): boolean {
  const mark = markOf(node);
  return mark?.owner === owner && (mark.origin === "created" || nodeNotes(node).goesOn === true);
}

/** Whether a Deployment, of any stack, has the node. */
export function isTaken(node: Node): boolean {
  return isDeployed(node) || markOf(node, "instance_info") !== undefined;
}

/** A `Machine` as its Node resource uses it. Only that resource writes the notes in the node's mark. */
export class NodeMachine extends Machine {
  note(notes: Partial<NodeNotes>): Promise<void> {
    return this.patch((node) => markPatch(node, markOf(node), notes));
  }
}
