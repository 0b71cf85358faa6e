import { randomUUID } from "node:crypto";
import { z } from "zod";
import { Refusal } from "../runtime/errors";
import { child } from "../runtime/values";

/** In format 1, the digests in a resource's notes had no key, even those of secrets. */
export const MARK_FORMAT = 2;

const markSchema = z.object({
  format: z.literal([1, MARK_FORMAT]),
  owner: z.string(),
  /** The Pulumi name of the resource, for people who come across the object. */
  resource: z.string(),
  origin: z.enum(["created", "adopted", "imported"]),
  /** Random, and also kept in state: it tells which of several state entries owns the object. */
  claim: z.string(),
});

/** The ownership mark that every managed object carries. A resource may store keys of its own beside these. */
export type Mark = z.output<typeof markSchema>;

/** Reads a stored mark. One that was damaged counts as somebody else's, so that it is never taken over by accident. */
export function parseMark(stored: unknown): Mark | undefined {
  if (stored === undefined || stored === null) return undefined;
  const format = child(stored, "format");
  if (typeof format === "number" && format > MARK_FORMAT) {
    throw new Refusal(
      `The object's ownership mark has format ${format}, which a later release wrote. Upgrade pulumi-baremetal to manage it.`,
    );
  }
  const unreadable: Mark = {
    format: MARK_FORMAT,
    owner: "(unreadable mark)",
    resource: "?",
    origin: "adopted",
    claim: "?",
  };
  return markSchema.safeParse(stored).data ?? unreadable;
}

/** A claim is a UUID of version 7, so a mark also tells when its create began. `orphans` compares that with the stack's history. */
export function newClaim(): string {
  const time = Date.now().toString(16).padStart(12, "0");
  return `${time.slice(0, 8)}-${time.slice(8)}-7${randomUUID().slice(15)}`;
}

/** In milliseconds since 1970. `undefined` for the wholly random claims of mark format 1. */
export function claimedAt(claim: string): number | undefined {
  const [, high, low] = /^([\da-f]{8})-([\da-f]{4})-7/.exec(claim) ?? [];
  return high && low ? Number.parseInt(high + low, 16) : undefined;
}
