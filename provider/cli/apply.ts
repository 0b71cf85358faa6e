import { mkdtemp, readFile, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { ProviderError } from "../core/runtime/errors";
import { parseUrn } from "../core/runtime/urn";
import { needingConfirmation, type PlanFile } from "../core/safety/plan-file";
import { PLAN_VARIABLE, SavedPlan } from "../core/safety/saved-plan";
import { askForPassphrase, confirm } from "./ask";
import { type Command, type Invocation, UsageError } from "./command";
import { runInForeground } from "./foreground";
import { kindOf } from "./orphans";
import { searchStack } from "./orphans/of-stack";
import { type Failure, type Orphan, removeOrphans } from "./orphans/sites";
import { failOn, makePlan, PLAN_OPTIONS, savePlan } from "./plan";
import { isOurs } from "./plan/deletes";
import type { Step } from "./plan/preview";
import { report } from "./plan/report";
import { flagsOf, type PassedOption, type Request, requestOf, withSlotsFor } from "./plan/request";
import { assertUnlocked } from "./pulumi";
import { Stack } from "./stack";
import { oneLine } from "./table";

/** Pulumi's flags that do not change what is harmed, and go to the run alone. */
const OF_THE_RUN: Record<string, PassedOption> = {
  "continue-on-error": { help: "go on with the other resources after a failure" },
  message: { value: "TEXT", short: "m", help: "a message for the stack's history" },
  "expect-no-changes": { only: "up", help: "fail if anything changes" },
  diff: { help: "show each resource's diff" },
  color: { value: "WHEN", help: "always, never, raw or auto" },
  "non-interactive": { help: "never ask, and show progress line by line" },
  "show-sames": { help: "also show the resources that do not change" },
  "show-replacement-steps": { help: "show a replacement's create and delete apart" },
  "suppress-outputs": { help: "do not show the stack's outputs" },
  "suppress-progress": { help: "do not show progress dots" },
};

const MOST_NAMED = 20;
const bulleted = (lines: string[]) => [
  ...lines.slice(0, MOST_NAMED).map((line) => `  ${oneLine(line)}`),
  ...(lines.length > MOST_NAMED ? [`  and ${lines.length - MOST_NAMED} more`] : []),
];

/** `--yes` names no removal, and does not confirm that a machine which was found powered on may be erased. */
function assertNeedsNoPerson(plan: PlanFile, allowRemovals: boolean): void {
  const { poweredOn, removals } = needingConfirmation(plan, allowRemovals);
  const refuse = (reason: string, phrases: string[], remedy: string) => {
    if (phrases.length === 0) return;
    throw new ProviderError(
      [`Nothing was changed: ${reason}, and this run would`, ...bulleted(phrases), remedy].join("\n"),
    );
  };
  refuse(
    "these machines were already powered on when Ironic first reached them",
    poweredOn,
    "Check each BMC's address. Then set alreadyDeployed: false on the Node, or confirm it in a terminal without --yes.",
  );
  refuse(
    "--yes names no removal",
    removals,
    "If you intend that, add --allow-removals, or confirm it in a terminal without --yes. A resource that the program no longer declares can also be listed in baremetal:remove.",
  );
}

/** Pulumi's own preview is not shown, so this tells a person what else they confirm. */
function changesOf(steps: Step[]): string {
  const counts = ["create", "import", "update", "replace", "delete"].flatMap((op) => {
    const count = steps.filter((step) => step.op === op).length;
    return count > 0 ? [`${op} ${count}`] : [];
  });
  const foreign = steps
    .map(({ op, urn }) => ({ op, ...parseUrn(urn) }))
    .filter(
      ({ op, token }) => ["delete", "replace"].includes(op) && !isOurs({ type: token }) && !token.startsWith("pulumi:"),
    )
    .map(({ op, token, name }) => `${op} ${token} "${name}"`);
  return [
    counts.length > 0
      ? `Of all the stack's resources, Pulumi will ${counts.join(", ")}.`
      : "Pulumi will change no resource.",
    ...(foreign.length > 0
      ? ["The plan does not cover these, which are not this provider's:", ...bulleted(foreign)]
      : []),
  ].join("\n");
}

async function readPlan(file: string, stack: Stack): Promise<PlanFile> {
  SavedPlan.load({ [PLAN_VARIABLE]: file })?.assertOf({ ...(await stack.names()), token: "", name: "" });
  return JSON.parse(new TextDecoder().decode(await readFile(file)));
}

/** The orphans that the plan lists, as they are now. A run that is still alive has left nothing, so the lock must be free. */
async function orphansOf({ orphans: listed = [] }: PlanFile, { stack, configFile, destroy, whole }: Request) {
  if (listed.length === 0 || !destroy || !whole) return [];
  await assertUnlocked(stack, configFile);
  const { orphans, gaps } = await searchStack(new Stack(stack, configFile));
  const suspect = gaps.find((gap) => gap.suspect);
  if (suspect) throw new ProviderError(`Nothing was removed. ${suspect.message}`);
  const keys = ["type", "id", "server", "cleanup"] as const;
  return orphans.filter((orphan) => listed.some((one) => keys.every((key) => one[key] === orphan[key])));
}

const titleOf = (orphan: Orphan) => oneLine(`${kindOf(orphan)} ${orphan.name}`);

async function clearAway(orphans: Orphan[], file: string, { note }: Invocation): Promise<Failure[]> {
  const removals = [...new Set(orphans.map(({ site }) => site))].map((site) =>
    removeOrphans(
      { ...site, env: { ...site.env, [PLAN_VARIABLE]: file } },
      orphans.filter((orphan) => orphan.site === site),
      (orphan, text) => note(`${titleOf(orphan)}: ${oneLine(text)}`),
    ),
  );
  return (await Promise.all(removals)).flat();
}

/** Orphans are removed first, since they may depend on resources in state. An orphan that such a resource depends on is removed last. */
async function runBound(plan: PlanFile, request: Request, flags: string[], invocation: Invocation): Promise<number> {
  const folder = await mkdtemp(join(tmpdir(), "baremetal-apply-"));
  try {
    const file = join(folder, "plan.json");
    await savePlan(plan, file);
    const heldUp = await clearAway(await orphansOf(plan, request), file, invocation);
    const args = [request.destroy ? "destroy" : "up", "--yes", "--skip-preview", ...request.flags, ...flags];
    const { code, signalled } = await runInForeground(args, { [PLAN_VARIABLE]: file });
    const left = signalled
      ? heldUp
      : await clearAway(
          heldUp.map(({ orphan }) => orphan),
          file,
          invocation,
        );
    for (const { orphan, message } of left) invocation.note(`error: ${titleOf(orphan)} was not removed. ${message}`);
    return code || (left.length > 0 ? 1 : 0);
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}

export const apply: Command = {
  summary: "plan, ask, and run `pulumi up` or `pulumi destroy` bound to that plan",
  description: [
    "Makes the plan that `pulumi-baremetal plan` makes, shows it, and asks. Then it runs Pulumi, which may erase or interrupt",
    "only what the plan lists. With --destroy it also removes what killed runs left. The exit code is Pulumi's.",
  ].join("\n"),
  options: {
    yes: { short: "y", help: "do not ask; needed where there is no terminal" },
    "allow-removals": { help: "with --yes: also erase what the program no longer declares, or replaces" },
    plan: { value: "FILE", help: "run this saved plan, and make no new one" },
    ...PLAN_OPTIONS,
    ...OF_THE_RUN,
  },
  connects: false,
  async run(invocation) {
    const { has, values, print, note } = invocation;
    const [fails, request, flags] = [failOn(invocation), requestOf(invocation), flagsOf(OF_THE_RUN, invocation)];
    if (!has("yes") && (!process.stdin.isTTY || has("non-interactive"))) {
      throw new UsageError("There is no terminal to ask on, so give --yes");
    }
    const [stack, file] = [new Stack(request.stack, request.configFile), values("plan").at(-1)];
    if (file !== undefined && has("out")) throw new UsageError("--plan and --out cannot be given together");
    if (file === undefined && process.env[PLAN_VARIABLE] !== undefined) {
      note(
        `warning: apply makes a plan of its own, and does not use ${PLAN_VARIABLE}. To run a saved plan, give --plan.`,
      );
    }
    if (!has("non-interactive")) await askForPassphrase(stack.name);
    const { plan, steps } =
      file === undefined
        ? await makePlan(invocation, request, stack)
        : { plan: await readPlan(resolve(file), stack), steps: undefined };
    if (steps) note(changesOf(steps));
    else print(has("json") ? JSON.stringify(plan, undefined, 2) : report(plan));
    if (fails(plan)) return 3;

    if (!has("yes")) {
      const question = `${request.destroy ? "Destroy" : "Update"} the stack ${plan.stack}?`;
      if (!(await confirm(question))) throw new ProviderError("Not confirmed, so nothing was changed.");
    } else if (file === undefined) {
      assertNeedsNoPerson(plan, has("allow-removals"));
    }
    const ours = steps?.filter(({ urn }) => isOurs({ type: parseUrn(urn).token })) ?? plan.effects;
    return runBound(plan, withSlotsFor(ours.length, request), flags, invocation);
  },
};
