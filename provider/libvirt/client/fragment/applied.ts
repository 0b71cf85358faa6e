// What a mark records of a fragment that has been merged. After a run that failed, state cannot tell which one that is.
import { z } from "zod";
import { holdsFragment, mergeFragment, withdrawFragment } from "../extra-xml";
import type { Xml } from "../xml";
import type { Reading } from "./pairs";

export const appliedFragment = z.object({ packed: z.string(), spellings: z.array(z.string()).optional() });

export type Applied = z.output<typeof appliedFragment>;

/** Read-only clients see the mark, so it holds no password. */
export const pack = (text: string) =>
  Buffer.from(text.replace(/\spasswd\s*=\s*("[^"]*"|'[^']*')/g, ' passwd=""')).toString("base64");

/** Noted where a first fragment may be refused, so that the one in state is not taken for merged. */
export const NOTHING_APPLIED: Applied = { packed: "" };

type Declared = Reading["declared"];

export function isApplied(element: Xml, text: string, applied: Applied | undefined, declared?: Declared): boolean {
  return applied?.packed === pack(text) && holdsFragment(element, text, { spellings: applied.spellings, declared });
}

/** Takes out what `text` no longer has. Call it before the typed inputs are applied, which may restore some of that. */
export function retract(element: Xml, text: string | undefined, applied: Applied | undefined, declared?: Declared) {
  if (!applied?.packed || applied.packed === pack(text ?? "")) return;
  const earlier = Buffer.from(applied.packed, "base64").toString();
  withdrawFragment(element, earlier, text, { spellings: applied.spellings, declared });
}

/** Returns `applied` itself if there was nothing to do. Otherwise what libvirt makes of it is still to be audited. */
export function apply(element: Xml, text: string, applied: Applied | undefined, declared?: Declared): Applied {
  if (applied && isApplied(element, text, applied, declared)) return applied;
  mergeFragment(element, text, { spellings: applied?.spellings ?? [], declared });
  return { packed: pack(text), spellings: [] };
}
