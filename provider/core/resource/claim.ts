// A claim is a UUID of version 7, so a mark also tells when its create began. `orphans` compares that with the stack's history.
import { randomUUID } from "node:crypto";

export function newClaim(): string {
  const time = Date.now().toString(16).padStart(12, "0");
  return `${time.slice(0, 8)}-${time.slice(8)}-7${randomUUID().slice(15)}`;
}

/** In milliseconds since 1970. `undefined` for the wholly random claims of mark format 1. */
export function claimedAt(claim: string): number | undefined {
  const [, high, low] = /^([\da-f]{8})-([\da-f]{4})-7/.exec(claim) ?? [];
  return high && low ? Number.parseInt(high + low, 16) : undefined;
}
