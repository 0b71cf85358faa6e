// A list of digests, such as the SHA256SUMS that distributions publish beside their images.
import { posix } from "node:path";
import { unescape as percentDecoded } from "node:querystring";
import { ProviderError } from "../../../core/runtime/errors";
import type { Operation } from "../../../core/runtime/operation";
import { parseDigest } from "../../../core/schema/digest";
import { isUrl, sourceLabel, withSource } from "./source";

const MOST_BYTES = 4 * 2 ** 20;
const HEX = "(?<hex>[\\da-f]{128}|[\\da-f]{64}|[\\da-f]{32})";
/** As sha256sum writes it, and as it does with --tag. */
const LINES = [`^${HEX}(?:\\s+\\*?(?<name>.+))?$`, `^(?:MD5|SHA-?256|SHA-?512) ?\\((?<name>.+)\\) ?= ?${HEX}$`].map(
  (pattern) => new RegExp(pattern, "i"),
);

export function spellDigest(text: string): string {
  const { algorithm, hex } = parseDigest(text);
  return `${algorithm}:${hex}`;
}

/** The strongest digest that the list gives for the file at `path`. */
export function digestIn(list: string, path: string, label: string): string {
  const entries = list.split(/[\r\n]+/).flatMap((line) => {
    const { hex, name } = LINES.map((pattern) => pattern.exec(line.trim())?.groups).find(Boolean) ?? {};
    return hex ? [{ hex: hex.toLowerCase(), name: name && name !== "-" ? posix.normalize(name) : undefined }] : [];
  });
  const file = posix.basename(path);
  const named = entries.filter(({ name }) => (name ? posix.basename(name) === file : entries.length === 1));
  // Where several folders have a file of that name, the longest path that fits decides.
  const fitting = named.filter(({ name }) => `/${path}`.endsWith(`/${name}`));
  const longest = Math.max(...fitting.map(({ name = "" }) => name.length));
  const closest = fitting.length > 0 ? fitting.filter(({ name }) => name?.length === longest) : named;
  const [best, next] = [...new Set(closest.map(({ hex }) => hex))].sort((a, b) => b.length - a.length);
  if (!best) {
    const has = entries.length > 0 ? `has no checksum for ${file}` : "holds no checksums";
    throw new ProviderError(`The checksum file ${label} ${has}.`);
  }
  if (next?.length === best.length)
    throw new ProviderError(`The checksum file ${label} has two checksums for ${file}.`);
  return spellDigest(best);
}

/** The digest itself, where `checksum` is one or the URL of a list. */
export async function resolveChecksum(checksum: string, source: string, operation: Operation): Promise<string> {
  if (!isUrl(checksum)) return checksum;
  const label = sourceLabel(checksum);
  const list = await withSource(checksum, operation, async ({ chunks }) => {
    let bytes = Buffer.alloc(0);
    for await (const chunk of chunks) {
      bytes = Buffer.concat([bytes, chunk]);
      if (bytes.length > MOST_BYTES) throw new ProviderError(`${label} is over 4 MiB, so it is no checksum file.`);
    }
    return new TextDecoder().decode(bytes);
  });
  return digestIn(list, isUrl(source) ? percentDecoded(new URL(source).pathname) : source, label);
}
