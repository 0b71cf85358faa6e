import { spawn } from "node:child_process";
import { text } from "node:stream/consumers";
import { messageOf, ProviderError } from "../core/runtime/errors";
import type { Environment } from "../core/runtime/session";
import { type Bag, child, valueAt } from "../core/runtime/values";
import { decodeSecrets, type ExportedResource } from "../hosts/exported-state";
import { ownConfig, PLUGIN } from "../project";

export const cannotRun = (error: unknown) =>
  new ProviderError(
    `Could not run \`pulumi\`: ${messageOf(error)}. Check that the Pulumi CLI is installed and on the PATH.`,
  );

async function capture(args: string[], env: Environment) {
  const pulumi = spawn("pulumi", args, { env: { ...process.env, ...env }, stdio: ["inherit", "pipe", "inherit"] });
  const exit = new Promise((resolve, reject) => pulumi.on("close", resolve).on("error", reject));
  const [output, code] = await Promise.all([text(pulumi.stdout), exit]).catch((error) => {
    throw cannotRun(error);
  });
  return { output, code };
}

/** Runs a Pulumi command that prints JSON. `json` is absent if it printed none, and its complaint went to the user. */
export async function runPulumi(args: string[], env: Environment = {}): Promise<{ ok: boolean; json: unknown }> {
  const { output, code } = await capture(args, env);
  try {
    // `destroy --exclude-protected` prints nothing when all is protected.
    return { ok: code === 0, json: code === 0 && output.trim() === "" ? {} : JSON.parse(output) };
  } catch {
    return { ok: false, json: undefined };
  }
}

export async function selectedStack(): Promise<string | undefined> {
  const { json } = await runPulumi(["stack", "ls", "--json", "--non-interactive"]).catch(() => ({ json: undefined }));
  return (json as { name: string; current: boolean }[] | undefined)?.find(({ current }) => current)?.name;
}

export const stackFlag = (stack: string | undefined) => (stack ? [`--stack=${stack}`] : []);

async function read(what: string, args: string[], stack: string | undefined): Promise<unknown> {
  const { ok, json } = await runPulumi([...args, ...stackFlag(stack)]);
  if (!ok)
    throw new ProviderError(
      `Could not read the ${what} of ${stack ? `stack "${stack}"` : "the stack"}. Fix the error that Pulumi printed above, and run again.`,
    );
  return json;
}

/** The stack's `baremetal:` settings, secrets included, as text. */
export async function stackConfig(stack: string | undefined, configFile?: string): Promise<Bag> {
  const args = ["config", "--json", "--show-secrets", ...(configFile ? [`--config-file=${configFile}`] : [])];
  return ownConfig((await read("config", args, stack)) as Bag);
}

/** A resource in a stack's state, or in a step of a preview. */
export interface ResourceState extends ExportedResource {
  replaceWith?: string[];
}

/** The URN in a reference to a provider, which has the form "URN::id". */
export const providerUrn = (reference = "") => reference.slice(0, reference.lastIndexOf("::"));

export const isOurProvider = ({ type }: Pick<ResourceState, "type">) => type === `pulumi:providers:${PLUGIN}`;

/** What a preview shows in place of a secret. */
export const MASK = "[secret]";

export interface StackState {
  resources: ResourceState[];
  /** The resources whose create began in a run that was killed. Pulumi keeps these through later runs and a destroy. */
  pendingCreates: ResourceState[];
}

export async function stackState(stack: string | undefined, ...flags: string[]): Promise<StackState> {
  const deployment = decodeSecrets(child(await read("state", ["stack", "export", ...flags], stack), "deployment"));
  const pending = (child(deployment, "pending_operations") ?? []) as { type: string; resource: ResourceState }[];
  return {
    resources: (child(deployment, "resources") ?? []) as ResourceState[],
    pendingCreates: pending.filter(({ type }) => type === "creating").map(({ resource }) => resource),
  };
}

export async function hasPassphrase(stack: string | undefined): Promise<boolean> {
  const exported = await read("state", ["stack", "export"], stack);
  return valueAt(exported, ["deployment", "secrets_providers", "type"]) === "passphrase";
}

/** When the last `up` or import ended that was not killed. A killed run is not in the history, or has no changes there. */
export async function lastRunEnded(stack: string | undefined): Promise<number | undefined> {
  const history = await read("history", ["stack", "history", "--json", "--page-size=0"], stack);
  const ends = (history as { kind: string; endTime?: string; resourceChanges?: Bag }[])
    .filter(({ kind }) => kind !== "refresh" && kind !== "destroy")
    // The history counts whole seconds.
    .flatMap(({ endTime, resourceChanges = {} }) =>
      endTime && Object.keys(resourceChanges).length > 0 ? [Date.parse(endTime) + 1000] : [],
    );
  return ends.length > 0 ? Math.max(...ends) : undefined;
}

/** Fails while another run holds the stack's lock. A preview takes no lock, and a refresh of nothing does. */
export async function assertUnlocked(stack: string | undefined, configFile?: string): Promise<void> {
  const args = [
    "refresh",
    "--yes",
    "--skip-preview",
    "--json",
    "--non-interactive",
    "--target=urn:pulumi:*::*:nothing",
  ];
  const flags = [...stackFlag(stack), ...(configFile ? [`--config-file=${configFile}`] : [])];
  const quiet = { PULUMI_OPTION_CLEAR_PENDING_CREATES: undefined, PULUMI_RUN_PROGRAM: undefined };
  if ((await capture([...args, ...flags], quiet)).code === 0) return;
  throw new ProviderError(
    "Could not lock the stack, so nothing was removed. If the run that holds the lock is dead, run `pulumi cancel`.",
  );
}
