// A list of digests, such as the SHA256SUMS that distributions publish beside their images.
import { posix } from "node:path";
import { type Digest, parseDigest } from "./digest";

export const MOST_LIST_BYTES = 4 * 2 ** 20;

const HEX = "(?<hex>[\\da-f]{128}|[\\da-f]{64}|[\\da-f]{32})";
/** As sha256sum writes it, and as it does with --tag. */
const LINES = [`^${HEX}(?:\\s+\\*?(?<name>.+))?$`, `^(?:MD5|SHA-?256|SHA-?512) ?\\((?<name>.+)\\) ?= ?${HEX}$`].map(
  (pattern) => new RegExp(pattern, "i"),
);

/** The strongest digest that the list gives for the file at `path`, or else what is wrong with the list. */
export function listedDigest(list: string, path: string): Digest | { fault: string } {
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
  if (!best) return { fault: entries.length > 0 ? `has no checksum for ${file}` : "holds no checksums" };
  if (next?.length === best.length) return { fault: `has two checksums for ${file}` };
  return parseDigest(best);
}
