import { newBaseline } from "../resource/causes";
import type { Resource } from "../resource/contract";
import type { Effect } from "../resource/effect";
import type { Stored } from "../resource/state";
import { Interrupted, messageOf, Refusal, Unreachable } from "../runtime/errors";
import { type Bag, filterValues, hasUnknown } from "../runtime/values";
import type { Grounds } from "../safety/gate";
import { shapeOf } from "../schema/shape";
import type { ResourceContext } from "./context";
import { intendCreate } from "./create";
import {
  causeOfRemoval,
  deletePolicy,
  foreseeRemoval,
  isReleased,
  keeperOf,
  replacedResourceOf,
  requestOf,
} from "./delete";
import { diff } from "./diff";
import { effectsOf, planFor } from "./procedure";
import { causesOfUpdate, type Edit, intendUpdate } from "./update";

// How long a preview must go without a new create before no other is expected.
const QUIET_MS = 1500;
const LOOK_FAILED = "its server could not be asked";

/** By service: whether a look-up has failed in this preview, and whether others are still worth trying. */
const failures = () => new Map<string, "warned" | "given up">();

interface Outlook {
  effects: Effect[];
  notes: string[];
  /** Set where the look-up found better grounds than state alone gives. */
  grounds?: Grounds;
}

/** Shows what `look` plans. Where it cannot look, it shows the worst case. Only a refusal fails the preview. */
async function show(
  context: ResourceContext,
  look: (() => Promise<Outlook>) | { uncertainty: string },
  worstCase: (uncertainty: string) => Effect[],
  blindGrounds: Grounds,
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
      if (outlook?.effects.length) server = await resource.server.address(operation);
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
  const uncertainty = typeof look === "function" ? LOOK_FAILED : look.uncertainty;
  const effects = outlook?.effects ?? worstCase(uncertainty).map((effect) => ({ uncertainty, ...effect }));
  const grounds = outlook?.grounds ?? blindGrounds;
  const announced = run.gate.announce(
    effects.map((effect) => [effect, context.list(effect, server, grounds)]),
    grounds,
    operation,
  );
  for (const note of outlook?.notes ?? []) operation.warn(note);
  await announced;
}

/** The inputs that are known, with the previous values of the others. `uncertainty` is set if no look-up is possible. */
function knownOf(resource: Resource, inputs: Bag, previous: Bag) {
  const unknown = Object.keys(inputs).filter((key) => hasUnknown(inputs[key]));
  const known = {
    ...filterValues(previous, (_, key) => unknown.includes(key)),
    ...filterValues(inputs, (_, key) => !unknown.includes(key)),
  };
  const { fields } = shapeOf(resource.inputs);
  const lacking = unknown.filter((key) => known[key] === undefined && (key === "name" || !fields[key]?.optional));
  return { known, unknown, uncertainty: lacking.length > 0 ? `${lacking.join(", ")} is not known yet` : undefined };
}

/** In a swap of names, another resource takes over the replaced object, and its preview may come a moment after this one. */
async function awaitNewOwner(context: ResourceContext, id: string): Promise<void> {
  const { ledger, operation, resource } = context;
  for (let seen = -1; seen !== ledger.created.size && operation.remainingMs > 2 * QUIET_MS; ) {
    seen = ledger.created.size;
    if (keeperOf(context, resource.token, id)) return;
    await operation.sleep(QUIET_MS);
  }
}

/** Says what a create would do. Returns the id of the object that it would take on, if any. */
export async function previewCreate(context: ResourceContext, inputs: Bag): Promise<string | undefined> {
  const { resource, operation } = context;
  const { known, unknown, uncertainty } = knownOf(resource, inputs, {});
  const causes = context.causes(known, { baseline: { ...newBaseline(), provisioning: true }, unknown });
  const previous = context.ledger.previous.get(context.urn);
  const deleteFirst = previous?.replacement?.deleteFirst && !(await isReleased(context, previous.id, previous.stored));
  const without = deleteFirst && resource.findWithout ? previous.id : undefined;
  let id: string | undefined;
  let swapping = false;

  async function look(): Promise<Outlook> {
    const intent = await intendCreate(context, known, { unknown, without });
    const { kind, found } = intent;
    // What is deleted first is not there to be adopted.
    if (deleteFirst && !without && found !== undefined)
      return { effects: blind("it is deleted first", true), notes: [] };
    const plan = await planFor(context, resource, { ...intent, saw: () => {}, defer: () => {} });
    if (found !== undefined) {
      operation.info(`will adopt ${context.title(found)}${kind === "resume" ? ", which this stack already owns" : ""}`);
      id = resource.identify(found).id;
      context.hold(id, "preview");
      swapping = kind === "resume";
    }
    return { effects: effectsOf(plan), notes: plan.notes, grounds: intent };
  }
  const blind = (uncertainty: string, deletedFirst = false) =>
    (resource.worstCase?.({ inputs: known, unknown, uncertainty, causes, deletedFirst }, operation) ?? []).map(
      (effect) => ({
        uncertainty,
        ...effect,
      }),
    );

  async function previewReplacedDelete(): Promise<void> {
    // `pulumi-baremetal plan` judges every delete itself, once it knows what is taken over.
    const old = context.run.planning ? undefined : await replacedResourceOf(context);
    if (!old) return;
    if (swapping) await awaitNewOwner(context, old.id);
    // While its name is unknown, the replacement may yet turn out to be the same object.
    await previewRemoval(context, old.id, old.stored, old.replacement?.reason ? undefined : uncertainty);
  }
  if (deleteFirst) await previewReplacedDelete();
  await show(context, uncertainty ? { uncertainty } : look, blind, { causes });
  if (!deleteFirst) await previewReplacedDelete();
  return id;
}

export function previewUpdate(context: ResourceContext, edit: Edit): Promise<void> {
  const { resource, operation } = context;
  const { id, stored, inputs, ignoreChanges } = edit;
  const { written, server } = stored.record;
  const { known, unknown, uncertainty } = knownOf(resource, inputs, written);
  const causes = causesOfUpdate(context, { ...edit, inputs: known }, unknown);

  async function look(): Promise<Outlook> {
    const intent = await intendUpdate(context, { ...edit, inputs: known }, { unknown });
    const plan = await planFor(context, resource, { ...intent, saw: () => {}, defer: () => {} });
    return { effects: effectsOf(plan), notes: plan.notes, grounds: intent };
  }
  function blind(uncertainty: string): Effect[] {
    const edited = diff(resource, inputs, stored, ignoreChanges).differences.map(({ path }) => String(path[0]));
    const old = { id, state: stored.view, written, edited: [...new Set(edited)] };
    return resource.worstCase?.({ inputs: known, unknown, old, uncertainty, causes }, operation) ?? [];
  }
  return show(context, uncertainty ? { uncertainty } : look, blind, { causes }, server);
}

export async function previewRemoval(
  context: ResourceContext,
  id: string,
  stored: Stored,
  uncertain?: string,
): Promise<void> {
  const { resource } = context;
  const policy = deletePolicy(context, stored);
  if ((await isReleased(context, id, stored)) || keeperOf(context, resource.token, id)) return;

  async function look(): Promise<Outlook> {
    try {
      const { effects, notes } = await foreseeRemoval(context, id, stored);
      return { effects: effects.map((effect) => ({ uncertainty: uncertain, ...effect })), notes };
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      // The steps that come before a delete may lift what forbids it now.
      const uncertainty = `the delete would be refused now. ${error.message}`;
      const effects = blind().map((effect) => ({ ...effect, uncertainty }));
      return { effects, notes: effects.length > 0 ? [] : [`The delete would be refused now. ${error.message}`] };
    }
  }
  const blind = () => resource.removal.worstCase?.(id, stored.view, { policy, because: causeOfRemoval(context) }) ?? [];
  await show(context, look, blind, await requestOf(context), stored.record.server);
}

/** The outputs after an update. What the edit cannot touch stays known, so that dependent resources show no change. */
export function expectedView(resource: Resource, { inputs, stored, ignoreChanges }: Edit): Bag {
  const edited = diff(resource, inputs, stored, ignoreChanges).differences.map(({ path }) => path[0]);
  const { fields } = shapeOf(resource.outputs);
  const touched = (key: string) => [key, ...(fields[key]?.follows ?? [])].some((input) => edited.includes(input));
  return { ...inputs, ...filterValues(stored.view, (_, key) => !touched(key)) };
}
