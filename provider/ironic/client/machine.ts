import { type Effect, isHarmful } from "../../core/resource/effect";
import { ProviderError, Refusal, Transient } from "../../core/runtime/errors";
import { Locks } from "../../core/runtime/locks";
import type { WriteOperation } from "../../core/runtime/operation";
import { flatten } from "../../core/runtime/text";
import type { Bag } from "../../core/runtime/values";
import { permit } from "../../core/safety/permit";
import { isRejected, RetryableStatus } from "./answers";
import { cutsPower, effectsOnChildren, readChildren } from "./children";
import { type Client, clientOf, type GuardedRequest, type Sendable } from "./client";
import { ConnectionLost } from "./connection";
import { causeLines, diagnoseNode } from "./diagnosis";
import { effectOf, fingerprintOf, type PowerTarget } from "./effects";
import { reportErasure } from "./erasure";
import { whyNoFastTrack } from "./fast-track";
import { powerRequest, provisionRequest } from "./guarded";
import { failureOf } from "./history";
import { markOf, markPatch } from "./marks";
import { readObject } from "./objects";
import type { PatchStep } from "./patch";
import {
  type Goal,
  hasFailed,
  isHeld,
  isMoving,
  next,
  stateAfter,
  type Verb,
  wasTurnedAway,
  whyStalled,
} from "./states";
import { labelOf, type Node, type Step } from "./types";
import { awaitChange } from "./watcher";

/** The node was deleted while an operation was at work on it. */
export class Vanished extends ProviderError {
  /** For removals, to which that is success. */
  static ignore(error: unknown): void {
    if (!(error instanceof Vanished)) throw error;
  }
}

const ACTIONS: Record<Goal, string> = {
  manageable: "manage",
  available: "provide",
  inspected: "inspect",
  configured: "configure",
  active: "deploy",
  rebuilt: "re-image",
  adopted: "record the deployment on",
  serviced: "service",
  rescued: "rescue",
  restored: "restore",
  undeployed: "undeploy",
  removable: "delete",
};

// A 409 from an idle node is a refusal, unless its lock was released just before we looked.
const MOST_CONFLICTS = 3;
// A request whose reply was lost may still be on its way through Ironic.
const LANDING_MS = 1000;

// A read older than this is repeated before a harmful request.
const FRESH_MS = 250;
const SPARING: Goal[] = ["serviced", "rescued", "restored"];

/** "landed": the reply was lost, and the request may have been what changed the node. */
export type Outcome = "accepted" | "landed" | "overtaken";

const locks = () => new Locks();

/** One node as one operation works on it: observe, write at most one thing, observe again. */
export class Machine {
  readonly client: Client;
  private readAt = 0;
  private commanded = false;
  /** What the node ran before we deployed it. A plan cannot know the new fingerprint, so what follows goes by this. */
  private replaced?: Pick<Effect, "fingerprint">;

  constructor(
    public node: Node,
    readonly operation: WriteOperation,
    /** Hears of every observation, and may throw to stop the work. */
    private readonly saw: (node: Node) => void = () => {},
  ) {
    this.client = clientOf(operation);
  }

  get title(): string {
    return `node ${labelOf(this.node)}`;
  }

  async look(): Promise<void> {
    this.see(await readObject("nodes", this.node.uuid, this.operation));
  }

  /** `expected` is what an accepted request has just made of the node, which saves reading it back. */
  async until(done: (node: Node) => boolean, expected?: Partial<Node>): Promise<void> {
    if (expected) this.expect(expected);
    while (!done(this.node)) await this.wait();
  }

  untilStable(): Promise<void> {
    return this.until((node) => !isMoving(node));
  }

  /** Keeps other resources of this run from doing the same kind of work on this node meanwhile. */
  exclusively<T>(kind: string, work: () => Promise<T>): Promise<T> {
    const holder = `another resource of this run, which is at work on ${this.title}`;
    return this.operation.session.service(locks).hold(`${kind} ${this.node.uuid}`, this.operation, work, holder);
  }

  /**
   * Sends what `decide` asks for, if anything, and returns the answer. After a failure the node is read again,
   * and `decide` is asked again: the request may have worked, or may no longer be right.
   */
  write<T>(
    decide: (again: boolean) => Sendable | undefined | Promise<Sendable | undefined>,
    failed?: (error: unknown) => unknown,
  ): Promise<T | undefined> {
    let conflicts = 0;
    let missed = false;
    return this.client.withRetries(this.operation, async (again) => {
      if (again) await this.look();
      const request = await decide(again);
      if (!request) return undefined;
      try {
        return await this.exclusively("write", () => this.client.attempt<T>(request, this.operation));
      } catch (error) {
        await failed?.(error);
        // The next look tells whether it is the node that is gone.
        if (isRejected(error, 404) && !missed) {
          missed = true;
          throw new Transient(error.message);
        }
        if (!isRejected(error, 409)) throw error;
        await this.look();
        if (isMoving(this.node)) await this.untilStable();
        else if (!this.node.reservation && ++conflicts >= MOST_CONFLICTS) throw error;
        throw new Transient(error.message);
      }
    });
  }

  /** Patches the node, once Ironic allows it. */
  async patch(decide: (node: Node) => PatchStep[] | Promise<PatchStep[]>): Promise<void> {
    const patched = await this.write<Node>(async () => {
      if (isMoving(this.node) && (await decide(this.node)).length > 0) await this.untilStable();
      const body = await decide(this.node);
      if (body.length === 0) return undefined;
      return { action: `update ${this.title}`, method: "PATCH", path: ["nodes", this.node.uuid], body };
    });
    if (patched) this.see(patched);
  }

  /** Sends a request that must not be repeated, unless `overtaken` shows that it, or something else, already happened. */
  async command(request: GuardedRequest, overtaken: (node: Node) => boolean): Promise<Outcome> {
    let uncertain = false;
    const answer = await this.write(
      async () => {
        const permitted = overtaken(this.node) ? undefined : await permit(this.operation, request);
        // Asking for the permit may have read the node again.
        return overtaken(this.node) ? undefined : permitted;
      },
      async (error) => {
        const lost =
          error instanceof ConnectionLost ? error.maybeSent : error instanceof RetryableStatus && error.status >= 500;
        uncertain ||= lost;
        if (lost) await this.operation.sleep(LANDING_MS);
        if (!isRejected(error, 400)) return;
        await this.look();
        if (overtaken(this.node)) throw new Transient(error.message);
      },
    );
    return answer ? "accepted" : uncertain ? "landed" : "overtaken";
  }

  async setMaintenance(reason: string | null | false): Promise<void> {
    const path = ["nodes", this.node.uuid, "maintenance"];
    const changed = await this.write(() => {
      if (reason === false)
        return this.node.maintenance
          ? { action: `end maintenance of ${this.title}`, method: "DELETE", path }
          : undefined;
      if (this.node.maintenance && this.node.maintenance_reason === reason) return undefined;
      return { action: `put ${this.title} in maintenance`, method: "PUT", path, body: { reason } };
    });
    if (changed) await this.look();
  }

  /** Follows the state machine to a goal. `payloads` holds what to send beside a verb. */
  async reach(goal: Goal, payloads: Partial<Record<Verb, Bag>> = {}): Promise<void> {
    const spares = SPARING.includes(goal) && next(this.node, goal, []).do !== "done";
    if (spares) await this.keepFingerprint(false);
    await this.follow(goal, payloads);
    if (spares) await this.keepFingerprint(true);
  }

  /** Follows the state machine to a goal, but stops at a node that waits in vain. Returns whether it got there. */
  async reachUnless(goal: Goal, waitsInVain: (node: Node) => boolean): Promise<boolean> {
    await this.follow(goal, {}, waitsInVain);
    return !isMoving(this.node);
  }

  private async follow(goal: Goal, payloads: Partial<Record<Verb, Bag>>, stopsAt?: (node: Node) => boolean) {
    const sent: Verb[] = [];
    const before = this.node;
    for (;;) {
      const step = next(this.node, goal, sent);
      if (step.do === "done") return reportErasure(before, sent, this.node, this.operation);
      if (step.do === "fail") throw await this.failure(goal, sent, step.reason);
      if (step.do === "wait" && stopsAt?.(this.node)) return;
      if (step.do !== "send") await this.wait();
      else if (await this.send(step.verb, payloads[step.verb], sent.length === 0)) sent.push(step.verb);
    }
  }

  /** Why the goal was not reached: Ironic's own error, and what that points to. */
  private async failure(goal: Goal, sent: Verb[], otherwise: string): Promise<Refusal> {
    const { node } = this;
    const failure = await failureOf(node, this.operation);
    const explained = next({ ...node, last_error: failure }, goal, sent);
    const reason = explained.do === "fail" ? explained.reason : otherwise;
    const { message } = cannot(goal, node, reason);
    const quoted = failure && reason.includes(flatten(failure));
    const causes = quoted ? causeLines(diagnoseNode({ node, failure, now: this.client.now() })) : [];
    return new Refusal([message, ...causes].join("\n"));
  }

  /** Asks for a power action, unless `overtaken` shows that it is no longer needed. `timeout` is in seconds. */
  power(target: PowerTarget, overtaken: (node: Node) => boolean, timeout?: number): Promise<Outcome> {
    return this.command(powerRequest(this, target, timeout), overtaken);
  }

  /** What a request would do to the node and to its children. Harm is judged from a read of this very moment. */
  async assess(verb: Parameters<typeof effectOf>[0], steps?: Step[]): Promise<Effect[]> {
    const effect = () => effectOf(verb, this.node, steps);
    const children = cutsPower(effect()) ? await readChildren(this.node.uuid, this.operation) : [];
    if (isHarmful(effect()) && Date.now() - this.readAt > FRESH_MS) await this.look();
    return [{ ...effect(), ...this.replaced }, ...effectsOnChildren(effect(), children)];
  }

  private async send(verb: Verb, payload: Bag | undefined, first: boolean): Promise<boolean> {
    if (verb === "recover") return this.setMaintenance(false).then(() => true);
    const before = this.node;
    const { provision_state: state } = before;
    // Ironic erases the reason when the next verb arrives.
    const failure = first && hasFailed(before) && (await failureOf(before, this.operation));
    if (failure) this.operation.warn(`${this.title} was left in state "${state}": ${flatten(failure)}`);

    const outcome = await this.command(
      provisionRequest(this, verb, payload),
      (node) =>
        node.provision_state !== state ||
        (node.provision_updated_at !== before.provision_updated_at && !wasTurnedAway(node)),
    );
    if (outcome !== "overtaken") {
      this.commanded = true;
      if (["active", "rebuild", "adopt"].includes(verb)) this.replaced ??= { fingerprint: fingerprintOf(before) };
    }
    if (outcome === "accepted") {
      const lost = whyNoFastTrack(before, verb);
      if (lost) this.operation.warn(`Fast track was lost, and ${this.title} boots the agent again: ${lost}.`);
      const working = stateAfter(verb, state);
      if (working) this.expect({ provision_state: working, last_error: null });
      else await this.look();
    }
    return outcome !== "overtaken";
  }

  /** Servicing and rescue move Ironic's stamp. This note keeps a saved plan valid, since neither changes the disks. */
  private async keepFingerprint(ended: boolean): Promise<void> {
    await this.patch((node) => {
      const holder = markOf(node, "instance_info") ? "instance_info" : "extra";
      const [mark, fingerprint] = [markOf(node, holder), fingerprintOf(node)];
      const kept = { fingerprint, until: ended ? node.provision_updated_at : undefined };
      return mark && fingerprint ? markPatch(node, mark, { kept }, holder) : [];
    });
  }

  private async wait(): Promise<void> {
    // A `hold` step that this run requested is waited for. A hold that was there before the run may never end.
    const stalled = !(this.commanded && isHeld(this.node)) && whyStalled(this.node);
    if (stalled) throw new ProviderError(`Gave up waiting for ${this.title}: ${stalled}.`);
    this.see(await awaitChange(this.node, this.operation));
  }

  private expect(fields: Partial<Node>): void {
    this.see({ ...this.node, ...fields });
    this.readAt = 0;
  }

  private see(node: Node | undefined): void {
    if (!node)
      throw new Vanished(
        `The ${this.title} was deleted while this run was at work on it. Run \`pulumi up --refresh\`.`,
      );
    this.saw(node);
    this.node = node;
    this.readAt = Date.now();
  }
}

export function cannot(goal: Goal, node: Pick<Node, "name" | "uuid">, reason: string): Refusal {
  return new Refusal(`Could not ${ACTIONS[goal]} node ${labelOf(node)}: ${reason.replace(/\.?$/, ".")}`);
}
