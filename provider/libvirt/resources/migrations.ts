// Reads the marks and seeds that earlier releases stored.
import { digestOf } from "../client/extra-xml";
import { type Applied, pack } from "../client/fragment/applied";

const PREFIXES: Record<string, string> = { content: "content ", cloneOf: "copy " };

/** A volume's mark of format 1 has short digests with no key. `undefined` if `digest` is not one of those. */
export function matchesFormat1(digest: string, input: string, value: string): boolean | undefined {
  return digest.length === 16 ? digest === digestOf((PREFIXES[input] ?? "") + value) : undefined;
}

/** The marks of 0.1.0 do not have the `extraXml` that was merged, so there the text in state tells. */
export const notedOr = (noted: Applied | undefined, text: string | undefined): Applied | undefined =>
  noted ?? (text ? { packed: pack(text) } : undefined);

/** A domain's mark of 0.1.0 has the digest of its `extraXml`, which is of the declared text or else of the one in state. */
export const fragmentWithDigest = (digest: string, text: string | undefined, written: string | undefined) =>
  notedOr(undefined, text && digestOf(text) === digest ? text : written);

/** The meta data as 0.1.0 stored it: with the instance id first, whatever the indentation. */
export const withIdFirst = (declared: string, id: string | undefined) =>
  declared.replace(/^(---\s*\n)?/, (marker) => `${marker}instance-id: ${id}\n`);
