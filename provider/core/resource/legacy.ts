// Lets a resource that plans in sentences run under the contract until it has moved over.
import type { z } from "zod";
import type { Operation } from "../runtime/operation";
import { type Behaviour, type Change, type Definition, defineResource, type Values } from "./contract";
import type { Mark } from "./mark";

export interface LegacyRemoval<Inputs> {
  written: Partial<Inputs>;
  policy: string;
  mark: Mark;
}

export interface LegacyBehaviour<Inputs, Outputs, Found>
  extends Omit<Behaviour<Inputs, Outputs, Found>, "observe" | "plan" | "planBlind" | "apply" | "removal"> {
  getForRemoval?: Behaviour<Inputs, Outputs, Found>["get"];
  plan?(change: Change<Inputs, Found>, operation: Operation): string[] | Promise<string[]>;
  converge(change: Change<Inputs, Found>, operation: Operation): Promise<Found>;
  remove(found: Found, removal: LegacyRemoval<Inputs>, operation: Operation): Promise<void>;
  removalEffect?(state: Partial<Inputs & Outputs>): string;
  halfRemoved?(found: Found): boolean;
}

export function defineLegacyResource<In extends z.ZodRawShape, Out extends z.ZodRawShape, Found>(
  definition: Definition<In, Out>,
  old: LegacyBehaviour<Values<In>, Values<Out>, Found>,
) {
  return defineResource<In, Out, Found, string[], object>(definition, {
    ...old,
    observe: async (change, operation) => (await old.plan?.(change, operation)) ?? [],
    plan: (_, notes) => ({ steps: [], notes }),
    planBlind: () => [],
    apply: (change, _, operation) => old.converge(change, operation),
    removal: {
      get: old.getForRemoval,
      begun: old.halfRemoved,
      plan: () => ({ steps: [] }),
      planBlind: () => [],
      apply: (removal, _, operation) => old.remove(removal.found, removal, operation),
    },
  });
}
