import { createHash } from "node:crypto";
import { ProviderError } from "../../../core/runtime/errors";
import type { Operation } from "../../../core/runtime/operation";
import { parseDigest } from "../../../core/schema/digest";
import type { Host } from "../../client/host";
import type { Stream } from "../../client/rpc/connection";
import type { VolumeRef } from "../../client/rpc/procedures";
import { type Content, DownloadBroke, openSource, sourceLabel } from "./source";

const SPARSE_STREAM = 1;
const BLOCK = 64 * 1024;
const ZEROS = Buffer.alloc(BLOCK);
const MOST_DOWNLOADS = 4;

export interface Source {
  source: string;
  checksum?: string;
}

/** Opens the source for `use`, and again a few times if the download breaks off. Its chunks are verified as they go. */
export async function withSource<T>(from: Source, operation: Operation, use: (content: Content) => Promise<T>) {
  for (let tries = 1; ; tries++) {
    let content: Content | undefined;
    try {
      content = await openSource(from.source, operation);
      return await use({ ...content, chunks: verified(content, from, operation) });
    } catch (error) {
      if (!(error instanceof DownloadBroke) || tries === MOST_DOWNLOADS) throw error;
      operation.progress(`starting over after: ${error.message}`);
    } finally {
      await content?.close();
    }
    await operation.sleep(100 * 2 ** tries);
  }
}

async function* verified({ chunks, length }: Content, { source, checksum }: Source, operation: Operation) {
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

/** Fills a new volume. With `sparse`, runs of zeros are sent as holes, which take neither time nor space. */
export function upload(host: Host, volume: VolumeRef, { chunks }: Content, sparse: boolean): Promise<void> {
  return host.stream("volumeUpload", [volume, 0, 0, sparse ? SPARSE_STREAM : 0], async (stream) => {
    if (sparse) return sendSparsely(stream, chunks);
    for await (const chunk of chunks) await stream.send(chunk);
  });
}

async function sendSparsely(stream: Stream, chunks: Content["chunks"]): Promise<void> {
  let hole = 0;
  for await (const chunk of chunks) {
    const isHole = (at: number) => {
      const block = chunk.subarray(at, at + BLOCK);
      return block.equals(ZEROS.subarray(0, block.length));
    };
    for (let start = 0, end = 0; start < chunk.length; start = end) {
      const empty = isHole(start);
      do end = Math.min(end + BLOCK, chunk.length);
      while (end < chunk.length && isHole(end) === empty);
      if (empty) {
        hole += end - start;
        continue;
      }
      if (hole > 0) await stream.skip(hole);
      hole = 0;
      await stream.send(chunk.subarray(start, end));
    }
  }
  if (hole > 0) await stream.skip(hole);
}

/** Passes the volume's first `length` bytes to `onData`, or all of them if that is 0. */
export function download(host: Host, volume: VolumeRef, length: number, onData: (data: Buffer) => void): Promise<void> {
  return host.stream("volumeDownload", [volume, 0, length, 0], (stream) => stream.received(), onData);
}
