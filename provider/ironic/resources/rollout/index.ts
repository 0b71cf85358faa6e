import { awaitReady, type Probe, READY_TIMEOUT, whyNotReady } from "../../../core/resource/readiness";
import { messageOf, ProviderError } from "../../../core/runtime/errors";
import { parseDuration } from "../../../core/schema/units";
import type { Machine } from "../../client/machine";
import type { Holder } from "../../client/marks";
import { runHook } from "./hooks";
import type { Rollout } from "./inputs";
import {
  allNotes,
  isDrained,
  isTurnOpen,
  type Membership,
  mayNotHaveRestarted,
  type RolloutNotes,
  stoppage,
  termsFor,
} from "./members";
import { keepFormerRollout, noteTurn, withTurn } from "./queue";

const POLL_MS = 500;

interface Turn {
  machine: Machine;
  membership: Membership;
  rollout?: Rollout;
  ready?: RolloutNotes["ready"];
  unready?: RolloutNotes["unready"];
}

const readyTimeoutMs = ({ ready }: Turn) => parseDuration(ready?.timeout ?? READY_TIMEOUT);

/** The warning for a pending `rollout.after` that will never run, because the program no longer has the hook. */
export function warnIfDrained({ node, title, operation }: Machine, holder: Holder): void {
  if (isDrained(node, holder))
    operation.warn(
      `${title} was drained by rollout.before, and rollout.after will not run for it. Undo the drain by hand.`,
    );
}

/** Waits until a machine that was asked to restart itself stops answering, so that its old system is not taken for the new. */
async function awaitRestart({ machine, membership }: Turn, probe: Probe, askedEarlier?: string): Promise<void> {
  const { operation, title } = machine;
  const { restartsBy } = allNotes(machine.node);
  if (!restartsBy) return;
  while (!(await whyNotReady(probe, operation))) {
    if (!mayNotHaveRestarted(machine.node)) {
      // After a killed run, the machine may have gone down and come back while nobody watched.
      if (restartsBy === askedEarlier) return;
      throw new ProviderError(
        `The ${title} was asked to restart, and still answered readyWhen when softPowerTimeout ran out. Nothing was forced. ` +
          "Check that its system reacts to the power button, or take out softPower, and then change rebootTrigger again.",
      );
    }
    operation.advanced();
    operation.progress(`${title} was asked to restart, and its old system still answers`);
    await operation.sleep(POLL_MS);
  }
  await noteTurn(machine, membership.holder, { restartsBy: undefined });
}

/** Drains the machine, does the work, waits until it is ready, and lets it serve again. */
async function takeTurn(turn: Turn, takesDown: boolean, work: () => Promise<void>): Promise<void> {
  const { machine, rollout, ready, unready } = turn;
  const { holder } = turn.membership;
  const note = (notes: Partial<RolloutNotes>) => noteTurn(machine, holder, notes);

  // A machine that is not running cannot be drained.
  const drains = takesDown && rollout && (rollout.before || rollout.after) && !stoppage(machine.node);
  const drained = drains || isDrained(machine.node, holder);
  if (takesDown) {
    if (drains || ready) await note({ unready, ...(drains && { drained: true }) });
    if (drains) await runHook("before", rollout, machine.node, machine.operation);
  }
  const askedEarlier = allNotes(machine.node).restartsBy;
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
  if (ready && !stoppage(machine.node)) {
    await awaitRestart(turn, ready.probe, askedEarlier);
    const whyNot = () => whyNotReady(ready.probe, machine.operation);
    await awaitReady(whyNot, readyTimeoutMs(turn), `${machine.title} is deployed`, machine.operation);
  }
  if (rollout?.before || rollout?.after) {
    if (isDrained(machine.node, holder)) await runHook("after", rollout, machine.node, machine.operation);
  } else warnIfDrained(machine, holder);
  await note({
    unready: undefined,
    drained: undefined,
    turn: undefined,
    formerRollout: undefined,
    restartsBy: undefined,
  });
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
  const turn = { machine, membership, ...termsFor(membership, machine.node, takesDown) };
  await keepFormerRollout(machine, membership, takesDown);
  const request = { ...turn, takesDown, readyTimeoutMs: readyTimeoutMs(turn) };
  return withTurn(request, () => takeTurn(turn, takesDown, work));
}
