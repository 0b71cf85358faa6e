import { setTimeout as delay } from "node:timers/promises";
import type { Operation } from "../../core/runtime/operation";
import { clientOf } from "./client";
import { readObject } from "./objects";
import { isHeld } from "./states";
import { labelOf, type Node } from "./types";

const FIRST_PAUSE_MS = 60;
const PAUSE_MS = 500;
/** Up to this many waiters in all, each reads its own node, which tells it soonest. */
const FEW = 2;
/** A fleet at work has a node or two passing through each state, and a list for so few is worth less. */
const THIN_PAUSE_MS = 1000;
/** Each field makes a list dearer, so the signs of progress are asked for this seldom. */
const STEPS_EVERY_MS = 5000;
const LIST_TIMEOUT_MS = 60_000;
/** The signs of progress. Each heartbeat of the agent moves `provision_updated_at`, which every login may read. */
const SIGNS = ["provision_updated_at", "maintenance", "clean_step", "deploy_step", "service_step"];

type Rows = Map<string, Node>;

/** The waiters whose nodes are in one provision state. */
class Crowd {
  size = 0;
  /** The list that has yet to be sent, and so is fresh for whoever joins now. */
  private upcoming?: Promise<Rows | undefined>;
  /** Resolves when the next list may be sent. */
  private rested: Promise<unknown> = Promise.resolve();
  private stepsDue = 0;

  constructor(private readonly state: string) {}

  /** The nodes still in this state, or `undefined` if they could not be listed. */
  poll(operation: Operation): Promise<Rows | undefined> {
    this.upcoming ??= this.rested.then(() => {
      this.upcoming = undefined;
      const started = Date.now();
      const rows = operation.aside(LIST_TIMEOUT_MS, (aside) => this.list(aside)).catch(() => undefined);
      this.rested = rows.then(() => this.rest(started));
      return rows;
    });
    return this.upcoming;
  }

  private async rest(started: number): Promise<void> {
    const took = Date.now() - started;
    // A slow Ironic is asked less often: polling never takes more than half of its time.
    await delay(Math.max(PAUSE_MS - took, took));
    if (this.size <= FEW) await delay(THIN_PAUSE_MS - PAUSE_MS);
  }

  private async list(operation: Operation): Promise<Rows> {
    const client = clientOf(operation);
    const version = await client.version(operation);
    const steps = Date.now() >= this.stepsDue ? SIGNS : [];
    if (steps.length > 0) this.stepsDue = Date.now() + STEPS_EVERY_MS;
    const fields = ["uuid", "target_power_state", ...steps].filter((field) =>
      field === "service_step" ? version.minor >= 87 && this.state.startsWith("servic") : version.has("nodes", field),
    );
    const query = { provision_state: this.state, fields: fields.join(",") };
    const nodes = await client.list("nodes", { query, unqueued: true }, operation);
    return new Map(nodes.map((node) => [node.uuid, node]));
  }
}

const crowds = () => new Map<string, Crowd>();

/**
 * Waits until a node leaves its provision state, ends a power action or enters maintenance, and returns it freshly read.
 * Returns `undefined` if it is deleted meanwhile. Many waiters share one list, which only ever wakes them.
 */
export async function awaitChange(node: Node, operation: Operation): Promise<Node | undefined> {
  const all = operation.session.service(crowds);
  const crowd = all.get(node.provision_state) ?? new Crowd(node.provision_state);
  all.set(node.provision_state, crowd);
  const waiters = () => [...all.values()].reduce((sum, { size }) => sum + size, 0);
  const isUnchanged = (seen: Node | undefined): seen is Node =>
    seen?.target_power_state === node.target_power_state && (!seen.maintenance || node.maintenance);
  const shown = { ...node };
  const show = (seen: Node) => {
    const before = signsOf(shown);
    operation.progress(activity(Object.assign(shown, seen)));
    // An agent calls in a hold too, though nothing goes on.
    if (signsOf(shown) === before || isHeld(node)) return;
    operation.advanced();
    clientOf(operation).capacityQueue.advanced();
  };

  crowd.size++;
  try {
    show(node);
    for (let pause = FIRST_PAUSE_MS; ; pause = Math.min(pause * 2, PAUSE_MS)) {
      if (waiters() <= FEW) await operation.sleep(pause);
      else {
        const row = (await operation.wait(crowd.poll(operation)))?.get(node.uuid);
        if (isUnchanged(row)) {
          show(row);
          continue;
        }
      }
      const fresh = await readObject("nodes", node.uuid, operation);
      if (fresh && fresh.provision_state !== node.provision_state) operation.advanced();
      if (!isUnchanged(fresh) || fresh.provision_state !== node.provision_state) return fresh;
      show(fresh);
    }
  } finally {
    crowd.size--;
  }
}

const signsOf = (node: Node) => `${node.provision_updated_at} ${activity(node)}`;

function activity(node: Node): string {
  const step = [node.deploy_step, node.clean_step, node.service_step].find((candidate) => candidate?.step);
  const detail = step
    ? `, step ${step.interface}.${step.step}`
    : node.target_power_state
      ? `, going to ${node.target_power_state}`
      : isHeld(node)
        ? ', until somebody sends it "unhold"'
        : "";
  return `node ${labelOf(node)} is in state "${node.provision_state}"${detail}`;
}
