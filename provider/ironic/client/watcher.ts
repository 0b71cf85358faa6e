import { setTimeout as delay } from "node:timers/promises";
import { TimedOut } from "../../core/runtime/errors";
import type { Operation } from "../../core/runtime/operation";
import { clientOf } from "./client";
import { diagnoseNode, diagnosisLines, diagnosisRemark } from "./diagnosis";
import { noteCleanSteps } from "./erasure";
import { gatherEvidence, PATIENCE_MS } from "./evidence";
import type { Limiter } from "./limiter";
import { readObject } from "./objects";
import { isHeld } from "./states";
import { labelOf, type Node, stepOf } from "./types";

const FIRST_PAUSE_MS = 60;
const PAUSE_MS = 500;
/** Polling slows as more nodes are busy: one node's lag then matters less to the run, and Ironic has more to do. */
const PAUSE_PER_NODE_MS = 25;
const LONGEST_PAUSE_MS = 1500;
/** A state that the last node left within this time is brief, as `verifying` usually is. */
const BRIEF_MS = 2500;
/** Where a state lasts this long, a run ends sooner if its other nodes begin before this one goes on. */
const SLOW_STATE_MS = 15_000;
/** With up to this many nodes under way, each waiter reads its own node, which tells it soonest. */
const FEW = 2;
/** The list of changes has this many rows, and two more for each change that the last one showed. */
const FEWEST_ROWS = 6;
const MOST_ROWS = 100;
/** Each field makes a list slower, so the fields that show progress are requested only at this interval. */
const STEPS_EVERY_MS = 5000;
const LIST_TIMEOUT_MS = 60_000;
/** The signs of progress. Each heartbeat of the agent moves `provision_updated_at`, which every login may read. */
const SIGNS = ["provision_updated_at", "maintenance", "clean_step", "deploy_step", "service_step"];
/** A state and step that have lasted this long get a diagnosis on the resource's line. */
const LONG_WAIT_MS = 60_000;
/** The fields that the diagnosis needs, added to a list that is sent anyway. An older Ironic needs the last two to apply its policy. */
const DETAILS = ["power_state", "reservation", "driver_internal_info", "owner", "lessee"];
const DETAILS_EVERY_MS = 20_000;

type Rows = Map<string, Node>;

const byUuid = (nodes: Node[]): Rows => new Map(nodes.map((node) => [node.uuid, node]));

/** A list that many waiters share. Each gets one that was sent after it asked. */
abstract class Poll<Answer> {
  private upcoming?: Promise<Answer | undefined>;
  /** Resolves when the next list may be sent. */
  private rested: Promise<unknown> = Promise.resolve();
  /** Counted as waiters ask, since the session may have closed when the list is answered. */
  private nodes = 0;
  private briefUntil = 0;

  /** Gives `undefined` if the nodes could not be listed. Until `briefUntil`, the waiter expects a change at any moment. */
  poll(operation: Operation, briefUntil = 0): Promise<Answer | undefined> {
    const { limiter } = clientOf(operation);
    this.nodes = underWay(operation);
    this.briefUntil = Math.max(this.briefUntil, briefUntil);
    this.upcoming ??= this.rested.then(() => {
      this.upcoming = undefined;
      const started = performance.now();
      const answer = operation.aside(LIST_TIMEOUT_MS, (aside) => this.list(aside)).catch(() => undefined);
      this.rested = answer.then(() => this.rest(performance.now() - started, limiter));
      return answer;
    });
    return operation.wait(this.upcoming);
  }

  protected pauseMs(): number {
    return Math.min(Math.max(PAUSE_MS, this.nodes * PAUSE_PER_NODE_MS), LONGEST_PAUSE_MS);
  }

  /** A slow Ironic is asked less often: polling never takes more than half of its time. */
  private async rest(tookMs: number, limiter: Limiter): Promise<void> {
    const sent = Date.now() - tookMs;
    const left = () => sent + this.pauseMs() - Date.now();
    // The rest ends early when the run has little else to send, and a change is due.
    const holdsUpTheRun = () => limiter.backlog <= FEW && Date.now() < this.briefUntil;
    await delay(Math.max(tookMs, FIRST_PAUSE_MS));
    while (left() > 0 && !holdsUpTheRun()) await delay(Math.min(FIRST_PAUSE_MS, left()));
  }

  protected abstract list(operation: Operation): Promise<Answer>;
}

/** Lists the nodes whose state changed most recently, with all fields, so that a woken waiter need not read its node. */
class Changes extends Poll<{ rows: Rows; complete: boolean }> {
  private limit = FEWEST_ROWS;
  private previous: Node[] = [];
  private hurriedUntil = 0;

  /** For a while, polls as often as for a small fleet. */
  hurry(): void {
    this.hurriedUntil = Date.now() + LONGEST_PAUSE_MS;
  }

  protected override pauseMs(): number {
    return Date.now() < this.hurriedUntil ? PAUSE_MS : super.pauseMs();
  }

  protected async list(operation: Operation) {
    const query = { sort_key: "provision_updated_at", sort_dir: "desc", limit: this.limit };
    const { items } = await clientOf(operation).page("nodes", { query, unqueued: true }, operation);
    const stampOf = (node?: Node) => node?.provision_updated_at ?? "";
    const isKnown = (node: Node) =>
      stampOf(node) < stampOf(this.previous[0]) ||
      this.previous.some((old) => old.uuid === node.uuid && stampOf(old) === stampOf(node));
    const news = items.filter((node) => !isKnown(node)).length;
    this.previous = items;
    this.limit = Math.min(FEWEST_ROWS + 2 * news, MOST_ROWS);
    return { rows: byUuid(items), complete: news < query.limit };
  }
}

/** Lists the nodes that are still in one provision state. It shows what `Changes` cannot: power, maintenance and deletion. */
class StatePoller extends Poll<Rows> {
  size = 0;
  stepsDue = 0;
  /** Whether the last node that left this state was in it only briefly. */
  brief = true;
  private detailsDue = Date.now() + DETAILS_EVERY_MS;

  constructor(private readonly state: string) {
    super();
  }

  protected async list(operation: Operation): Promise<Rows> {
    const client = clientOf(operation);
    const version = await client.version(operation);
    const steps = Date.now() >= this.stepsDue ? SIGNS : [];
    if (steps.length > 0) this.stepsDue = Date.now() + STEPS_EVERY_MS;
    const details = steps.length > 0 && Date.now() >= this.detailsDue ? DETAILS : [];
    if (details.length > 0) this.detailsDue = Date.now() + DETAILS_EVERY_MS;
    const fields = ["uuid", "target_power_state", ...steps, ...details].filter((field) =>
      field === "service_step" ? version.minor >= 87 && this.state.startsWith("servic") : version.has("nodes", field),
    );
    const query = { provision_state: this.state, fields: fields.join(",") };
    const nodes = await client.list("nodes", { query, unqueued: true }, operation);
    return byUuid(nodes);
  }
}

const statePollers = () => new Map<string, StatePoller>();
const changes = () => new Changes();

/** About how many nodes the run is at work on: each waits, or has a request to make. */
function underWay(operation: Operation): number {
  const waiters = [...operation.session.service(statePollers).values()].reduce((sum, { size }) => sum + size, 0);
  // Not their sum, since a waiter may have a request in flight too.
  return Math.max(waiters, clientOf(operation).limiter.backlog);
}

/**
 * Waits until a node leaves its provision state, ends a power action or enters maintenance, and returns it freshly read.
 * Returns `undefined` if it is deleted meanwhile. Many waiters share their lists.
 */
export async function awaitChange(node: Node, operation: Operation): Promise<Node | undefined> {
  const all = operation.session.service(statePollers);
  const poller = all.get(node.provision_state) ?? new StatePoller(node.provision_state);
  all.set(node.provision_state, poller);
  const isUnchanged = (seen: Node | undefined): seen is Node =>
    seen?.target_power_state === node.target_power_state && (!seen.maintenance || node.maintenance);
  const shown = { ...node };
  let sameSince = Date.now();
  const show = (seen: Node) => {
    noteCleanSteps(seen, operation);
    const [before, did] = [signsOf(shown), activity(shown)];
    const doing = activity(Object.assign(shown, seen));
    if (doing !== did) sameSince = Date.now();
    const diagnosis =
      Date.now() - sameSince >= LONG_WAIT_MS && diagnoseNode({ node: shown, now: clientOf(operation).now() });
    operation.progress(doing, diagnosis ? diagnosisRemark(diagnosis, shown) : undefined);
    // An agent calls in a hold too, though nothing goes on.
    if (signsOf(shown) === before || isHeld(node)) return;
    operation.advanced();
    clientOf(operation).capacityQueue.advanced();
  };

  const began = Date.now();
  async function listed(): Promise<Node | "unchanged" | undefined> {
    if (!node.target_power_state) {
      if (Date.now() > began + BRIEF_MS) poller.brief = false;
      const briefUntil = poller.brief ? began + BRIEF_MS : 0;
      const { rows, complete } = (await operation.session.service(changes).poll(operation, briefUntil)) ?? {};
      const due = Date.now() >= Math.max(poller.stepsDue, began + STEPS_EVERY_MS);
      if (rows?.has(node.uuid)) return rows.get(node.uuid);
      if (complete && !due) return "unchanged";
    }
    const row = (await poller.poll(operation))?.get(node.uuid);
    if (!isUnchanged(row)) return undefined;
    show(row);
    return "unchanged";
  }

  function noteStateEnded(): void {
    const lastedMs = Date.now() - began;
    poller.brief = lastedMs < BRIEF_MS;
    // The nodes that entered this state at about the same time are due too.
    if (!poller.brief) operation.session.service(changes).hurry();
    if (lastedMs > SLOW_STATE_MS) clientOf(operation).limiter.sendToBack(operation, node.uuid);
    operation.advanced();
  }

  poller.size++;
  try {
    show(node);
    for (let pause = FIRST_PAUSE_MS; ; pause = Math.min(pause * 2, PAUSE_MS)) {
      const answer = underWay(operation) <= FEW ? await operation.sleep(pause) : await listed();
      if (answer === "unchanged") continue;
      const fresh = answer || (await readObject("nodes", node.uuid, operation));
      const moved = fresh && fresh.provision_state !== node.provision_state;
      if (moved) noteStateEnded();
      if (moved || !isUnchanged(fresh)) return fresh;
      show(fresh);
    }
  } catch (error) {
    const { reason } = operation.signal;
    throw reason instanceof TimedOut ? await withDiagnosis(reason, node, operation) : error;
  } finally {
    poller.size--;
  }
}

/** Ends a timeout's error with the diagnosis. Without a fresh read there is none, since Ironic itself may be the cause. */
async function withDiagnosis(timeout: TimedOut, { uuid }: Node, operation: Operation): Promise<TimedOut> {
  const node = await operation.aside(PATIENCE_MS, (aside) => readObject("nodes", uuid, aside)).catch(() => undefined);
  if (!node) return timeout;
  const evidence = await gatherEvidence(node, operation);
  return new TimedOut([timeout.message, ...diagnosisLines(diagnoseNode(evidence), evidence)].join("\n"));
}

const signsOf = (node: Node) => `${node.provision_updated_at} ${activity(node)}`;

function activity(node: Node): string {
  const step = stepOf(node);
  const detail = step
    ? `, step ${step}`
    : node.target_power_state
      ? `, going to ${node.target_power_state}`
      : isHeld(node)
        ? ', until somebody sends it "unhold"'
        : "";
  return `node ${labelOf(node)} is in state "${node.provision_state}"${detail}`;
}
