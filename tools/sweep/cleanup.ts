// The second ending: the provider has died, and `pulumi-baremetal apply --destroy` follows with no `up` between.
import assert from "node:assert/strict";
import type { Records } from "../../provider/cli/orphans/evidence";
import { findOrphans, planOrphans, removeOrphans, type Service } from "../../provider/cli/orphans/sites";
import type { Provider, Stack } from "../lab/handlers";
import type { Named } from "../oracle/harm";
import type { Handle } from "./lifecycle";

const typeOf = (urn: string) => urn.split("::")[2]!;

/** As Pulumi does, notes each create before it begins, and drops the note when the provider has answered. */
export function notePendingCreates(provider: Provider, pending: Set<string>): void {
  const { handlers } = provider;
  const create = handlers.create.bind(handlers);
  handlers.create = (call, inputs) => {
    pending.add(call.urn);
    return create(call, inputs).finally(() => provider.killed || pending.delete(call.urn));
  };
}

interface Options {
  /** The service to search for orphans. With none, this is a plain `pulumi destroy`. */
  orphans: Service | false;
  pending: Set<string>;
  bound: boolean;
}

/** In the order of `apply`: the orphans, what the state has, and the orphans that were held up. Returns the plan for all. */
export async function cleanUp(stack: Stack, handles: Handle[], { orphans: service, pending, bound }: Options) {
  const site = () => ({ service: service as Service, config: stack.config, env: stack.env });
  const orphans = async () => (service ? findOrphans(site(), records()) : []);
  const inState = () => handles.filter(({ state }) => state);
  const records = (): Records => ({
    project: stack.project,
    stack: stack.stack,
    inState: inState().map(({ urn, id, state }) => ({ type: typeOf(urn), id, state })),
    pending: [...pending].map((urn) => ({ type: typeOf(urn), name: urn.split("::")[3]! })),
  });

  stack.bind(undefined);
  const plan: Named[] = await stack.plan(async () => inState().map((handle) => handle.planRemoval()), {
    destroy: true,
  });
  await planOrphans(site(), await orphans(), (entry) => "effect" in entry && plan.push(entry.effect));
  stack.bind(bound ? plan : undefined);

  const heldUp = await removeOrphans(site(), await orphans());
  await stack.destroy(...inState());
  const failures = await removeOrphans(
    site(),
    heldUp.map(({ orphan }) => orphan),
  );
  assert(failures.length === 0, `An orphan was not removed: ${failures.map(({ message }) => message).join("; ")}`);
  return plan;
}
