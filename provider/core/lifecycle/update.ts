import { isDeepStrictEqual } from "node:util";
import { type Acceptance, type Baseline, newBaseline } from "../resource/causes";
import type { Change } from "../resource/contract";
import { possiblyWritten, type Stored } from "../resource/state";
import { ConflictError, ProviderError, Refusal } from "../runtime/errors";
import { type Bag, compact, type Path, valueAt } from "../runtime/values";
import { describeHolder } from "../safety/ownership";
import { begunIn } from "../safety/permit";
import { canonicalise, shapeOf } from "../schema/shape";
import { type Outcome, type ResourceContext, Unfinished } from "./context";
import { compare, ignoring } from "./diff";
import { approve, MOST_ATTEMPTS, type Planned, planFor } from "./procedure";

export interface Edit {
  id: string;
  stored: Stored;
  inputs: Bag;
  ignoreChanges: readonly string[];
}

type Intent = Omit<Change<Bag, unknown>, "saw" | "defer">;

/** Why this update accepts its inputs without applying them: after an upgrade or an import, a difference may be no edit. */
function acceptanceOf({ ledger, urn }: ResourceContext, { record }: Stored): Acceptance | undefined {
  if (!record.baseline) return "upgrade";
  return ledger.imported.has(urn) ? "adoption" : undefined;
}

/** The causes of an update, as far as state alone tells them. */
export function causesOfUpdate(context: ResourceContext, { inputs, stored }: Edit, unknown: string[] = []) {
  const baseline = stored.record.baseline ?? newBaseline();
  return context.causes(inputs, { baseline, accepts: acceptanceOf(context, stored), unknown });
}

export async function intendUpdate(
  context: ResourceContext,
  { id, stored, inputs: declared, ignoreChanges }: Edit,
  { baseline = stored.record.baseline ?? newBaseline(), unknown = [] as string[] } = {},
): Promise<Intent> {
  const { resource } = context;
  const { record } = stored;
  const found = await context.reread(id, stored);
  const given = { inputs: declared, written: record.written };
  if (found !== undefined) assertOwns(context, found, stored);
  if (found !== undefined) assertNotTakenOver(context, found, stored, declared);
  const { inputs, written } =
    found === undefined ? given : keepingIgnored(context, found, given, ignoreChanges, baseline);
  const intent = (from: Baseline): Intent => {
    const causes = context.causes(inputs, { baseline: from, accepts: acceptanceOf(context, stored), unknown });
    return {
      ...{ kind: "update", id, found, inputs, written, unknown, causes, digests: causes.digests },
      unfinished: record.unfinished === true,
      lost: record.lost,
      state: stored.view,
      mark: context.mark(record.origin, record.claim),
    };
  };
  const plain = intent(baseline);
  if (found !== undefined)
    return resource.awaitsProvisioning?.(plain, found) ? intent({ ...baseline, provisioning: true }) : plain;
  if (record.lost || resource.remakes?.(plain)) return plain;
  throw new ProviderError(
    `The ${resource.noun} ${id} no longer exists. Run \`pulumi up --refresh\` to create it again.`,
  );
}

/** An update writes this stack's mark, and a later destroy would then delete what another stack runs. */
function assertNotTakenOver(context: ResourceContext, found: unknown, stored: Stored, inputs: Bag): void {
  const owner = context.otherOwner(found, stored);
  if (!owner || (inputs.adopt ?? context.defaults.adopt) === "always") return;
  throw new Refusal(
    `The ${context.title(found)} was imported, but ${owner} owns it, so it was left alone. Set adopt: "always" to take it over.`,
  );
}

function assertOwns(context: ResourceContext, found: unknown, stored: Stored): void {
  if (context.owns(found, stored)) return;
  const { mark } = context.resource.identify(found);
  const remedy = mark
    ? `To claim it again, ${mark.owner === context.owner ? "" : 'set adopt: "always" and '}run \`pulumi up --replace '${context.urn}'\`, which deletes nothing.`
    : "Run `pulumi up --refresh` to adopt it again.";
  throw new Refusal(`The ${context.title(found)} ${describeHolder(mark)}, so it was left alone. ${remedy}`);
}

/** The engine applies `ignoreChanges` to edits of the program. This applies it to drift, by declaring the object's present values. */
function keepingIgnored(
  context: ResourceContext,
  found: unknown,
  given: { inputs: Bag; written: Bag },
  ignoreChanges: readonly string[],
  baseline: Baseline,
) {
  if (ignoreChanges.length === 0) return given;
  const shape = shapeOf(context.resource.inputs);
  const seen = canonicalise(shape, context.view(found, given.written, baseline));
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
  const start = { baseline: stored.record.baseline ?? newBaseline() };
  let intent = await intendUpdate(context, edit, start);
  const { inputs, written, mark } = intent;
  const whereabouts = await context.whereabouts();
  let latest = intent.found;
  let writing = false;
  const saw = (found: unknown) => {
    if (resource.identify(found).mark) assertOwns(context, found, stored);
    latest = found;
  };

  async function attempt(): Promise<Planned> {
    const deferred: string[] = [];
    const defer = (...more: string[]) => void deferred.push(...more);
    const plan = await planFor(context, resource, { ...intent, saw, defer });
    const writer = await approve(context, plan, intent);
    if (intent.lost && latest === undefined && plan.steps.length === 0) {
      for (const note of plan.notes) operation.warn(note);
      return plan;
    }
    writing = true;
    if (latest !== undefined && !isDeepStrictEqual(resource.identify(latest).mark, mark)) {
      await resource.writeMark(latest, mark, writer);
      saw((await context.reread(id, stored)) ?? latest);
    }
    saw(await resource.apply({ ...intent, found: latest, saw, defer }, plan.steps, writer, plan.seen));
    return { ...plan, deferred: [...(plan.deferred ?? []), ...deferred] };
  }

  async function converge(): Promise<Planned> {
    for (let attempts = 1; ; attempts++) {
      try {
        return await attempt();
      } catch (error) {
        if (!(error instanceof ConflictError) || attempts === MOST_ATTEMPTS) throw error;
        intent = await intendUpdate(context, edit, start);
        latest = intent.found;
      }
    }
  }

  // The delete policy needs no server, and the next thing that the user runs may be a destroy.
  const { onDelete } = inputs;
  const plan = await converge().catch((error) => {
    const baseline = intent.causes.afterFailure(begunIn(operation));
    if (!writing && intent.causes.accepts === "adoption") {
      // The next run cannot tell that these values came with the import, unless state says so.
      throw new Unfinished(error, { id, view: stored.view, record: { ...stored.record, baseline } });
    }
    if (!writing || latest === undefined) throw error;
    const possibly = { ...possiblyWritten(resource, written, inputs), onDelete };
    throw new Unfinished(error, {
      id,
      view: context.view(latest, { ...written, onDelete }, baseline),
      record: { ...stored.record, ...whereabouts, written: possibly, unfinished: true, baseline },
    });
  });
  if (latest === undefined) {
    const baseline = intent.causes.afterFailure([]);
    return { id, view: compact({ ...stored.view, onDelete }), record: { ...stored.record, baseline } };
  }
  const baseline = intent.causes.afterSuccess(plan);
  return {
    id,
    view: context.view(latest, inputs, baseline),
    record: { claim: mark.claim, origin: mark.origin, ...whereabouts, written: inputs, baseline },
  };
}
