import { execFile } from "node:child_process";
import { promisify } from "node:util";
import type { InState } from "../core/resource/contract";
import { parseUrn } from "../core/runtime/urn";
import { tokenOf } from "./dynamic/context";

const EXPORT_MS = 60_000;

interface Exported {
  deployment: { resources?: { urn: string; type: string; id?: string }[] };
}

let exported: Promise<Exported | undefined> | undefined;

/** The engine shows a provider one resource at a time, so the rest of the state has to come from the CLI. */
export function inState(urn: string): InState {
  const { project, stack, name } = parseUrn(urn);
  return async (token, id) => {
    const args = ["stack", "export", "--non-interactive", `--stack=${stack}`];
    exported ??= promisify(execFile)("pulumi", args, { maxBuffer: Number.POSITIVE_INFINITY, timeout: EXPORT_MS })
      .then(({ stdout }) => JSON.parse(stdout) as Exported)
      .catch(() => undefined);
    const resources = (await exported)?.deployment.resources ?? [];
    // Another organisation or backend may have a stack of the same name.
    const isOurs = resources.some(
      (one) => one.id === id && parseUrn(one.urn).name === name && parseUrn(one.urn).project === project,
    );
    return isOurs ? resources.some((one) => one.id === id && tokenOf(one.type) === token) : undefined;
  };
}
