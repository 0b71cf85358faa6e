import { ProviderError } from "../runtime/errors";
import { flagged, parsedBy } from "./fields";

const SPELLINGS = [
  /^[\da-f]{1,2}([:\-. ])[\da-f]{1,2}(?:\1[\da-f]{1,2}){4}$/,
  /^[\da-f]{4}([.\-: ])[\da-f]{4}\1[\da-f]{4}$/,
  /^[\da-f]{6}[-:]?[\da-f]{6}$/,
];

/** A MAC address in lower case with colons, or `undefined` if the text is none. */
export function tryMac(text: string): string | undefined {
  const lower = text.trim().toLowerCase();
  if (!SPELLINGS.some((spelling) => spelling.test(lower))) return undefined;
  const groups = lower.split(/[^\da-f]/);
  const digits = groups.map((group) => group.padStart(2, "0")).join("");
  return digits.replace(/(..)(?!$)/g, "$1:");
}

export function parseMac(text: string): string {
  const address = tryMac(text);
  if (!address)
    throw new ProviderError(`${JSON.stringify(text)} is not a MAC address; write it like 52:54:00:aa:bb:01`);
  return address;
}

export const mac = flagged(parsedBy(parseMac), { canonical: parseMac });
