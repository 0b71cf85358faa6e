// A volume's checksum, given as a digest or as the URL of a list.
import { unescape as percentDecoded } from "node:querystring";
import { ProviderError } from "../../../core/runtime/errors";
import { readStart } from "../../../core/runtime/http";
import type { Operation } from "../../../core/runtime/operation";
import { listedDigest, MOST_LIST_BYTES } from "../../../core/schema/checksum-list";
import { parseDigest } from "../../../core/schema/digest";
import { isUrl, sourceLabel, withSource } from "./source";

export function spellDigest(text: string): string {
  const { algorithm, hex } = parseDigest(text);
  return `${algorithm}:${hex}`;
}

/** The digest itself, where `checksum` is one or the URL of a list. */
export async function resolveChecksum(checksum: string, source: string, operation: Operation): Promise<string> {
  if (!isUrl(checksum)) return checksum;
  const label = sourceLabel(checksum);
  const list = await withSource(checksum, operation, async ({ chunks }) => {
    const { text, cut } = await readStart(chunks, MOST_LIST_BYTES);
    if (cut)
      throw new ProviderError(`${label} is over 4 MiB, so it is no checksum file. Correct the volume's \`checksum\`.`);
    return text;
  });
  const found = listedDigest(list, isUrl(source) ? percentDecoded(new URL(source).pathname) : source);
  if ("fault" in found)
    throw new ProviderError(
      `The checksum file ${label} ${found.fault}. Give the digest itself as the volume's \`checksum\`.`,
    );
  return spellDigest(found.hex);
}
