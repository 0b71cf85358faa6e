import { Refusal } from "./errors";
import { describeHolder } from "./ownership";
import type { Stored } from "./state";
import type { Subject } from "./subject";
import { parseUrn } from "./urn";

/** Undoes what the stack did: deletes what it created or imported, and releases what it adopted. */
export async function remove(subject: Subject, id: string, stored: Stored): Promise<void> {
  const { resource, operation } = subject;
  const [heir] = subject.otherHolders(id);
  if (heir) return operation.info(`kept the ${resource.noun}, which "${parseUrn(heir).name}" now stands for`);

  const found = await subject.reread(id, stored, resource.getForRemoval);
  if (found === undefined) return;
  const { mark } = resource.identify(found);
  if (!subject.speaksFor(found, stored)) {
    return operation.warn(
      `The ${subject.title(found)} ${describeHolder(mark)}, so it was left alone and only dropped from state.`,
    );
  }

  assertNotRenamed(subject, found, stored);

  const { origin, claim, written } = stored.record;
  const policy = deletePolicy(subject, stored);
  if (policy !== "release") {
    return resource.remove(found, { written, policy, mark: subject.mark(origin, claim) }, operation);
  }
  if (mark) await resource.setMark(found, undefined, operation);
  const why =
    (stored.view.onDelete ?? subject.defaults.onDelete)
      ? ""
      : ', since this stack only adopted it (onDelete: "delete" would delete it)';
  operation.info(`released ${subject.title(found)}: it stays as it is${why}`);
}

/** With `--continue-on-error`, the engine deletes the old half of a rename even if the new half failed. */
function assertNotRenamed(subject: Subject, found: unknown, { view, record }: Stored): void {
  const { resource, ledger } = subject;
  if (ledger.isDeclared(subject.urn)) return;
  const heir = ledger.awaiting(resource.token, [...resource.names(view), ...resource.names(record.written)]);
  if (!heir) return;
  throw new Refusal(
    `The ${subject.title(found)} was kept: "${parseUrn(heir).name}" now declares it, and has not taken it over. ` +
      "Fix that resource's error and run `pulumi up` again.",
  );
}

export function deletePolicy({ defaults }: Subject, { view, record }: Stored): string {
  return (
    (view.onDelete as string | undefined) ?? defaults.onDelete ?? (record.origin === "adopted" ? "release" : "delete")
  );
}
