import { type Effect, reasonOf } from "../../core/resource/effect";
import { flatten } from "../../core/runtime/text";
import type { Action } from "../../core/schema/actions";
import { parseCapabilities } from "./capabilities";
import { textOfHints } from "./device-hints";
import { chosenRoot, lossByCleaning, sparesDisks } from "./disk-choice";
import { markOf, notesOf } from "./marks";
import {
  type Goal,
  isDeployed,
  isMoving,
  isRunning,
  isUnmovedSince,
  next,
  stateAfterSuccess,
  type Verb,
} from "./states";
import type { Node, Step } from "./types";

export type PowerTarget = "power on" | "power off" | "rebooting" | "soft power off" | "soft rebooting";

/** What the resources note on a node about its disks. */
export interface DiskNotes {
  /** A re-image was prepared when the node's state was last changed at `after`. */
  next: { after: string | null };
  /** The deployment was seen running, so it has data whatever fails later. */
  ran: true;
  /** It was undeployed, but its cleaning failed. */
  uncleaned: true;
  /** It became available without cleaning at this `provision_updated_at`, whatever `automated_clean` says now. */
  uncleanedAt: string | null;
  /** The program says whether the machine runs something: its Node preserves the disks, or has `alreadyDeployed: false`. */
  spared: string;
  erasable: true;
  /** Servicing or a rescue kept the disks. They still have this fingerprint at `until`, or until that is noted. */
  kept: { fingerprint: string; until?: string | null };
}

export function diskNotes(node: Node): Partial<DiskNotes> {
  return { ...notesOf<DiskNotes>(node), ...notesOf<DiskNotes>(node, "instance_info") };
}

/** Stands in, in a plan, for a node that is yet to be enrolled. */
export function futureNode(fields: Partial<Node> & { name: string }): Node {
  const maps = { extra: {}, instance_info: {}, driver_info: {}, driver_internal_info: {}, properties: {} };
  return { uuid: "", provision_state: "enroll", provision_updated_at: null, ...maps, ...fields } as Node;
}

const IMAGING = ["deploying", "wait call-back", "deploy hold", "deploy failed"];

/** Tells one deployment from the next, also where another client made it: Ironic stamps each change of state. */
export function fingerprintOf(node: Node): string | undefined {
  const { provision_state: state, provision_updated_at: stamp } = node;
  if (!isDeployed(node) || state === "error") return undefined;
  const { next, kept, ran } = diskNotes(node);
  const at = (moment: string | null) =>
    kept && (kept.until === undefined || kept.until === moment) ? kept.fingerprint : `deployed at ${moment}`;
  if (next && (IMAGING.includes(state) || isUnmovedSince(node, next.after))) return at(next.after);
  if (!IMAGING.includes(state)) return at(stamp);
  return (markOf(node, "instance_info") && !ran) || isMoving(node) ? undefined : at(stamp);
}

/** Whether a deploy would write over data. A first deploy that failed left none. */
function holdsData(node: Node): boolean {
  const { uncleanedAt } = diskNotes(node);
  const skipped = uncleanedAt !== undefined && uncleanedAt === node.provision_updated_at;
  return node.automated_clean === false || skipped || fingerprintOf(node) !== undefined;
}

/** A machine that is on, though Ironic has never switched it or seen its agent there, may be somebody's server. */
function mayBeInUse(node: Node): boolean {
  if (!["enroll", "manageable"].includes(node.provision_state) || node.power_state !== "power on") return false;
  const { last_power_state_change, agent_url, agent_last_heartbeat } = node.driver_internal_info;
  const discovered = node.inspection_finished_at && /^(agent|inspector)$/.test(String(node.inspect_interface));
  const { spared, erasable } = diskNotes(node);
  return !(last_power_state_change || agent_url || agent_last_heartbeat || discovered || spared || erasable);
}

/** Ironic does not know what a machine runs that it has never cleaned or deployed. */
export function mayRunUnknownSystem(node: Node): boolean {
  const untouched = ["enroll", "manageable", "adopt failed"].includes(node.provision_state);
  return untouched && (node.power_state === "power on" || (!node.power_state && !!diskNotes(node).spared));
}

/** The boot mode in the node's capabilities, if the BMC reports another. */
export function bootModeConflict({ properties, boot_mode }: Node): string | undefined {
  const wanted = parseCapabilities(properties.capabilities).boot_mode;
  return boot_mode && wanted !== boot_mode ? wanted : undefined;
}

/** The root device hints that Ironic will go by, or the rule that they stand for, as text. */
export function rootDeviceOf(node: Node): string | undefined {
  return (
    textOfHints(chosenRoot(node)?.rule ?? node.instance_info.root_device ?? node.properties.root_device) || undefined
  );
}

const ROOT_DISK = { erases: "its root disk", keeps: "its other disks" };

/**
 * What a verb or a power target does to a node. Plans list this, and the look just before the request must agree.
 * `steps` are those of a manual cleaning or a servicing. Without them it is taken to erase.
 */
export function effectOf(verb: Verb | PowerTarget | "detach", node: Node, steps?: Step[]): Effect {
  const effect = knownEffectOf(verb, node, steps);
  if (!["provide", "clean", "inspect"].includes(verb) || !mayBeInUse(node)) return effect;
  // Without cleaning, `provide` still powers the machine off.
  const action = effect.action === "provide" ? "power off" : effect.action;
  return { ...effect, action, harm: effect.harm === "erase" ? "erase" : "interrupt", poweredOn: true };
}

function knownEffectOf(verb: Verb | PowerTarget | "detach", node: Node, steps?: Step[]): Effect {
  const object = { noun: "node", name: node.name ?? node.uuid, id: node.uuid || undefined };
  const state = node.provision_state;
  const none = (action: Action): Effect => ({ harm: "none", action, object, because: [] });
  const harm = (harm: Effect["harm"], action: Action, more: Partial<Effect> = {}): Effect => ({
    ...none(action),
    harm,
    fingerprint: fingerprintOf(node),
    ...more,
  });
  const ifRunning = (action: Action) =>
    isRunning(node) && node.power_state !== "power off" ? harm("interrupt", action) : none(action);
  const erasing = !steps?.every(sparesDisks);

  switch (verb) {
    case "provide": {
      if (node.automated_clean === false) return none("provide");
      const finishes = state === "clean failed" || diskNotes(node).uncleaned ? (["undeploy"] as Action[]) : undefined;
      return harm("erase", "clean", { ...lossByCleaning(node), purpose: "to make it available", finishes });
    }
    case "clean":
      return erasing ? harm("erase", "clean", { keeps: lossByCleaning(node).keeps }) : none("clean");
    case "adopt": {
      // Ironic enforces the boot mode of a machine that boots from its disk.
      const live = (node.instance_info.deploy_interface ?? node.deploy_interface) === "ramdisk";
      return !live && bootModeConflict(node) ? harm("interrupt", "reboot") : none("adopt");
    }
    case "active":
      if (state === "deploy failed" && diskNotes(node).next) return knownEffectOf("rebuild", node);
      return holdsData(node) ? harm("erase", "deploy", ROOT_DISK) : none("deploy");
    case "rebuild":
      return harm("erase", "re-image", ROOT_DISK);
    case "deleted": {
      const finishes: Action[] | undefined = state === "error" ? ["undeploy"] : undefined;
      return node.automated_clean === false
        ? harm("interrupt", "undeploy", { keeps: "its disks: the data stays, as automatedClean is false", finishes })
        : harm("erase", "undeploy", { ...lossByCleaning(node), finishes });
    }
    case "service":
      return erasing ? harm("erase", "service", { erases: "what its steps erase" }) : harm("interrupt", "service");
    case "rescue":
    case "unrescue":
      return harm("interrupt", verb);
    case "abort":
    case "unhold":
      // Ironic power-cycles a node as it leaves a failed servicing.
      if (state === "service failed") return harm("interrupt", "reboot", { finishes: ["service"] });
      return isDeployed(node) ? effectOf("deleted", node) : none(verb);
    case "rebooting":
    case "soft rebooting":
      return ifRunning("reboot");
    case "power off":
    case "soft power off":
      return ifRunning("power off");
    case "detach":
      return isRunning(node) ? harm("interrupt", "detach a VIF from") : none("detach a VIF from");
    default:
      return none(verb);
  }
}

/** A machine's Node and its Deployment can be in two stacks. A plan that harms the machine names the other stack. */
export function namingOtherOwner(effect: Effect, node: Node, owner: string): Effect {
  const marks = Object.entries({ Node: markOf(node), Deployment: markOf(node, "instance_info") });
  const [resource, mark] = marks.find(([, one]) => one && one.owner !== owner) ?? [];
  return mark
    ? { ...effect, purpose: `${reasonOf(effect)} (its ${resource} is owned by ${flatten(mark.owner)})`.trim() }
    : effect;
}

/** The node once what it is doing has ended well. */
export function settled(node: Node): Node {
  if (!isMoving(node)) return node;
  const fallback = isDeployed(node) ? "active" : "manageable";
  const state = node.provision_state === "deleting" ? "available" : (node.target_provision_state ?? fallback);
  return { ...node, provision_state: state };
}

const UNBLOCKED = { maintenance: false, protected: false, retired: false };

/** The harm on the way to a goal, if each verb succeeds. Flags that forbid a verb are taken as lifted by then. */
export function effectsToReach(goal: Goal, node: Node, steps?: Step[]): Effect[] {
  const effects = new Map<string, Effect>();
  const sent: Verb[] = [];
  for (let at = { ...node, ...UNBLOCKED } as Node; ; ) {
    const step = next(at, goal, sent);
    if (step.do === "wait" && settled(at).provision_state !== at.provision_state) at = settled(at);
    else if (step.do !== "send") return [...effects.values()];
    else {
      const effect = effectOf(step.verb, at, steps);
      if (step.verb === "provide" && node.provision_state === "clean failed") effect.finishes = ["undeploy"];
      if (effect.harm !== "none" && !effects.has(effect.action)) effects.set(effect.action, effect);
      sent.push(step.verb);
      at = { ...at, provision_state: stateAfterSuccess(step.verb, at.provision_state) };
    }
  }
}
