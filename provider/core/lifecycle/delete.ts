import type { Removal } from "../resource/contract";
import { REMOVED, REPLACED } from "../resource/effect";
import type { Stored } from "../resource/state";
import { LookAgain, Refusal } from "../runtime/errors";
import { parseUrn } from "../runtime/urn";
import type { Bag } from "../runtime/values";
import { describeHolder } from "../safety/ownership";
import type { ResourceContext } from "./context";
import { approve, MOST_LOOKS, planFor } from "./procedure";

export function causeOfRemoval({ ledger, urn }: ResourceContext): string[] {
  return [ledger.replaced.has(urn) || ledger.isDeclared(urn) ? REPLACED : REMOVED];
}

export function removalOf(context: ResourceContext, found: unknown, stored: Stored): Removal<Bag, unknown> {
  const { origin, claim, written } = stored.record;
  return {
    found,
    written,
    policy: deletePolicy(context, stored),
    mark: context.mark(origin, claim),
    because: causeOfRemoval(context),
    alsoRemoves: (token, id) => context.ledger.removes(token, id),
  };
}

/** Undoes what the stack did: deletes what it created or imported, and releases what it adopted. */
export async function remove(context: ResourceContext, id: string, stored: Stored): Promise<void> {
  const { resource, operation, ledger } = context;
  // The heir may be the resource itself: under `--replace`, or when it turns into a `get`.
  const [heir] = ledger.holdersOf(resource.token, id);
  if (heir) return operation.info(`kept the ${resource.noun}, which "${parseUrn(heir).name}" now stands for`);

  if (await isAdoptedNext(context, id)) return operation.info(`kept the ${resource.noun}, which is still declared`);

  ledger.remove(resource.token, id);
  for (let looks = 1; ; looks++) {
    try {
      return await attempt(context, id, stored);
    } catch (error) {
      if (!(error instanceof LookAgain) || looks === MOST_LOOKS) throw error;
    }
  }
}

/** With `deleteBeforeReplace`, a `--replace` deletes first what its preview said would be adopted. */
async function isAdoptedNext({ resource, ledger, urn, operation }: ResourceContext, id: string): Promise<boolean> {
  const inputs = ledger.forced(urn);
  const found = inputs && (await resource.find(inputs, operation));
  return found !== undefined && resource.identify(found).id === id;
}

async function attempt(context: ResourceContext, id: string, stored: Stored): Promise<void> {
  const { resource, operation } = context;
  const found = await context.reread(id, stored, resource.removal.get);
  if (found === undefined) return warnIfLost(context, id, stored);
  const { mark } = resource.identify(found);
  if (!context.speaksFor(found, stored)) {
    return operation.warn(
      `The ${context.title(found)} ${describeHolder(mark)}, so it was left alone and only dropped from state.`,
    );
  }

  assertNotRenamed(context, found, stored);

  const removal = removalOf(context, found, stored);
  if (removal.policy !== "release") {
    const { steps, seen } = await approve(context, await planFor(context, resource.removal, removal), "removal");
    return resource.removal.apply(removal, steps, operation, seen);
  }
  if (mark) await resource.setMark(found, undefined, operation);
  const why =
    (stored.view.onDelete ?? context.defaults.onDelete)
      ? ""
      : ', since this stack only adopted it (onDelete: "delete" would delete it)';
  operation.info(`released ${context.title(found)}: it stays as it is${why}`);
}

async function warnIfLost(context: ResourceContext, id: string, stored: Stored): Promise<void> {
  const { resource, operation } = context;
  // What else the state holds would change nothing but this warning.
  const lost = stored.record.lost || (await resource.isLost?.(id, stored.view, operation, async () => false));
  if (!lost || deletePolicy(context, stored) === "release") return;
  operation.warn(
    `${stored.record.server} no longer knows this ${resource.noun}, so it was only dropped from state. ` +
      "No disk was cleaned: the machine may still run, with its data.",
  );
}

/** With `--continue-on-error`, the engine deletes the old half of a rename even if the new half failed. */
function assertNotRenamed(context: ResourceContext, found: unknown, { view, record }: Stored): void {
  const { resource, ledger } = context;
  if (ledger.isDeclared(context.urn)) return;
  const heir = ledger.awaiting(resource.token, [...resource.names(view), ...resource.names(record.written)]);
  if (!heir) return;
  throw new Refusal(
    `The ${context.title(found)} was kept: "${parseUrn(heir).name}" now declares it, and has not taken it over. ` +
      "Fix that resource's error and run `pulumi up` again.",
  );
}

export function deletePolicy({ defaults }: ResourceContext, { view, record }: Stored): string {
  return (
    (view.onDelete as string | undefined) ?? defaults.onDelete ?? (record.origin === "adopted" ? "release" : "delete")
  );
}
