import { type Effect, isHarmful } from "../../../core/resource/effect";
import { type Probe, probeFor, whyNotReady } from "../../../core/resource/readiness";
import { Refusal } from "../../../core/runtime/errors";
import type { Operation } from "../../../core/runtime/operation";
import { clientOf } from "../../client/client";
import { inOurMaintenance } from "../../client/maintenance";
import { type Holder, markOf, notesOf } from "../../client/marks";
import { isDeployed, isMoving, whyStalled } from "../../client/states";
import { labelOf, type Node } from "../../client/types";
import type { ReadyWhen, Rollout } from "./inputs";

/** What a Node or a Deployment declares about its machine's downtime. */
export interface Membership {
  rollout?: Rollout;
  readyWhen?: ReadyWhen;
  /** The default host of `readyWhen`, if it is not the node's name. */
  address?: string;
  /** The probe's address is a secret, and so stays out of the mark. */
  secretProbe?: boolean;
  /** The machine is being removed, so nobody waits for it to come back. */
  leaving?: boolean;
  owner: string;
  /** Where this resource's mark is. */
  holder: Holder;
}

/** Hooks are never noted: whoever can edit a node must not get to run commands here. */
export interface RolloutNotes {
  rollout: string;
  limits: { maxUnavailable?: number; maxFailures?: number; skipReadyCheck?: boolean; hooked?: true };
  ready: { probe: Probe; timeout?: ReadyWhen["timeout"] };
  /** The machine went down, and has not been seen ready since. `true` stands for a secret probe. */
  unready: Probe | true;
  /** `before` was started, and `after` has not succeeded since. */
  drained: true;
  /** The run that has given the machine its turn. Other runs count it as down before Ironic shows that. */
  turn: string;
  /** The group that the machine was in before the edit that takes it down. It counts there until its turn ends. */
  formerRollout: Limits;
  /** The machine was asked to restart itself, and has not been seen down. Its old system may answer until this time. */
  restartsBy: string;
}

export type Limits = Pick<Rollout, "group" | "maxUnavailable" | "maxFailures" | "skipReadyCheck">;

const HOLDERS: Holder[] = ["extra", "instance_info"];

const notesIn = (node: Node, holder: Holder) => notesOf<RolloutNotes>(node, holder);
export const allNotes = (node: Node) => ({ ...notesIn(node, "extra"), ...notesIn(node, "instance_info") });

/** To be kept in the resource's mark, so that other members, and the machine's other resource, can read them. */
export function rolloutNotes(membership: Membership, node: Node): Partial<RolloutNotes> {
  const { rollout, secretProbe } = membership;
  const { maxUnavailable, maxFailures, skipReadyCheck, before, after } = rollout ?? {};
  return {
    rollout: rollout?.group,
    limits: rollout && { maxUnavailable, maxFailures, skipReadyCheck, hooked: before || after ? true : undefined },
    ready: secretProbe ? undefined : readinessOf(membership, node),
  };
}

function readinessOf({ readyWhen, address }: Membership, node: Node): RolloutNotes["ready"] | undefined {
  const probe = probeFor(readyWhen, address ?? labelOf(node));
  return probe && { probe, timeout: readyWhen?.timeout };
}

/** Whether a turn that this resource began has yet to be ended. `inRollout` with no work ends it. */
export function isTurnOpen(node: Node, holder: Holder): boolean {
  const { unready, drained, turn, formerRollout } = notesIn(node, holder);
  return !!(unready || drained || turn || formerRollout);
}

/** The rollout that one of this stack's marks on the node records. */
export function notedRollout(node: Node, holder: Holder, owner: string): Limits | undefined {
  const { rollout: group, limits: { hooked: _, ...limits } = {} } = notesIn(node, holder);
  return group && markOf(node, holder)?.owner === owner ? { group, ...limits } : undefined;
}

/** Every group in which the machine counts as down. Its Node and its Deployment may name different ones. */
export function groupsOf(node: Node, owner: string): Limits[] {
  return HOLDERS.filter((holder) => markOf(node, holder)?.owner === owner).flatMap((holder) =>
    [notedRollout(node, holder, owner), notesIn(node, holder).formerRollout].flatMap((limits) => limits ?? []),
  );
}

/** Ironic calls a graceful restart over Redfish done as soon as the BMC has taken the request. */
export function restartNotes(node: Node, softPowerTimeoutMs: number): Partial<RolloutNotes> {
  const unseen = /redfish/.test(String(node.power_interface)) && allNotes(node).unready;
  return unseen ? { restartsBy: new Date(Date.now() + softPowerTimeoutMs).toISOString() } : {};
}

export const mayNotHaveRestarted = (node: Node) => Date.parse(allNotes(node).restartsBy ?? "") > Date.now();

export const isDrained = (node: Node, holder: Holder) => notesIn(node, holder).drained === true;

/** The rollout terms that this resource declares, or else those of the machine's other resource. Plans call it too, since it may refuse. */
export function termsFor(membership: Membership, node: Node, takesDown = true) {
  const { holder, owner } = membership;
  const otherHolder = holder === "extra" ? "instance_info" : "extra";
  const other = markOf(node, otherHolder)?.owner === owner ? notesIn(node, otherHolder) : {};
  if (takesDown && !membership.rollout && other.limits?.hooked) {
    const [has, lacks] = holder === "extra" ? ["Deployment", "Node"] : ["Node", "Deployment"];
    throw new Refusal(
      `Node ${labelOf(node)} would go down without the hooks of rollout "${other.rollout}", which only its ${has} declares. Give its ${lacks} the same \`rollout\`.`,
    );
  }
  const rollout: Rollout | undefined = membership.rollout ?? notedRollout(node, otherHolder, owner);
  const own = readinessOf(membership, node);
  const ready = membership.leaving ? undefined : (own ?? other.ready);
  if (takesDown && rollout && !ready && !rollout.skipReadyCheck && !membership.leaving && !stoppage(node)) {
    throw new Refusal(
      `Node ${labelOf(node)} was not taken down: rollout "${rollout.group}" cannot tell when it is back, so the next member would go down while this one still boots. ` +
        "Give it `readyWhen`, or set rollout.skipReadyCheck: true.",
    );
  }
  const unready: RolloutNotes["unready"] | undefined = ready && own && membership.secretProbe ? true : ready?.probe;
  return { rollout, ready, unready };
}

/** Adds its rollout to a step that takes a running machine down, or refuses that step. */
export function inTurn<S extends { effect?: Effect }>(step: S, membership: Membership, node: Node): S {
  const { effect } = step;
  const rollout = effect && isHarmful(effect) && termsFor(membership, node, effect.uncertainty === undefined).rollout;
  if (!rollout) return step;
  return {
    ...step,
    effect: { ...effect, rollout: { group: rollout.group, maxUnavailable: rollout.maxUnavailable ?? 1 } },
  };
}

export async function membersOf(group: string, owner: string, operation: Operation): Promise<Node[]> {
  const fields = [
    "uuid,name,provision_state,provision_updated_at,power_state,target_power_state",
    "maintenance,maintenance_reason,extra,instance_info",
  ];
  const nodes = await clientOf(operation).list("nodes", { query: { fields: fields.join() } }, operation);
  return nodes.filter(
    (node) =>
      // An idle machine serves nothing, so it does not count as down.
      (isDeployed(node) || markOf(node, "instance_info")) && groupsOf(node, owner).some((one) => one.group === group),
  );
}

export interface Outage {
  why: string;
  /** A "passing" outage ends by itself, and a "booting" one may. A "drained" one ends only when the member's own resource is updated. */
  kind: "passing" | "booting" | "drained" | "lasting";
}

/** Why the machine does not run its system, as far as Ironic can tell. */
export function stoppage(node: Node): Outage | undefined {
  if (node.provision_state !== "active") {
    const stalled = whyStalled(node);
    const kind = isMoving(node) && !stalled ? "passing" : "lasting";
    return { kind, why: stalled ?? `it is in state "${node.provision_state}"` };
  }
  if (node.target_power_state) return { kind: "passing", why: `it is going to ${node.target_power_state}` };
  return node.power_state === "power off" ? { kind: "lasting", why: "it is powered off" } : undefined;
}

/** `thorough` also probes a member that has been seen ready since it last went down. */
export async function unreadiness(node: Node, thorough: boolean, operation: Operation): Promise<Outage | undefined> {
  const { unready, ready } = allNotes(node);
  if (unready && mayNotHaveRestarted(node))
    return { kind: "booting", why: "it was asked to restart, and has not been seen to go down" };
  const probe = unready ?? (thorough ? ready?.probe : undefined);
  const why =
    probe === true
      ? "its readyWhen can be checked only by an update of its own resource"
      : probe && (await whyNotReady(probe, operation));
  return why ? { kind: unready ? "booting" : "lasting", why: `it is not ready: ${why}` } : undefined;
}

export async function outageOf(node: Node, thorough: boolean, operation: Operation): Promise<Outage | undefined> {
  if (stoppage(node)) return stoppage(node);
  if (node.maintenance && !inOurMaintenance(node)) return { kind: "lasting", why: "it is in maintenance" };
  const unready = await unreadiness(node, thorough, operation);
  if (unready || !allNotes(node).drained) return unready;
  return { kind: "drained", why: "it is drained until its own update runs rollout.after" };
}
