import { isDeepStrictEqual } from "node:util";
import { Refusal } from "../../../core/runtime/errors";
import { inOurMaintenance } from "../../client/maintenance";
import { fingerprint, markOf } from "../../client/marks";
import { isDeployed } from "../../client/states";
import { labelOf, type Node } from "../../client/types";
import { type Part, unapplied } from "./configuration";
import type { NodeInputs } from "./inputs";
import { goesOn, nodeNotes, type Pulled, sparedFor } from "./notes";
import type { NodeChange } from "./observe";

/** What is to happen to the machine itself. The preview announces it, and `converge` carries it out. */
export interface Agenda {
  inspect: boolean;
  configure: Part[];
  rest?: "manageable" | "available";
  /** Whether `rest` is reached by `provide`. */
  provides: boolean;
  /** What is declared but will not be done, and why. */
  skipped: string[];
}

const NOTHING: Agenda = { inspect: false, configure: [], provides: false, skipped: [] };

/** Whether the program changed this input. What an import or an adoption first declares is no change. */
export function isEdited({ inputs, written }: NodeChange, key: keyof NodeInputs): boolean {
  return written.name !== undefined && !isDeepStrictEqual(inputs[key], written[key]);
}

/** Whether a trigger was changed, and the node does not yet show that it was acted on. */
export function isPulled(
  change: NodeChange,
  key: "inspectTrigger" | "rebootTrigger",
  node: Node,
  note: Pulled | undefined,
  stamp: string | null,
): boolean {
  if (change.inputs[key] === undefined || !isEdited(change, key)) return false;
  return !(note?.value === fingerprint(node.uuid, change.inputs[key]) && stamp !== null && stamp !== note.before);
}

/** Whether a Deployment, of any stack, has the node. */
export function isTaken(node: Node): boolean {
  return isDeployed(node) || markOf(node, "instance_info") !== undefined;
}

/** `node` is absent if it is yet to be created. */
export function agendaFor(change: NodeChange, node: Node | undefined): Agenda {
  const { inputs, kind } = change;
  if (inputs.provisionState === "enroll") return NOTHING;
  const triggered =
    !!node && isPulled(change, "inspectTrigger", node, nodeNotes(node).inspected, node.inspection_finished_at);
  const uninspected = !!inputs.inspect && !node?.inspection_finished_at;
  const parts = unapplied(inputs, node);
  if (node && isTaken(node)) return whileDeployed(change, node, triggered, parts);
  if (inputs.alreadyDeployed ?? (node && sparedFor(node))) return NOTHING;

  const available =
    [node?.provision_state, node?.target_provision_state].includes("available") &&
    node?.provision_state !== "clean failed";
  const retired = inputs.retired ?? node?.retired;
  const blocked =
    node?.maintenance && node.fault !== "clean failure" && !inOurMaintenance(node) && inputs.maintenance !== false;
  const onward = !node || ((goesOn(node) || (!node.name && kind === "adopt")) && !blocked);
  let rest = inputs.provisionState ?? (onward ? "available" : undefined);

  // Adoption wipes nothing by itself, and leaving `available` means being cleaned on the way back.
  const wipedAnyway = rest === "available" && !available;
  const configure = kind === "update" || kind === "create" || wipedAnyway || (node && goesOn(node)) ? parts : [];
  const inspect =
    triggered ||
    (uninspected && (!available || configure.length > 0 || rest === "manageable" || isEdited(change, "inspect")));
  const detour = inspect || configure.length > 0;
  if (available && detour) rest ??= "available";
  if (retired && (rest === "available" || available)) rest = "manageable";

  const skipped = [
    ...(uninspected && !inspect
      ? ["will not inspect it, since that would clean it again; change inspectTrigger to do so"]
      : []),
    ...(configure.length < parts.length
      ? [`will not apply ${parts.join(" and ")} while adopting it; the next \`pulumi up\` will`]
      : []),
  ];
  return { inspect, configure, rest, provides: rest === "available" && (detour || !available), skipped };
}

function whileDeployed(change: NodeChange, node: Node, triggered: boolean, parts: Part[]): Agenda {
  const edits = [...(triggered ? ["inspectTrigger"] : []), ...parts.filter((part) => isEdited(change, part))];
  if (edits.length > 0) {
    throw new Refusal(
      `Node ${labelOf(node)} is deployed, and ${edits.join(", ")} cannot be applied to a deployed node. Remove its Deployment first, or undo the change.`,
    );
  }
  return { ...NOTHING, skipped: parts.map((part) => `will not apply ${part} while it is deployed`) };
}
