import { execFile } from "node:child_process";
import { promisify } from "node:util";
import type { InState } from "../core/resource/contract";
import { parseUrn } from "../core/runtime/urn";
import type { Bag } from "../core/runtime/values";
import { ownConfig } from "../project";
import { tokenOf } from "./dynamic/context";

const ANSWER_MS = 60_000;

interface Exported {
  deployment: { resources?: { urn: string; type: string; id?: string }[] };
}

let exported: Promise<Exported | undefined> | undefined;

/** `undefined` if the CLI cannot tell. */
function ask<T>(stack: string, ...command: string[]): Promise<T | undefined> {
  const args = [...command, "--non-interactive", `--stack=${stack}`];
  return promisify(execFile)("pulumi", args, { maxBuffer: Number.POSITIVE_INFINITY, timeout: ANSWER_MS })
    .then(({ stdout }) => JSON.parse(stdout) as T)
    .catch(() => undefined);
}

/** The stack's `baremetal:` settings as they are now, less the values of secrets. */
export async function currentConfig(urn: string): Promise<Bag | undefined> {
  const listed = await ask<Bag>(parseUrn(urn).stack, "config", "--json");
  return listed && ownConfig(listed);
}

/** The engine shows a provider one resource at a time, so the rest of the state has to come from the CLI. */
export function inState(urn: string): InState {
  const { project, stack, name } = parseUrn(urn);
  return async (token, id) => {
    exported ??= ask<Exported>(stack, "stack", "export");
    const resources = (await exported)?.deployment.resources ?? [];
    // Another organisation or backend may have a stack of the same name.
    const isOurs = resources.some(
      (one) => one.id === id && parseUrn(one.urn).name === name && parseUrn(one.urn).project === project,
    );
    return isOurs ? resources.some((one) => one.id === id && tokenOf(one.type) === token) : undefined;
  };
}
