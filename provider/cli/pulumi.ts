import { spawn } from "node:child_process";
import { text } from "node:stream/consumers";
import { messageOf, ProviderError } from "../core/runtime/errors";
import type { Environment } from "../core/runtime/session";
import { type Bag, child } from "../core/runtime/values";
import { ownConfig } from "../project";

/** Runs a Pulumi command that prints JSON. `json` is absent if it printed none, and its complaint went to the user. */
export async function runPulumi(args: string[], env: Environment = {}): Promise<{ ok: boolean; json: unknown }> {
  // Pulumi may ask for the stack's passphrase.
  const pulumi = spawn("pulumi", args, { env: { ...process.env, ...env }, stdio: ["inherit", "pipe", "inherit"] });
  const exit = new Promise((resolve, reject) => pulumi.on("close", resolve).on("error", reject));
  const [output, code] = await Promise.all([text(pulumi.stdout), exit]).catch((error) => {
    throw new ProviderError(`Could not run \`pulumi\`: ${messageOf(error)}`);
  });
  try {
    return { ok: code === 0, json: JSON.parse(output) };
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
  if (!ok) throw new ProviderError(`Could not read the ${what} of ${stack ? `stack "${stack}"` : "the stack"}.`);
  return json;
}

/** The stack's `baremetal:` settings, secrets included, as text. */
export async function stackConfig(stack: string | undefined): Promise<Bag> {
  return ownConfig((await read("config", ["config", "--json", "--show-secrets"], stack)) as Bag);
}

/** A resource in a stack's state, or in a step of a preview. */
export interface ResourceState {
  urn: string;
  type: string;
  id?: string;
  /** The provider's URN and id. */
  provider?: string;
  inputs?: Bag;
  outputs?: Bag;
  external?: boolean;
  retainOnDelete?: boolean;
  deletedWith?: string;
}

export async function stackResources(stack: string | undefined, ...flags: string[]): Promise<ResourceState[]> {
  const exported = await read("state", ["stack", "export", ...flags], stack);
  return (child(child(exported, "deployment"), "resources") ?? []) as ResourceState[];
}
