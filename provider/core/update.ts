import { isDeepStrictEqual } from "node:util";
import { compare, ignoring } from "./diff";
import { ProviderError, Refusal } from "./errors";
import { describeHolder } from "./ownership";
import type { Change } from "./resource";
import { canonicalise, shapeOf } from "./shape";
import { possiblyWritten, type Stored } from "./state";
import { type Outcome, type Subject, Unfinished } from "./subject";
import { type Bag, type Path, valueAt } from "./values";

export interface Edit {
  id: string;
  stored: Stored;
  inputs: Bag;
  ignoreChanges: readonly string[];
}

type Intent = Omit<Change<Bag, unknown>, "saw">;

async function intend(subject: Subject, { id, stored, inputs, ignoreChanges }: Edit): Promise<Intent> {
  const { record } = stored;
  const found = await subject.reread(id, stored);
  const common = {
    kind: "update" as const,
    id,
    found,
    inputs,
    written: record.written,
    unfinished: record.unfinished === true,
    unknown: [],
    mark: subject.mark(record.origin, record.claim),
  };
  if (found === undefined) {
    if (subject.resource.remakes?.(common)) return common;
    throw new ProviderError(
      `The ${subject.resource.noun} ${id} no longer exists. Run \`pulumi up --refresh\` to make it anew.`,
    );
  }
  assertSpeaksFor(subject, found, stored);
  return { ...common, ...keepingIgnored(subject, found, { inputs, written: record.written }, ignoreChanges) };
}

function assertSpeaksFor(subject: Subject, found: unknown, stored: Stored): void {
  if (subject.speaksFor(found, stored)) return;
  const { mark } = subject.resource.identify(found);
  const remedy = mark
    ? `To claim it again, ${mark.owner === subject.owner ? "" : 'set adopt: "always" and '}run \`pulumi up --replace '${subject.urn}'\`, which deletes nothing.`
    : "Run `pulumi up --refresh` to adopt it again.";
  throw new Refusal(`The ${subject.title(found)} ${describeHolder(mark)}, so it was left alone. ${remedy}`);
}

/** The engine hides ignored edits to the program. This hides ignored edits to the object, by declaring them. */
function keepingIgnored(
  subject: Subject,
  found: unknown,
  given: { inputs: Bag; written: Bag },
  ignoreChanges: readonly string[],
) {
  if (ignoreChanges.length === 0) return given;
  const shape = shapeOf(subject.resource.inputs);
  const seen = canonicalise(shape, subject.view(found, given.written));
  const ignored = ignoring(ignoreChanges);
  const kept = { inputs: structuredClone(given.inputs), written: structuredClone(given.written) };
  // Backwards, so that taking an item out of a list moves none that is still to come.
  for (const difference of compare(shape, given.inputs, seen, given.written).reverse()) {
    if (!ignored(difference.path)) continue;
    for (const bag of Object.values(kept)) assign(bag, difference.path, difference.seen);
  }
  return kept;
}

function assign(root: Bag, path: Path, value: unknown): void {
  const [parent, key] = [valueAt(root, path.slice(0, -1)), path.at(-1) ?? ""];
  if (typeof parent !== "object" || parent === null) return;
  if (value !== undefined) (parent as Bag)[key] = value;
  else if (Array.isArray(parent)) parent.splice(Number(key), 1);
  else delete (parent as Bag)[key];
}

export async function previewUpdate(subject: Subject, edit: Edit, unknown: string[]): Promise<void> {
  const change = { ...(await intend(subject, edit)), unknown, saw: () => {} };
  for (const effect of (await subject.resource.plan?.(change, subject.operation)) ?? []) subject.operation.warn(effect);
}

export async function update(subject: Subject, edit: Edit): Promise<Outcome> {
  const { resource, operation } = subject;
  const { id, stored } = edit;
  const intent = await intend(subject, edit);
  const { inputs, written, mark } = intent;
  const server = await resource.server(operation);
  let latest = intent.found;
  const saw = (found: unknown) => {
    if (resource.identify(found).mark) assertSpeaksFor(subject, found, stored);
    latest = found;
  };
  await resource.plan?.({ ...intent, saw }, operation);

  try {
    if (latest !== undefined && !isDeepStrictEqual(resource.identify(latest).mark, mark)) {
      await resource.setMark(latest, mark, operation);
      saw((await subject.reread(id, stored)) ?? latest);
    }
    saw(await resource.converge({ ...intent, found: latest, saw }, operation));
  } catch (error) {
    if (latest === undefined) throw error;
    const record = { ...stored.record, server, written: possiblyWritten(resource, written, inputs), unfinished: true };
    // The delete policy needs no server, and the next thing that the user runs may be a destroy.
    const known = { ...written, onDelete: inputs.onDelete };
    throw new Unfinished(error, {
      id,
      view: subject.view(latest, known),
      record: { ...record, written: { ...record.written, onDelete: inputs.onDelete } },
    });
  }
  return {
    id,
    view: subject.view(latest, inputs),
    record: { claim: mark.claim, origin: mark.origin, server, written: inputs },
  };
}
