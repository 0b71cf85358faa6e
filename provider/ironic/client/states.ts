import { flatten } from "../../core/runtime/text";
import { type Faulty, faultOf } from "./faults";
import type { Node } from "./types";

export type Goal =
  | "manageable"
  | "available"
  | "inspected"
  /** Through one manual cleaning. */
  | "configured"
  | "active"
  | "rebuilt"
  /** Active by Ironic's `adopt`, with the machine untouched. */
  | "adopted"
  /** Through one servicing. */
  | "serviced"
  | "rescued"
  /** Active again after a rescue or a failed servicing. */
  | "restored"
  | "undeployed"
  | "removable";

/** Ironic's provision verbs, and "recover", which lifts the maintenance that a failed cleaning or servicing left. */
export type Verb =
  | "manage"
  | "provide"
  | "inspect"
  | "clean"
  | "active"
  | "rebuild"
  | "adopt"
  | "deleted"
  | "abort"
  | "unhold"
  | "service"
  | "rescue"
  | "unrescue"
  | "recover";

export type Step = { do: "done" | "wait" } | { do: "send"; verb: Verb } | { do: "fail"; reason: string };

export type Observed = Pick<
  Node,
  | "provision_state"
  | "last_error"
  | "maintenance"
  | "maintenance_reason"
  | "fault"
  | "protected"
  | "protected_reason"
  | "retired"
  | "deploy_step"
  | "service_step"
>;

/** The machine runs a workload, or is being given one. */
const RUNNING = [
  ...["active", "deploying", "wait call-back", "deploy hold", "deploy complete", "adopting"],
  ...["rescue", "rescuing", "rescue wait", "rescue failed", "unrescuing", "unrescue failed"],
  ...["servicing", "service wait", "service hold", "service failed"],
];
/** Nothing is known to run, but the disks may hold a workload's data. */
const WRECKED = ["deploy failed", "error", "adopt failed"];
const IDLE = ["enroll", "manageable", "available", "inspect failed", "clean failed"];
/** Where a node stays until it is told otherwise. Any other state, a new one too, is expected to pass. */
const AT_REST = [...IDLE, ...WRECKED, "active", "rescue", "rescue failed", "unrescue failed", "service failed"];

export const isRunning = ({ provision_state }: Pick<Node, "provision_state">) => RUNNING.includes(provision_state);
export const isDeployed = (node: Pick<Node, "provision_state">) =>
  isRunning(node) || WRECKED.includes(node.provision_state);
export const hasFailed = ({ provision_state }: Pick<Node, "provision_state">) => /failed|error/.test(provision_state);
export const isMoving = ({ provision_state }: Pick<Node, "provision_state">) => !AT_REST.includes(provision_state);

const NO_WORKER = "No free conductor workers available";

/** A conductor with no free worker stamps the node as if it had taken a verb, then puts the state back and answers 503. */
export const wasTurnedAway = (node: Node) => node.last_error === NO_WORKER && !isMoving(node);

/** Whether the verb that a run was about to send, when the node had this `provision_updated_at`, has not been taken. */
export const isUnmovedSince = (node: Node, stamp: string | null) =>
  node.provision_updated_at === stamp || (wasTurnedAway(node) && !hasFailed(node));

/** The state that a verb leads to at once, where it starts work in the background. */
export function stateAfter(verb: Verb, from: string): string | undefined {
  if (verb === "manage") return from === "enroll" ? "verifying" : undefined;
  const states: Partial<Record<Verb, string>> = {
    provide: "cleaning",
    clean: "cleaning",
    inspect: "inspecting",
    active: "deploying",
    rebuild: "deploying",
    adopt: "adopting",
    deleted: "deleting",
    service: "servicing",
    rescue: "rescuing",
    unrescue: "unrescuing",
  };
  return states[verb];
}

/** Where a verb leads in the end, if all goes well. */
export function stateAfterSuccess(verb: Verb, from: string): string {
  if (verb === "abort" || verb === "unhold")
    return from === "service failed" ? "active" : from.replace(/ (wait|hold)$/, " failed");
  if (verb === "provide" || verb === "deleted") return "available";
  if (verb === "manage" || verb === "inspect" || verb === "clean") return "manageable";
  return verb === "rescue" ? "rescue" : verb === "recover" ? from : "active";
}

/** Why a node will not leave its state unless somebody steps in, if that is so. */
export function whyStalled(node: Pick<Node, "provision_state" | "maintenance">): string | undefined {
  const state = node.provision_state;
  // Ironic neither hears the agent nor times out while a node is in maintenance.
  if (node.maintenance && /wait/.test(state))
    return `it is in state "${state}" and in maintenance, where Ironic does not go on. End the maintenance first`;
  return isHeld(node) ? `it is in state "${state}" until somebody sends it "unhold"` : undefined;
}

export const isHeld = ({ provision_state }: Pick<Node, "provision_state">) => provision_state.endsWith(" hold");

/** Whether the maintenance is what a failed cleaning or servicing left, which the next attempt lifts. */
export const isRecoverable = (node: Faulty) => ["clean failure", "service failure"].includes(faultOf(node) ?? "");

/**
 * Whether cutting the power now could damage the machine, as in a firmware flash. Ironic takes `deleted` all the same.
 * A deploy's own steps, such as writing the image, risk only the disk that is about to be erased.
 */
function mustFinishStep({ provision_state: state, deploy_step, service_step }: Observed): boolean {
  const running = state === "service wait" ? service_step : state === "wait call-back" ? deploy_step : undefined;
  return !!running?.step && !running.abortable && (state === "service wait" || running.interface !== "deploy");
}

const DONE: Step = { do: "done" };
const WAIT: Step = { do: "wait" };

/** What to do next. No verb is sent twice for one goal, bar `manage` around a recovery, so every goal ends. */
export function next(node: Observed, goal: Goal, sent: readonly Verb[]): Step {
  const state = node.provision_state;
  const fail = (reason: string): Step => ({ do: "fail", reason: flatten(reason) });
  const failed = (what: string) => fail(`${what}: ${node.last_error ?? "Ironic gives no reason"}`);
  const stuck = () => fail(`it is in state "${state}"${node.last_error ? `: ${node.last_error}` : ""}`);
  const once = (verb: Verb, otherwise: () => Step = stuck): Step => {
    if (sent.includes(verb)) return otherwise();
    const needsRecovery = needsService(verb) || state === "service failed";
    if (node.maintenance && isRecoverable(node) && needsRecovery && !sent.includes("recover")) {
      return { do: "send", verb: "recover" };
    }
    const reason = obstacle(node, verb);
    return reason ? fail(reason) : { do: "send", verb };
  };
  /** From any idle state to `manageable`, and then on. */
  const viaManageable = (then: () => Step): Step => {
    if (state === "manageable") return then();
    if (state === "enroll") return once("manage", () => failed("Ironic could not use its BMC"));
    if (state === "clean failed" && (sent.includes("provide") || sent.includes("clean")))
      return failed("cleaning failed");
    if (state === "inspect failed" && sent.includes("inspect")) return failed("inspection failed");
    return IDLE.includes(state) ? once("manage") : stuck();
  };

  // In a hold, `abort` may only mark the step, and `unhold` then lets Ironic act on that.
  const endHold = () => once("abort", () => (state === "deploy hold" ? WAIT : once("unhold", () => WAIT)));

  if (goal === "undeployed") {
    if (mustFinishStep(node)) return WAIT;
    if (["wait call-back", "rescue wait", "service wait"].includes(state)) return once("deleted", () => WAIT);
    if (["deploy hold", "service hold"].includes(state)) return endHold();
    if (isMoving(node)) return WAIT;
    if (state === "clean failed") return failed("cleaning failed, so data may remain on its disks");
    if (!isDeployed(node) || state === "adopt failed") return DONE;
    return once("deleted", () => failed("tearing down failed, so data may remain on its disks"));
  }
  if (goal === "removable") {
    if (state === "clean hold") return endHold();
    if (["inspect wait", "clean wait"].includes(state)) return once("abort", () => WAIT);
    if (["enroll", "manageable", "available", "adopt failed"].includes(state)) return DONE;
    if (isDeployed(node)) return stuck();
    return isMoving(node) ? WAIT : once("manage");
  }
  // A deployed node is never moved for the sake of a resting state.
  if ((goal === "manageable" || goal === "available") && isDeployed(node)) return DONE;
  if (isMoving(node)) return WAIT;

  switch (goal) {
    case "manageable":
      return viaManageable(() => DONE);
    case "available":
      return state === "available" ? DONE : viaManageable(() => once("provide"));
    case "inspected":
      return viaManageable(() => once("inspect", () => DONE));
    case "configured":
      return viaManageable(() => once("clean", () => DONE));
    case "adopted":
      if (isRunning(node)) return DONE;
      return state === "adopt failed"
        ? once("adopt", () => failed("adopting failed"))
        : viaManageable(() => once("adopt"));
    case "active":
      if (isRunning(node)) return DONE;
      if (state === "deploy failed" && (sent.includes("active") || sent.includes("rebuild")))
        return failed("deploying failed");
      if (state === "available" || state === "deploy failed") return once("active");
      return state === "error" ? once("rebuild") : viaManageable(() => once("provide"));
    case "rebuilt":
      if (state === "active") return once("rebuild", () => DONE);
      return WRECKED.includes(state) && state !== "adopt failed"
        ? once("rebuild", () => failed("deploying failed"))
        : stuck();
    case "serviced":
      if (state === "active") return once("service", () => DONE);
      return state === "service failed" ? once("service", () => failed("servicing failed")) : stuck();
    case "rescued":
      if (!isRunning(node)) return stuck();
      return once("rescue", () => (state === "rescue" ? DONE : failed("rescuing failed")));
    case "restored":
      if (state === "active") return DONE;
      if (state === "service failed") return once("abort");
      return isRunning(node) ? once("unrescue", () => failed("leaving the rescue failed")) : stuck();
  }
}

function needsService(verb: Verb): boolean {
  return verb !== "manage" && verb !== "abort" && verb !== "unhold";
}

/** Why a verb must not be sent, if a flag on the node forbids it. */
export function obstacle(node: Observed, verb: Verb): string | undefined {
  const because = (reason?: string | null) => (reason ? ` (${flatten(reason)})` : "");
  if (node.protected && (verb === "deleted" || verb === "rebuild")) {
    return `it is protected${because(node.protected_reason)}. Set protected: false on its Node first`;
  }
  if (node.retired && verb === "provide") return "it is retired. Set retired: false on its Node first";
  if (!node.maintenance || !needsService(verb)) return undefined;
  return faultOf(node)
    ? `Ironic put it in maintenance for a ${node.fault}${because(node.maintenance_reason)}`
    : `it is in maintenance${because(node.maintenance_reason)}. End the maintenance first, by hand or with maintenance: false on its Node`;
}
