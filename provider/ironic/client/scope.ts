import type { Operation } from "../../core/runtime/operation";
import { Denied } from "./answers";
import { clientOf } from "./client";
import { connection } from "./connection";

const SEES_ALL = "*";

const probes = (): { listsDrivers?: boolean } => ({});

/**
 * What decides which objects Ironic shows to this login: "project ID", or `SEES_ALL`.
 * Ironic answers 404 for an object that it hides, so "not found" proves nothing under another scope.
 */
export async function loginScope(operation: Operation): Promise<string> {
  const sight = await connection(operation.session).sight(operation);
  if (sight.of === "all") return SEES_ALL;
  if (sight.of === "some") return sight.scope;
  // Only a reader of the whole system may list the drivers.
  const probe = operation.session.service(probes);
  probe.listsDrivers ??= (await clientOf(operation).drivers(operation).catch(Denied.ignore)) !== undefined;
  return probe.listsDrivers ? SEES_ALL : sight.scope;
}

/** Whether Ironic's 404 may mean only that the object is not this login's to see. */
export async function mayBeHidden(operation: Operation): Promise<boolean> {
  return (await loginScope(operation)) !== SEES_ALL;
}
