// `pulumi-baremetal plan` for the Automation API.
import { execFile } from "node:child_process";
import { mkdtemp, readFile, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { delimiter, dirname, isAbsolute, join, resolve } from "node:path";
import { promisify } from "node:util";
import type { automation } from "@pulumi/pulumi";
import type { ListedEffect } from "../provider/core/resource/effect";
import { JOURNAL_VARIABLE, PREVIEW_VARIABLE } from "../provider/core/safety/journal";

export type Effect = ListedEffect;

export interface PlanOptions {
  /** Plans for `up({ refresh: true })`. */
  refresh?: boolean;
  /** Plans for `destroy()`. */
  destroy?: boolean;
  /** Plans for these URNs alone. */
  target?: string[];
  /** Plans for replacing these URNs. */
  replace?: string[];
  /** Where to save the plan. A run with this path in `BAREMETAL_PLAN` does the harm that it lists and no other. */
  out?: string;
}

export interface Plan {
  format: number;
  stack: string;
  effects: Effect[];
  /** The table that the command prints, for people. */
  text: string;
  /** What the preview warned of. */
  warnings: string;
}

const COMMAND = join(__dirname, "../../bin/pulumi-baremetal");

/** Only this process can run an inline program, so it previews, and the command judges the steps. */
async function previewInline(stack: automation.Stack, options: PlanOptions, folder: string) {
  const [journal, file] = [join(folder, "journal"), join(folder, "preview.json")];
  await writeFile(journal, "");
  const envVars = { ...stack.workspace.envVars, [JOURNAL_VARIABLE]: journal };
  // Other stacks may share the workspace, and be running.
  const workspace = Object.create(stack.workspace, { envVars: { value: envVars } });
  const journalled: automation.Stack = Object.create(stack, { workspace: { value: workspace } });
  const events: automation.EngineEvent[] = [];
  const { refresh, target, replace } = options;
  await journalled.preview({ refresh, target, replace, color: "never", onEvent: (event) => events.push(event) });
  const steps = events.flatMap(({ resourcePreEvent }) => {
    const step = resourcePreEvent?.metadata;
    return step ? [{ op: step.op, urn: step.urn, oldState: step.old, newState: step.new }] : [];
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

/** Lists all that the next `up` or `destroy` would erase or interrupt, deletes included. It changes nothing. */
export async function plan(stack: automation.Stack, options: PlanOptions = {}): Promise<Plan> {
  const { workspace } = stack;
  const folder = await mkdtemp(join(tmpdir(), "baremetal-plan-"));
  try {
    const previewed = workspace.program && !options.destroy ? await previewInline(stack, options, folder) : {};
    const out = resolve(options.out ?? join(folder, "plan.json"));
    const args = [
      ...["plan", `--stack=${stack.name}`, `--out=${out}`],
      ...(["refresh", "destroy"] as const).flatMap((flag) => (options[flag] ? [`--${flag}`] : [])),
      ...(["target", "replace"] as const).flatMap((flag) => (options[flag] ?? []).map((urn) => `--${flag}=${urn}`)),
    ];
    const env = { ...environmentOf(workspace), ...previewed };
    const { stdout, stderr } = await promisify(execFile)(process.execPath, [COMMAND, ...args], {
      cwd: workspace.workDir,
      env,
      maxBuffer: Number.POSITIVE_INFINITY,
    }).catch((error) => {
      throw new Error(error.stderr?.trim() || error.message);
    });
    return { ...JSON.parse(await readFile(out, "utf8")), text: stdout, warnings: stderr };
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}
