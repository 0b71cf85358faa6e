import { writeFile } from "node:fs/promises";
import { type ListedEffect, sentenceOf } from "../../core/resource/effect";
import { messageOf, ProviderError } from "../../core/runtime/errors";
import { parseUrn } from "../../core/runtime/urn";
import type { SignedEntry } from "../../core/safety/journal";
import { PLAN_FORMAT } from "../../core/safety/saved-plan";
import { WipeLimit } from "../../core/safety/wipe-limit";
import { type Command, type Invocation, UsageError } from "../command";
import { selectedStack } from "../pulumi";
import { type Preview, type Request, runPreview } from "./preview";
import { report, sorted } from "./report";

/** What each value of `--fail-on` fails on. */
const FAIL_ON = new Map([
  ["erase", ["erase"]],
  ["interrupt", ["erase", "interrupt"]],
]);

function requestOf({ values, has }: Invocation): Request {
  if (has("destroy") && has("replace")) throw new UsageError("--destroy and --replace cannot be given together");
  return {
    stack: values("stack").at(-1),
    refresh: has("refresh"),
    destroy: has("destroy"),
    targets: values("target"),
    replaces: values("replace"),
  };
}

/** The preview of destroying an empty stack has no step to tell its name by. */
async function stackOf({ steps: [step] }: Preview, { stack }: Request): Promise<{ stack: string; project?: string }> {
  if (step) return { stack: parseUrn(step.urn).stack, project: parseUrn(step.urn).project };
  return { stack: (stack ?? (await selectedStack()) ?? "").replace(/.*\//, "") };
}

/** Each provider has a limit of its own. */
function excessOf(journal: SignedEntry[]): string | undefined {
  const limits = new Map<string, WipeLimit>();
  for (const entry of journal) {
    if ("guards" in entry) limits.set(entry.provider, new WipeLimit(entry.guards.maxWipesPerRun as number | undefined));
  }
  for (const entry of journal) if ("effect" in entry) limits.get(entry.provider)?.count(entry.effect);
  return [...limits.values()].map(({ excess }) => excess).find(Boolean);
}

/** The table says what the effects' own sentences do. */
function otherWarnings(warnings: string[], effects: ListedEffect[]): string[] {
  const sentences = new Set(effects.map(sentenceOf));
  return [...new Set(warnings.map((text) => text.replace(/^warning: /, "")))].filter((text) => !sentences.has(text));
}

export const plan: Command = {
  summary: "list all that `pulumi up` or `pulumi destroy` would erase or interrupt",
  description: [
    "Runs Pulumi's preview of the project here, and lists each machine, volume and guest that the run would erase or",
    "interrupt, and why. Deletes are included. It changes nothing.",
    "Save it with --out, and `BAREMETAL_PLAN=FILE pulumi up` does the harm that it lists and no other.",
  ].join("\n"),
  options: {
    stack: { value: "NAME", short: "s", help: "the stack, if not the selected one" },
    refresh: { help: "plan for `pulumi up --refresh`" },
    destroy: { help: "plan for `pulumi destroy`" },
    target: { value: "URN", help: "plan for this resource alone; may be repeated" },
    replace: { value: "URN", help: "plan for replacing this resource; may be repeated" },
    json: { help: "print JSON in place of the table" },
    out: { value: "FILE", help: "save the plan" },
    "fail-on": { value: "HARM", help: 'exit with 3 on any "erase", or on any "interrupt" or erase' },
  },
  connects: false,
  async run(invocation) {
    const { values, has, print, note } = invocation;
    const failOn = values("fail-on").flatMap((harm) => {
      const harms = FAIL_ON.get(harm);
      if (!harms) throw new UsageError(`--fail-on takes "erase" or "interrupt", not ${JSON.stringify(harm)}`);
      return harms;
    });
    const request = requestOf(invocation);
    // The resources load while the engine works.
    const [preview, { planDeletes }] = await Promise.all([runPreview(request), import("./deletes")]);
    const deletes = await planDeletes(preview, request.stack);
    const journal = [...preview.journal, ...deletes.journal];
    const planned = journal.filter((entry) => "effect" in entry);
    const unique = new Map(planned.map(({ effect }) => [JSON.stringify(effect), effect]));
    const effects = sorted([...unique.values()]);
    const saved = { format: PLAN_FORMAT, ...(await stackOf(preview, request)), effects };
    const json = JSON.stringify(saved, undefined, 2);

    for (const warning of otherWarnings([...preview.warnings, ...deletes.warnings], effects))
      note(`warning: ${warning}`);
    print(has("json") ? json : report(saved.stack, effects));
    const excess = excessOf(journal);
    if (excess) throw new ProviderError(excess);
    const out = values("out").at(-1);
    if (out !== undefined) {
      await writeFile(out, `${json}\n`).catch((error) => {
        throw new ProviderError(`Could not save the plan: ${messageOf(error)}`);
      });
    }
    return effects.some(({ harm }) => failOn.includes(harm)) ? 3 : 0;
  },
};
