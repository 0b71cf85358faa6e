import { z } from "zod";
import { ProviderError } from "../runtime/errors";
import { flagged, reportThrown } from "./fields";

const PREFIXES = "kmgtp";

/** Bytes in "20GiB", "1.5 GB" or a plain count. As in libvirt and QEMU, a bare "G" is binary. */
export function parseSize(value: string | number): number {
  const match = /^(\d+(?:\.\d+)?)\s*(?:([kmgtp])(ib?|b)?|b|bytes)?$/.exec(String(value).trim().toLowerCase());
  if (match) {
    const [, amount, prefix, suffix] = match;
    const exact = Number(amount) * (prefix ? (suffix === "b" ? 1000 : 1024) ** (PREFIXES.indexOf(prefix) + 1) : 1);
    const bytes = prefix ? Math.round(exact) : exact;
    if (Number.isSafeInteger(bytes) && bytes > 0) return bytes;
  }
  throw new ProviderError(`${JSON.stringify(value)} is not a size; write a positive one like "512MiB" or "20GiB"`);
}

/** The largest binary unit that states the size exactly, so that parsing gives the same bytes back. */
export function formatSize(bytes: number): string {
  for (let power = PREFIXES.length; power > 0; power--) {
    if (bytes > 0 && bytes % 1024 ** power === 0) return `${bytes / 1024 ** power}${"KMGTP"[power - 1]}iB`;
  }
  return `${bytes}B`;
}

const MILLISECONDS: Record<string, number> = { ms: 1, s: 1000, m: 60_000, h: 3_600_000 };

/** Milliseconds in "90s" or "1h30m". A plain number counts seconds. */
export function parseDuration(value: string | number): number {
  const spelt = String(value).replaceAll(" ", "");
  if (/^\d+(\.\d+)?$/.test(spelt)) return Number(spelt) * 1000;
  if (!/^(\d+(\.\d+)?(ms|s|m|h))+$/.test(spelt)) {
    throw new ProviderError(`${JSON.stringify(value)} is not a duration; write it like "90s" or "1h30m"`);
  }
  const parts = [...spelt.matchAll(/([\d.]+)([a-z]+)/g)];
  return parts.reduce((sum, [, amount, unit = ""]) => sum + Number(amount) * (MILLISECONDS[unit] ?? 0), 0);
}

const amount = z.union([z.string(), z.number()], "must be a string or a number");

export const size = flagged(amount.superRefine(reportThrown(parseSize)), {
  canonical: (value) => formatSize(parseSize(value)),
});

export const duration = amount.superRefine(reportThrown(parseDuration));
