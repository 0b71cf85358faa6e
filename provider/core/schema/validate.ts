import { distance } from "fastest-levenshtein";
import type { z } from "zod";
import { type Bag, child, formatPath, hasUnknown, type Path, UNKNOWN, valueAt } from "../runtime/values";
import { memberShape, narrow, type Shape, shapeOf, withoutNulls } from "./shape";

export interface Failure {
  property: string;
  reason: string;
}

/** What is wrong with plain (not secret-wrapped) inputs. What is unknown in a preview is judged once it is known. */
export function validate(schema: z.ZodObject, given: Bag): Failure[] {
  const shape = shapeOf(schema);
  const inputs = withoutNulls(shape, given);
  const failures: Failure[] = [];
  const fail = (path: Path, reason: string) => failures.push({ property: formatPath(path), reason });
  for (const issue of issuesOf(schema, inputs)) {
    const path = issue.path as Path;
    const value = valueAt(inputs, path);
    if (issue.code === "unrecognized_keys") {
      for (const key of issue.keys) fail([...path, key], unknownKey(key, shapeAt(shape, inputs, path)));
    } else if (issue.code === "custom" || issue.code === "invalid_union" ? !hasUnknown(value) : value !== UNKNOWN) {
      fail(
        path,
        value === undefined && issue.code !== "custom" ? "is required" : issue.message.replace(/^Invalid \w+: /, ""),
      );
    }
  }
  return failures;
}

function issuesOf(schema: z.ZodObject, inputs: unknown): z.core.$ZodIssue[] {
  try {
    return schema.safeParse(inputs).error?.issues ?? [];
  } catch (error) {
    // A rule across fields may trip over the stand-in for an unknown value.
    if (hasUnknown(inputs)) return [];
    throw error;
  }
}

export function describeFailures(failures: Failure[]): string {
  return failures.map(({ property, reason }) => `${property}: ${reason}`).join("\n");
}

function shapeAt(shape: Shape | undefined, value: unknown, [step, ...rest]: Path): Shape | undefined {
  const fitting = shape && narrow(shape, value);
  return fitting && step !== undefined ? shapeAt(memberShape(fitting, step), child(value, step), rest) : fitting;
}

function unknownKey(key: string, parent: Shape | undefined): string {
  const known = parent?.kind === "object" ? Object.keys(parent.fields) : [];
  const meant = nearest(key, known);
  if (meant) return `is not a known property; did you mean "${meant}"?`;
  return known.length <= 12 ? `is not a known property; there are ${known.join(", ")}` : "is not a known property";
}

function nearest(key: string, known: string[]): string | undefined {
  const fold = (name: string) => name.toLowerCase().replace(/[_-]/g, "");
  const [best] = known.map((name) => ({ name, cost: distance(fold(key), fold(name)) })).sort((a, b) => a.cost - b.cost);
  return best && best.cost <= Math.min(2, key.length / 2) ? best.name : undefined;
}
