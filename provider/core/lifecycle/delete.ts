import type { Plan, Removal } from "../resource/contract";
import { type Effect, REMOVED, REPLACED } from "../resource/effect";
import { decodeState, type Stored } from "../resource/state";
import { ConflictError, Refusal } from "../runtime/errors";
import type { WriteOperation } from "../runtime/operation";
import { parseUrn } from "../runtime/urn";
import type { Bag } from "../runtime/values";
import type { Holding } from "../safety/ledger";
import { describeHolder } from "../safety/ownership";
import { entryNaming, type RemovalRequest } from "../safety/removals";
import type { ResourceContext, StateEntry } from "./context";
import { approve, effectsOf, MOST_ATTEMPTS, planFor } from "./procedure";

const isReplaced = ({ ledger, urn }: ResourceContext) => ledger.previous.has(urn) || ledger.isDeclared(urn);

export const causeOfRemoval = (context: ResourceContext): string[] => [isReplaced(context) ? REPLACED : REMOVED];

export async function requestOf(context: ResourceContext): Promise<{ removal: RemovalRequest }> {
  const { run, urn, ledger } = context;
  if (run.gate.isBound || run.destruction().destroys) return { removal: { named: true } };
  const settings = await run.removalSettings(urn);
  const allowed = settings.allowRemovals === true;
  // A replaced resource and its replacement have one URN, so `baremetal:remove` cannot name the replaced one.
  if (isReplaced(context))
    return { removal: { named: allowed, replacedFor: ledger.previous.get(urn)?.replacement?.reason ?? "" } };
  return { removal: { named: allowed || entryNaming(urn, settings) !== undefined } };
}

async function isWrittenOff({ run, urn }: ResourceContext, id: string): Promise<boolean> {
  return (await run.removalSettings(urn)).writeOff?.some((entry) => entry.toLowerCase() === id) ?? false;
}

/** Whether a Delete only removes the mark. What is written off is deleted, however the stack came by it. */
export async function isReleased(context: ResourceContext, id: string, stored: Stored): Promise<boolean> {
  return deletePolicy(context, stored) === "release" && !(await isWrittenOff(context, id));
}

export function removalOf(context: ResourceContext, found: unknown, stored: Stored): Removal<Bag, unknown> {
  const { run, ledger, urn } = context;
  const { origin, claim, written, server } = stored.record;
  const { destroys, whole } = run.destruction();

  async function doomed(token: string, id: string): Promise<StateEntry[]> {
    // A replacement may delete before the program has declared the rest, so nothing is known to be gone yet.
    if (run.planning || isReplaced(context) || keeperOf(context, token, id)) return [];
    return ((await run.entriesOf(urn, token, id)) ?? []).filter(
      (entry) =>
        !entry.retained &&
        !entry.spared &&
        !ledger.isDeclared(entry.urn) &&
        (entry.sealed ? whole && destroys : decodeState(entry.state).record.server === server),
    );
  }
  return {
    found,
    written,
    policy: deletePolicy(context, stored),
    mark: context.mark(origin, claim),
    because: causeOfRemoval(context),
    wholeDestroy: destroys && whole,
    isWrittenOff: (id) => isWrittenOff(context, id),
    async willRemove(token, id) {
      if (run.planning) return ledger.removes(token, id);
      return !ledger.hasRemoved(token, id) && (ledger.removes(token, id) || (await doomed(token, id)).length > 0);
    },
    async willDelete(token, id) {
      const deletes = ({ sealed, state }: StateEntry) =>
        !sealed && deletePolicy(context, decodeState(state)) !== "release";
      return (await doomed(token, id)).some(deletes);
    },
    async mayBeOrphan(token, id, mark) {
      // `apply` has removed the orphans before Pulumi starts, so what is left is meant to stay.
      if (!destroys || !whole || run.planning || run.gate.isBound) return false;
      if (mark.owner !== context.owner || mark.origin !== "created") return false;
      const isPending = (await run.pendingCreates(urn)).some(
        (one) => one.token === token && one.name === mark.resource,
      );
      return isPending && !(await run.entriesOf(urn, token, id))?.length;
    },
    async removeFirst(token, id, operation) {
      if (!ledger.removes(token, id)) for (const entry of await doomed(token, id)) await run.delete(entry, operation);
      const removal = operation.untimed(ledger.removalOf(token, id));
      await operation.waitingFor(`the ${token.split(":").at(-1)} ${id} to be deleted first`, removal);
    },
  };
}

/** The resource that goes on declaring or reading an object, so that it must not be deleted. */
export function keeperOf(
  { ledger, urn, run, operation }: ResourceContext,
  token: string,
  id: string,
): string | undefined {
  const keeps: Record<Holding, (holder: string) => boolean> = {
    create: () => true,
    // The diff of a resource's own entry says nothing once the engine replaces that entry.
    diff: (holder) => holder !== urn,
    // With --continue-on-error, a real run previews the creates that it skips, and those never enter the state.
    preview: () => operation.preview,
    read: () => !run.destruction().destroys,
  };
  return ledger.holdersOf(token, id).find((holder) => keeps[holder.by](holder.urn))?.urn;
}

/** Undoes what the stack did: deletes what it created or imported, and releases what it adopted. */
export async function remove(context: ResourceContext, id: string, stored: Stored): Promise<void> {
  const { resource, operation, ledger } = context;
  ledger.dropped.add(context.urn);
  // The keeper may be the resource itself: under `--replace`, or when it turns into a `get`.
  const keeper = keeperOf(context, resource.token, id);
  if (keeper) return operation.info(`kept the ${resource.noun}, which "${parseUrn(keeper).name}" now manages`);

  if (await isAdoptedNext(context, id)) return operation.info(`kept the ${resource.noun}, which is still declared`);

  const repeated = ledger.removes(resource.token, id);
  await ledger.removing(resource.token, id, async () => {
    for (let attempts = 1; ; attempts++) {
      try {
        return await attempt(context, id, stored, repeated);
      } catch (error) {
        if (!(error instanceof ConflictError) || attempts === MOST_ATTEMPTS) throw error;
      }
    }
  });
}

/** What deleting an entry of the state would do. Throws the `Refusal` of a delete that cannot be done as things stand. */
export async function foreseeRemoval(context: ResourceContext, id: string, stored: Stored) {
  const { resource } = context;
  const found = await context.reread(id, stored, resource.removal.get);
  if (found === undefined) return { effects: await forgetting(context, id, stored), notes: [] };
  if (!context.owns(found, stored) || context.otherOwner(found, stored)) return { effects: [], notes: [] };
  const plan = await planFor(context, resource.removal, removalOf(context, found, stored));
  return { effects: effectsOf(plan), notes: plan.notes };
}

/** The resource that this create replaces, if Pulumi will send a Delete that could do harm. */
export async function replacedResourceOf(context: ResourceContext) {
  const { ledger, urn, resource, run } = context;
  const old = ledger.previous.get(urn);
  if (!old || ledger.removes(resource.token, old.id) || keeperOf(context, resource.token, old.id)) return undefined;
  if (await isReleased(context, old.id, old.stored)) return undefined;
  const entries = await run.entriesOf(urn, resource.token, old.id);
  return entries?.length && entries.every(({ retained }) => retained) ? undefined : old;
}

/** Refuses a replacement before the new object is created, so that a run with no preview does not end with two objects. */
export async function assertReplacementAllowed(context: ResourceContext, found: unknown): Promise<void> {
  const { ledger, urn, resource, run } = context;
  const id = ledger.previous.get(urn)?.id;
  if (id === undefined || (found !== undefined && resource.identify(found).id === id)) return;
  const request = await requestOf(context);
  const old = !request.removal.named && (await replacedResourceOf(context));
  if (!old) return;
  // A delete that is refused for another reason gives that reason itself.
  const { effects } = await foreseeRemoval(context, old.id, old.stored).catch((error) => {
    if (error instanceof Refusal) return { effects: [] };
    throw error;
  });
  for (const effect of effects) run.gate.assertConfirmed(context.list(effect, "", request), request);
}

/** With `deleteBeforeReplace`, a `--replace` deletes first what its preview said would be adopted. */
async function isAdoptedNext({ resource, ledger, urn, operation }: ResourceContext, id: string): Promise<boolean> {
  const inputs = ledger.forced(urn);
  const found = inputs && (await resource.find(inputs, operation));
  return found !== undefined && resource.identify(found).id === id;
}

/** `repeated` says that this run has removed the object before, for another entry of the state. */
async function attempt(context: ResourceContext, id: string, stored: Stored, repeated: boolean): Promise<void> {
  const { resource, operation } = context;
  const found = await context.reread(id, stored, resource.removal.get);
  if (found === undefined) return repeated ? undefined : forget(context, id, stored);
  const { mark } = resource.identify(found);
  if (!context.owns(found, stored)) {
    return operation.warn(
      `The ${context.title(found)} ${describeHolder(mark)}, so it was left alone and only dropped from state.`,
    );
  }

  const owner = context.otherOwner(found, stored);
  if (owner)
    return operation.warn(`The ${context.title(found)} is owned by ${owner}, so it was only dropped from state.`);
  assertNotRenamed(context, found, stored);

  const removal = removalOf(context, found, stored);
  if (!(await isReleased(context, id, stored))) {
    const plan = await planFor(context, resource.removal, removal);
    return resource.removal.apply(removal, plan.steps, await approveRemoval(context, plan), plan.seen);
  }
  if (mark) await resource.writeMark(found, undefined, await approveRemoval(context, { steps: [] }));
  const why =
    (stored.view.onDelete ?? context.defaults.onDelete)
      ? ""
      : ', since this stack only adopted it (onDelete: "delete" would delete it)';
  operation.info(`released ${context.title(found)}: it stays as it is${why}`);
}

/** Most deletes are harmless, and those need no look at the stack's config. */
async function approveRemoval(context: ResourceContext, plan: Plan): Promise<WriteOperation> {
  return approve(context, plan, effectsOf(plan).length > 0 ? await requestOf(context) : { removal: { named: false } });
}

/** Only the state entry protects a machine that its server has lost. Without the entry, the machine would count as new and be erased. */
async function forgetting(context: ResourceContext, id: string, stored: Stored): Promise<Effect[]> {
  const { resource, operation } = context;
  // Each lost resource is judged by itself, so the rest of the state does not matter.
  const lost = stored.record.lost || (await resource.isLost?.(id, stored.view, operation, async () => false));
  if (!lost || deletePolicy(context, stored) === "release") return [];
  const object = { noun: resource.noun, name: context.name, id };
  const needsNaming = (await isWrittenOff(context, id)) ? undefined : true;
  return [{ harm: "none", action: "forget", object, because: causeOfRemoval(context), needsNaming }];
}

async function forget(context: ResourceContext, id: string, stored: Stored): Promise<void> {
  const { resource, operation } = context;
  const [effect] = await forgetting(context, id, stored);
  if (!effect) return;
  await approveRemoval(context, { steps: [{ effect }] });
  operation.warn(
    `${stored.record.server} no longer knows this ${resource.noun}, so it was only dropped from state. ` +
      "No disk was cleaned: the machine may still run, with its data.",
  );
}

/** The program still declares the object under another name, so even a delete that was allowed must keep it. */
function assertNotRenamed(context: ResourceContext, found: unknown, { view, record }: Stored): void {
  const { resource, ledger } = context;
  if (ledger.isDeclared(context.urn)) return;
  const newOwner = ledger.awaiting(resource.token, [...resource.names(view), ...resource.names(record.written)]);
  if (!newOwner) return;
  throw new Refusal(
    `The ${context.title(found)} was kept: "${parseUrn(newOwner).name}" now declares it, and has not taken it over. ` +
      "Fix that resource's error and run `pulumi up` again.",
  );
}

export function deletePolicy({ defaults }: ResourceContext, { view, record }: Stored): string {
  return (
    (view.onDelete as string | undefined) ?? defaults.onDelete ?? (record.origin === "adopted" ? "release" : "delete")
  );
}
