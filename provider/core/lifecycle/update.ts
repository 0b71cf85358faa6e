import { isDeepStrictEqual } from "node:util";
import type { Change } from "../resource/contract";
import { possiblyWritten, type Stored } from "../resource/state";
import { LookAgain, ProviderError, Refusal } from "../runtime/errors";
import { type Bag, compact, type Path, valueAt } from "../runtime/values";
import { describeHolder } from "../safety/ownership";
import { canonicalise, shapeOf } from "../schema/shape";
import { type Outcome, type ResourceContext, Unfinished } from "./context";
import { compare, ignoring } from "./diff";
import { approve, MOST_LOOKS, planFor } from "./procedure";

export interface Edit {
  id: string;
  stored: Stored;
  inputs: Bag;
  ignoreChanges: readonly string[];
}

type Intent = Omit<Change<Bag, unknown>, "saw">;

export async function intendUpdate(
  context: ResourceContext,
  { id, stored, inputs, ignoreChanges }: Edit,
): Promise<Intent> {
  const { record } = stored;
  const found = await context.reread(id, stored);
  const common = {
    kind: "update" as const,
    id,
    found,
    inputs,
    written: record.written,
    unfinished: record.unfinished === true,
    lost: record.lost,
    state: stored.view,
    unknown: [],
    mark: context.mark(record.origin, record.claim),
  };
  if (found === undefined) {
    if (record.lost || context.resource.remakes?.(common)) return common;
    throw new ProviderError(
      `The ${context.resource.noun} ${id} no longer exists. Run \`pulumi up --refresh\` to make it anew.`,
    );
  }
  assertSpeaksFor(context, found, stored);
  return { ...common, ...keepingIgnored(context, found, { inputs, written: record.written }, ignoreChanges) };
}

function assertSpeaksFor(context: ResourceContext, found: unknown, stored: Stored): void {
  if (context.speaksFor(found, stored)) return;
  const { mark } = context.resource.identify(found);
  const remedy = mark
    ? `To claim it again, ${mark.owner === context.owner ? "" : 'set adopt: "always" and '}run \`pulumi up --replace '${context.urn}'\`, which deletes nothing.`
    : "Run `pulumi up --refresh` to adopt it again.";
  throw new Refusal(`The ${context.title(found)} ${describeHolder(mark)}, so it was left alone. ${remedy}`);
}

/** The engine hides ignored edits to the program. This hides ignored edits to the object, by declaring them. */
function keepingIgnored(
  context: ResourceContext,
  found: unknown,
  given: { inputs: Bag; written: Bag },
  ignoreChanges: readonly string[],
) {
  if (ignoreChanges.length === 0) return given;
  const shape = shapeOf(context.resource.inputs);
  const seen = canonicalise(shape, context.view(found, given.written));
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

export async function update(context: ResourceContext, edit: Edit): Promise<Outcome> {
  const { resource, operation } = context;
  const { id, stored } = edit;
  let intent = await intendUpdate(context, edit);
  const { inputs, written, mark } = intent;
  const whereabouts = await context.whereabouts();
  let latest = intent.found;
  let writing = false;
  const saw = (found: unknown) => {
    if (resource.identify(found).mark) assertSpeaksFor(context, found, stored);
    latest = found;
  };

  async function attempt(): Promise<void> {
    const plan = await approve(context, await planFor(context, resource, { ...intent, saw }), "change");
    if (intent.lost && latest === undefined && plan.steps.length === 0) {
      for (const note of plan.notes) operation.warn(note);
      return;
    }
    writing = true;
    if (latest !== undefined && !isDeepStrictEqual(resource.identify(latest).mark, mark)) {
      await resource.setMark(latest, mark, operation);
      saw((await context.reread(id, stored)) ?? latest);
    }
    saw(await resource.apply({ ...intent, found: latest, saw }, plan.steps, operation, plan.seen));
  }

  // The delete policy needs no server, and the next thing that the user runs may be a destroy.
  const { onDelete } = inputs;
  try {
    for (let looks = 1; ; looks++) {
      try {
        await attempt();
        break;
      } catch (error) {
        if (!(error instanceof LookAgain) || looks === MOST_LOOKS) throw error;
        intent = await intendUpdate(context, edit);
        latest = intent.found;
      }
    }
  } catch (error) {
    if (!writing || latest === undefined) throw error;
    const possibly = { ...possiblyWritten(resource, written, inputs), onDelete };
    throw new Unfinished(error, {
      id,
      view: context.view(latest, { ...written, onDelete }),
      record: { ...stored.record, ...whereabouts, written: possibly, unfinished: true },
    });
  }
  if (latest === undefined) return { id, view: compact({ ...stored.view, onDelete }), record: stored.record };
  return {
    id,
    view: context.view(latest, inputs),
    record: { claim: mark.claim, origin: mark.origin, ...whereabouts, written: inputs },
  };
}
