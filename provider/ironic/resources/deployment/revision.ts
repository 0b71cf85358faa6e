import { compact } from "../../../core/runtime/values";
import { type DiskNotes, fingerprintOf } from "../../client/effects";
import { fingerprint, markOf, notesOf } from "../../client/marks";
import { isMoving, isRunning } from "../../client/states";
import type { Node } from "../../client/types";
import type { RolloutNotes } from "../rollout/members";
import { describeImage, type ImageIdentity, identify, isSameImage } from "./image";
import { type DeploymentInputs, networkDataOf } from "./inputs";

export const DRIVE_PARTS = ["userData", "networkData", "metaData", "vendorData"] as const;
const PARTS = [...DRIVE_PARTS, "deploySteps"] as const;
type Part = (typeof PARTS)[number];
export const ABSENT = "none";

/** What a machine was deployed with, as fingerprints. A part that is missing is unknown: somebody else deployed it. */
export interface Revision extends Partial<Record<Part | "rebuildTrigger", string>> {
  image?: ImageIdentity;
  /** The source as Ironic showed it after the deploy. It stores a redirect's target. */
  shown?: string;
  /** Absent where version 0.1.0 wrote the revision, which read less of a host file. */
  hostFile?: true;
}

export interface DeploymentNotes extends Omit<DiskNotes, "next">, RolloutNotes {
  revision: Revision;
  /** A re-image that was about to be requested when the node's state was last changed at `after`. */
  next: { revision: Revision; after: string | null };
  /** What the program declared when it adopted a machine that runs something else. */
  adoptedWith: Revision;
  /** `rebuildTrigger` asked for this deploy, over a machine that is otherwise spared. */
  forced: true;
  /** The create has not returned, so the engine may never have heard of this deployment. */
  unrecorded: true;
  /** The rescue is the program's, and so is ended when the program drops it. */
  rescued: true;
  /** The VIFs that the program has declared. */
  vifs: string[];
}

export const deploymentNotes = (node: Pick<Node, "instance_info">) => notesOf<DeploymentNotes>(node, "instance_info");

/** Whether a run prepared a re-image and ended before Ironic got the request. */
export function isRebuildUnsent(node: Node): boolean {
  const { next } = deploymentNotes(node);
  if (!next) return false;
  // Servicing and rescue move the stamp, but not the fingerprint.
  const serviced =
    isRunning(node) &&
    !isMoving(node) &&
    fingerprintOf(node) === fingerprintOf({ ...node, provision_state: "deploying" });
  return next.after === node.provision_updated_at || serviced;
}

const declared = (inputs: DeploymentInputs, part: Part | "rebuildTrigger") =>
  part === "networkData" ? networkDataOf(inputs) : inputs[part];

export function revisionOf(inputs: DeploymentInputs, node: Node): Revision {
  const print = (value: unknown) => (value === undefined ? ABSENT : fingerprint(node.uuid, value));
  const parts = [...PARTS, "rebuildTrigger" as const].map((part) => [part, print(declared(inputs, part))]);
  return { ...Object.fromEntries(parts), image: identify(inputs), hostFile: true };
}

/** What the notes say that the machine runs. */
export function recordedRevision(node: Node): Revision {
  const { revision = {}, next } = deploymentNotes(node);
  return next && !isRebuildUnsent(node) ? next.revision : revision;
}

/** The recorded image, unless somebody has given the node another since. */
export function runningImage(node: Node): ImageIdentity {
  const [{ image, shown: then }, shown] = [recordedRevision(node), identify(describeImage(node))];
  if (!image) return shown;
  if (isRebuildUnsent(node) || !shown.source || [image.source, then].includes(shown.source)) return image;
  // Where no run saw the deploy end, a redirect shows as a new source under the old checksum.
  return !then && image.checksumUrl !== undefined && image.checksumUrl === shown.checksumUrl ? image : shown;
}

/** The parts that a host file gives, and that differ only because the version which deployed the machine left them out. */
export function newlyRead(inputs: DeploymentInputs, node: Node): Part[] {
  const [recorded, wanted] = [recordedRevision(node), revisionOf(inputs, node)];
  const listed = inputs.fromHostFile?.map((input) => (input === "network" ? "networkData" : input)) ?? [];
  return recorded.hostFile ? [] : listed.filter((part) => recorded[part] && recorded[part] !== wanted[part]);
}

/** The inputs in which the program differs from a revision. */
export function partsDiffering(inputs: DeploymentInputs, node: Node, revision: Revision): string[] {
  const [wanted, unread] = [revisionOf(inputs, node), newlyRead(inputs, node)];
  // Of a machine that this stack did not deploy, the program may describe only a part.
  const complete = markOf(node, "instance_info")?.origin === "created";
  const differs = (part: Part) =>
    revision[part] && revision[part] !== wanted[part] && (complete || declared(inputs, part) !== undefined);
  return [
    ...(isSameImage(revision.image ?? {}, identify(inputs)) ? [] : [inputs.liveIso ? "liveIso" : "image"]),
    ...PARTS.filter((part) => differs(part) && !unread.includes(part)).map((part) =>
      part === "networkData" && inputs.network && !inputs.networkData ? "network" : part,
    ),
  ];
}

/** The inputs that only a re-image can bring to the machine. */
export function changedParts(inputs: DeploymentInputs, node: Node): string[] {
  return partsDiffering(inputs, node, { ...recordedRevision(node), image: runningImage(node) });
}

/** Whether the machine lacks only what it lacked when it was adopted. A rerun must spare it as the adoption did. */
export function isAsAdopted(inputs: DeploymentInputs, node: Node): boolean {
  const { adoptedWith } = deploymentNotes(node);
  if (!adoptedWith) return false;
  const edited = partsDiffering(inputs, node, { ...recordedRevision(node), image: adoptedWith.image });
  return changedParts(inputs, node).every((part) => !edited.includes(part));
}

/** The recorded revision, with what the program now tells of the parts that were unknown. */
export function completedRevision(inputs: DeploymentInputs, node: Node): Revision {
  const wanted = revisionOf(inputs, node);
  const pick = (parts: readonly Part[]) => Object.fromEntries(parts.map((part) => [part, wanted[part]]));
  return compact({
    ...pick(PARTS.filter((part) => declared(inputs, part) !== undefined)),
    ...recordedRevision(node),
    ...pick(newlyRead(inputs, node)),
    rebuildTrigger: wanted.rebuildTrigger,
    hostFile: true,
  });
}

/** The notes of a machine that was just seen to run what it was given. */
export function ranNotes(node: Node): Partial<DeploymentNotes> {
  const revision = recordedRevision(node);
  const shown = revision.image && (revision.shown ?? identify(describeImage(node)).source);
  return { revision: { ...revision, shown }, next: undefined, forced: undefined, ran: true };
}
