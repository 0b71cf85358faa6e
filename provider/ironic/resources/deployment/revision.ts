import type { Causes } from "../../../core/resource/causes";
import { compact } from "../../../core/runtime/values";
import { type DiskNotes, fingerprintOf } from "../../client/effects";
import { markOf, notesOf } from "../../client/marks";
import { isMoving, isRunning, isUnmovedSince } from "../../client/states";
import type { Node } from "../../client/types";
import { withoutUrlLogins } from "../format-1";
import type { RolloutNotes } from "../rollout/members";
import { describeImage, type ImageIdentity, identify, isSameImage } from "./image";
import { type DeploymentInputs, networkDataOf } from "./inputs";

export const DRIVE_PARTS = ["userData", "networkData", "metaData", "vendorData"] as const;
const PARTS = [...DRIVE_PARTS, "deploySteps"] as const;
type Part = (typeof PARTS)[number];
export const ABSENT = "none";

/** What a machine was deployed with, as digests. A part that is missing is unknown: somebody else deployed it. */
export interface Revision extends Partial<Record<Part | "rebuildTrigger", string>> {
  image?: ImageIdentity;
  /** The source as Ironic showed it after the deploy. It stores a redirect's target. */
  shown?: string;
}

export interface DeploymentNotes extends Omit<DiskNotes, "next">, RolloutNotes {
  revision: Revision;
  /** A re-image that was about to be requested when the node's state was last changed at `after`. */
  next: { revision: Revision; after: string | null; poweredOff?: true };
  /** The node's `provision_updated_at` at the Deployment's last update. A later deploy is somebody else's. */
  checkedAt: string | null;
  /** When somebody else re-imaged the machine, if that was after this stack last did. */
  reimagedAt: string;
  /** The MACs of the deployed network that the node was known to have. */
  macs: string[];
  /** The inputs that differ from the revision by no edit, as at an adoption. It stands in for a baseline that is lost. */
  accepted: string[];
  /** The machine ran before Ironic knew it, so Ironic did not choose its root disk. */
  recorded: true;
  /** `rebuildTrigger` asked for this deploy, over a machine whose disks are otherwise preserved. */
  forced: true;
  /** The create has not returned, so the engine may never have heard of this deployment. */
  unrecorded: true;
  /** The rescue is the program's, and so is ended when the program drops it. */
  rescued: true;
  /** The root device hints by which the image was written, as text. Empty if there were none. */
  rootDevice: string;
  /** The inputs that the machine lacks until its next re-image, for `pulumi-baremetal status`. */
  deferred: string[];
  /** The VIFs that the program has declared. */
  vifs: string[];
}

export const deploymentNotes = (node: Pick<Node, "instance_info">) =>
  withoutUrlLogins(notesOf<DeploymentNotes>(node, "instance_info"), node);

/** Whether a run prepared a re-image and ended before Ironic got the request. */
export function isRebuildUnsent(node: Node): boolean {
  const { next } = deploymentNotes(node);
  if (!next) return false;
  // Servicing and rescue move the stamp, but not the fingerprint.
  const serviced =
    isRunning(node) &&
    !isMoving(node) &&
    fingerprintOf(node) === fingerprintOf({ ...node, provision_state: "deploying" });
  return isUnmovedSince(node, next.after) || serviced;
}

/** What the program declares, with what it takes to compare that with a mark. */
export interface Declared {
  inputs: DeploymentInputs;
  causes: Causes;
  /** The digests that checksum lists give for the declared image, and for one whose mark has none. */
  listed?: { declared?: string; running?: string };
}

type Digested = Part | "rebuildTrigger";

const valueOfPart = ({ inputs }: Declared, part: Digested) =>
  part === "networkData" ? networkDataOf(inputs) : inputs[part];
const inputsOfPart = (part: Digested) => (part === "networkData" ? ["networkData", "network"] : [part]);

function digestOf(declared: Declared, node: Node, part: Digested): string {
  const value = valueOfPart(declared, part);
  return value === undefined ? ABSENT : declared.causes.digests.of(inputsOfPart(part), node.uuid, value);
}

/** `undefined` if the revision lacks the part, or digested it under another key. */
function hasPart(declared: Declared, node: Node, revision: Revision, part: Digested): boolean | undefined {
  const [noted, value] = [revision[part], valueOfPart(declared, part)];
  if (noted === undefined) return undefined;
  if (noted === ABSENT || value === undefined) return noted === ABSENT && value === undefined;
  return declared.causes.digests.matches(noted, node.uuid, value);
}

export const hasTrigger = (declared: Declared, node: Node, revision: Revision) =>
  hasPart(declared, node, revision, "rebuildTrigger");

export function revisionOf(declared: Declared, node: Node): Revision {
  const parts = [...PARTS, "rebuildTrigger" as const].map((part) => [part, digestOf(declared, node, part)]);
  return { ...Object.fromEntries(parts), image: identify(declared.inputs, declared.listed?.declared) };
}

/** A revision as the mark should hold it from now on: with no digest under another key, and none of a secret without one. */
export function renewed(declared: Declared, node: Node, revision: Revision): Revision {
  const parts = [...PARTS, "rebuildTrigger" as const].map((part) => {
    const [noted, value] = [revision[part], valueOfPart(declared, part)];
    if (noted === undefined || noted === ABSENT) return [part, noted];
    if (value === undefined) return [part, noted.includes(".") || !part.endsWith("Data") ? noted : "other"];
    return [part, declared.causes.digests.renew(noted, inputsOfPart(part), node.uuid, value)];
  });
  return compact({ ...Object.fromEntries(parts), image: revision.image, shown: revision.shown });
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

/** The secret inputs that cannot be compared with the mark, because its key was lost with the state. */
export function uncomparable(declared: Declared, node: Node): string[] {
  const recorded = recordedRevision(node);
  return PARTS.filter((part) => recorded[part] !== undefined && hasPart(declared, node, recorded, part) === undefined);
}

/** The inputs in which the program differs from a revision. */
export function inputsDiffering(declared: Declared, node: Node, revision: Revision): string[] {
  const { inputs, listed } = declared;
  // Of a machine that this stack did not deploy, the program may describe only a part.
  const complete = markOf(node, "instance_info")?.origin === "created";
  const differs = (part: Part) =>
    hasPart(declared, node, revision, part) === false && (complete || valueOfPart(declared, part) !== undefined);
  const sameImage = isSameImage({ listed: listed?.running, ...revision.image }, identify(inputs, listed?.declared));
  return [
    ...(sameImage ? [] : [inputs.liveIso ? "liveIso" : "image"]),
    ...PARTS.filter(differs).map((part) => {
      if (part !== "networkData" || inputs.networkData) return part;
      return inputs.network || declared.causes.isEdited("network") ? "network" : part;
    }),
  ];
}

/** The inputs that only a re-image can bring to the machine. */
export function changedInputs(declared: Declared, node: Node): string[] {
  return inputsDiffering(declared, node, { ...recordedRevision(node), image: runningImage(node) });
}

/** The inputs in which the program has moved on from what the mark records. A re-image by hand is not among them. */
export function editsSinceMark(declared: Declared, node: Node): string[] {
  if (!isRunning(node)) return [];
  const [revision, { accepted = [] }] = [recordedRevision(node), deploymentNotes(node)];
  const pulled = hasTrigger(declared, node, revision) === false && declared.inputs.rebuildTrigger !== undefined;
  const edited = inputsDiffering(declared, node, revision).filter((input) => !accepted.includes(input));
  return [...edited, ...(pulled ? ["rebuildTrigger"] : [])];
}

/** The recorded revision, with what the program now tells of the parts that were unknown, and of where the image is now. */
export function completedRevision(declared: Declared, node: Node): Revision {
  const [wanted, recorded] = [revisionOf(declared, node), recordedRevision(node)];
  const told = PARTS.filter((part) => valueOfPart(declared, part) !== undefined);
  const moved = declared.listed?.declared && !changedInputs(declared, node).includes("image");
  return compact({
    ...Object.fromEntries(told.map((part) => [part, wanted[part]])),
    ...renewed(declared, node, recorded),
    ...(moved && { image: wanted.image, shown: identify(describeImage(node)).source }),
    rebuildTrigger: wanted.rebuildTrigger,
  });
}

/** The notes of a machine that was just seen to run what it was given. */
export function ranNotes(node: Node): Partial<DeploymentNotes> {
  const revision = recordedRevision(node);
  const shown = revision.image && (revision.shown ?? identify(describeImage(node)).source);
  return { revision: { ...revision, shown }, next: undefined, forced: undefined, ran: true };
}
