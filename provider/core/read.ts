import { randomUUID } from "node:crypto";
import { ProviderError } from "./errors";
import { describeHolder } from "./ownership";
import type { Stored } from "./state";
import type { Outcome, Subject } from "./subject";

/** Returns `undefined` if the object is gone. */
export async function refresh(subject: Subject, id: string, stored: Stored): Promise<Outcome | undefined> {
  const { resource, operation } = subject;
  const found = await subject.reread(id, stored);
  if (found === undefined) return undefined;

  const record = { ...stored.record, server: await resource.server(operation) };
  const { mark } = resource.identify(found);
  if (!subject.speaksFor(found, stored)) {
    const consequence = mark
      ? "This stack will neither change nor delete it."
      : "It now counts as adopted, so a destroy will release it.";
    operation.warn(`The ${subject.title(found)} ${describeHolder(mark)}. ${consequence}`);
    if (!mark) Object.assign(record, { inherited: null, origin: "adopted" });
  }
  return { id, view: subject.view(found, record.written), record };
}

/** Serves `pulumi import`, the `import` option and `get`. Like a refresh it writes nothing, not even a mark. */
export async function importObject(subject: Subject, reference: string): Promise<Outcome> {
  const { resource, operation } = subject;
  const found = await resource.lookup(reference, operation);
  const server = await resource.server(operation);
  if (found === undefined) {
    throw new ProviderError(
      `${server} has no ${resource.noun} ${JSON.stringify(reference)}. The id to give is: ${resource.importId}.`,
    );
  }
  const { id, mark } = resource.identify(found);
  if (mark && mark.owner !== subject.owner) {
    operation.warn(
      `The ${subject.title(found)} is owned by ${mark.owner}. Importing it lets this stack change and delete it too.`,
    );
  }
  subject.hold(id);
  // The claim is chosen now, so that it is in state before the first update writes it.
  const record = {
    claim: randomUUID(),
    inherited: mark?.claim ?? null,
    origin: "imported",
    server,
    written: {},
  } as const;
  return { id, view: subject.view(found, {}), record };
}
