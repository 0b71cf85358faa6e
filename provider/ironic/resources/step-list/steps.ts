import { isDeepStrictEqual } from "node:util";
import { Refusal } from "../../../core/runtime/errors";
import { type Bag, child, filterValues } from "../../../core/runtime/values";
import { isMasked } from "../../client/patch";
import type { ListedStep } from "../../client/types";

// Ironic returns steps in the order of its table's rows, and masks the arguments that look like passwords.

export const nameOf = ({ interface: from, step }: Pick<ListedStep, "interface" | "step">) => `${from}.${step}`;

const twinOf = (step: ListedStep, list: ListedStep[] = []) => list.find((other) => nameOf(other) === nameOf(step));

/** Gives each step what Ironic requires. A runbook's are numbered as listed, unless they say otherwise. */
export function completed(steps: ListedStep[]): ListedStep[] {
  if (steps.some(({ priority }) => priority !== undefined)) return steps.map((step) => ({ args: {}, ...step }));
  return steps.map((step, index) => ({ args: {}, order: index + 1, ...step })).sort((a, b) => a.order - b.order);
}

function without(step: ListedStep, masking: ListedStep): ListedStep {
  return { ...step, args: filterValues(step.args ?? {}, (_, key) => !isMasked(child(masking.args, key))) };
}

/** Whether Ironic holds these steps, as far as it shows. */
export function holds(held: ListedStep[], declared: ListedStep[]): boolean {
  const wanted = completed(declared);
  const matches = (step: ListedStep) => {
    const twin = twinOf(step, wanted);
    return twin && isDeepStrictEqual(without(step, step), without(twin, step));
  };
  return held.length === wanted.length && held.every(matches);
}

export function describeSteps(held: ListedStep[], known: ListedStep[] | undefined): ListedStep[] {
  if (known && holds(held, known)) return known;
  const rank = ({ order, priority = 0 }: ListedStep) => order ?? -priority;
  return held.map((step) => without(step, step)).sort((a, b) => rank(a) - rank(b));
}

const maskedKeys = (step: ListedStep) => Object.keys(step.args ?? {}).filter((key) => isMasked(child(step.args, key)));

/** Whether a masked argument may differ from the declared one. */
export function mayHideEdit(held: ListedStep[], declared: ListedStep[], written: ListedStep[] | undefined): boolean {
  const argsIn = (step: ListedStep, list?: ListedStep[]): Bag | undefined => twinOf(step, list)?.args;
  return held.some((step) =>
    maskedKeys(step).some(
      (key) => !isDeepStrictEqual(child(argsIn(step, declared), key), child(argsIn(step, written), key)),
    ),
  );
}

/** Steps are written whole, which would drop a masked argument that the program has never declared. */
export function assertNothingLost(held: ListedStep[], declared: ListedStep[], written?: ListedStep[]): void {
  for (const step of held.filter((one) => twinOf(one, declared))) {
    const lists = [declared, written];
    const lost = maskedKeys(step).find((key) =>
      lists.every((list) => child(twinOf(step, list)?.args, key) === undefined),
    );
    if (lost)
      throw new Refusal(
        `Writing the steps would erase the masked argument "${lost}" of ${nameOf(step)}. Declare that argument too.`,
      );
  }
}
