// What libvirt made of a fragment. It drops what it does not know without a word, so the stored definition is read back.
import { ProviderError } from "../../../core/runtime/errors";
import { hasCode } from "../rpc/errors";
import type { Xml } from "../xml";
import { pairs, type Reading } from "./pairs";
import { alike, spellingOf, TEXT, valuesOf } from "./values";

const INVALID_BY_SCHEMA = 92;

export interface Merged {
  /** The input that holds the fragment, for messages. */
  input: string;
  fragment: Xml;
  /** What libvirt stored of the element into which it was merged. */
  stored: Xml;
}

/**
 * Returns how libvirt respelt the fragments, and throws if it did not keep one whole.
 * `validate` sends the same definition again, to be held against libvirt's schema: only that tells an attribute that
 * had its default value from one that libvirt does not know.
 */
export async function auditFragments(merged: Merged[], reading: Reading, validate: () => Promise<unknown>) {
  const spellings = new Set<string>();
  const [lost, omitted]: [string[], string[]] = [[], []];
  function visit(input: string, actual: Xml, wanted: Xml): void {
    for (const [key, given] of Object.entries(valuesOf(wanted)).filter(([key]) => !alike(actual, wanted, key))) {
      const stored = valuesOf(actual)[key];
      const what = `${key === TEXT ? "the text" : key} of <${wanted.name}> in ${input}`;
      const sameUnit = (actual.get("@unit") ?? "KiB") === (wanted.get("@unit") ?? "KiB");
      const otherNumber = sameUnit && [given, stored].every((value) => /^\s*[1-9]\d*\s*$/.test(value ?? ""));
      if (otherNumber) lost.push(`${what}, which it stores as ${stored}`);
      else if (stored === undefined) (key === TEXT ? lost : omitted).push(what);
      spellings.add(spellingOf(actual, wanted, key));
    }
    for (const { child, counterpart } of pairs(actual, wanted, reading, true)) {
      if (counterpart) visit(input, counterpart, child);
      else lost.push(`<${child.name}> in ${input}`);
    }
  }
  for (const { input, stored, fragment } of merged) visit(input, stored, fragment);

  const refuse = (what: string[], why = "") =>
    new ProviderError(`libvirt does not keep ${what.join("; ")}. Correct that, or take it out.${why}`);
  if (lost.length > 0) throw refuse(lost);
  if (omitted.length > 0) {
    await validate().catch((error) => {
      if (hasCode(error, INVALID_BY_SCHEMA)) throw refuse(omitted, `\n${error.reason}`);
      // A host without the schemas cannot tell.
      if (!hasCode(error)) throw error;
    });
  }
  return [...spellings];
}
