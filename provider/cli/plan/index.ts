import { writeFile } from "node:fs/promises";
import { type ListedEffect, sentenceOf } from "../../core/resource/effect";
import { messageOf, ProviderError } from "../../core/runtime/errors";
import type { Log } from "../../core/runtime/operation";
import type { SignedEntry } from "../../core/safety/journal";
import type { PlanFile } from "../../core/safety/plan-file";
import { PLAN_FORMAT } from "../../core/safety/saved-plan";
import { WipeLimit } from "../../core/safety/wipe-limit";
import { askForPassphrase } from "../ask";
import { type Command, type Invocation, type Option, UsageError } from "../command";
import { listOf } from "../orphans";
import { searchStack } from "../orphans/of-stack";
import { isRemoved, type Orphan, planOrphans, removalsOf } from "../orphans/sites";
import { Stack } from "../stack";
import { planDeletes } from "./deletes";
import { runPreview, type Step } from "./preview";
import { report, sorted } from "./report";
import { type Request, requestOf, SCOPE } from "./request";

/** What each value of `--fail-on` fails on. */
const FAIL_ON = new Map([
  ["erase", ["erase"]],
  ["interrupt", ["erase", "interrupt"]],
]);

export const PLAN_OPTIONS: Record<string, Option> = {
  destroy: { help: "for `pulumi destroy`, and what killed runs left" },
  ...SCOPE,
  json: { help: "print the plan as JSON in place of the table" },
  out: { value: "FILE", help: "save the plan" },
  "fail-on": { value: "HARM", help: 'exit with 3 on any "erase", or on any "interrupt" or erase' },
};

/** Whether a plan meets `--fail-on`. */
export function failOn({ values }: Invocation): (plan: PlanFile) => boolean {
  const harms = values("fail-on").flatMap((harm) => {
    const meant = FAIL_ON.get(harm);
    if (!meant) throw new UsageError(`--fail-on takes "erase" or "interrupt", not ${JSON.stringify(harm)}`);
    return meant;
  });
  return ({ effects }) => effects.some(({ harm }) => harms.includes(harm));
}

/** Each provider has a limit of its own. */
function excessOf(journal: SignedEntry[]): string | undefined {
  const limits = new Map<string, WipeLimit>();
  for (const entry of journal) {
    if ("guards" in entry) limits.set(entry.provider, new WipeLimit(entry.guards.maxWipesPerRun as number | undefined));
  }
  for (const entry of journal) if ("effect" in entry) limits.get(entry.provider)?.count(entry.effect);
  return [...limits.values()].map(({ excess }) => excess).find(Boolean);
}

/** The preview's warnings, without those that only repeat a row of the plan's table. */
function otherWarnings(warnings: string[], effects: ListedEffect[]): string[] {
  const sentences = new Set(effects.map(sentenceOf));
  return [...new Set(warnings.map((text) => text.replace(/^warning: /, "")))].filter((text) => !sentences.has(text));
}

/** What a whole destroy removes beside its state. A server on which a killed run was at work must be searched. */
async function leftByKilledRuns(stack: Stack, warnings: string[]): Promise<Orphan[]> {
  const { orphans, gaps } = await searchStack(stack);
  const suspect = gaps.find((gap) => gap.suspect);
  if (suspect) {
    throw new ProviderError(
      `There is no plan, since it cannot list what a killed run left. ${suspect.message}\n` +
        "To go on without finding those objects, run `pulumi refresh --clear-pending-creates`, or a plain `pulumi destroy`.",
    );
  }
  warnings.push(...gaps.map(({ message }) => message));
  const kept = orphans.filter((orphan) => !isRemoved(orphan)).length;
  if (kept > 0) {
    warnings.push(
      `${kept === 1 ? "1 object stays" : `${kept} objects stay`} with this stack's mark and in no state. \`pulumi-baremetal orphans\` says why.`,
    );
  }
  return orphans.filter(isRemoved);
}

async function orphanEffects(orphans: Orphan[], log: Log): Promise<SignedEntry[]> {
  const journal: SignedEntry[] = [];
  for (const site of new Set(orphans.map((orphan) => orphan.site))) {
    const mine = orphans.filter((orphan) => orphan.site === site);
    await planOrphans(site, mine, (entry) => journal.push({ ...entry, provider: site.provider ?? "" }), log);
  }
  return journal;
}

const effectsIn = (journal: SignedEntry[]) =>
  journal.flatMap((entry) => ("effect" in entry ? [{ ...entry.effect, unnamed: entry.unnamed }] : []));

/** A worst-case effect may know its node only by UUID. This identifies the node as its other effects do, so that it counts once. */
function identified(journal: SignedEntry[]): SignedEntry[] {
  const objects = new Map(
    effectsIn(journal).flatMap(({ object }) => (object.id ? [[`${object.noun} ${object.id}`, object]] : [])),
  );
  return journal.map((entry) => {
    if (!("effect" in entry) || entry.effect.object.id) return entry;
    const { noun, name } = entry.effect.object;
    const object = noun === "node" && objects.get(`${noun} ${name}`);
    return object ? { ...entry, effect: { ...entry.effect, object } } : entry;
  });
}

/** Makes the plan, prints it, and saves it if asked to. */
export async function makePlan(
  { values, has, print, note }: Invocation,
  request: Request,
  stack: Stack,
): Promise<{ plan: PlanFile; steps: Step[] }> {
  const preview = await runPreview(request);
  const warnings = [...preview.warnings];
  const log: Log = (severity, text) => severity === "warning" && warnings.push(text);
  const orphans = request.destroy && request.whole ? await leftByKilledRuns(stack, warnings) : [];
  const ofOrphans = await orphanEffects(orphans, log);
  const ofState = identified(await planDeletes(preview, request, stack, removalsOf(orphans), log));
  const listed = [
    ...effectsIn(ofOrphans).map((effect) => ({ ...effect, purpose: "left by a killed run" })),
    ...effectsIn(ofState),
  ];
  const plan: PlanFile = {
    format: PLAN_FORMAT,
    ...(await stack.names(preview.steps[0]?.urn)),
    effects: sorted([...new Map(listed.map((effect) => [JSON.stringify(effect), effect])).values()]),
    ...(orphans.length > 0 && { orphans: listOf(orphans, stack) }),
  };
  const journal = [...ofOrphans, ...ofState];

  for (const warning of otherWarnings(warnings, effectsIn(journal))) note(`warning: ${warning}`);
  print(has("json") ? JSON.stringify(plan, undefined, 2) : report(plan));
  const excess = excessOf(journal);
  if (excess) throw new ProviderError(excess);
  const out = values("out").at(-1);
  if (out !== undefined) await savePlan(plan, out);
  return { plan, steps: preview.steps };
}

export function savePlan(plan: PlanFile, file: string): Promise<void> {
  return writeFile(file, `${JSON.stringify(plan, undefined, 2)}\n`).catch((error) => {
    throw new ProviderError(`Could not save the plan: ${messageOf(error)}. Give --out a file that you may write.`);
  });
}

export const plan: Command = {
  summary: "list all that `pulumi up` or `pulumi destroy` would erase or interrupt",
  description: [
    "Runs Pulumi's preview of the project here, and lists each machine, volume and guest that the run would erase or",
    "interrupt, and why. Deletes are included. It changes nothing on any server.",
    "Save it with --out, and `BAREMETAL_PLAN=FILE pulumi up` erases and interrupts only what the plan lists.",
  ].join("\n"),
  options: PLAN_OPTIONS,
  connects: false,
  async run(invocation) {
    const [fails, request] = [failOn(invocation), requestOf(invocation)];
    await askForPassphrase(request.stack);
    const { plan } = await makePlan(invocation, request, new Stack(request.stack, request.configFile));
    return fails(plan) ? 3 : 0;
  },
};
