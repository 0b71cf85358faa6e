import { mkdtemp, readFile, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { ProviderError } from "../../core/runtime/errors";
import { JOURNAL_VARIABLE, type SignedEntry } from "../../core/safety/journal";
import { PLAN_VARIABLE } from "../../core/safety/saved-plan";
import { type ResourceState, runPulumi, stackFlag } from "../pulumi";

export interface Request {
  stack: string | undefined;
  refresh: boolean;
  destroy: boolean;
  targets: string[];
  replaces: string[];
}

export interface Step {
  op: string;
  urn: string;
  provider?: string;
  oldState?: ResourceState;
  newState?: ResourceState;
}

export interface Preview {
  steps: Step[];
  warnings: string[];
  /** What the providers planned meanwhile. */
  journal: SignedEntry[];
}

interface Digest {
  steps?: Step[];
  diagnostics?: { severity: string; message: string }[];
}

function argsOf({ stack, refresh, destroy, targets, replaces }: Request): string[] {
  return [
    ...(destroy ? ["destroy", "--preview-only"] : ["preview", "--show-replacement-steps"]),
    "--json",
    ...stackFlag(stack),
    ...(refresh ? ["--refresh"] : []),
    ...targets.map((urn) => `--target=${urn}`),
    ...replaces.map((urn) => `--replace=${urn}`),
  ];
}

/** Runs Pulumi's own preview. One that fails gives no plan, since its list of deletes cannot be trusted. */
export async function runPreview(request: Request): Promise<Preview> {
  const folder = await mkdtemp(join(tmpdir(), "baremetal-plan-"));
  const file = join(folder, "journal");
  try {
    await writeFile(file, "");
    const { ok, json } = await runPulumi(argsOf(request), {
      [JOURNAL_VARIABLE]: file,
      [PLAN_VARIABLE]: undefined,
      PULUMI_ENABLE_STREAMING_JSON_PREVIEW: undefined,
    });
    const { steps = [], diagnostics = [] } = (json ?? {}) as Digest;
    const said = (...severities: string[]) =>
      diagnostics.filter(({ severity }) => severities.includes(severity)).map(({ message }) => message.trim());
    if (!ok) {
      const reasons = [...new Set(said("error", "info#err"))];
      throw new ProviderError(["The preview failed, so there is no plan.", ...reasons].join("\n"));
    }
    const lines = (await readFile(file, "utf8")).split("\n").filter(Boolean);
    return { steps, warnings: said("warning"), journal: lines.map((line) => JSON.parse(line)) };
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}

/** Of a reference to a provider, which is its URN and its id. */
export const providerUrn = (reference = "") => reference.slice(0, reference.lastIndexOf("::"));
