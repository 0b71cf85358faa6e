// `pulumi-baremetal plan`, `apply` and `orphans` for the Automation API.
import { execFile } from "node:child_process";
import { mkdtemp, readFile, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { delimiter, dirname, isAbsolute, join, resolve } from "node:path";
import { promisify } from "node:util";
import type { automation } from "@pulumi/pulumi";
import { JOURNAL_VARIABLE, PREVIEW_VARIABLE } from "../provider/core/safety/journal";
import {
  FLEET_PARALLEL,
  type ListedOrphan,
  needingConfirmation,
  type PlanFile,
} from "../provider/core/safety/plan-file";

export type Effect = PlanFile["effects"][number];
export type Orphan = ListedOrphan;

/** Each option means what the flag of that name means to `pulumi up` or `pulumi destroy`. */
export interface PlanOptions {
  /** Plans for a destroy, with what killed runs left. */
  destroy?: boolean;
  refresh?: boolean;
  runProgram?: boolean;
  target?: string[];
  targetDependents?: boolean;
  exclude?: string[];
  excludeDependents?: boolean;
  excludeProtected?: boolean;
  ignoreProtect?: boolean;
  replace?: string[];
  targetReplace?: string[];
  configFile?: string;
  policyPacks?: string[];
  policyPackConfigs?: string[];
  /** 256 if unset. */
  parallel?: number;
  /** Where to save the plan. A run with this path in `BAREMETAL_PLAN` does the harm that it lists and no other. */
  out?: string;
}

export interface ApplyOptions extends PlanOptions {
  /** Is shown the plan. Returning true runs it, and names its removals. Without it, `apply` acts as `apply --yes`. */
  confirm?(plan: Plan): boolean | Promise<boolean>;
  /** Without `confirm`: also erase what the program no longer declares, or replaces. */
  allowRemovals?: boolean;
  continueOnError?: boolean;
  message?: string;
  /** Hears Pulumi's progress. */
  onOutput?(text: string): void;
}

export interface Plan extends PlanFile {
  /** The table that the command prints, for people. */
  text: string;
  /** What the preview warned of. */
  warnings: string;
}

const COMMAND = join(__dirname, "../../bin/pulumi-baremetal");

const FLAGS = {
  destroy: "destroy",
  refresh: "refresh",
  runProgram: "run-program",
  target: "target",
  targetDependents: "target-dependents",
  exclude: "exclude",
  excludeDependents: "exclude-dependents",
  excludeProtected: "exclude-protected",
  ignoreProtect: "ignore-protect",
  replace: "replace",
  targetReplace: "target-replace",
  configFile: "config-file",
  policyPacks: "policy-pack",
  policyPackConfigs: "policy-pack-config",
  parallel: "parallel",
} satisfies Record<Exclude<keyof PlanOptions, "out">, string>;

function flagsOf<Options>(flags: { [Key in keyof Options]?: string }, options: Options): string[] {
  return (Object.keys(flags) as (keyof Options)[]).flatMap((key) =>
    [options[key] || []].flat().map((value) => (value === true ? `--${flags[key]}` : `--${flags[key]}=${value}`)),
  );
}

/** The options as `preview` and `up` take them. */
function scopeOf(options: PlanOptions): automation.PreviewOptions & automation.UpOptions {
  const { refresh, runProgram, targetDependents, exclude, excludeDependents, configFile } = options;
  const { target = [], replace = [], targetReplace = [], parallel = FLEET_PARALLEL } = options;
  return {
    ...{ refresh, runProgram, targetDependents, exclude, excludeDependents, configFile, parallel },
    policyPacks: options.policyPacks,
    policyPackConfigs: options.policyPackConfigs,
    target: [...target, ...targetReplace],
    replace: [...replace, ...targetReplace],
  };
}

/** The stack with more variables for its commands. Other stacks may share the workspace, and be running. */
function withVariables(stack: automation.Stack, { ignoreProtect }: PlanOptions, more: Record<string, string>) {
  const envVars = {
    ...stack.workspace.envVars,
    ...(ignoreProtect && { PULUMI_OPTION_IGNORE_PROTECT: "true" }),
    ...more,
  };
  const workspace = Object.create(stack.workspace, { envVars: { value: envVars } });
  return Object.create(stack, { workspace: { value: workspace } }) as automation.Stack;
}

/** Only this process can run an inline program, so it previews, and the command judges the steps. */
async function previewInline(stack: automation.Stack, options: PlanOptions, folder: string) {
  const [journal, file] = [join(folder, "journal"), join(folder, "preview.json")];
  await writeFile(journal, "");
  const events: automation.EngineEvent[] = [];
  const variables = { [JOURNAL_VARIABLE]: journal, PULUMI_DISABLE_PROVIDER_PREVIEW: "false" };
  await withVariables(stack, options, variables).preview({
    ...scopeOf(options),
    color: "never",
    onEvent: (event) => events.push(event),
  });
  const steps = events.flatMap(({ resourcePreEvent }) => {
    const { op, urn, provider, old, new: next } = resourcePreEvent?.metadata ?? {};
    return op && op !== "same" ? [{ op, urn, provider, oldState: old, newState: next }] : [];
  });
  const diagnostics = events.flatMap(({ diagnosticEvent }) => diagnosticEvent ?? []);
  await writeFile(file, JSON.stringify({ steps, diagnostics }));
  return { [JOURNAL_VARIABLE]: journal, [PREVIEW_VARIABLE]: file };
}

function environmentOf({ pulumiHome, envVars, pulumiCommand }: automation.Workspace): NodeJS.ProcessEnv {
  const env: NodeJS.ProcessEnv = { ...process.env, ...(pulumiHome && { PULUMI_HOME: pulumiHome }), ...envVars };
  const { command } = pulumiCommand;
  return isAbsolute(command) ? { ...env, PATH: `${dirname(command)}${delimiter}${env.PATH}` } : env;
}

function runCommand(
  { name, workspace }: automation.Stack,
  args: string[],
  env = {},
  onOutput?: (text: string) => void,
) {
  const running = promisify(execFile)(process.execPath, [COMMAND, ...args, `--stack=${name}`], {
    cwd: workspace.workDir,
    env: { ...environmentOf(workspace), ...env },
    maxBuffer: Number.POSITIVE_INFINITY,
  });
  running.child.stdin?.end();
  if (onOutput) running.child.stdout?.on("data", onOutput);
  return running.catch((error) => {
    // Pulumi tells on standard output why a resource failed.
    const said = args[0] === "apply" ? `${error.stdout}${error.stderr}` : error.stderr;
    throw new Error(said?.trim() || error.message);
  });
}

async function inFolder<T>(work: (folder: string) => Promise<T>): Promise<T> {
  const folder = await mkdtemp(join(tmpdir(), "baremetal-plan-"));
  try {
    return await work(folder);
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}

/** Lists all that the next `up` or `destroy` would erase or interrupt, deletes included. It changes nothing. */
export function plan(stack: automation.Stack, options: PlanOptions = {}): Promise<Plan> {
  return inFolder(async (folder) => {
    const isInline = stack.workspace.program !== undefined;
    if (isInline && options.destroy && options.runProgram) {
      throw new Error("A planned destroy cannot run an inline program. Leave out runProgram.");
    }
    const previewed = isInline && !options.destroy ? await previewInline(stack, options, folder) : {};
    const out = resolve(options.out ?? join(folder, "plan.json"));
    const { stdout, stderr } = await runCommand(stack, ["plan", `--out=${out}`, ...flagsOf(FLAGS, options)], previewed);
    return { ...JSON.parse(await readFile(out, "utf8")), text: stdout, warnings: stderr };
  });
}

const listed = (phrases: string[]) => phrases.map((phrase) => `  ${phrase}\n`).join("");

/** Plans, asks `confirm`, and runs `up` or `destroy` bound to that plan. `applied` is false if `confirm` declined. */
export async function apply(stack: automation.Stack, options: ApplyOptions = {}): Promise<Plan & { applied: boolean }> {
  const { confirm, allowRemovals, continueOnError, message, onOutput } = options;
  const planned = await plan(stack, options);
  const { text: _text, warnings: _warnings, ...content } = planned;
  const saved = JSON.stringify(content);
  if (confirm && !(await confirm(planned))) return { ...planned, applied: false };
  const { poweredOn, removals } = needingConfirmation(planned, allowRemovals);
  if (!confirm && poweredOn.length > 0) {
    throw new Error(
      `Nothing was changed: these machines were already powered on when Ironic first reached them.\n${listed(poweredOn)}` +
        "Check each BMC's address. Then set alreadyDeployed: false on the Node, or give confirm.",
    );
  }
  if (!confirm && removals.length > 0) {
    throw new Error(
      `Nothing was changed: nobody has named these removals.\n${listed(removals)}` +
        "If you intend them, give allowRemovals or confirm. A resource that the program no longer declares can also be listed in baremetal:remove.",
    );
  }
  await inFolder(async (folder) => {
    const file = join(folder, "plan.json");
    await writeFile(file, saved);
    if (options.destroy) {
      // Only the command removes what killed runs left.
      const flags = flagsOf({ ...FLAGS, continueOnError: "continue-on-error", message: "message" }, options);
      await runCommand(stack, ["apply", "--yes", `--plan=${file}`, ...flags], {}, onOutput);
    } else {
      const bound = withVariables(stack, options, { BAREMETAL_PLAN: file });
      await bound.up({ ...scopeOf(options), continueOnError, message, onOutput });
    }
  });
  return { ...planned, applied: true };
}

/** What carries the stack's mark and is not in its state. It changes nothing. */
export async function orphans(
  stack: automation.Stack,
  options: Pick<PlanOptions, "configFile"> = {},
): Promise<Orphan[]> {
  const { stdout } = await runCommand(stack, [
    "orphans",
    "--json",
    ...flagsOf({ configFile: FLAGS.configFile }, options),
  ]);
  return JSON.parse(stdout);
}
