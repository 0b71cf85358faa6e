import { Refusal } from "../../../core/runtime/errors";
import type { Operation } from "../../../core/runtime/operation";
import { clientOf } from "../../client/client";
import { cannot } from "../../client/machine";
import { inOurMaintenance } from "../../client/maintenance";
import { isDeployed, isRunning, obstacle } from "../../client/states";
import { labelOf, type Node } from "../../client/types";
import { countWipe } from "../../client/wipes";
import { nodeIfAny } from "../common";
import { type DeploymentChange, driveFields } from "./inputs";
import { changedParts, recordedRevision, revisionOf } from "./revision";

export type Course =
  | { do: "deploy" | "record" }
  | { do: "rebuild"; because: string[] }
  /** The machine is left as it is. `deferred` names what it lacks. */
  | { do: "keep"; deferred: string[] };

/** Decides what the node needs, or refuses. */
export function courseFor({ inputs, written, kind }: DeploymentChange, node: Node): Course {
  if (!isRunning(node)) {
    // Once it has run under this stack and been torn down, there is nothing left to record.
    const neverRan = kind !== "update" || node.provision_state !== "available";
    return {
      do:
        inputs.alreadyDeployed && neverRan && !["deploy failed", "error"].includes(node.provision_state)
          ? "record"
          : "deploy",
    };
  }
  const changed = changedParts(inputs, node);
  // What an adoption or an import first declares is only recorded.
  const first = kind === "adopt" || (kind === "update" && written.node === undefined);
  const known = recordedRevision(node).rebuildTrigger;
  const pulled =
    !first &&
    inputs.rebuildTrigger !== undefined &&
    known !== undefined &&
    known !== revisionOf(inputs, node).rebuildTrigger;
  if (pulled) return { do: "rebuild", because: [...changed, "rebuildTrigger"] };
  if (changed.length === 0 || inputs.onChange === "defer") return { do: "keep", deferred: changed };
  if (inputs.onChange === "rebuild")
    return kind === "adopt" ? { do: "keep", deferred: changed } : { do: "rebuild", because: changed };
  throw new Refusal(
    `Node ${labelOf(node)} is running, and the change to ${changed.join(" and ")} needs a re-image, which erases its root disk. ` +
      'Set onChange: "rebuild" or change rebuildTrigger to allow that, or onChange: "defer" to leave it for later.',
  );
}

export function describeDeferral(node: Node, deferred: string[]): string {
  return `node ${labelOf(node)} keeps running as it is; the change to ${deferred.join(" and ")} waits for its next re-image`;
}

async function assertSupported({ inputs }: DeploymentChange, operation: Operation): Promise<void> {
  const version = await clientOf(operation).version(operation);
  const since = { userData: 56, networkData: 56, metaData: 56, vendorData: 59, deploySteps: 69 };
  for (const [input, minor] of Object.entries(since)) {
    if (inputs[input as keyof typeof since] !== undefined) version.require(minor, input);
  }
}

export async function planDeployment(change: DeploymentChange, operation: Operation): Promise<string[]> {
  const { inputs, found, unknown } = change;
  await assertSupported(change, operation);
  const node = found ?? (await nodeIfAny(inputs.node, operation));
  if (!node) return [];
  const title = `node ${labelOf(node)}`;
  const course = courseFor(change, node);
  if (course.do === "record") return [];
  if (course.do === "keep") {
    const open = unknown.filter(
      (key) =>
        key === "rebuildTrigger" ||
        (inputs.onChange === "rebuild" && (key in driveFields || ["image", "liveIso", "deploySteps"].includes(key))),
    );
    return [
      ...(course.deferred.length > 0 ? [describeDeferral(node, course.deferred)] : []),
      ...(open.length > 0 && change.kind === "update"
        ? [`may re-image ${title}: ${open.join(", ")} is not known yet`]
        : []),
    ];
  }

  const rebuild = course.do === "rebuild";
  const goal = rebuild ? "rebuilt" : "active";
  if (
    !inputs.image &&
    !inputs.liveIso &&
    !inputs.instanceInfo &&
    !unknown.some((key) => ["image", "liveIso"].includes(key))
  ) {
    throw cannot(goal, node, "the Deployment has neither `image` nor `liveIso`");
  }
  if (
    !found &&
    node.instance_uuid &&
    !node.allocation_uuid &&
    !isDeployed(node) &&
    node.provision_state !== "deleting"
  ) {
    throw cannot(goal, node, `another tool has reserved it for the instance ${node.instance_uuid}`);
  }
  const provides =
    !isDeployed(node) && ["enroll", "manageable", "inspect failed", "clean failed"].includes(node.provision_state);
  const cleans = provides && node.automated_clean !== false;
  const passing = inOurMaintenance(node) || node.fault === "clean failure";
  const blocked = obstacle(
    { ...node, maintenance: node.maintenance && !passing },
    rebuild ? "rebuild" : provides ? "provide" : "active",
  );
  // In a preview, the Node's own update may be about to lift it.
  if (blocked && !operation.preview) throw cannot(goal, node, blocked);
  if (operation.preview && (rebuild || cleans)) await countWipe(node.uuid, labelOf(node), operation);
  return [
    ...(cleans ? [`will clean ${title}, erasing its disks, to make it available`] : []),
    rebuild
      ? `will re-image ${title}, erasing its root disk, for the change to ${course.because.join(" and ")}`
      : `will deploy ${title}`,
    ...(blocked ? [`as things stand that will fail: ${blocked}`] : []),
  ];
}
