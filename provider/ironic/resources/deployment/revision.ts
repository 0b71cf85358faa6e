import { compact } from "../../../core/runtime/values";
import { fingerprint, markOf, notesOf } from "../../client/marks";
import type { Node } from "../../client/types";
import { describeImage, type ImageIdentity, identify, isSameImage } from "./image";
import type { DeploymentInputs } from "./inputs";
import type { Probe } from "./readiness";

const PARTS = ["userData", "networkData", "metaData", "vendorData", "deploySteps"] as const;
const ABSENT = "none";

/** What a machine was deployed with, as fingerprints. A part that is missing is unknown: somebody else deployed it. */
export type Revision = { image?: ImageIdentity } & Partial<Record<(typeof PARTS)[number] | "rebuildTrigger", string>>;

export interface DeploymentNotes {
  revision: Revision;
  /** A re-image that was about to be requested when the node's state was last changed at `after`. */
  next: { revision: Revision; after: string | null };
  rollout: string;
  /** The machine was given an image and has not been seen ready since. */
  unready: Probe;
  /** The create has not returned, so the engine may never have heard of this deployment. */
  unrecorded: true;
  /** It was undeployed, but its cleaning failed. */
  uncleaned: true;
}

export const deploymentNotes = (node: Pick<Node, "instance_info">) => notesOf<DeploymentNotes>(node, "instance_info");

/** Whether a run prepared a re-image and ended before Ironic got the request. */
export function isRebuildUnsent(node: Pick<Node, "instance_info" | "provision_updated_at">): boolean {
  return deploymentNotes(node).next?.after === node.provision_updated_at;
}

export function revisionOf(inputs: DeploymentInputs, node: Node): Revision {
  const print = (value: unknown) => (value === undefined ? ABSENT : fingerprint(node.uuid, value));
  const parts = [...PARTS, "rebuildTrigger" as const].map((part) => [part, print(inputs[part])]);
  return { ...Object.fromEntries(parts), image: identify(inputs) };
}

/** What the notes say that the machine runs. */
export function recordedRevision(node: Node): Revision {
  const { revision = {}, next } = deploymentNotes(node);
  return next && !isRebuildUnsent(node) ? next.revision : revision;
}

/** The recorded image, unless somebody has given the node another since. */
export function runningImage(node: Node): ImageIdentity {
  const [recorded, shown] = [recordedRevision(node).image, identify(describeImage(node))];
  return recorded && (isRebuildUnsent(node) || !shown.source || shown.source === recorded.source) ? recorded : shown;
}

/** The inputs that only a re-image can bring to the machine. */
export function changedParts(inputs: DeploymentInputs, node: Node): string[] {
  const [recorded, wanted] = [recordedRevision(node), revisionOf(inputs, node)];
  // Of a machine that this stack did not deploy, the program may describe only a part.
  const complete = markOf(node, "instance_info")?.origin === "created";
  return [
    ...(isSameImage(runningImage(node), identify(inputs)) ? [] : [inputs.liveIso ? "liveIso" : "image"]),
    ...PARTS.filter(
      (part) => recorded[part] && recorded[part] !== wanted[part] && (complete || inputs[part] !== undefined),
    ),
  ];
}

/** The recorded revision, with what the program now tells of the parts that were unknown. */
export function completedRevision(inputs: DeploymentInputs, node: Node): Revision {
  const wanted = revisionOf(inputs, node);
  const told = PARTS.filter((part) => inputs[part] !== undefined).map((part) => [part, wanted[part]]);
  return compact({ ...Object.fromEntries(told), ...recordedRevision(node), rebuildTrigger: wanted.rebuildTrigger });
}
