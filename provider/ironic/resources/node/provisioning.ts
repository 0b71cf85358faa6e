import { isDeepStrictEqual } from "node:util";
import { Refusal } from "../../../core/runtime/errors";
import { inOurMaintenance } from "../../client/maintenance";
import { markOf } from "../../client/marks";
import { isRecoverable } from "../../client/states";
import { labelOf, type Node } from "../../client/types";
import type { FoundNode, NodeChange } from "./find";
import { goesOn, isTaken, nodeNotes, type Pulled, type Setting, whyPreserved } from "./notes";
import { canBeServiced, isDue, isOursFromEmpty, type Reported, unapplied } from "./settings";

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
  /** Maintenance keeps the node from reaching its target provision state. */
  blocked?: boolean;
}

const NOTHING: Provisioning = { inspect: false, configure: [], service: [], skipped: [] };

/**
 * Whether a changed trigger has yet to be acted on. Its note is written just before the request, and Ironic's `stamp`
 * then tells whether the request followed. `stamp` is `undefined` where the login may not see it.
 */
export function triggerStatus(
  { inputs, causes }: NodeChange,
  key: "inspectTrigger" | "rebootTrigger",
  node: Node,
  note: Pulled | undefined,
  stamp: string | null | undefined,
): "due" | "done" | "uncertain" {
  if (inputs[key] === undefined || !causes.isEdited(key)) return "done";
  if (!note || !causes.digests.matches(note.value, node.uuid, inputs[key])) return "due";
  if (note.done) return "done";
  if (stamp === undefined) return "uncertain";
  return stamp === null || stamp === note.before ? "due" : "done";
}

/** Whether a node that this state has never converged still needs its first inspection and cleaning. */
export function awaitsProvisioning(
  { inputs, written, causes: { accepts } }: Pick<NodeChange, "inputs" | "written" | "causes">,
  { node }: FoundNode,
): boolean {
  if (isTaken(node)) return false;
  if (accepts === "upgrade") return inputs.alreadyDeployed === false && written.alreadyDeployed !== false;
  const imported = written.name === undefined;
  if (!accepts && !imported) return false;
  if (accepts === "adoption" && !node.name) return true;
  if (accepts && inputs.spare && nodeNotes(node).spare !== inputs.spare && isOursFromEmpty(node)) return true;
  if (node.provision_state === "available")
    return markOf(node)?.origin === "adopted" && isOursFromEmpty(node) && !nodeNotes(node).applied;
  const freed = inputs.alreadyDeployed === false && markOf(node)?.origin === "created";
  return inputs.provisionState === "available" || (accepts === "claim" && (goesOn(node) || freed));
}

/** Whether the run may take an idle node through a cleaning. */
export const mayClean = ({ causes }: Pick<NodeChange, "causes">) =>
  causes.for("clean").length > 0 || causes.hasBegun("clean");

/** `node` is in a stable state, and has the program's edits and notes. */
export function provisioningFor(change: NodeChange, node: Node, reported: Reported): Provisioning {
  const triggered =
    triggerStatus(change, "inspectTrigger", node, nodeNotes(node).inspected, node.inspection_finished_at) === "due";
  const missing = unapplied(change, node, reported);
  if (isTaken(node)) return whileDeployed(change, node, triggered, missing);
  if (change.inputs.alreadyDeployed || whyPreserved(node)) return whilePreserved(change, node, triggered, missing);
  return change.inputs.provisionState === "enroll" ? NOTHING : whileIdle(change, node, triggered, missing);
}

function whileIdle(change: NodeChange, node: Node, triggered: boolean, missing: Setting[]): Provisioning {
  const { inputs, causes } = change;
  const state = node.provision_state;
  const available = state === "available";
  const blocked = node.maintenance && !isRecoverable(node) && !inOurMaintenance(node);
  let rest = inputs.provisionState ?? (goesOn(node) && !blocked ? "available" : undefined);
  if (rest === "enroll") rest = undefined;
  const harmless = node.automated_clean === false && node.power_state !== "power on";
  const drifted = rest === "available" && !available && !node.retired && !harmless && !mayClean(change);
  if (drifted) rest = undefined;

  // Adoption wipes nothing by itself, and leaving `available` means being cleaned on the way back.
  const wipedAnyway =
    rest === "available" && !available && !nodeNotes(node).returns && !node.retired && node.automated_clean !== false;
  const configure = missing.filter((setting) => isDue(setting, change, node, wipedAnyway));
  const uninspected = !!inputs.inspect && !node.inspection_finished_at;
  const mayBoot = node.power_state !== "power on" || causes.for("inspect").length > 0;
  const inspect =
    triggered ||
    (uninspected &&
      mayBoot &&
      (!available || configure.length > 0 || rest === "manageable" || causes.isEdited("inspect")));
  if (available && (inspect || configure.length > 0)) rest ??= "available";
  if (node.retired && (rest === "available" || available)) rest = "manageable";
  if (state === "clean failed" && causes.hasBegun("clean") && !blocked) rest ??= "manageable";

  const unapplied = missing.filter((setting) => !configure.includes(setting));
  const skipped = [
    ...(drifted
      ? [
          `it is "${state}", and no edit asks for the cleaning that would make it available; run \`baremetal node provide\`, or set alreadyDeployed: false`,
        ]
      : []),
    ...(uninspected && !inspect
      ? [
          `will not inspect it, since that would ${available ? "clean it again" : "reboot it"}; change inspectTrigger to inspect the node anyway`,
        ]
      : []),
    ...unapplied.map((setting) =>
      causes.isApplied(setting)
        ? drifting(setting)
        : `will not apply ${setting}, as it was adopted; change that input, or set alreadyDeployed: false`,
    ),
  ];
  return { ...NOTHING, inspect, configure, rest, skipped, blocked: blocked && !available };
}

const drifting = (setting: Setting) =>
  `its ${setting} no longer matches the program, and is left as it is; to apply it again, take ${setting} out, run \`pulumi up\`, and put it back`;

function whilePreserved(change: NodeChange, node: Node, triggered: boolean, missing: Setting[]): Provisioning {
  const { inputs } = change;
  const rest = inputs.provisionState === "manageable" && node.provision_state === "enroll" ? "manageable" : undefined;
  if (whyPreserved(node) === "lost") {
    const remark =
      "Ironic lost it, so it is enrolled again and not cleaned. To record the machine as running, set alreadyDeployed: true on its Deployment. " +
      "To deploy it again, change rebuildTrigger. To forget it, remove both resources. To erase it, set alreadyDeployed: false on this Node";
    return { ...NOTHING, rest, skipped: [remark] };
  }
  const unapplied = [
    ...missing,
    ...(triggered ? ["inspectTrigger"] : []),
    ...(inputs.provisionState === "available" ? ["provisionState"] : []),
  ];
  if (whyPreserved(node) === "upgraded") {
    const remark = `it was not "available" when the provider was upgraded, so it is not cleaned until it has alreadyDeployed: false`;
    return { ...NOTHING, rest, skipped: unapplied.length > 0 || !inputs.provisionState ? [remark] : [] };
  }
  const skipped = unapplied.map(
    (input) => `will not apply ${input}, as the machine already runs; alreadyDeployed: false allows that`,
  );
  return { ...NOTHING, rest, skipped };
}

function whileDeployed(change: NodeChange, node: Node, triggered: boolean, missing: Setting[]): Provisioning {
  const { inputs, written, causes } = change;
  const policy = inputs.serviceOnChange ?? "fail";
  const failed = node.provision_state === "service failed" && nodeNotes(node).servicing === true;
  const service = missing.filter(
    (setting) => policy === "service" && canBeServiced(setting) && isDue(setting, change, node),
  );
  const waiting = missing.filter((setting) => !service.includes(setting));
  // An edit that an earlier run deferred stays deferred, and so does the one that a servicing failed at.
  const refused = waiting.filter(
    (setting) =>
      policy !== "defer" &&
      causes.isEdited(setting) &&
      !isDeepStrictEqual(inputs[setting], written[setting]) &&
      !(failed && canBeServiced(setting)),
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
  const skipped = waiting.map((setting) =>
    causes.isApplied(setting) ? drifting(setting) : `will not apply ${setting} while it is deployed${remedy(setting)}`,
  );
  const restore = failed && service.length === 0;
  const caused = causes.hasBegun("service") || causes.for("service").length > 0;
  if (restore && !caused)
    skipped.push(
      'it stays in "service failed", since leaving that state reboots the machine; run `baremetal node abort`',
    );
  return { ...NOTHING, service, restore: restore && caused, skipped };
}
