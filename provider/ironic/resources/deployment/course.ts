import { Refusal } from "../../../core/runtime/errors";
import { fingerprintOf } from "../../client/effects";
import { markOf } from "../../client/marks";
import { isRunning } from "../../client/states";
import { labelOf, type Node } from "../../client/types";
import { sparedFor } from "../node/notes";
import { identify, isSameImage } from "./image";
import type { DeploymentChange } from "./inputs";
import {
  changedParts,
  deploymentNotes,
  isAsAdopted,
  partsDiffering,
  type Revision,
  recordedRevision,
  revisionOf,
} from "./revision";

/** What becomes of the machine's root disk. */
export type Course =
  | { do: "record" }
  /** `forced` by `rebuildTrigger`, over a machine that is otherwise spared. */
  | { do: "deploy"; forced?: true }
  | { do: "rebuild"; because: string[] }
  /** The machine is left as it is. `deferred` names what it lacks, and `adopting` is why. */
  | { do: "keep"; deferred: string[]; adopting?: true }
  /** Ironic lost the machine, and the program has yet to say what it runs. */
  | { do: "nothing" };

export const WAYS_ON =
  "Set alreadyDeployed: true to record it as running, change rebuildTrigger to erase and deploy it, or remove the Deployment to forget it.";

/** Decides what a node at rest needs, or refuses. */
export function courseFor(change: DeploymentChange, node: Node): Course {
  if (isRunning(node)) return whileRunning(change, node);
  if (node.provision_state === "deploy failed" && hasRun(change, node)) return afterFailedRebuild(change, node);

  const { inputs, written, kind, lost } = change;
  const spared = lost ? "lost" : sparedFor(node);
  if (!spared && !inputs.alreadyDeployed) return { do: "deploy" };
  const pulled =
    kind === "update" && inputs.rebuildTrigger !== undefined && inputs.rebuildTrigger !== written.rebuildTrigger;
  if (pulled || (deploymentNotes(node).forced && inputs.rebuildTrigger !== undefined))
    return { do: "deploy", forced: true };
  if (["deploy failed", "error"].includes(node.provision_state)) {
    throw new Refusal(
      `Node ${labelOf(node)} is in state "${node.provision_state}", from which Ironic cannot record it as running. To deploy it, which erases its root disk, take out alreadyDeployed.`,
    );
  }
  if (inputs.alreadyDeployed || spared === "declared") return { do: "record" };
  if (lost && !change.found) return { do: "nothing" };
  throw new Refusal(
    `Ironic once lost node ${labelOf(node)}, so it may still run and hold data. Set alreadyDeployed: true here to record it as running, or alreadyDeployed: false on its Node to have it erased.`,
  );
}

/** Whether the stack's deployment on this node ever ran. A first deploy that failed left nothing to lose. */
function hasRun({ found, kind, unfinished }: DeploymentChange, node: Node): boolean {
  return found !== undefined && (fingerprintOf(node) !== undefined || (kind === "update" && !unfinished));
}

function isPulled({ inputs }: DeploymentChange, node: Node, { rebuildTrigger: known }: Revision): boolean {
  return (
    inputs.rebuildTrigger !== undefined && known !== undefined && known !== revisionOf(inputs, node).rebuildTrigger
  );
}

/** Whether this run declares the machine for the first time, or repeats one that did and noted nothing of it. */
function isAdopting({ kind, inputs, written }: DeploymentChange, node: Node): boolean {
  if (kind === "adopt") return true;
  if (markOf(node, "instance_info")?.origin !== "adopted") return false;
  const { revision } = deploymentNotes(node);
  if (!revision) return true;
  const unedited =
    kind === "resume" || (written.onChange === "rebuild" && isSameImage(identify(written), identify(inputs)));
  return !revision.hostFile && !revision.image && unedited && partsDiffering(inputs, node, revision).length === 0;
}

function whileRunning(change: DeploymentChange, node: Node): Course {
  const { inputs, written, kind } = change;
  const changed = changedParts(inputs, node);
  // What an adoption or an import first declares is only recorded.
  const first = kind === "adopt" || (kind === "update" && written.node === undefined);
  if (!first && isPulled(change, node, recordedRevision(node)))
    return { do: "rebuild", because: [...changed, "rebuildTrigger"] };
  if (changed.length === 0 || inputs.onChange === "defer" || isAsAdopted(inputs, node))
    return { do: "keep", deferred: changed };
  if (inputs.onChange === "rebuild")
    return isAdopting(change, node)
      ? { do: "keep", deferred: changed, adopting: true }
      : { do: "rebuild", because: changed };
  throw new Refusal(
    `Node ${labelOf(node)} is running, and the change to ${changed.join(" and ")} needs a re-image, which erases its root disk. ` +
      'Set onChange: "rebuild" or change rebuildTrigger to allow that, or onChange: "defer" to leave it for later.',
  );
}

/** Ironic does not tell how far a failed re-image got, so the old system may be whole. Trying again needs a cause. */
function afterFailedRebuild(change: DeploymentChange, node: Node): Course {
  const { inputs } = change;
  const { revision: old = {}, next } = deploymentNotes(node);
  const sinceOld = partsDiffering(inputs, node, old);
  if (isPulled(change, node, old)) return { do: "rebuild", because: [...sinceOld, "rebuildTrigger"] };
  const because = sinceOld.length > 0 || !next ? sinceOld : partsDiffering(inputs, node, next.revision);
  if (inputs.onChange === "rebuild" && because.length > 0) return { do: "rebuild", because };
  throw new Refusal(
    `A re-image of node ${labelOf(node)} failed, and its root disk may still hold the old system. Ironic makes it active again only by erasing that. ` +
      'Change rebuildTrigger to allow this. To keep the disk, delete its Node with onDelete: "unregister" and the Deployment with onDelete: "release", ' +
      "and declare both again with alreadyDeployed: true.",
  );
}
