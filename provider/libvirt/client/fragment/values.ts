// Whether an element has the values that a fragment gives it. libvirt stores many of them in a spelling of its own.
import { createHash } from "node:crypto";
import type { Xml } from "../xml";

/** The key of an element's text, among those of its attributes. */
export const TEXT = "#text";

/**
 * What libvirt was seen to make of a fragment's values: a digest of each given value with the stored one.
 * `undefined` where that was never recorded; an attribute that is missing then counts as having its default.
 */
export type Spellings = string[] | undefined;

export const digestOf = (text: string) => createHash("sha256").update(text).digest("hex").slice(0, 16);

export function valuesOf(element: Xml): Record<string, string> {
  const hasText = element.children.length === 0 && element.text.trim() !== "";
  return { ...element.attributes, ...(hasText && { [TEXT]: element.text }) };
}

export const spellingOf = (actual: Xml, wanted: Xml, key: string) =>
  digestOf(JSON.stringify([wanted.kind, key, valuesOf(wanted)[key], valuesOf(actual)[key] ?? null]));

/** The members of a set of CPUs or NUMA nodes, such as "0-3,^2". */
function members(set: string): string {
  const found = new Set<number>();
  for (const part of set.split(",")) {
    const [, excluded, first, last = first] = /^\s*(\^)?(\d{1,4})(?:-(\d{1,4}))?\s*$/.exec(part) ?? [];
    if (!first) return set;
    for (let one = Number(first); one <= Number(last); one++) found[excluded ? "delete" : "add"](one);
  }
  return [...found].sort((one, other) => one - other).join();
}

/** The bytes in one of the element's `unit`. */
export function scaleOf(element: Xml): number {
  const [, prefix = "", rest] = /^([kmgtpe]?)(.*)$/.exec(element.get("@unit")?.toLowerCase() ?? "k") ?? [];
  return prefix ? (rest === "b" ? 1000 : 1024) ** ("kmgtpe".indexOf(prefix) + 1) : 1;
}

/** Whether the two are the same value in any spelling that is known beforehand. */
export function alike(actual: Xml, wanted: Xml, key: string): boolean {
  const [stored, given] = [actual, wanted].map((element) => valuesOf(element)[key]?.trim());
  if (key === "unit") return true;
  if (stored === undefined || given === undefined) return stored === given;
  if (/^(cpuset|nodeset|cpus|vcpus)$/.test(key)) return members(stored) === members(given);
  if (actual.get("@unit") && [TEXT, "size", "memory"].includes(key)) {
    return Number(stored) * scaleOf(actual) === Number(given) * scaleOf(wanted);
  }
  if (stored === given) return true;
  // Text is the user's own, where "007" is not "7".
  if (key === TEXT || key === "value") return false;
  const hex = /^(0x)?[\da-f:.-]+$/i.test(given) && stored.toLowerCase() === given.toLowerCase();
  return hex || (given !== "" && Number(stored) === Number(given));
}

export function hasValues(actual: Xml, wanted: Xml, spellings: Spellings): boolean {
  const unrecorded = (key: string) => {
    const [stored, given = ""] = [actual, wanted].map((element) => valuesOf(element)[key]?.trim().toLowerCase());
    if (actual.get("@unit") !== wanted.get("@unit")) return true;
    return stored === undefined ? key !== TEXT : stored === given || Number(stored) === Number(given);
  };
  return Object.keys(valuesOf(wanted)).every(
    (key) => alike(actual, wanted, key) || (spellings?.includes(spellingOf(actual, wanted, key)) ?? unrecorded(key)),
  );
}
