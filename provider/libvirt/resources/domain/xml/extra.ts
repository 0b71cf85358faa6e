// `extraXml`, of the domain and of single devices.

import { isDeepStrictEqual } from "node:util";
import { Refusal } from "../../../../core/runtime/errors";
import { filterValues } from "../../../../core/runtime/values";
import { type Applied, apply, isApplied, retract } from "../../../client/fragment/applied";
import type { Reading } from "../../../client/fragment/pairs";
import type { Xml } from "../../../client/xml";
import { fragmentWithDigest } from "../../migrations";
import type { DomainNotes } from "../found";

/** The key of the domain's own fragment. A device's is its path or MAC. */
export const DOMAIN = "";

export interface Fragment extends Pick<Reading, "declared"> {
  key: string;
  /** The input that holds it, for messages. */
  input: string;
  text: string | undefined;
  /** What the program gave before. */
  written?: string;
}

function appliedOf(notes: DomainNotes, { key, text, written }: Omit<Fragment, "input">): Applied | undefined {
  const noted = notes.fragments?.[key];
  if (noted || key !== DOMAIN || !notes.extra) return noted;
  return fragmentWithDigest(notes.extra, text, written);
}

/** The text, if the element holds it. */
export function heldBy(element: Xml, notes: DomainNotes, key: string, text: string | undefined): string | undefined {
  return text && isApplied(element, text, appliedOf(notes, { key, text })) ? text : undefined;
}

/** Edits the fragments of one draft, and keeps what the rest of the draft needs to know of that. */
export class Fragments {
  /** Those that libvirt has yet to see. */
  readonly fresh: (Fragment & { text: string })[] = [];

  constructor(private readonly notes: DomainNotes) {}

  retract(element: Xml, fragment: Fragment): void {
    const { text, written, declared } = fragment;
    if (text ?? written) retract(element, text, appliedOf(this.notes, fragment), declared);
  }

  /** `read` gives what typed inputs have set, by name. A fragment that changed any of it would never settle. */
  merge(element: Xml, fragment: Fragment, read: () => Record<string, unknown>): void {
    const { notes } = this;
    const { key, input, text, written, declared } = fragment;
    if (!(text ?? written)) return;
    const [earlier, before] = [appliedOf(notes, fragment), read()];
    const applied = text ? apply(element, text, earlier, declared) : undefined;
    // A digest in `extra` is replaced in any case, since a password in the fragment could be tested against it.
    if (applied === earlier && !(key === DOMAIN && notes.extra)) return;
    const after = read();
    const overridden = Object.keys(before).find((name) => !isDeepStrictEqual(before[name], after[name]));
    if (overridden)
      throw new Refusal(`${input} contradicts \`${overridden}\`. Set that value in only one of the two places.`);
    if (text && applied !== earlier) this.fresh.push({ ...fragment, text });
    if (key === DOMAIN) notes.extra = undefined;
    notes.fragments = {
      ...filterValues(notes.fragments ?? {}, (_, other) => other !== key),
      ...(applied && { [key]: applied }),
    };
  }
}
