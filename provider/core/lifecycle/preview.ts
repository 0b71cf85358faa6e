import type { Resource } from "../resource/contract";
import type { Effect } from "../resource/effect";
import type { Stored } from "../resource/state";
import { Interrupted, messageOf, Refusal, Unreachable } from "../runtime/errors";
import { type Bag, filterValues, hasUnknown } from "../runtime/values";
import { shapeOf } from "../schema/shape";
import type { ResourceContext } from "./context";
import { intendCreate } from "./create";
import { causeOfRemoval, deletePolicy, removalOf } from "./delete";
import { diff } from "./diff";
import { effectsOf, planFor } from "./procedure";
import { type Edit, intendUpdate } from "./update";

const LOOK_FAILED = "its server could not be asked";

/** By service: whether a look-up has failed in this preview, and whether others are still worth trying. */
const failures = () => new Map<string, "warned" | "given up">();

interface Outlook {
  effects: Effect[];
  notes: string[];
}

/** Shows what `look` plans. Where it cannot look, it shows the worst case. Only a refusal fails the preview. */
async function show(
  context: ResourceContext,
  look: (() => Promise<Outlook>) | { doubt: string },
  planBlind: (doubt: string) => Effect[],
  lastServer = "",
): Promise<void> {
  const { resource, operation, run } = context;
  const failed = operation.session.service(failures);
  const service = resource.token.split(":")[1] ?? "";
  let server = lastServer;
  let outlook: Outlook | undefined;
  try {
    if (failed.get(service) !== "given up") {
      if (typeof look === "function") outlook = await look();
      if (outlook?.effects.length) server = await resource.server(operation);
    }
  } catch (error) {
    if (error instanceof Refusal) throw error;
    if (!failed.has(service)) {
      operation.warn(
        `This preview cannot tell which objects exist already, or what happens to them. ${messageOf(error)}`,
      );
    }
    failed.set(service, error instanceof Unreachable || error instanceof Interrupted ? "given up" : "warned");
  }
  const doubt = typeof look === "function" ? LOOK_FAILED : look.doubt;
  const effects = outlook?.effects ?? planBlind(doubt).map((effect) => ({ doubt, ...effect }));
  const announced = run.gate.announce(
    effects.map((effect) => context.list(effect, server)),
    operation,
  );
  for (const note of outlook?.notes ?? []) operation.warn(note);
  await announced;
}

/** The inputs that are known, with the previous values of the others. `doubt` says why that is too little to look. */
function knownOf(resource: Resource, inputs: Bag, previous: Bag) {
  const unknown = Object.keys(inputs).filter((key) => hasUnknown(inputs[key]));
  const known = {
    ...filterValues(previous, (_, key) => unknown.includes(key)),
    ...filterValues(inputs, (_, key) => !unknown.includes(key)),
  };
  const { fields } = shapeOf(resource.inputs);
  const lacking = unknown.filter((key) => known[key] === undefined && (key === "name" || !fields[key]?.optional));
  return { known, unknown, doubt: lacking.length > 0 ? `${lacking.join(", ")} is not known yet` : undefined };
}

/** Says what a create would do. Returns the id of the object that it would take on, if any. */
export async function previewCreate(context: ResourceContext, inputs: Bag): Promise<string | undefined> {
  const { resource, operation } = context;
  const old = context.ledger.replaced.get(context.urn);
  const { known, unknown, doubt } = knownOf(resource, inputs, {});
  let id: string | undefined;

  async function look(): Promise<Outlook> {
    const intent = await intendCreate(context, known, "");
    // What is deleted first is not there to be adopted.
    const gone = old?.deleteFirst && intent.found !== undefined && deletePolicy(context, old.stored) !== "release";
    const { kind, found } = intent;
    if (gone) return { effects: blind("it is deleted first"), notes: [] };
    const plan = await planFor(context, resource, { ...intent, unknown, saw: () => {} });
    if (found !== undefined) {
      operation.info(`will adopt ${context.title(found)}${kind === "resume" ? ", which this stack already owns" : ""}`);
      id = resource.identify(found).id;
      context.hold(id);
    }
    return { effects: effectsOf(plan), notes: plan.notes };
  }
  const blind = (doubt: string) =>
    resource.planBlind({ inputs: known, unknown, doubt }, operation).map((effect) => ({ doubt, ...effect }));

  // `pulumi-baremetal plan` judges every delete itself, once it knows what is taken over.
  const replaced = context.run.planning ? undefined : old;
  if (replaced?.deleteFirst) await previewRemoval(context, replaced.id, replaced.stored);
  await show(context, doubt ? { doubt } : look, blind);
  if (replaced && !replaced.deleteFirst) await previewRemoval(context, replaced.id, replaced.stored);
  return id;
}

export function previewUpdate(context: ResourceContext, edit: Edit): Promise<void> {
  const { resource, operation } = context;
  const { id, stored, inputs, ignoreChanges } = edit;
  const { written, server } = stored.record;
  const { known, unknown, doubt } = knownOf(resource, inputs, written);

  async function look(): Promise<Outlook> {
    const intent = await intendUpdate(context, { ...edit, inputs: known });
    const plan = await planFor(context, resource, { ...intent, unknown, saw: () => {} });
    return { effects: effectsOf(plan), notes: plan.notes };
  }
  function blind(doubt: string): Effect[] {
    const edited = diff(resource, inputs, stored, ignoreChanges).differences.map(({ path }) => String(path[0]));
    const old = { id, state: stored.view, written, edited: [...new Set(edited)] };
    return resource.planBlind({ inputs: known, unknown, old, doubt }, operation);
  }
  return show(context, doubt ? { doubt } : look, blind, server);
}

export async function previewRemoval(context: ResourceContext, id: string, stored: Stored): Promise<void> {
  const { resource, ledger } = context;
  const policy = deletePolicy(context, stored);
  if (policy === "release" || ledger.holdersOf(resource.token, id).length > 0) return;

  async function look(): Promise<Outlook> {
    const found = await context.reread(id, stored, resource.removal.get);
    if (found === undefined || !context.speaksFor(found, stored)) return { effects: [], notes: [] };
    try {
      const plan = await planFor(context, resource.removal, removalOf(context, found, stored));
      return { effects: effectsOf(plan), notes: plan.notes };
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      // The steps that come before a delete may lift what forbids it now.
      const doubt = `as things stand that is refused. ${error.message}`;
      const effects = blind().map((effect) => ({ ...effect, doubt }));
      return { effects, notes: effects.length > 0 ? [] : [`As things stand, the delete is refused. ${error.message}`] };
    }
  }
  const blind = () => resource.removal.planBlind(id, stored.view, { policy, because: causeOfRemoval(context) });
  await show(context, look, blind, stored.record.server);
}

/** The outputs after an update. What the edit cannot touch stays known, so that dependent resources show no change. */
export function expectedView(resource: Resource, { inputs, stored, ignoreChanges }: Edit): Bag {
  const edited = diff(resource, inputs, stored, ignoreChanges).differences.map(({ path }) => path[0]);
  const { fields } = shapeOf(resource.outputs);
  const touched = (key: string) => [key, ...(fields[key]?.follows ?? [])].some((input) => edited.includes(input));
  return { ...inputs, ...filterValues(stored.view, (_, key) => !touched(key)) };
}
