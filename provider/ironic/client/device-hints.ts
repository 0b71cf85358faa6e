// Ironic's root device hints, in its own spelling, matched as its agent matches them.
import { type Bag, child } from "../../core/runtime/values";
import type { Disk } from "./inventory";
import { camelCase } from "./spelling";

type Comparison = <T extends string | number>(held: T, wanted: T) => boolean;

const COMPARISONS: Record<string, Comparison> = {
  "==": (held, wanted) => held === wanted,
  "!=": (held, wanted) => held !== wanted,
  ">=": (held, wanted) => held >= wanted,
  "<=": (held, wanted) => held <= wanted,
  ">": (held, wanted) => held > wanted,
  "<": (held, wanted) => held < wanted,
  // Ironic reads a single "=" as "at least".
  "=": (held, wanted) => held >= wanted,
};

const plain = (value: unknown) => String(value).trim().toLowerCase();
const alternatives = (expression: string) => expression.split("<or>").slice(1).map(plain);

function matchesText(held: string, expression: string): boolean {
  if (expression.startsWith("<or>")) return alternatives(expression).includes(held);
  if (expression.startsWith("<in>")) return held.includes(plain(expression.slice("<in>".length)));
  const [, operator = "==", wanted = expression] = /^s(==|!=|>=|<=|>|<)\s*(.+)$/s.exec(expression) ?? [];
  return COMPARISONS[operator]?.(held, wanted) ?? false;
}

function matchesSize(gib: number, expression: string): boolean {
  if (expression.startsWith("<or>")) return alternatives(expression).map(Number).includes(gib);
  const [, operator = "==", wanted] = /^([=!<>]+)?\s*(\d+)$/.exec(expression) ?? [];
  return COMPARISONS[operator]?.(gib, Number(wanted)) ?? false;
}

/** Every hint must match. Text ignores case, and sizes are in GiB, unrounded. */
export function matchesHints(disk: Disk, hints: Bag): boolean {
  return Object.entries(hints).every(([hint, expression]) => {
    if (hint === "size") return matchesSize(disk.size / 2 ** 30, plain(expression));
    if (hint === "rotational") return disk.rotational === expression;
    return matchesText(plain(child(disk, camelCase(hint)) ?? ""), plain(expression));
  });
}

/** Such as "rotational false, size >= 100". */
export const textOfHints = (hints: unknown): string =>
  Object.entries(hints ?? {})
    .sort()
    .map(([hint, value]) => `${hint} ${value}`)
    .join(", ");
