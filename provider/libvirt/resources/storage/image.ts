// An image as its publisher gives it: checked against its digest, and unpacked, as it streams past.
import { createHash } from "node:crypto";
import { ProviderError } from "../../../core/runtime/errors";
import type { Operation } from "../../../core/runtime/operation";
import { parseDigest } from "../../../core/schema/digest";
import { type Content, DownloadBroke, sourceLabel, withSource } from "./source";

export interface Published {
  source: string;
  /** Of the file as it is published, packed or not. */
  checksum?: string;
  unpack?: boolean;
}

export interface Image extends Content {
  /** Such as "xz". */
  packing?: string;
}

export function withImage<T>(from: Published, operation: Operation, use: (image: Image) => Promise<T>): Promise<T> {
  return withSource(from.source, operation, async (content) =>
    use({ ...content, chunks: verified(content, from, operation) }),
  );
}

async function* verified({ chunks, length }: Content, { source, checksum }: Published, operation: Operation) {
  const label = sourceLabel(source);
  const expected = checksum === undefined ? undefined : parseDigest(checksum);
  const hash = expected && createHash(expected.algorithm);
  const mebibytes = (bytes: number) => Math.floor(bytes / 2 ** 20);
  let [done, reported] = [0, 0];
  for await (const chunk of chunks) {
    operation.signal.throwIfAborted();
    if (Date.now() - reported > 1000) {
      reported = Date.now();
      operation.progress(`copying ${label}: ${mebibytes(done)}${length ? ` of ${mebibytes(length)}` : ""} MiB`);
    }
    hash?.update(chunk);
    done += chunk.length;
    yield chunk;
  }
  if (length !== undefined && done !== length) throw new DownloadBroke(`${label} gave ${done} of its ${length} bytes.`);
  if (done === 0) throw new ProviderError(`The source ${label} is empty.`);
  const actual = hash?.digest("hex");
  if (expected && actual !== expected.hex) {
    throw new ProviderError(`${label} has the ${expected.algorithm} ${actual}, but its checksum says ${expected.hex}.`);
  }
}
