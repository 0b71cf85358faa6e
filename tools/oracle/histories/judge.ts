// Holds each run of a history to the program: it harms nothing without a cause, and it does all that it was asked.
import assert from "node:assert/strict";
import type { Json } from "../../lab/ironic-api";
import { describeHarm, type Harm } from "../harm";
import { type Requests, requestsFor, type Turn } from "./engine";
import { entriesOf, type Item, isDeclared, nodeEntriesOf, type Round, type Sight } from "./item";

export interface Outcome {
  succeeded: boolean;
  killed: boolean;
  harms: Harm[];
  state: Json[];
  sights: Map<Item, Sight | undefined>;
}

/** What the program had said of an object before. A run that failed may or may not have recorded its values. */
interface Past {
  /** "either": it was imported, and then met by a create, which adopts what has no mark. */
  origin: "stack" | "hand" | "import" | "either";
  /** The values that were declared when it was last made or taken in. To declare another is an edit. */
  versions: number[];
  triggers: number[];
  /** The versions that runs were given with no `ignoreChanges`. Under that option the engine goes on sending them. */
  sent: number[];
  /** Whether the last run that created, adopted or imported it is known to have recorded that. */
  settled?: boolean;
  /** A killed run made it, so it is in no state. */
  orphan?: boolean;
}

const blank = (origin: Past["origin"]): Past => ({ origin, versions: [], triggers: [], sent: [] });
const REMOVALS = ["destroy", "the saved plan", "baremetal:remove", "baremetal:allowRemovals"];
const FIRST_PROVISIONING = /^(provide in state manageable|(active|deploy) in state available)$/;

/** `baremetal:remove` lists ends of URNs, each of which begins with a whole name or a whole type. */
const isListed = ({ urn }: Json, { remove = [] }: Round) => remove.some((end) => `:${urn}`.endsWith(`:${end}`));

export class ProgramJudge {
  /** How often each cause explained a harm. */
  readonly causes: Record<string, number> = {};
  /** How many runs had to succeed, and how many edits and removals had to take effect. */
  readonly duties = { successes: 0, edits: 0, removals: 0 };
  /** The state may have stale claims or lack objects, so a run may rightly fail or do nothing. */
  doubtsState = false;
  private readonly pasts = new Map<Item, Past>();

  madeByHand(item: Item): void {
    this.pasts.set(item, blank("hand"));
  }

  imported(item: Item): void {
    this.pasts.set(item, blank("import"));
  }

  /** Throws at the first fault of the run. */
  judge(turn: Turn, outcome: Outcome): void {
    const { round, items } = turn;
    if (round.restore !== undefined) this.doubtsState = turn.state.length > 0;
    const isOf = (item: Item) => (harm: Harm) => harm.target.names.includes(item.name);
    const strays = outcome.harms.filter((harm) => !items.some((item) => isOf(item)(harm))).map(describeHarm);
    assert(strays.length === 0, `No item of the program gives a cause: ${strays}`);

    const all = items.map((item) => ({ item, requests: requestsFor(item, turn) }));
    const causes = all.map(({ item, requests }) =>
      this.assertCaused(item, requests, outcome.harms.filter(isOf(item)), turn, outcome),
    );
    const isPlain = !this.mayFail(turn) && !all.some(({ item, requests }) => this.mayBeRefused(item, requests, turn));
    if (round.succeeds ?? isPlain) {
      assert(outcome.succeeded, "The run failed, though the program asked for nothing that may be refused.");
      this.duties.successes++;
    }
    assert(round.succeeds !== false || !outcome.succeeded, "The run succeeded, though it had to be refused.");
    const names = (some: Item[]) => some.map(({ name }) => name).sort();
    if (round.harms) assert.deepEqual(names(items.filter((_, index) => causes[index])), names(round.harms));

    for (const [index, { item, requests }] of all.entries()) {
      if (!this.doubtsState) this.assertDone(item, requests, turn, outcome);
      this.remember(item, requests, causes[index], turn, outcome);
    }
    const isTangled = outcome.killed || round.writesFail || all.some(({ requests }) => requests.shifted);
    if (outcome.state.length === 0 || (outcome.succeeded && round.replace === "all")) this.doubtsState = false;
    else if (!outcome.succeeded && isTangled) this.doubtsState = true;
  }

  private pastOf(item: Item): Past {
    if (!this.pasts.has(item)) this.pasts.set(item, blank("stack"));
    return this.pasts.get(item)!;
  }

  /** Returns the cause, if the item lost data or was stopped. */
  private assertCaused(item: Item, requests: Requests, harms: Harm[], turn: Turn, outcome: Outcome) {
    const [before, after] = [turn.sights.get(item), outcome.sights.get(item)];
    const told = `${item.name} (${harms.map(describeHarm).join("; ") || "seen by its witness"})`;
    const sent = harms.map(({ request }) => request);
    assert(item.kind !== "machine" || new Set(sent).size === sent.length, `The same harm was done twice to ${told}.`);
    if (!before) {
      const provisions = item.form !== "absent" && sent.every((request) => FIRST_PROVISIONING.test(request));
      assert(sent.length === 0 || provisions, `${told} was harmed, and not by a first provisioning.`);
      return undefined;
    }
    if (harms.length === 0 && before.stamp === after?.stamp) return undefined;

    const removal = this.removalOf(item, requests, turn.round);
    const isGone = after ? after.id !== before.id : !outcome.killed && !turn.round.writesFail;
    const isRemoved = isGone || sent.some((request) => /^(deleted|undeploy) /.test(request));
    const cause = isRemoved ? removal : (this.editOf(item, requests, before) ?? removal);
    assert(cause, `${told} was ${isRemoved ? "removed" : "harmed"} with no cause.`);
    this.causes[cause] = (this.causes[cause] ?? 0) + 1;
    return cause;
  }

  /** Who named the item's removal, if the engine asks for one. The oracle checks that a saved plan lists it. */
  private removalOf(item: Item, { dropped, entries }: Requests, round: Round): string | undefined {
    const { origin, orphan } = this.pastOf(item);
    if (origin === "hand") return undefined;
    if (round.command === "destroy" && (dropped.length > 0 || (orphan && entries.length === 0))) return "destroy";
    if (dropped.length === 0) return undefined;
    if (dropped.some((entry) => isListed(entry, round))) return "baremetal:remove";
    return round.bound ? "the saved plan" : round.allowRemovals ? "baremetal:allowRemovals" : undefined;
  }

  private editOf(item: Item, { mayBeReached, entries }: Requests, sight: Sight): string | undefined {
    const { origin, versions, sent } = this.pastOf(item);
    // An adoption harms nothing, and an adopted volume is spared ever after.
    const isSpared = origin === "hand" && (entries.length === 0 || item.kind === "volume");
    if (!mayBeReached || isSpared) return undefined;
    if (this.mayBeTriggered(item)) return "a trigger";
    const isEdit = (version: number) => version !== sight.version && versions.some((old) => old !== version);
    const declared = item.options.ignoreChanges ? sent : [item.version];
    return item.onChange === "rebuild" && declared.some(isEdit) ? "an edit" : undefined;
  }

  private mayFail({ round }: Turn): boolean {
    const { failure, writesFail, abandoned, target, exclude, endsBefore } = round;
    return Boolean(this.doubtsState || failure || writesFail || abandoned || target || exclude || endsBefore);
  }

  /** Whether Pulumi or the provider has a documented reason to refuse what the program asks of this item. */
  private mayBeRefused(item: Item, requests: Requests, { round, state, sights }: Turn): boolean {
    const { entries, dropped, shifted, mayBeCreated } = requests;
    const [sight, { origin }, nodes] = [sights.get(item), this.pastOf(item), nodeEntriesOf(item, state)];
    const leaves = round.command === "destroy" || !isDeclared(item) || item.nodeLeftOut;
    const isRenamed = entries.length > 1 || nodes.some(({ urn }) => !urn.endsWith(`::${item.nodeLabel}`));
    const isProtected = item.options.protect || [...entries, ...nodes].some(({ protect }) => protect);
    return Boolean(
      shifted ||
        (round.command === "up" && (item.form === "import" || item.form === "get")) ||
        (isProtected && (leaves || isRenamed || mayBeCreated)) ||
        // A `Node` is not deleted from under a system that stays.
        (sight && leaves && nodes.length > 0 && (item.nodeLeftOut || dropped.length === 0 || origin !== "stack")) ||
        (item.nodeLeftOut && !sight) ||
        (sight && this.isNeverRebuilt(item) && (this.mayDiffer(item, sight) || this.mayBeTriggered(item))) ||
        (sight && dropped.length > 0 && origin !== "hand" && !this.removalOf(item, requests, round)) ||
        (sight && requests.reached && item.kind !== "guest" && item.onChange === "fail" && this.mayDiffer(item, sight)),
    );
  }

  /** A volume that was adopted is never overwritten, so an edit that would do that is refused. */
  private isNeverRebuilt(item: Item): boolean {
    return item.kind === "volume" && ["hand", "either"].includes(this.pastOf(item).origin);
  }

  private mayBeTriggered(item: Item): boolean {
    return this.pastOf(item).triggers.some((trigger) => trigger !== item.trigger);
  }

  private mayDiffer(item: Item, sight: Sight): boolean {
    return [item.version, ...this.pastOf(item).sent].some((version) => version !== sight.version);
  }

  /** A refusal forgets nothing, and a run that succeeds has done what the program asked. */
  private assertDone(item: Item, requests: Requests, turn: Turn, outcome: Outcome): void {
    const [before, after, past] = [turn.sights.get(item), outcome.sights.get(item), this.pastOf(item)];
    const { entries, dropped, reached, mayBeCreated } = requests;
    const isOurs = past.origin === "stack" || past.origin === "import";
    const isRetained = item.options.retainOnDelete || entries.some(({ retainOnDelete }) => retainOnDelete);
    if (after && isOurs && entries.length > 0 && !isRetained && !outcome.killed) {
      assert(entriesOf(item, outcome.state, after).length > 0, `${item.name} is still there, and in no state.`);
    }
    if (!outcome.succeeded) return;

    const isLeaving = turn.round.command === "destroy" || item.form === "absent";
    if (before && isOurs && isLeaving && !isRetained && dropped.length > 0 && dropped.length === entries.length) {
      assert(!after, `The run succeeded, and ${item.name} was not removed.`);
      this.duties.removals++;
    }
    if (!reached) return;
    assert(after, `The run succeeded, and ${item.name} does not exist or does not run.`);
    assert(before || after.version === item.version || item.options.ignoreChanges, `${item.name} is not as declared.`);
    if (!before || !past.settled || mayBeCreated || this.isNeverRebuilt(item)) return;
    if (!past.triggers.includes(item.trigger)) {
      assert.notEqual(after.stamp, before.stamp, `The run succeeded, and the trigger of ${item.name} did nothing.`);
      this.duties.edits++;
    }
    if (item.onChange === "rebuild" && !item.options.ignoreChanges && !past.versions.includes(item.version)) {
      assert.equal(after.version, item.version, `The run succeeded, and the edit to ${item.name} did nothing.`);
      this.duties.edits++;
    }
  }

  private remember(item: Item, requests: Requests, cause: string | undefined, turn: Turn, outcome: Outcome): void {
    const [before, after] = [turn.sights.get(item), outcome.sights.get(item)];
    const { entries, reached, mayBeReached, mayBeCreated, isCreated } = requests;
    const isInState = entriesOf(item, outcome.state, after).some(({ external }) => !external);
    if (!after) return void this.pasts.delete(item);
    if (!mayBeReached) return;

    let past = this.pastOf(item);
    const isTakenIn = before && entries.length === 0;
    if (isTakenIn && item.form === "import" && isInState) past = blank("import");
    else if (isTakenIn && past.origin === "hand") past = blank("hand");
    else if (past.origin === "import" && mayBeCreated) past.origin = "either";
    if (cause || !before) {
      const origin = !before || REMOVALS.includes(cause!) ? "stack" : past.origin;
      past = { origin, versions: [after.version], triggers: [item.trigger], sent: [], settled: isInState };
      past.orphan = outcome.killed && !isInState;
    }

    const isDone = outcome.succeeded && reached;
    const { ignoreChanges } = item.options;
    const accepts = mayBeCreated || !past.settled;
    // An edit that this run was free to apply, and did not, is no cause in a rerun.
    const isSpent = !ignoreChanges && (item.onChange === "rebuild" || item.version === after.version);
    if (isDone && isSpent) past.versions = [item.version];
    else if (accepts) past.versions.push(item.version);
    if (isDone) past.triggers = [item.trigger];
    else if (accepts) past.triggers.push(item.trigger);
    if (!ignoreChanges) past.sent = isDone ? [item.version] : [...past.sent, item.version];
    else if (isDone && isCreated) past.sent = [];
    past.settled = isDone || (past.settled && !mayBeCreated);
    past.orphan &&= !isInState;
    this.pasts.set(item, past);
  }
}
