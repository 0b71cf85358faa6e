import { Refusal } from "../../../core/runtime/errors";
import { inOurMaintenance } from "../../client/maintenance";
import { fingerprint } from "../../client/marks";
import { isRecoverable } from "../../client/states";
import { labelOf, type Node } from "../../client/types";
import { isEdited, type NodeChange } from "./find";
import { goesOn, isTaken, nodeNotes, type Pulled, type Setting, sparedFor } from "./notes";
import { canBeServiced, isOwed, type Reported, unapplied } from "./settings";

/** Which of Ironic's provision verbs the machine needs, in this order. */
export interface Provisioning {
  /** By a manual cleaning. */
  configure: Setting[];
  inspect: boolean;
  rest?: "manageable" | "available";
  service: Setting[];
  /** Whether to leave a failed servicing that is no longer wanted. */
  restore?: boolean;
  /** What is declared but will not be done, and why. */
  skipped: string[];
}

const NOTHING: Provisioning = { inspect: false, configure: [], service: [], skipped: [] };

/** Whether a trigger was changed, and the node does not yet show that it was acted on. */
export function isPulled(
  change: NodeChange,
  key: "inspectTrigger" | "rebootTrigger",
  node: Node,
  note: Pulled | undefined,
  stamp: string | null,
): boolean {
  if (change.inputs[key] === undefined || !isEdited(change, key)) return false;
  if (note?.value !== fingerprint(node.uuid, change.inputs[key])) return true;
  return !note.done && (stamp === null || stamp === note.before);
}

/** `node` is at rest, and has the program's edits and notes. */
export function provisioningFor(change: NodeChange, node: Node, reported: Reported): Provisioning {
  const triggered = isPulled(change, "inspectTrigger", node, nodeNotes(node).inspected, node.inspection_finished_at);
  const missing = unapplied(change.inputs, node, reported);
  if (isTaken(node)) return whileDeployed(change, node, triggered, missing);
  if (change.inputs.alreadyDeployed || sparedFor(node)) return whileSpared(change, node, triggered, missing);
  return change.inputs.provisionState === "enroll" ? NOTHING : whileIdle(change, node, triggered, missing);
}

function whileIdle(change: NodeChange, node: Node, triggered: boolean, missing: Setting[]): Provisioning {
  const { inputs } = change;
  const state = node.provision_state;
  const available = state === "available";
  const blocked = node.maintenance && !isRecoverable(node) && !inOurMaintenance(node);
  let rest = inputs.provisionState ?? (goesOn(node) && !blocked ? "available" : undefined);
  if (rest === "enroll") rest = undefined;

  // Adoption wipes nothing by itself, and leaving `available` means being cleaned on the way back.
  const wipedAnyway =
    rest === "available" && !available && !nodeNotes(node).returns && !node.retired && node.automated_clean !== false;
  const configure = missing.filter((setting) => wipedAnyway || isOwed(setting, inputs, node));
  const uninspected = !!inputs.inspect && !node.inspection_finished_at;
  const inspect =
    triggered ||
    (uninspected && (!available || configure.length > 0 || rest === "manageable" || isEdited(change, "inspect")));
  if (available && (inspect || configure.length > 0)) rest ??= "available";
  if (node.retired && (rest === "available" || available)) rest = "manageable";
  if (state === "clean failed" && change.unfinished && nodeNotes(node).asked && !blocked) rest ??= "manageable";

  const withheld = missing.filter((setting) => !configure.includes(setting));
  const skipped = [
    ...(uninspected && !inspect
      ? ["will not inspect it, since that would clean it again; change inspectTrigger to do so"]
      : []),
    ...withheld.map(
      (setting) => `will not apply ${setting}, as it was adopted; change that input, or set alreadyDeployed: false`,
    ),
  ];
  return { ...NOTHING, inspect, configure, rest, skipped };
}

function whileSpared(change: NodeChange, node: Node, triggered: boolean, missing: Setting[]): Provisioning {
  const { inputs } = change;
  const rest = inputs.provisionState === "manageable" && node.provision_state === "enroll" ? "manageable" : undefined;
  if (sparedFor(node) === "lost") {
    const remark =
      "Ironic lost it, so it is enrolled again and not cleaned. On its Deployment, alreadyDeployed: true records it as running, " +
      "and a changed rebuildTrigger deploys it. Removing both forgets it, and setting alreadyDeployed: false here erases it";
    return { ...NOTHING, rest, skipped: [remark] };
  }
  const withheld = [
    ...missing,
    ...(triggered ? ["inspectTrigger"] : []),
    ...(inputs.provisionState === "available" ? ["provisionState"] : []),
  ];
  const skipped = withheld.map(
    (input) => `will not apply ${input}, as it already runs; alreadyDeployed: false allows that`,
  );
  return { ...NOTHING, rest, skipped };
}

function whileDeployed(change: NodeChange, node: Node, triggered: boolean, missing: Setting[]): Provisioning {
  const { inputs } = change;
  const policy = inputs.serviceOnChange ?? "fail";
  const failed = node.provision_state === "service failed" && nodeNotes(node).servicing === true;
  const service = missing.filter(
    (setting) => policy === "service" && canBeServiced(setting) && isOwed(setting, inputs, node),
  );
  const waiting = missing.filter((setting) => !service.includes(setting));
  // Taking back the edit that a servicing failed at is no new edit.
  const refused = waiting.filter(
    (setting) => policy !== "defer" && isEdited(change, setting) && !(failed && canBeServiced(setting)),
  );
  if (triggered || refused.length > 0) {
    const edits = [...(triggered ? ["inspectTrigger"] : []), ...refused];
    const remedy =
      !triggered && refused.every(canBeServiced)
        ? 'Set serviceOnChange: "service" to apply it with a reboot that keeps the disks, or "defer" to leave it for later.'
        : "Remove its Deployment first, or undo the change.";
    throw new Refusal(
      `Node ${labelOf(node)} is deployed, and ${edits.join(", ")} cannot be applied to a deployed node as it is. ${remedy}`,
    );
  }
  const remedy = (setting: Setting) =>
    !canBeServiced(setting)
      ? ""
      : policy === "service"
        ? ", as it was adopted that way; change that input to have it serviced"
        : '; serviceOnChange: "service" allows that';
  const skipped = waiting.map((setting) => `will not apply ${setting} while it is deployed${remedy(setting)}`);
  return { ...NOTHING, service, restore: failed && service.length === 0, skipped };
}
