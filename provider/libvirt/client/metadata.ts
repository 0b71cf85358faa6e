// Where domains and networks carry their mark.
import type { z } from "zod";
import { type Mark, parseMark } from "../../core/resource/mark";
import { child } from "../../core/runtime/values";
import { Xml } from "./xml";

export const NAMESPACE = "urn:pulumi-baremetal:mark";
export const PREFIX = "baremetal";

/** A mark, and what the resource notes down beside it. */
export interface Marked<Notes> {
  mark: Mark | undefined;
  notes: Notes;
}

/** `schema` must accept an empty object, which stands for notes that are missing or damaged. */
export function decodeMark<Notes>(text: string | undefined, schema: z.ZodType<Notes>): Marked<Notes> {
  let stored: unknown = text;
  try {
    stored = text === undefined ? undefined : JSON.parse(text);
  } catch {
    // `parseMark` takes it for somebody else's.
  }
  return { mark: parseMark(stored), notes: schema.safeParse(child(stored, "notes")).data ?? schema.parse({}) };
}

export const encodeMark = (mark: Mark, notes: object) => JSON.stringify({ ...mark, notes });

// Other tools rewrite the prefix, so only the namespace counts.
const elementIn = (document: Xml) => document.find("metadata")?.children.find((one) => one.namespace === NAMESPACE);

export function readMetadata<Notes>(document: Xml, schema: z.ZodType<Notes>): Marked<Notes> {
  return decodeMark(elementIn(document)?.text, schema);
}

export function writeMetadata(document: Xml, mark: Mark | undefined, notes: object): void {
  const element = elementIn(document);
  if (!mark) {
    element?.remove();
    if (document.find("metadata")?.children.length === 0) document.drop("metadata");
  } else if (element) element.text = encodeMark(mark, notes);
  else document.ensure("metadata").append(Xml.namespaced(NAMESPACE, `${PREFIX}:mark`, encodeMark(mark, notes)));
}
