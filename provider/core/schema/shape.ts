import type { z } from "zod";
import { type Bag, child, filterValues, hasUnknown, isBag, mapValues } from "../runtime/values";
import { type Annotations, annotationsOf } from "./fields";

/** A field's type and flags as plain data. This is the only file that looks inside zod's schemas. */
export type Shape = Annotations & { optional: boolean } & Kind;

type Kind =
  | { kind: "string" | "number" | "integer" | "boolean" | "json" }
  | { kind: "enum"; values: string[] }
  | { kind: "list" | "map"; item: Shape }
  | { kind: "object"; fields: Record<string, Shape> }
  | { kind: "union"; options: Shape[] };

export type ObjectShape = Extract<Shape, { kind: "object" }>;

const shapes = new WeakMap<z.core.$ZodType, Shape>();

export function shapeOf(schema: z.ZodObject): ObjectShape;
export function shapeOf(schema: z.core.$ZodType): Shape;
export function shapeOf(schema: z.core.$ZodType): Shape {
  let shape = shapes.get(schema);
  if (!shape) {
    const { def } = (schema as z.core.$ZodTypes)._zod;
    const bare =
      def.type === "optional" ? { ...shapeOf(def.innerType), optional: true } : { ...kindOf(schema), optional: false };
    shape = { ...bare, ...annotationsOf(schema) };
    shapes.set(schema, shape);
  }
  return shape;
}

function kindOf(schema: z.core.$ZodType): Kind {
  const { def } = (schema as z.core.$ZodTypes)._zod;
  switch (def.type) {
    case "string":
    case "boolean":
      return { kind: def.type };
    case "number":
      return { kind: (schema as z.ZodNumber).format?.includes("int") ? "integer" : "number" };
    case "unknown":
      return { kind: "json" };
    case "enum":
      return { kind: "enum", values: Object.values(def.entries).map(String) };
    case "array":
      return { kind: "list", item: shapeOf(def.element) };
    case "record":
      return { kind: "map", item: shapeOf(def.valueType) };
    case "object":
      return { kind: "object", fields: mapValues(def.shape, (field) => shapeOf(field)) };
    case "union":
      return { kind: "union", options: def.options.map((option) => shapeOf(option)) };
    default:
      throw new Error(`A field cannot have the zod type "${def.type}"`);
  }
}

/** Of a union, the option that fits the value. */
export function narrow(shape: Shape, value: unknown): Shape {
  if (shape.kind !== "union") return shape;
  const kinds = Array.isArray(value) ? ["list"] : isBag(value) ? ["object", "map"] : [];
  const option = shape.options.find(({ kind }) => kinds.includes(kind));
  return option ? { ...shape, ...option } : shape;
}

export function memberShape(shape: Shape, key: string | number): Shape | undefined {
  if (shape.kind === "object") return child(shape.fields, key) as Shape | undefined;
  return shape.kind === "list" || shape.kind === "map" ? shape.item : undefined;
}

/** Rebuilds a value from its members. A member that becomes `undefined` or `null` is left out of a map or object. */
export function mapMembers(
  declared: Shape,
  value: unknown,
  change: (shape: Shape, member: unknown, key: string | number) => unknown,
): unknown {
  const shape = narrow(declared, value);
  if (shape.kind === "list" && Array.isArray(value)) return value.map((item, index) => change(shape.item, item, index));
  if ((shape.kind !== "object" && shape.kind !== "map") || !isBag(value)) return value;
  const changed = mapValues(value, (member, key) => {
    const inner = memberShape(shape, key);
    return inner && member != null ? change(inner, member, key) : member;
  });
  return filterValues(changed, (member) => member != null);
}

export function withoutNulls(shape: Shape, value: unknown): unknown {
  return mapMembers(shape, value, withoutNulls);
}

/** The one spelling of valid inputs. Applying it twice changes nothing. */
export function canonicalise<T>(shape: Shape, value: T): T {
  const members = mapMembers(shape, value, canonicalise);
  if (!shape.canonical || members === undefined || hasUnknown(members)) return members as T;
  try {
    return shape.canonical(members) as T;
  } catch {
    // Only what a server reports can be invalid here, and that should show as a difference.
    return members as T;
  }
}

/** In a list, the item that corresponds to `item`: by key where the list has one, else by position. */
export function counterpart(list: Shape, item: unknown, index: number, others: unknown): unknown {
  if (!Array.isArray(others)) return undefined;
  const { key } = list;
  if (!key) return others[index];
  const wanted = key(item);
  return others.find((other) => key(other) === wanted);
}

/** Completes what the server reports with the `local` inputs, which it cannot. */
export function withLocals(shape: Shape, seen: unknown, known: unknown): unknown {
  const filled = mapMembers(shape, seen, (inner, member, key) =>
    withLocals(inner, member, typeof key === "number" ? counterpart(shape, member, key, known) : child(known, key)),
  );
  if (shape.kind !== "object" || !isBag(filled) || !isBag(known)) return filled;
  return { ...filterValues(known, (_, key) => memberShape(shape, key)?.local === true), ...filled };
}

/** What an import declares: all that the server reports, less what is empty, a default, or managed only on request. */
export function importable(shape: Shape, seen: unknown): unknown {
  const members = mapMembers(shape, seen, (inner, member) => {
    const kept = importable(inner, member);
    if (shape.kind !== "object" || !inner.optional) return kept;
    const empty = inner.kind !== "object" && typeof kept === "object" && Object.keys(kept as Bag).length === 0;
    return inner.optIn || empty || kept === inner.default ? undefined : kept;
  });
  return shape.kind === "object" && isBag(members) ? filterValues(members, (_, key) => key in shape.fields) : members;
}
