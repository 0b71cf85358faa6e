// libvirt accepts more than the inputs can say. What they cannot say stays out of state, so that imported code is valid.
import type { z } from "zod";
import { type Bag, filterValues, isBag, type Path, valueAt } from "../../core/runtime/values";

/**
 * `described`, less what `schema` refuses among the inputs that the program has not declared.
 * `depths` says, by input, how long a path may be: declaring only a part of what is written whole would lose the rest.
 */
export function declarable<Described extends Bag>(
  schema: z.ZodObject,
  described: Described,
  known: Bag,
  depths: Record<string, number> = {},
): Described {
  const result = structuredClone(described);
  const inputs = () => filterValues(result, (_, key) => key in schema.shape);
  for (;;) {
    const paths =
      schema.safeParse(inputs()).error?.issues.map(({ path }) => path.slice(0, depths[String(path[0])]) as Path) ?? [];
    const undeclared = paths.filter(([key = "name"]) => key !== "name" && known[key] === undefined);
    if (!undeclared.some((path) => drop(result, path))) return result;
  }
}

/** Takes out the value at the path or, where a value is missing, the item that needs it. */
function drop(root: Bag, path: Path): boolean {
  const key = path.at(-1);
  if (key === undefined) return false;
  const parent = valueAt(root, path.slice(0, -1));
  if (valueAt(root, path) === undefined) return drop(root, path.slice(0, -1));
  if (Array.isArray(parent)) parent.splice(Number(key), 1);
  else if (isBag(parent)) delete parent[key];
  return true;
}
