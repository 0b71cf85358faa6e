import fc from "fast-check";
import { type Case, casesOf, type Ending, endingOf, idOf } from "./cases";
import type { Lifecycle } from "./lifecycle";
import { lifecycles } from "./lifecycles";
import { runLifecycle, type StepResult } from "./run";
import { type Server, services } from "./services";

/** How often a case is tried whose request was not sent. */
const MOST_TRIES = 5;

export interface Options {
  /** A lifecycle's name, or the start of a case's id. */
  filters?: string[];
  /** Only the faults whose name starts so, such as "death". */
  fault?: string;
  /** Only the cases that end so. */
  ending?: Ending;
  /** Binds each run that has a fault to its step's plan. Otherwise no run has a plan or a guard. */
  bound?: boolean;
  /** Runs through each lifecycle this many times, with faults drawn by `seed`, in place of trying every case. */
  sample?: number;
  seed?: number;
  /** How many runs go on at once against each service. Most of a run is waiting. */
  parallel?: number;
  onResult?(result: StepResult, report: Report): void;
}

export interface Report {
  /** By lifecycle and step. */
  steps: { lifecycle: string; step: string; requests: number; cases: number }[];
  planned: number;
  passed: { "rode out": number; rerun: number; cleanup: number };
  /** Cases whose request the clean run sent, and no later run did. */
  unsent: string[];
  failures: string[];
  /** How many requests the oracle saw erase or interrupt, and found both a cause for and in the plan. */
  harms: number;
}

export const passedIn = ({ passed }: Report) => passed["rode out"] + passed.rerun + passed.cleanup;

export async function sweep(options: Options = {}): Promise<Report> {
  const { filters = [], parallel = 1 } = options;
  const report: Report = {
    steps: [],
    planned: 0,
    passed: { "rode out": 0, rerun: 0, cleanup: 0 },
    unsent: [],
    failures: [],
    harms: 0,
  };
  const chosen = lifecycles.filter(({ name }) => !filters.length || filters.some((one) => one.split(":")[0] === name));
  if (chosen.length === 0) throw new Error(`The lifecycles are: ${lifecycles.map(({ name }) => name).join(", ")}`);

  await Promise.all(
    Object.entries(services).map(async ([kind, service]) => {
      const own = chosen.filter((lifecycle) => lifecycle.service === kind);
      if (own.length === 0) return;
      const runs = Math.ceil(parallel * service.share);
      const started = await Promise.all(Array.from({ length: Math.ceil(runs / service.width) }, () => service.start()));
      try {
        const plans: Plan[] = [];
        const workers = Array.from({ length: runs }, (_, index) => started[index % started.length]!);
        // Few at a time, since a busy server would be polled more often than any later run polls it.
        await Promise.all(
          workers.slice(0, 2).map(async (server) => {
            for (let next = own.shift(); next; next = own.shift())
              plans.push(await plan(next, server, options, report));
          }),
        );
        await Promise.all(workers.map((server) => work(plans, server, options, report)));
        const strays = (await Promise.all(started.map((server) => server.leftovers()))).flat();
        if (strays.length > 0) report.failures.push(`Left behind in ${kind}: ${strays.join(", ")}`);
      } finally {
        await Promise.all(started.map((server) => server.stop()));
      }
    }),
  );
  return report;
}

interface Plan {
  lifecycle: Lifecycle;
  /** The cases still to run, by step. One run takes a case for each step, so no step is run for set-up alone. */
  queues: Map<string, Case[]>;
  tries: Map<Case, number>;
}

/** Counts the requests of a clean run. */
async function plan(lifecycle: Lifecycle, server: Server, options: Options, report: Report) {
  const { filters = [], fault = "", ending, sample, seed = 0 } = options;
  const isChosen = (one: Case) =>
    one.fault.startsWith(fault) &&
    (!ending || endingOf(one) === ending) &&
    (!filters.length || filters.some((filter) => `${idOf(one)}:`.startsWith(filter.replace(/:?$/, ":"))));
  const results = await runLifecycle(lifecycle, server, () => undefined);
  const broken = results.find(({ error }) => error);
  const queues = new Map<string, Case[]>();
  if (broken) report.failures.push(describeFailure(lifecycle, broken));
  for (const { step, requests } of broken ? [] : results) {
    const all = casesOf(services[lifecycle.service], lifecycle.name, step, requests).filter(isChosen);
    const length = Math.min(sample ?? 0, all.length);
    const draw = fc.noBias(fc.shuffledSubarray(all, { minLength: length, maxLength: length }));
    const cases = sample ? fc.sample(draw, { seed: seed + all.length, numRuns: 1 })[0]! : all;
    queues.set(step, cases);
    report.steps.push({ lifecycle: lifecycle.name, step, requests: requests.length, cases: cases.length });
    report.planned += cases.length;
  }
  return { lifecycle, queues, tries: new Map() };
}

const backlog = ({ queues }: Plan) => Math.max(0, ...[...queues.values()].map(({ length }) => length));

async function work(plans: Plan[], server: Server, { onResult, bound }: Options, report: Report): Promise<void> {
  for (;;) {
    // Taking turns mixes runs that wait with runs that compute.
    plans.push(...plans.splice(0, plans.findIndex(backlog) + 1));
    const next = plans.at(-1);
    if (!next || !backlog(next)) return;
    const { lifecycle, queues, tries } = next;
    const taken = new Map([...queues].map(([step, cases]) => [step, cases.shift()]));
    const results = await runLifecycle(lifecycle, server, (step) => taken.get(step), bound);
    for (const result of results) {
      const { case: one, error, outcome } = result;
      report.harms += result.harms ?? 0;
      if (one) tries.set(one, (tries.get(one) ?? 0) + 1);
      if (!error && outcome === "unsent" && tries.get(one!)! < MOST_TRIES) continue;
      taken.delete(result.step);
      if (error) report.failures.push(describeFailure(lifecycle, result, results, bound));
      else if (outcome === "unsent") report.unsent.push(idOf(one!));
      else if (outcome) report.passed[outcome]++;
      onResult?.(result, report);
    }
    // A step that fails without a fault would keep the steps after it from ever being reached.
    const blocked = results.some(({ error, case: one }) => error && !one) && results.every(({ case: one }) => !one);
    for (const [step, one] of taken) {
      if (one && blocked) report.failures.push(`${idOf(one)}\n    Not run, since an earlier step failed.`);
      else if (one) queues.get(step)!.push(one);
    }
  }
}

function describeFailure(
  lifecycle: Lifecycle,
  { step, error, requests, case: one }: StepResult,
  run: StepResult[] = [],
  bound = false,
): string {
  const { describe } = services[lifecycle.service];
  const writes = requests
    .filter((request) => describe(request).writes || request.fault)
    .map((request) => `${describe(request).label} (${[request.status, request.fault].filter(Boolean).join(", ")})`);
  const replay = run.flatMap((result) => (result.case ? [`'${idOf(result.case)}'`] : []));
  return [
    one ? idOf(one) : `${lifecycle.name}: ${step}, with no fault`,
    ...error!.message.split("\n").filter(Boolean),
    `Writes: ${writes.join("; ")}`,
    `Replay: npm run sweep -- ${bound ? "--bound " : ""}${replay.join(" ") || `'${lifecycle.name}'`}`,
  ].join("\n    ");
}
