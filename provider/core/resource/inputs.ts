import type { z } from "zod";
import { parseUrn } from "../runtime/urn";
import { type Bag, filterValues } from "../runtime/values";
import { protect, reveal, scrub, secretTexts } from "../schema/secrets";
import { canonicalise, shapeOf } from "../schema/shape";
import { type Failure, validate } from "../schema/validate";
import type { Resource } from "./contract";
import { hasRecord } from "./state";

/** Without secret tags, and without the keys that engines and hosts add. */
export function ownInputs(given: Bag): Bag {
  return filterValues(reveal(given), (_, key) => !key.startsWith("__"));
}

/** Inputs as a resource receives them. */
export function plain(resource: Resource, given: Bag): Bag {
  return canonicalise(shapeOf(resource.inputs), ownInputs(given));
}

/** `given` with its secrets tagged, and what is wrong with `values`, its plain form. */
export function checked(schema: z.ZodObject, given: Bag, values: Bag): { inputs: Bag; failures: Failure[] } {
  const inputs = protect(shapeOf(schema), given) as Bag;
  const failures = validate(schema, values);
  return {
    inputs,
    failures: failures.map((failure) => ({ ...failure, reason: scrub(failure.reason, secretTexts(inputs)) })),
  };
}

/** Outputs are secret as a whole, so of a state only the fields that are secret by definition count. */
export function secretsOf(resource: Resource, urn: string, given: Bag[]): string[] {
  const shape = shapeOf(resource.inputs);
  const texts = given.flatMap((bag) => secretTexts(protect(shape, hasRecord(bag) ? ownInputs(bag) : bag)));
  // User data often repeats the resource's name, which every line of output shows anyway.
  const { name } = parseUrn(urn);
  return texts.filter((text) => text !== name);
}
