import type { Change } from "../../../core/resource/contract";
import { Refusal } from "../../../core/runtime/errors";
import { fingerprintOf } from "../../client/effects";
import { isRunning } from "../../client/states";
import { labelOf, type Node } from "../../client/types";
import { whyPreserved } from "../node/notes";
import type { DeploymentChange } from "./inputs";
import {
  changedInputs,
  type Declared,
  deploymentNotes,
  hasTrigger,
  inputsDiffering,
  recordedRevision,
} from "./revision";

/** What becomes of the machine's root disk. */
export type DiskAction =
  | { do: "record" }
  /** `forced` by `rebuildTrigger`, over a machine whose disks are otherwise preserved. */
  | { do: "deploy"; forced?: true }
  | { do: "rebuild"; because: string[] }
  /** The machine is left as it is. `deferred` names the inputs that it lacks. */
  | { do: "keep"; deferred: string[] }
  /** Ironic lost the machine, and the program has yet to say what it runs. */
  | { do: "nothing" };

export const WAYS_ON =
  "Set alreadyDeployed: true to record it as running, change rebuildTrigger to erase and deploy it, or remove the Deployment to forget it.";

/** A first deploy that failed left nothing to lose. A re-image that failed may have left the old system whole. */
function hasFailedRebuild({ causes }: Pick<DeploymentChange, "causes">, node: Node): boolean {
  if (node.provision_state !== "deploy failed") return false;
  return fingerprintOf(node) !== undefined || (!causes.isFirstProvisioning && !causes.accepts);
}

/** Whether deploying this node is, or finishes, its first deploy. */
export function awaitsProvisioning(change: Pick<Change<unknown, Node>, "causes">, node: Node): boolean {
  const { accepts } = change.causes;
  // The power-off that ends a killed create may still be due.
  if (isRunning(node)) return accepts === "claim" && deploymentNotes(node).unrecorded === true;
  // With no baseline in state, only the mark can tell which edit a failed re-image was for.
  return !hasFailedRebuild(change, node) || accepts !== undefined;
}

/** Decides what a node in a stable state needs, or refuses. */
export function diskActionFor(change: DeploymentChange, declared: Declared, node: Node): DiskAction {
  if (isRunning(node)) return whileRunning(change, declared, node);
  if (change.found && hasFailedRebuild(change, node)) return afterFailedRebuild(change, declared, node);

  const { inputs, causes, lost } = change;
  const preserved = lost ? "lost" : whyPreserved(node);
  if (!preserved && !inputs.alreadyDeployed) return { do: "deploy" };
  const retried = deploymentNotes(node).forced && inputs.rebuildTrigger !== undefined;
  if (retried || causes.inputsFor("deploy").includes("rebuildTrigger")) return { do: "deploy", forced: true };
  if (["deploy failed", "error"].includes(node.provision_state)) {
    throw new Refusal(
      `Node ${labelOf(node)} is in state "${node.provision_state}", from which Ironic cannot record it as running. To deploy it, which erases its root disk, take out alreadyDeployed.`,
    );
  }
  if (inputs.alreadyDeployed || preserved === "declared") return { do: "record" };
  if (lost && !change.found) return { do: "nothing" };
  const why =
    preserved === "upgraded"
      ? `Node ${labelOf(node)} was not "available" when the provider was upgraded, so it may hold data.`
      : `Ironic once lost node ${labelOf(node)}, so it may still run and hold data.`;
  throw new Refusal(
    `${why} Set alreadyDeployed: true here to record it as running, or alreadyDeployed: false on its Node to have it erased.`,
  );
}

function whileRunning({ inputs, causes }: DeploymentChange, declared: Declared, node: Node): DiskAction {
  const changed = changedInputs(declared, node);
  const asking = causes.inputsFor("re-image");
  // The mark shows whether a run that then died has acted on the trigger.
  if (asking.includes("rebuildTrigger") && !hasTrigger(declared, node, recordedRevision(node)))
    return { do: "rebuild", because: [...changed, "rebuildTrigger"] };
  const edited = changed.filter((input) => causes.isEdited(input));
  if (inputs.onChange === "rebuild" && edited.length > 0) return { do: "rebuild", because: edited };
  const refused = causes.accepts === "adoption" ? changed : edited;
  if (refused.length === 0 || (inputs.onChange ?? "fail") !== "fail") return { do: "keep", deferred: changed };
  throw new Refusal(
    `Node ${labelOf(node)} is running, and the change to ${refused.join(" and ")} needs a re-image, which erases its root disk. ` +
      'Set onChange: "rebuild" or change rebuildTrigger to allow that, or onChange: "defer" to leave it for later.' +
      (refused.some((input) => input.startsWith("network"))
        ? ' After a new NIC or board, choose "defer", which keeps the disks: see docs/troubleshooting/repairs.md.'
        : ""),
  );
}

/** Ironic does not tell how far a failed re-image got, so the old system may be whole. Trying again needs a cause. */
function afterFailedRebuild({ inputs, causes }: DeploymentChange, declared: Declared, node: Node): DiskAction {
  const { revision: old = {}, next } = deploymentNotes(node);
  const sinceOld = inputsDiffering(declared, node, old);
  const pulled = causes.accepts
    ? inputs.rebuildTrigger !== undefined && hasTrigger(declared, node, old) === false
    : causes.inputsFor("re-image").includes("rebuildTrigger");
  if (pulled) return { do: "rebuild", because: [...sinceOld, "rebuildTrigger"] };
  const because = sinceOld.length > 0 || !next ? sinceOld : inputsDiffering(declared, node, next.revision);
  const caused = causes.for("re-image").length > 0 || causes.hasBegun("re-image");
  if (inputs.onChange === "rebuild" && caused && because.length > 0) return { do: "rebuild", because };
  throw new Refusal(
    `A re-image of node ${labelOf(node)} failed, and its root disk may still hold the old system. Ironic makes it active again only by erasing that disk. ` +
      'Change rebuildTrigger to allow this. To keep the disk, delete its Node with onDelete: "unregister" and the Deployment with onDelete: "release", ' +
      "and declare both again with alreadyDeployed: true.",
  );
}
