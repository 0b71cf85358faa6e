import { mkdtemp, readFile, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { stripVTControlCharacters } from "node:util";
import { ProviderError } from "../../core/runtime/errors";
import { parseUrn } from "../../core/runtime/urn";
import { hasUnknown } from "../../core/runtime/values";
import { JOURNAL_VARIABLE, PREVIEW_VARIABLE, type SignedEntry } from "../../core/safety/journal";
import { isOurProvider, providerUrn, type ResourceState, runPulumi } from "../pulumi";
import type { Request } from "./request";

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

/** Variables that would keep the engine from previewing through the provider, or change what it prints. */
const UNSET = {
  PULUMI_DISABLE_PROVIDER_PREVIEW: undefined,
  PULUMI_ENABLE_STREAMING_JSON_PREVIEW: undefined,
  PULUMI_OPTION_SKIP_PREVIEW: undefined,
};

const argsOf = ({ destroy, flags }: Pick<Request, "destroy" | "flags">) => [
  ...(destroy ? ["destroy", "--preview-only"] : ["preview", "--show-replacement-steps"]),
  "--json",
  ...flags,
];

function said({ diagnostics = [] }: Digest, ...severities: string[]): string[] {
  // A compiler colours its errors, and the colour codes would be shown escaped.
  return diagnostics
    .filter(({ severity }) => severities.includes(severity))
    .map(({ message }) => stripVTControlCharacters(message).trim());
}

async function previewOf(digest: Digest, journal: string): Promise<Preview> {
  const lines = (await readFile(journal, "utf8")).split("\n").filter(Boolean);
  return {
    steps: digest.steps ?? [],
    warnings: said(digest, "warning"),
    journal: lines.map((line) => JSON.parse(line)),
  };
}

/** The engine calls no provider whose config holds an unknown value, so such a preview would show no harm at all. */
function assertPreviewed({ steps }: Preview): void {
  for (const { urn, newState } of steps) {
    const unknown = Object.entries(newState?.inputs ?? {}).filter(([, value]) => hasUnknown(value));
    if (!newState || !isOurProvider(newState) || unknown.length === 0) continue;
    const unseen = new Set(steps.filter(({ provider }) => providerUrn(provider) === urn).map((step) => step.urn));
    if (unseen.size === 0) continue;
    throw new ProviderError(
      `There is no plan: the Provider "${parseUrn(urn).name}" has no known value for ${unknown.map(([key]) => key).join(" and ")}, ` +
        `so Pulumi previewed nothing through it, and cannot tell what happens to its ${unseen.size === 1 ? "resource" : `${unseen.size} resources`}. ` +
        "Run `pulumi up --target` on the resource that supplies that value, and plan again.",
    );
  }
}

/** The steps of a preview, and why it failed, if it did. */
export async function attemptPreview(request: Pick<Request, "destroy" | "flags">) {
  const folder = await mkdtemp(join(tmpdir(), "baremetal-plan-"));
  const journal = join(folder, "journal");
  try {
    await writeFile(journal, "");
    const { ok, json = {} } = await runPulumi(argsOf(request), { ...UNSET, [JOURNAL_VARIABLE]: journal });
    const failures = ok ? undefined : [...new Set(said(json as Digest, "error", "info#err"))];
    return { preview: await previewOf(json as Digest, journal), failures };
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}

/** Runs Pulumi's own preview. One that fails gives no plan, since its list of deletes cannot be trusted. */
export async function runPreview(request: Request): Promise<Preview> {
  const { [PREVIEW_VARIABLE]: steps, [JOURNAL_VARIABLE]: written } = process.env;
  const { preview, failures } =
    steps && written
      ? { preview: await previewOf(JSON.parse(await readFile(steps, "utf8")), written), failures: undefined }
      : await attemptPreview(request);
  if (failures) throw new ProviderError(["The preview failed, so there is no plan.", ...failures].join("\n"));
  assertPreviewed(preview);
  return preview;
}
