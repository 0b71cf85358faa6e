// One run through a lifecycle, with at most one fault in each step.
import assert from "node:assert/strict";
import { createStack, type Stack } from "../lab/handlers";
import { assertCaused, type Edit } from "../oracle/causes";
import type { Named } from "../oracle/harm";
import { Oracle } from "../oracle/oracle";
import {
  type Case,
  CLEANUP_AFTER,
  CLEANUP_BEFORE,
  CTRL_C,
  CTRL_C_DESTROY,
  DEATH_AFTER,
  DEATH_BEFORE,
  type Ending,
  endingOf,
  nameRequests,
} from "./cases";
import { cleanUp, notePendingCreates } from "./cleanup";
import { type Lifecycle, type Step, unique } from "./lifecycle";
import { watchProgram } from "./program";
import { type FaultProxy, type Request, type Server, type Service, services } from "./services";

/** Far more than any step needs, so that one that would wait for ever fails instead. */
const LIMIT = { timeoutSeconds: 90 };

export interface StepResult {
  step: string;
  case?: Case;
  /** "unsent": this run did not send the request, as when one poll was enough. */
  outcome?: "rode out" | Ending | "unsent";
  requests: Request[];
  /** How many requests erased or interrupted, all of them with a cause and as planned. */
  harms?: number;
  error?: Error;
}

/** Ends at the first step that fails or is cleaned up. `caseFor` is asked as each step begins. */
export async function runLifecycle(
  lifecycle: Lifecycle,
  server: Server,
  caseFor: (step: string) => Case | undefined,
  bound = false,
) {
  const service = services[lifecycle.service];
  const proxy = await server.startProxy();
  const stack = createStack(server.config(proxy));
  const oracle = new Oracle().watch(proxy, service.judge(server.witnesses));
  const name = unique("s");
  /** What the server held before the stack first ran. */
  let theirs: Record<string, unknown>;
  const program = watchProgram(stack, async () => {
    theirs = await server.inventory(name);
  });
  const cleanUps: (() => Promise<unknown>)[] = [];
  const results: StepResult[] = [];

  /** Fails on harm that has no cause in the program, or that the plan does not name. */
  function judge(plan: Named[], edits: Edit[]): number {
    const harms = oracle.assertWithin(plan);
    assertCaused(harms, edits);
    return harms.length;
  }

  /** Nothing of the stack is left, and the rest is as it was. An adopted object keeps what the program set on it. */
  async function assertCleanedUp(adopts: boolean, { leaves = {} }: Step) {
    for (const [id, fields] of Object.entries(leaves)) theirs[id] = { ...(theirs[id] as object), ...fields };
    const left = await server.inventory(name);
    assert(!JSON.stringify(left).includes(stack.project), `A mark is left: ${JSON.stringify(left)}`);
    if (adopts && service.adoptionEdits) assert.deepEqual(Object.keys(left).sort(), Object.keys(theirs).sort());
    else assert.deepEqual(left, theirs);
    await server.checkBystanders();
  }

  try {
    const later = (undo: () => Promise<unknown>) => cleanUps.unshift(undo);
    const steps = await lifecycle.begin({ ...server.witnesses, stack, proxy, name, later });
    const adopts = steps.at(-1)!.name === "release";
    await program.begin();
    oracle.take();
    for (const step of steps) {
      const result: StepResult = { step: step.name, case: caseFor(step.name), requests: [] };
      results.push(result);
      try {
        const plan = await planOf(step, stack);
        const edits = program.editsOf(adopts ? { up: step.up } : step);
        // Bound, harm beyond the plan shows as a refusal; unbound, only the oracle can tell.
        stack.bind(bound && result.case ? plan : undefined);
        proxy.reset();
        const pending = new Set<string>();
        const finished = await perform(step, result, { service, server, proxy, stack, pending });
        if (result.outcome === "cleanup") {
          const owned = adopts ? [] : program.handles();
          const removals = owned.flatMap((destroy) => program.editsOf({ destroy }));
          const names = (edit: Edit) => ({ type: edit.type, names: edit.names, destroyed: !adopts });
          // Ctrl-C lets the provider report all that it made, so that must need no search for orphans.
          const orphans = result.case!.fault !== CTRL_C_DESTROY && service.provided;
          const removal = await cleanUp(stack, program.handles(), { orphans, pending, bound });
          result.harms = judge([...plan, ...removal], [...edits, ...edits.map(names), ...removals]);
          await assertCleanedUp(adopts, step);
          break;
        }
        if (!finished) await apply(step, stack);
        result.requests = [...proxy.requests];
        result.harms = judge(plan, edits);
        const effects = result.requests.flatMap((request) => service.effectOf(request) ?? []);
        assert.deepEqual(effects.sort(), (step.effects ?? []).toSorted());
        await step.check();
        if (!step.fails) await assertSettled(step, stack);
        oracle.assertHarmless();
        if (step === steps.at(-1)) await server.checkBystanders();
      } catch (error) {
        Object.assign(result, { error, requests: [...proxy.requests] });
        break;
      }
    }
  } finally {
    await proxy.stop();
    // Only what the lifecycle made by hand. The sweep's last check finds whatever else stays behind.
    for (const undo of cleanUps) await undo().catch(() => {});
  }
  return results;
}

interface Setting {
  service: Service;
  server: Server;
  proxy: FaultProxy;
  stack: Stack;
  pending: Set<string>;
}

/** Returns whether the step came to its end, or is left for another run to finish or to clean up. */
async function perform(step: Step, result: StepResult, { service, server, proxy, stack, pending }: Setting) {
  if (!result.case) return apply(step, stack).then(() => true);
  const { request, fault } = result.case;
  const [before, after] = [
    { fault: "reset", before: stack.kill },
    { fault: "drop-reply", after: stack.kill },
  ];
  const stops: Record<string, Parameters<FaultProxy["inject"]>[0]> = {
    [DEATH_BEFORE]: before,
    [CLEANUP_BEFORE]: before,
    [DEATH_AFTER]: after,
    [CLEANUP_AFTER]: after,
    [CTRL_C]: { fault: "drop-reply", after: stack.cancel },
    [CTRL_C_DESTROY]: { fault: "drop-reply", after: stack.cancel },
  };
  const at = () => nameRequests(service, proxy.requests).at(-1)!.name === request;
  const { hits } = proxy.inject({ at, ...(stops[fault] ?? { fault }) });
  stack.config = server.config(proxy, fault.startsWith("stall"));
  const error = await stack
    .run((provider) => {
      notePendingCreates(provider, pending);
      return apply(step, stack);
    })
    .catch((thrown) => thrown);
  stack.config = server.config(proxy);
  proxy.heal();

  result.outcome = hits.length === 0 ? "unsent" : error ? endingOf(result.case) : "rode out";
  if (error && !(hits.length > 0 && (stops[fault] || service.mayFail(result.case)))) throw error;
  return !error;
}

function planOf({ up = [], destroy }: Step, stack: Stack) {
  stack.bind(undefined);
  return stack.plan(
    async () => {
      await Promise.all(up.map(([resource, inputs]) => resource.preview(inputs, LIMIT)));
      destroy?.planRemoval();
    },
    { destroy: !!destroy },
  );
}

/** One `pulumi up` or `pulumi destroy`. */
async function apply({ up = [], destroy, fails }: Step, stack: Stack): Promise<void> {
  const settled = await stack.run(() =>
    Promise.allSettled([...up.map(([resource, inputs]) => resource.up(inputs, LIMIT)), destroy?.destroy(LIMIT)]),
  );
  const error = settled.find((one) => one.status === "rejected")?.reason;
  if (error && !fails?.test(error.message)) throw error;
  assert(error || !fails, `The step should have failed with ${fails}`);
}

/** A preview shows no change, before and after a refresh. The next step starts from the state without that refresh. */
async function assertSettled({ up = [] }: Step, stack: Stack): Promise<void> {
  await stack.run(async () => {
    for (const [resource, inputs] of up) {
      const { state } = resource;
      assert.deepEqual(await resource.diff(inputs), []);
      assert(await resource.refresh(), "A refresh dropped the resource");
      assert.deepEqual([...resource.messages, ...(await resource.diff(inputs))], []);
      resource.state = state;
    }
  });
}
