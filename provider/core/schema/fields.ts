import { z } from "zod";
import type { Action } from "./actions";

/** When an edit of an input is a cause for harm. The gate refuses harm that has no cause. */
export interface HarmRule {
  may: readonly Action[];
  /** On any edit; when it is given a new value, but not when it is taken out; or while another input allows it. */
  when: "always" | "trigger" | { policy: string; allows: unknown };
  /** The run may also undo what others did: while the input is declared, or "always". Never for an erase or a flash. */
  drift?: true | "always";
}

/** What a field means beyond its type. Validation, the diff, schema.json, the SDK and the reference all read these. */
export interface Flags<T = unknown> {
  /** Secret even when given as plain text. Credentials inside other values are found without it. */
  secret?: true;
  /** A change cannot be made in place. */
  replaces?: boolean;
  /** What an edit of this input may do. Only for a resource's own inputs, and not for those nested in them. */
  harm?: readonly HarmRule[];
  /** It says how harm is done, so a saved plan is bound to its value. */
  term?: true;
  /** Gives one spelling to values that mean the same. Handlers and the diff only ever see its result. */
  canonical?: (value: T) => T;
  /** The server cannot report it (a policy, a trigger, content that is only sent), so state remembers the input. */
  local?: boolean;
  /** Reported as an output, but left out of imported code, since declaring it would start managing it. */
  optIn?: boolean;
  /** What leaving it out means. Documented and known to the diff; handlers still receive `undefined`. */
  default?: T;
  /** On an output: the inputs whose change may change it, so that a preview of such an update shows it as unknown. */
  follows?: string[];
  /** On a list: items are matched by this key, in any order, and items that the program never listed are ignored. */
  key?: (item: T extends readonly (infer Item)[] ? Item : never) => string;
}

export interface Annotations extends Omit<Flags, "key"> {
  description?: string;
  typeName?: string;
  key?: (item: unknown) => string;
}

const annotations = new WeakMap<z.core.$ZodType, Annotations>();

export function annotationsOf(schema: z.core.$ZodType): Annotations {
  return annotations.get(schema) ?? {};
}

/** Attaches flags to a type, as `mac` and `size` do. Call it last: zod's own methods return a copy without them. */
export function flagged<S extends z.ZodType>(
  schema: S,
  flags: Flags<z.output<S>> & Pick<Annotations, "description">,
): S {
  const copy = schema.clone();
  annotations.set(copy, { ...annotationsOf(schema), ...(flags as Annotations) });
  return copy;
}

export function required<S extends z.ZodType>(schema: S, description: string, flags: Flags<z.output<S>> = {}): S {
  return flagged(schema, { ...flags, description });
}

export function optional<S extends z.ZodType>(schema: S, description: string, flags: Flags<z.output<S>> = {}) {
  return required(schema, description, flags).optional();
}

/**
 * A nested object that refuses unknown keys. `typeName` names it in the SDK and is unique within its module.
 * `check` states rules across its fields; it runs only once they are all known and valid.
 */
export function object<Fields extends z.ZodRawShape>(typeName: string, fields: Fields, check?: Rule<Fields>) {
  const schema = strictObject(fields, check);
  annotations.set(schema, { typeName });
  return schema;
}

export type Rule<Fields extends z.ZodRawShape> = (
  value: z.output<z.ZodObject<Fields, z.core.$strict>>,
  complain: (path: string | (string | number)[], message: string) => void,
) => void;

export function strictObject<Fields extends z.ZodRawShape>(fields: Fields, check?: Rule<Fields>) {
  const schema = z.strictObject(fields);
  if (!check) return schema;
  return schema.superRefine(
    (value, context) =>
      check(value, (path, message) => context.addIssue({ code: "custom", path: [path].flat(), message })),
    { when: ({ issues }) => issues.length === 0 },
  );
}

/** A string that `parse` must accept. What `parse` throws becomes the message in preview. */
export function parsedBy(parse: (text: string) => unknown) {
  return z.string().superRefine(reportThrown(parse));
}

export function reportThrown<T>(parse: (value: T) => unknown) {
  return (value: T, context: z.RefinementCtx<T>): void => {
    try {
      parse(value);
    } catch (error) {
      context.addIssue({ code: "custom", message: (error as Error).message });
    }
  };
}

export const text = z.string().min(1, "must not be empty");

/** A map of any JSON values. Only the keys that the program declares are compared and written. */
export const jsonMap = z.record(z.string(), z.unknown());
