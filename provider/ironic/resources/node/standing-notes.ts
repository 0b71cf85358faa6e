import type { Mark } from "../../../core/resource/mark";
import { compact } from "../../../core/runtime/values";
import { markOf } from "../../client/marks";
import type { Node } from "../../client/types";
import { DROPPED_NODE_NOTES } from "../format-1";
import { type Membership, rolloutNotes } from "../rollout/members";
import { bootModeToDefer } from "./boot-mode";
import { chooseDisks } from "./disks";
import type { NodeChange } from "./find";
import { isTaken, type NodeNotes, nodeNotes, whyPreserved } from "./notes";
import { renewedNotes } from "./settings";
import { wantedCapabilities } from "./wire";

export function membershipOf({ inputs: { rollout, readyWhen }, mark, digests }: NodeChange): Membership {
  return { rollout, readyWhen, secretProbe: digests.isSecret("readyWhen"), owner: mark.owner, holder: "extra" };
}

/** The notes that go with a new mark. */
export function claimNotes(node: Node, mark: Mark | undefined): Partial<NodeNotes> {
  const spared = whyPreserved(node) && { spared: whyPreserved(node) };
  if (mark?.origin !== "adopted") return { ...spared };
  const previous = markOf(node)?.owner;
  // Discovery enrols without a name. Once named, the node could not be told from one that an operator holds back.
  if (!node.name) return { ...spared, goesOn: true };
  return { ...spared, ...(previous && previous !== mark.owner && { goesOn: undefined, returns: undefined }) };
}

function preserving(change: NodeChange, node: Node): NodeNotes["spared"] | undefined {
  const { alreadyDeployed } = change.inputs;
  const held = change.lost && !change.found ? "lost" : (whyPreserved(node) ?? nodeNotes(node).spared);
  // A `false` that stood in the program before Ironic lost the node says nothing of what it has run since.
  if (alreadyDeployed === false && (held !== "lost" || change.causes.isEdited("alreadyDeployed"))) return undefined;
  if (alreadyDeployed) return "declared";
  return node.provision_state === "available" || (held === "upgraded" && isTaken(node)) ? undefined : held;
}

/** The notes that follow from the program, and are written with its first edit. */
export function standingNotes(change: NodeChange, node: Node): Partial<NodeNotes> {
  const { inputs, written } = change;
  const cleansNow = inputs.automatedClean ?? (written.automatedClean === false ? true : undefined);
  const uncleaned = cleansNow && node.automated_clean === false && node.provision_state === "available";
  return {
    ...rolloutNotes(membershipOf(change), { ...node, name: inputs.name }),
    protect: inputs.protected ? compact({ reason: inputs.protectedReason }) : undefined,
    power: inputs.powerState === "off" ? (inputs.softPower ? "soft power off" : "power off") : undefined,
    nextBoot: bootModeToDefer(node, wantedCapabilities(inputs, written, node)),
    spare: inputs.spare,
    spared: preserving(change, node),
    disks: chooseDisks(change, node),
    erasable: inputs.alreadyDeployed === false || undefined,
    leavesEnroll:
      (!change.lost &&
        !inputs.alreadyDeployed &&
        inputs.provisionState !== "enroll" &&
        (!change.found || nodeNotes(node).leavesEnroll)) ||
      undefined,
    ...renewedNotes(change, node),
    ...DROPPED_NODE_NOTES,
    maintenanceForUpdates: inputs.maintenanceForUpdates || undefined,
    ...((node.provision_state === "available" || isTaken(node)) && { returns: undefined }),
    ...(uncleaned && { uncleanedAt: node.provision_updated_at }),
    // The note of a trigger matters only until state has that trigger, and one of format 1 has no key.
    ...((inputs.inspectTrigger === undefined || change.causes.accepts) && { inspected: undefined }),
    ...((inputs.rebootTrigger === undefined || change.causes.accepts) && { rebooted: undefined }),
  };
}
