import { randomUUID } from "node:crypto";
import type { Resource } from "../resource/contract";
import type { Stored } from "../resource/state";
import { ProviderError } from "../runtime/errors";
import { flatten } from "../runtime/text";
import type { Bag } from "../runtime/values";
import { describeHolder } from "../safety/ownership";
import { canonicalise, importable, shapeOf } from "../schema/shape";
import type { Outcome, ResourceContext } from "./context";

/** Returns `undefined` if the object is gone. */
export async function refresh(context: ResourceContext, id: string, stored: Stored): Promise<Outcome | undefined> {
  const { resource, operation } = context;
  const found = await context.reread(id, stored);
  if (found === undefined) {
    const lost =
      stored.record.lost || (await resource.isLost?.(id, stored.view, operation, context.run.inState(context.urn)));
    if (!lost) return undefined;
    operation.warn(
      `${stored.record.server} no longer knows this ${resource.noun}, though the machine may still run and hold data. ` +
        "It stays in state as lost, so that `pulumi up` does not take the machine for a new one and erase it.",
    );
    return { id, view: stored.view, record: { ...stored.record, lost: true } };
  }

  const record = { ...stored.record, ...(await context.whereabouts()), lost: undefined };
  const { mark } = resource.identify(found);
  if (!context.owns(found, stored)) {
    const consequence = mark
      ? "This stack will neither change nor delete it."
      : "It now counts as adopted, so a destroy will release it.";
    operation.warn(`The ${context.title(found)} ${describeHolder(mark)}. ${consequence}`);
    if (!mark) Object.assign(record, { inherited: null, origin: "adopted" });
  }
  return { id, view: context.view(found, record.written, record.baseline), record };
}

/** Serves `pulumi import`, the `import` option and `get`. Like a refresh it writes nothing, not even a mark. */
export async function importObject(context: ResourceContext, reference: string): Promise<Outcome> {
  const { resource, operation } = context;
  const found = await resource.lookup(reference, operation);
  const { server, scope } = await context.whereabouts();
  if (found === undefined) {
    throw new ProviderError(
      `${server} has no ${resource.noun} ${JSON.stringify(reference)}. The id to give is: ${resource.importId}.`,
    );
  }
  const { id, mark } = resource.identify(found);
  if (mark && mark.owner !== context.owner) {
    operation.warn(
      `The ${context.title(found)} is owned by ${flatten(mark.owner)}, so this stack will neither change nor delete it. Set adopt: "always" to take it over.`,
    );
  }
  context.hold(id, "read");
  context.ledger.imported.add(context.urn);
  const view = context.view(found, {});
  // The claim is chosen now, so that it is in state before the first update writes it.
  const record = {
    claim: randomUUID(),
    inherited: mark?.claim ?? null,
    origin: "imported",
    server,
    scope,
    written: {},
    baseline: context.baselineOf(importedInputs(context.resource, view)),
  } as const;
  return { id, view, record };
}

/** The inputs that `pulumi import` writes into its generated code. */
export function importedInputs(resource: Resource, view: Bag): Bag {
  const shape = shapeOf(resource.inputs);
  return canonicalise(shape, importable(shape, view)) as Bag;
}

/** The state that a create would have returned for an object that carries this stack's mark. `undefined` if it is gone. */
export async function recover(context: ResourceContext, reference: string) {
  const found = await context.resource.lookup(reference, context.operation);
  if (found === undefined) return undefined;
  const { id, mark, unfinished = false } = context.resource.identify(found);
  if (mark?.owner !== context.owner) return undefined;
  const record = { claim: mark.claim, origin: mark.origin, ...(await context.whereabouts()), written: {} };
  return { id, view: context.view(found, {}), record, mark, unfinished };
}
