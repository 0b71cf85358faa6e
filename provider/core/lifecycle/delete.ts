import type { Stored } from "../resource/state";
import { Refusal } from "../runtime/errors";
import { parseUrn } from "../runtime/urn";
import { describeHolder } from "../safety/ownership";
import type { ResourceContext } from "./context";

/** Undoes what the stack did: deletes what it created or imported, and releases what it adopted. */
export async function remove(context: ResourceContext, id: string, stored: Stored): Promise<void> {
  const { resource, operation } = context;
  const [heir] = context.otherHolders(id);
  if (heir) return operation.info(`kept the ${resource.noun}, which "${parseUrn(heir).name}" now stands for`);

  const found = await context.reread(id, stored, resource.getForRemoval);
  if (found === undefined) return;
  const { mark } = resource.identify(found);
  if (!context.speaksFor(found, stored)) {
    return operation.warn(
      `The ${context.title(found)} ${describeHolder(mark)}, so it was left alone and only dropped from state.`,
    );
  }

  assertNotRenamed(context, found, stored);

  const { origin, claim, written } = stored.record;
  const policy = deletePolicy(context, stored);
  if (policy !== "release") {
    return resource.remove(found, { written, policy, mark: context.mark(origin, claim) }, operation);
  }
  if (mark) await resource.setMark(found, undefined, operation);
  const why =
    (stored.view.onDelete ?? context.defaults.onDelete)
      ? ""
      : ', since this stack only adopted it (onDelete: "delete" would delete it)';
  operation.info(`released ${context.title(found)}: it stays as it is${why}`);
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
