import type { Procedure, Step } from "../resource/contract";
import { type Effect, isHarmful } from "../resource/effect";
import { clear } from "../safety/permit";
import type { ResourceContext } from "./context";

/** How often one call observes and plans before it gives up on an object that keeps changing. */
export const MOST_LOOKS = 5;

export interface Planned {
  steps: Step[];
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
  const { steps, notes = [] } = procedure.plan(goal, seen);
  return { steps, notes, seen };
}

export function effectsOf({ steps }: Planned): Effect[] {
  return steps.flatMap(({ effect }) => effect ?? []);
}

/** Takes a plan to the gate before its first write, so that a refusal leaves nothing half-done. */
export async function approve(context: ResourceContext, plan: Planned, step: "change" | "removal"): Promise<Planned> {
  const { resource, operation, run } = context;
  const harmful = effectsOf(plan).filter(isHarmful);
  const server = harmful.length > 0 ? await resource.server(operation) : "";
  const admit = (effect: Effect) => run.gate.admit(context.list(effect, server), step);
  for (const effect of harmful) if (effect.doubt === undefined) admit(effect);
  clear(operation, harmful, admit);
  return plan;
}
