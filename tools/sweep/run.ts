// One run through a lifecycle, with at most one fault in each step.
import assert from "node:assert/strict";
import { createStack } from "../lab/handlers";
import { Oracle } from "../oracle/oracle";
import { type Case, CTRL_C, CTRL_C_DESTROY, DEATH_AFTER, DEATH_BEFORE, nameRequests } from "./cases";
import { type Lifecycle, type Step, unique } from "./lifecycle";
import { services } from "./services";

/** Far more than any step needs, so that one that would wait for ever fails instead. */
const LIMIT = { timeoutSeconds: 90 };

export interface StepResult {
  step: string;
  case?: Case;
  /** "unsent": this run did not send the request, as when one poll was enough. */
  outcome?: "rode out" | "rerun" | "unsent";
  requests: object[];
  /** How many requests erased or interrupted, all of them as planned. */
  harms?: number;
  error?: Error;
}

/** Ends at the first step that fails. `caseFor` is asked as each step begins. */
export async function runLifecycle(lifecycle: Lifecycle, server, caseFor: (step: string) => Case | undefined) {
  const service = services[lifecycle.service];
  const proxy = await server.startProxy();
  const stack = createStack(server.config(proxy));
  const oracle = new Oracle().watch(proxy, service.judge(server.witnesses));
  const cleanUps = [];
  const results: StepResult[] = [];
  try {
    const later = (cleanUp) => cleanUps.unshift(cleanUp);
    const steps = await lifecycle.begin({ ...server.witnesses, stack, proxy, name: unique("s"), later });
    oracle.take();
    for (const step of steps) {
      const result: StepResult = { step: step.name, case: caseFor(step.name), requests: [] };
      results.push(result);
      try {
        const plan = await planOf(step, stack);
        // Bound, harm beyond the plan shows as a refusal; unbound, only the oracle can tell.
        stack.bind(result.case && plan);
        proxy.reset();
        const finished = await perform(step, result, { service, server, proxy, stack });
        if (!finished && result.case.fault === CTRL_C_DESTROY) {
          const removal = await planOf(steps.at(-1), stack);
          stack.bind(removal);
          await apply(steps.at(-1), stack);
          result.harms = oracle.assertWithin([...plan, ...removal]).length;
          await steps.at(-1).check();
          break;
        }
        if (!finished) await apply(step, stack);
        result.requests = [...proxy.requests];
        result.harms = oracle.assertWithin(plan).length;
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
    for (const cleanUp of cleanUps) await cleanUp().catch(() => {});
  }
  return results;
}

/** Returns whether the step came to its end, or is left for another run to finish. */
async function perform(step: Step, result: StepResult, { service, server, proxy, stack }) {
  if (!result.case) return apply(step, stack).then(() => true);
  const { request, fault } = result.case;
  const endings = {
    [DEATH_BEFORE]: { fault: "reset", before: stack.kill },
    [DEATH_AFTER]: { fault: "drop-reply", after: stack.kill },
    [CTRL_C]: { fault: "drop-reply", after: stack.cancel },
    [CTRL_C_DESTROY]: { fault: "drop-reply", after: stack.cancel },
  };
  const at = () => nameRequests(service, proxy.requests).at(-1).name === request;
  const { hits } = proxy.inject({ at, ...(endings[fault] ?? { fault }) });
  stack.config = server.config(proxy, fault.startsWith("stall"));
  const error = await apply(step, stack).catch((thrown) => thrown);
  stack.config = server.config(proxy);
  proxy.heal();

  result.outcome = hits.length === 0 ? "unsent" : error ? "rerun" : "rode out";
  if (error && !(hits.length > 0 && (endings[fault] || service.mayFail(result.case)))) throw error;
  return !error;
}

function planOf({ up = [], destroy }: Step, stack) {
  stack.bind(undefined);
  return stack.plan(async () => {
    await Promise.all(up.map(([resource, inputs]) => resource.preview(inputs, LIMIT)));
    destroy?.planRemoval();
  });
}

/** One `pulumi up` or `pulumi destroy`. */
async function apply({ up = [], destroy, fails }: Step, stack): Promise<void> {
  const settled = await stack.run(() =>
    Promise.allSettled([...up.map(([resource, inputs]) => resource.up(inputs, LIMIT)), destroy?.destroy(LIMIT)]),
  );
  const error = settled.find(({ status }) => status === "rejected")?.reason;
  if (error && !fails?.test(error.message)) throw error;
  assert(error || !fails, `The step should have failed with ${fails}`);
}

/** A preview shows no change, before and after a refresh. The next step starts from the state without that refresh. */
async function assertSettled({ up = [] }: Step, stack): Promise<void> {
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
