// Decides when a member of a rollout may go down. Who else is down is asked of Ironic, so the limit holds across runs.
import { randomInt, randomUUID } from "node:crypto";
import { ConflictError, ProviderError } from "../../../core/runtime/errors";
import { Locks } from "../../../core/runtime/locks";
import type { Machine } from "../../client/machine";
import { type Holder, markOf, markPatch } from "../../client/marks";
import { isDeployed } from "../../client/states";
import { labelOf, type Node } from "../../client/types";
import {
  allNotes,
  groupsOf,
  isDrained,
  type Limits,
  type Membership,
  membersOf,
  notedRollout,
  type Outage,
  outageOf,
  type RolloutNotes,
  stoppage,
  unreadiness,
} from "./members";

const POLL_MS = 500;
// How long to wait for Pulumi to start the update of a member that cannot come back up by itself.
const GRACE_MS = 5000;
// A member that another run drained or gave its turn, and that then stays up this long, was left by a killed run.
const ABANDONED_MS = 30_000;
// Two runs that gave way to each other pause for different times, up to this, so that one of them goes first.
const LONGEST_YIELD_MS = 3000;

/** One group, as this run sees it. */
class Group {
  readonly queue = new Locks();
  readonly working = new Set<string>();
  readonly failed = new Map<string, string>();
  /** When the group last made progress. Waiting machines time out from this moment. */
  lastProgressAt = Date.now();
}

const rollouts = () => ({
  run: randomUUID(),
  groups: new Map<string, Group>(),
  /** By node: the group that this run has taken it out of. */
  former: new Map<string, Limits>(),
  /** By node and run: since when a member that has another run's turn has been seen up. */
  upSince: new Map<string, number>(),
});

interface Request {
  machine: Machine;
  membership: Membership;
  rollout?: Limits;
  takesDown: boolean;
  readyTimeoutMs: number;
}

/** A group in which the machine needs a place. */
type Place = Limits & { state: Group };

export const noteTurn = (machine: Machine, holder: Holder, notes: Partial<RolloutNotes>) =>
  machine.patch((node) => markPatch(node, markOf(node, holder), notes, holder));

/** Call this before the mark is given the declared rollout. A machine that changes its group and goes down counts in both. */
export async function keepFormerRollout(machine: Machine, membership: Membership, takesDown: boolean): Promise<void> {
  const { node, operation } = machine;
  const { holder, owner, rollout } = membership;
  const { former } = operation.session.service(rollouts);
  const noted = notedRollout(node, holder, owner);
  if (noted && noted.group !== rollout?.group && isDeployed(node)) former.set(node.uuid, noted);
  const formerRollout = former.get(node.uuid);
  if (takesDown && formerRollout && !allNotes(node).formerRollout) await noteTurn(machine, holder, { formerRollout });
}

/** In order of their names, so that two machines never each hold a place that the other waits for. */
function placesFor({ machine: { node, operation }, membership, rollout }: Request): Place[] {
  const { groups } = operation.session.service(rollouts);
  const all = [...groupsOf(node, membership.owner), ...(rollout ? [rollout] : [])];
  return [...new Map(all.map((limits) => [limits.group, limits])).values()]
    .sort((one, other) => one.group.localeCompare(other.group))
    .map((limits) => {
      const state = groups.get(limits.group) ?? new Group();
      groups.set(limits.group, state);
      return { ...limits, state };
    });
}

/** Why a member counts as down: as Ironic and its probe show, or because another run is about to take it down. */
async function outageIn({ machine: { operation } }: Request, member: Node, thorough: boolean) {
  const { run, upSince } = operation.session.service(rollouts);
  const outage = await outageOf(member, thorough, operation);
  const { turn } = allNotes(member);
  if (!turn || turn === run) return outage;
  const key = `${member.uuid} ${turn}`;
  if (!upSince.has(key) || (outage && outage.kind !== "drained")) upSince.set(key, Date.now());
  const taken = Date.now() - (upSince.get(key) ?? 0) < ABANDONED_MS;
  const theirs: Outage = { kind: "passing", why: "another run is about to take it down" };
  return taken && (!outage || outage.kind === "drained") ? theirs : outage;
}

/** The other members that are down, and whether the group has room for the machine beside them. */
async function survey(request: Request, { group, maxUnavailable = 1, state }: Place, thorough: boolean) {
  const { node, operation } = request.machine;
  const resumes = isDrained(node, request.membership.holder);
  const busy = new Set(state.working);
  const members = await membersOf(group, request.membership.owner, operation);
  const others = members.filter(({ uuid }) => uuid !== node.uuid && !busy.has(uuid));
  const outages = await Promise.all(others.map((member) => outageIn(request, member, thorough)));
  const down = others
    .flatMap((member, at) => (outages[at] ? { member, ...outages[at] } : []))
    .filter(({ kind }) => !resumes || kind !== "drained");
  const hasRoom = () => {
    const unavailable = new Set([...busy, ...state.working, ...down.map(({ member }) => member.uuid)]);
    unavailable.delete(node.uuid);
    return unavailable.size < maxUnavailable;
  };
  return { down, hasRoom, wasBusy: busy.size > 0 };
}

/** Gives the machine a place in one group, once that keeps the group within its limit. */
async function awaitPlace(request: Request, place: Place): Promise<void> {
  const { node, operation, title } = request.machine;
  const { group, maxUnavailable = 1, maxFailures = 1, state } = place;
  const untouched = (why: string) => new ProviderError(`The ${title} was left untouched: ${why}.`);
  for (; ; await operation.sleep(POLL_MS)) {
    if (state.failed.size >= maxFailures)
      throw untouched(
        `rollout "${group}" stopped after ${[...state.failed.values()].join(", ")} failed. Fix that failure, and run \`pulumi up\` again`,
      );
    if (state.working.size >= maxUnavailable || state.working.has(node.uuid)) continue;

    // If this machine fails the probe too, the fault may be in the network path from Pulumi, and not in the other members.
    const { down, hasRoom, wasBusy } = await survey(request, place, !(await unreadiness(node, true, operation)));
    if (state.failed.size >= maxFailures || state.working.has(node.uuid)) continue;
    if (hasRoom()) return void state.working.add(node.uuid);

    // A member that this run is not updating may never come back up. With --parallel 1, no other member is being updated.
    if (wasBusy || state.working.size > 0 || down.some(({ kind }) => kind === "passing"))
      state.lastProgressAt = Date.now();
    const patience = { passing: 0, lasting: 0, drained: ABANDONED_MS, booting: request.readyTimeoutMs };
    const waits = down.map(({ member, kind }) => (state.failed.has(member.uuid) ? 0 : patience[kind]));
    if (Date.now() - state.lastProgressAt > Math.max(GRACE_MS, ...waits)) {
      const names = down.map(({ member }) => labelOf(member)).join(", ");
      const reasons = down.map(({ member, why }) => `${labelOf(member)}: ${why}`).join("; ");
      const left = group === allNotes(node).formerRollout?.group;
      throw untouched(
        `in rollout "${group}", ${names} must be up first (${reasons}). Bring those members up, with --target if needed` +
          (left ? ", or change this machine's rollout in a run that does not take it down" : ""),
      );
    }
  }
}

/** Takes a place in each group, writes the turn on the node, and gives way if another run has taken a place meanwhile. */
async function awaitTurn(request: Request, places: Place[], held: Set<Group>): Promise<void> {
  const { machine, membership } = request;
  const { operation, node } = machine;
  // A member whose turn an earlier run began skips the queue, since the machines in the queue are waiting for it.
  const resumes = isDrained(node, membership.holder) || allNotes(node).turn !== undefined;
  for (;;) {
    for (const place of places) {
      operation.progress(`${machine.title} is waiting for its turn in rollout "${place.group}"`);
      const admit = () => awaitPlace(request, place);
      await (resumes ? admit() : place.state.queue.hold(place.group, operation, admit));
      held.add(place.state);
    }
    await noteTurn(machine, membership.holder, { turn: operation.session.service(rollouts).run });
    const surveys = await Promise.all(places.map((place) => survey(request, place, false)));
    if (surveys.every(({ hasRoom }) => hasRoom())) return;
    await noteTurn(machine, membership.holder, { turn: undefined });
    for (const state of held) state.working.delete(node.uuid);
    held.clear();
    await operation.sleep(randomInt(LONGEST_YIELD_MS));
  }
}

/** Runs `work` once the machine has a place in each of its rollout groups. */
export async function withTurn(request: Request, work: () => Promise<void>): Promise<void> {
  const { machine, takesDown } = request;
  const { operation, node } = machine;
  const places = placesFor(request);
  const held = new Set<Group>();
  for (const { state } of places) state.lastProgressAt = Date.now();
  try {
    // A machine that is already down is updated without waiting for the others.
    if (places.length > 0 && takesDown && !stoppage(node) && !(await unreadiness(node, false, operation))) {
      await operation.untimed(awaitTurn(request, places, held));
    } else {
      for (const { state } of places) {
        while (state.working.has(node.uuid)) {
          operation.progress(`waiting for another resource of this run, which is changing ${machine.title}`);
          await operation.untimed(operation.sleep(POLL_MS));
        }
        state.working.add(node.uuid);
        held.add(state);
      }
    }
    try {
      if (places.length > 0 && takesDown) await machine.look();
      await work();
    } catch (error) {
      if (!(error instanceof ConflictError)) for (const { failed } of held) failed.set(node.uuid, labelOf(node));
      throw error;
    }
  } finally {
    for (const state of held) {
      state.working.delete(node.uuid);
      state.lastProgressAt = Date.now();
    }
  }
}
