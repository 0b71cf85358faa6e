import type { z } from "zod";
import { type Bag, filterValues, mapValues, UNKNOWN } from "../runtime/values";
import { reveal } from "./secrets";
import { memberShape, shapeOf } from "./shape";

const ENGINE_KEYS = ["version", "pluginDownloadURL"];

/** The provider's config as typed values. Stack config arrives as text, whatever its type. */
export function readConfig(schema: z.ZodObject, given: Bag): Bag {
  const own = filterValues(
    reveal(given),
    (value, key) => value != null && !ENGINE_KEYS.includes(key) && !key.startsWith("__"),
  );
  return mapValues(own, (value, key) => {
    const kind = memberShape(shapeOf(schema), key)?.kind;
    if (kind === "string" && (typeof value === "number" || typeof value === "boolean")) return String(value);
    if (typeof value !== "string" || value === UNKNOWN || kind === "string" || kind === "enum" || kind === "union")
      return value;
    try {
      return JSON.parse(value);
    } catch {
      return value;
    }
  });
}
