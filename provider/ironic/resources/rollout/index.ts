import { LookAgain, messageOf, ProviderError } from "../../../core/runtime/errors";
import { Locks } from "../../../core/runtime/locks";
import { parseDuration } from "../../../core/schema/units";
import type { Machine } from "../../client/machine";
import { type Holder, markOf, markPatch } from "../../client/marks";
import { labelOf } from "../../client/types";
import { runHook } from "./hooks";
import type { Rollout } from "./inputs";
import {
  isDrained,
  isTurnOpen,
  type Membership,
  membersOf,
  outageOf,
  type RolloutNotes,
  stoppage,
  termsFor,
  unreadiness,
} from "./members";
import { awaitReady } from "./readiness";

const POLL_MS = 500;
// How long a member that cannot come back by itself may take to turn up for its own repair.
const GRACE_MS = 5000;
const DRAINED_GRACE_MS = 30_000;

/** One group, as this run sees it. Who else is down is always asked of Ironic, so the limit holds across runs. */
class Group {
  readonly queue = new Locks();
  readonly working = new Set<string>();
  readonly failed = new Map<string, string>();
  /** Since when nothing has happened that could free a place. */
  hopeful = Date.now();
}

const groups = () => new Map<string, Group>();

interface Turn {
  machine: Machine;
  membership: Membership;
  rollout?: Rollout;
  ready?: RolloutNotes["ready"];
  unready?: RolloutNotes["unready"];
}

const readyTimeoutMs = ({ ready }: Turn) => parseDuration(ready?.timeout ?? "15m");

/** Gives the node a place once that keeps the group within its limit. One that `resumes` was drained by an earlier run. */
async function awaitTurn(group: Group, rollout: Rollout, turn: Turn, resumes: boolean): Promise<void> {
  const { node, operation, title } = turn.machine;
  const { group: name, maxUnavailable = 1, maxFailures = 1 } = rollout;
  const untouched = (why: string) => new ProviderError(`The ${title} was left untouched: ${why}.`);
  for (; ; await operation.sleep(POLL_MS)) {
    if (group.failed.size >= maxFailures)
      throw untouched(`rollout "${name}" stopped after ${[...group.failed.values()].join(", ")} failed`);
    if (group.working.size >= maxUnavailable || group.working.has(node.uuid)) continue;

    const busy = new Set(group.working);
    // A probe that this machine fails too may say more about the way from here than about the others.
    const thorough = !(await unreadiness(node, true, operation));
    const members = await membersOf(name, turn.membership.owner, operation);
    const others = members.filter(({ uuid }) => uuid !== node.uuid && !busy.has(uuid));
    const outages = await Promise.all(others.map((member) => outageOf(member, thorough, operation)));
    const down = others
      .flatMap((member, at) => (outages[at] ? { member, ...outages[at] } : []))
      .filter(({ kind }) => !resumes || kind !== "drained");
    if (group.failed.size >= maxFailures || group.working.has(node.uuid)) continue;
    const unavailable = new Set([...busy, ...group.working, ...down.map(({ member }) => member.uuid)]);
    if (unavailable.size < maxUnavailable) return void group.working.add(node.uuid);

    // Members that no operation of this run is at work on may never come back, and with --parallel 1 none can be.
    if (busy.size + group.working.size > 0 || down.some(({ kind }) => kind === "passing")) group.hopeful = Date.now();
    const patience = { passing: 0, lasting: 0, drained: DRAINED_GRACE_MS, booting: readyTimeoutMs(turn) };
    const waits = down.map(({ member, kind }) => (group.failed.has(member.uuid) ? 0 : patience[kind]));
    if (Date.now() - group.hopeful > Math.max(GRACE_MS, ...waits)) {
      const names = down.map(({ member }) => labelOf(member)).join(", ");
      const reasons = down.map(({ member, why }) => `${labelOf(member)}: ${why}`).join("; ");
      throw untouched(
        `in rollout "${name}", ${names} must be up first (${reasons}). Mend that, if need be with --target`,
      );
    }
  }
}

/** For when the note of an owed `after` is about to go, and no hook is there to run. */
export function warnIfDrained({ node, title, operation }: Machine, holder: Holder): void {
  if (isDrained(node, holder))
    operation.warn(`${title} was drained by rollout.before, and rollout.after will not run for it. Undo that by hand.`);
}

/** Drains the machine, does the work, waits until it is ready, and lets it serve again. */
async function takeTurn(turn: Turn, takesDown: boolean, work: () => Promise<void>): Promise<void> {
  const { machine, rollout, ready, unready } = turn;
  const { holder } = turn.membership;
  const note = (notes: Partial<RolloutNotes>) =>
    machine.patch((node) => markPatch(node, markOf(node, holder), notes, holder));

  // What does not run cannot be drained.
  const drains = takesDown && rollout && (rollout.before || rollout.after) && !stoppage(machine.node);
  const drained = drains || isDrained(machine.node, holder);
  if (takesDown) {
    if (drains || ready) await note({ unready, ...(drains && { drained: true }) });
    if (drains) await runHook("before", rollout, machine.node, machine.operation);
  }
  await work();
  if (turn.membership.leaving) {
    // Only now, so that no work is sent to a machine that is about to be erased. Its mark is gone, so nothing can be retried.
    if (rollout && drained)
      await runHook("after", rollout, machine.node, machine.operation).catch((error) =>
        machine.operation.warn(messageOf(error)),
      );
    return;
  }
  if (!isTurnOpen(machine.node, holder)) return;
  // A machine that was switched off or rescued is not expected back.
  if (ready && !stoppage(machine.node))
    await awaitReady(ready.probe, readyTimeoutMs(turn), machine.title, machine.operation);
  if (rollout?.before || rollout?.after) {
    if (isDrained(machine.node, holder)) await runHook("after", rollout, machine.node, machine.operation);
  } else warnIfDrained(machine, holder);
  await note({ unready: undefined, drained: undefined });
}

/**
 * Runs `work`, which takes the machine down or brings it back up, within the limits of its rollout group.
 * It ends the turn that an earlier run left open, too.
 */
export async function inRollout(
  machine: Machine,
  membership: Membership,
  takesDown: boolean,
  work: () => Promise<void> = async () => {},
): Promise<void> {
  const { operation, node } = machine;
  const turn = { machine, membership, ...termsFor(membership, node, takesDown) };
  const { rollout } = turn;
  if (!rollout) return takeTurn(turn, takesDown, work);
  const all = operation.session.service(groups);
  const group = all.get(rollout.group) ?? new Group();
  all.set(rollout.group, group);
  group.hopeful = Date.now();

  // One that is down already costs the group nothing more.
  if (takesDown && !stoppage(node) && !(await unreadiness(node, false, operation))) {
    operation.progress(`${machine.title} is waiting for its turn in rollout "${rollout.group}"`);
    const resumes = isDrained(node, membership.holder);
    const admit = () => awaitTurn(group, rollout, turn, resumes);
    // Those in the queue are waiting for a drained member, so it goes past them.
    await operation.untimed(resumes ? admit() : group.queue.hold(rollout.group, operation, admit));
  } else {
    // The machine's other resource may be at work on it.
    while (group.working.has(node.uuid)) await operation.untimed(operation.sleep(POLL_MS));
    group.working.add(node.uuid);
  }
  try {
    if (takesDown) await machine.look();
    await takeTurn(turn, takesDown, work);
  } catch (error) {
    if (!(error instanceof LookAgain)) group.failed.set(node.uuid, labelOf(node));
    throw error;
  } finally {
    group.working.delete(node.uuid);
    group.hopeful = Date.now();
  }
}
