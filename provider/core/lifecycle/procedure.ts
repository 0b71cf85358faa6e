import type { Plan, Procedure, Step } from "../resource/contract";
import { type Effect, isHarmful } from "../resource/effect";
import type { WriteOperation } from "../runtime/operation";
import type { Grounds } from "../safety/gate";
import { authorize } from "../safety/permit";
import type { ResourceContext } from "./context";

/** How often one call observes and plans before it gives up on an object that keeps changing. */
export const MOST_ATTEMPTS = 5;

export interface Planned extends Plan {
  notes: string[];
  seen: unknown;
}

/** The same in a preview and in a run, for a change and for a removal. */
export async function planFor<Goal>(
  { operation }: ResourceContext,
  procedure: Procedure<Goal, unknown, Step, unknown>,
  goal: Goal,
): Promise<Planned> {
  const seen = await procedure.observe?.(goal, operation);
  const { steps, notes = [], deferred, unprovisioned } = procedure.plan(goal, seen);
  return { steps, notes, deferred, unprovisioned, seen };
}

export function effectsOf({ steps }: Plan): Effect[] {
  return steps.flatMap(({ effect }) => effect ?? []);
}

/** Takes a plan to the gate before its first write, so that a refusal leaves nothing half-done. */
export async function approve(context: ResourceContext, plan: Plan, grounds: Grounds): Promise<WriteOperation> {
  const { resource, operation, run } = context;
  const effects = effectsOf(plan);
  const server = effects.length > 0 ? await resource.server.address(operation) : "";
  const admit = (effect: Effect) => run.gate.admit(effect, context.list(effect, server, grounds), grounds);
  for (const effect of effects) if (effect.uncertainty === undefined || effect.unverifiable) admit(effect);
  return authorize(operation, effects.filter(isHarmful), admit);
}
