// Marks of format 1 hold short digests with no key. The first update that finds one matching writes it anew.
import { digestOf } from "../../client/extra-xml";

const PREFIXES: Record<string, string> = { content: "content ", cloneOf: "copy " };

/** Whether `digest` is that of an input's value. `undefined` if it is not of format 1. */
export function matchesFormat1(digest: string, input: string, value: string): boolean | undefined {
  return digest.length === 16 ? digest === digestOf((PREFIXES[input] ?? "") + value) : undefined;
}
