// An input's old and new value, as lines for a reviewer.
import { isDeepStrictEqual } from "node:util";
import type { InputChange } from "../../core/resource/effect";
import { child, formatPath, isBag, type Path } from "../../core/runtime/values";
import { MASK } from "../pulumi";

const LONGEST = 400;

function show(value: unknown): string {
  if (value === undefined) return "(not set)";
  const text = value === MASK ? MASK : JSON.stringify(value);
  return text.length > LONGEST ? `${text.slice(0, LONGEST)}… (--json has all ${text.length} characters)` : text;
}

function differences(path: Path, old: unknown, now: unknown): string[] {
  if (isDeepStrictEqual(old, now)) return [];
  const areLists = Array.isArray(old) && Array.isArray(now);
  if (!areLists && !(isBag(old) && isBag(now))) return [`${formatPath(path)}: ${show(old)} -> ${show(now)}`];
  const keys = [...new Set([...Object.keys(old as object), ...Object.keys(now as object)])];
  return keys
    .map((key) => (areLists ? Number(key) : key))
    .flatMap((key) => differences([...path, key], child(old, key), child(now, key)));
}

/** Only the parts that differ. A secret shows only as "changed". */
export function linesOf({ input, old, new: now, unknown, secret }: InputChange): string[] {
  if (unknown) return [`${input}: ${old === undefined ? "" : `${show(old)} -> `}(not known yet)`];
  if (old === undefined) return [`${input}: ${show(now)}`];
  const lines = differences([input], old, now);
  if (lines.length === 0) return [`${input}: ${secret ? "changed" : `${show(now)}, as declared before`}`];
  return secret && now !== MASK ? [...lines, `${input}: a secret in it may have changed too`] : lines;
}
