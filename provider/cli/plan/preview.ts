import { mkdtemp, readFile, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { ProviderError } from "../../core/runtime/errors";
import { JOURNAL_VARIABLE, PREVIEW_VARIABLE, type SignedEntry } from "../../core/safety/journal";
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

function said({ diagnostics = [] }: Digest, ...severities: string[]): string[] {
  return diagnostics.filter(({ severity }) => severities.includes(severity)).map(({ message }) => message.trim());
}

async function previewOf(digest: Digest, journal: string): Promise<Preview> {
  const lines = (await readFile(journal, "utf8")).split("\n").filter(Boolean);
  return {
    steps: digest.steps ?? [],
    warnings: said(digest, "warning"),
    journal: lines.map((line) => JSON.parse(line)),
  };
}

/** Runs Pulumi's own preview. One that fails gives no plan, since its list of deletes cannot be trusted. */
export async function runPreview(request: Request): Promise<Preview> {
  const { [PREVIEW_VARIABLE]: steps, [JOURNAL_VARIABLE]: written } = process.env;
  if (steps && written) return previewOf(JSON.parse(await readFile(steps, "utf8")), written);

  const folder = await mkdtemp(join(tmpdir(), "baremetal-plan-"));
  const journal = join(folder, "journal");
  try {
    await writeFile(journal, "");
    const env = { [JOURNAL_VARIABLE]: journal, PULUMI_ENABLE_STREAMING_JSON_PREVIEW: undefined };
    const { ok, json = {} } = await runPulumi(argsOf(request), env);
    if (ok) return await previewOf(json as Digest, journal);
    const reasons = new Set(said(json as Digest, "error", "info#err"));
    throw new ProviderError(["The preview failed, so there is no plan.", ...reasons].join("\n"));
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}

/** Of a reference to a provider, which is its URN and its id. */
export const providerUrn = (reference = "") => reference.slice(0, reference.lastIndexOf("::"));
