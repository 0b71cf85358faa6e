import type { Mark } from "../../../core/resource/mark";
import { compact } from "../../../core/runtime/values";
import { markOf } from "../../client/marks";
import type { Node } from "../../client/types";
import { type Membership, rolloutNotes } from "../rollout/members";
import { isEdited, type NodeChange } from "./find";
import { isTaken, type NodeNotes, nodeNotes, SETTINGS } from "./notes";
import { fingerprintsOf } from "./settings";

export function membershipOf({ inputs: { rollout, readyWhen }, mark }: NodeChange): Membership {
  return { rollout, readyWhen, owner: mark.owner, holder: "extra" };
}

/** The notes that go with a new mark. */
export function claimNotes(node: Node, mark: Mark | undefined): Partial<NodeNotes> {
  if (mark?.origin !== "adopted") return {};
  const previous = markOf(node)?.owner;
  // Discovery enrols without a name. Once named, the node could not be told from one that an operator holds back.
  if (!node.name) return { goesOn: true };
  return previous && previous !== mark.owner ? { goesOn: undefined, returns: undefined, asked: undefined } : {};
}

function sparing(change: NodeChange, node: Node): NodeNotes["spared"] | undefined {
  const { alreadyDeployed } = change.inputs;
  const held = change.lost && !change.found ? "lost" : nodeNotes(node).spared;
  // A `false` that stood in the program before Ironic lost the node says nothing of what it has run since.
  if (alreadyDeployed === false && (held !== "lost" || isEdited(change, "alreadyDeployed"))) return undefined;
  if (alreadyDeployed) return "declared";
  return node.provision_state === "available" ? undefined : held;
}

function asking(change: NodeChange, node: Node): NodeNotes["asked"] | undefined {
  const { inputs } = change;
  const freed = inputs.alreadyDeployed === false && isEdited(change, "alreadyDeployed") && !isTaken(node);
  const allowed = inputs.serviceOnChange === "service" && isEdited(change, "serviceOnChange") && isTaken(node);
  const edited = SETTINGS.filter(
    (setting) =>
      inputs[setting] && (isEdited(change, setting) || freed || (allowed && ["bios", "firmware"].includes(setting))),
  );
  const asked = { ...nodeNotes(node).asked, ...fingerprintsOf(edited, inputs, node) };
  return Object.keys(asked).length > 0 ? asked : undefined;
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
    spared: sparing(change, node),
    asked: asking(change, node),
    maintenanceForUpdates: inputs.maintenanceForUpdates || undefined,
    ...((node.provision_state === "available" || isTaken(node)) && { returns: undefined }),
    ...(uncleaned && { uncleanedAt: node.provision_updated_at }),
    ...(inputs.inspectTrigger === undefined && { inspected: undefined }),
    ...(inputs.rebootTrigger === undefined && { rebooted: undefined }),
  };
}
