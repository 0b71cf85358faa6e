// An image as its publisher gives it: checked against its digest, and unpacked, as it streams past.
import { createHash } from "node:crypto";
import { ProviderError } from "../../../core/runtime/errors";
import type { Operation } from "../../../core/runtime/operation";
import { parseDigest } from "../../../core/schema/digest";
import { type Content, DownloadBroke, sourceLabel, withSource } from "./source";
import { canUnpack, HEAD_BYTES, isTar, type Packing, packingOf, unpacked } from "./unpack";

export interface Published {
  source: string;
  /** Of the file as it is published, packed or not. */
  checksum?: string;
  unpack?: boolean;
}

export interface Image extends Content {
  packing?: Packing;
}

/** Each unpacking holds a dictionary in memory, so a run does one at a time. */
const unpacker = (): { busy?: Promise<unknown> } => ({});
const BUSY = Symbol("busy");

export async function withImage<T>(
  from: Published,
  operation: Operation,
  use: (image: Image) => Promise<T>,
): Promise<T> {
  const label = sourceLabel(from.source);
  const turn = operation.session.service(unpacker);
  const refuse = (what: string) =>
    new ProviderError(
      `The source ${label} is ${what}, not a disk image. Unpack it first, or set unpack: false to upload it as it is.`,
    );

  async function attempt(content: Content): Promise<T | typeof BUSY> {
    const meter = new Meter(label, content.length, operation);
    const { head, chunks } = await peek(verified(content, from, meter));
    const packing = packingOf(head);
    if (!packing || from.unpack === false) return use({ length: content.length, chunks, packing });
    if (!canUnpack(packing)) throw refuse(`a ${packing} archive`);
    if (turn.busy) return BUSY;

    const plain = unpacked(chunks, packing, label, operation);
    const work = peek(meter.unpacking(plain))
      .then(({ head, chunks }) => {
        if (head.length === 0)
          throw new ProviderError(`The source ${label} unpacks to nothing. Correct \`source\`, or replace the file.`);
        if (isTar(head)) throw refuse(`a tar archive packed with ${packing}`);
        return use({ chunks, packing });
      })
      .finally(() => {
        turn.busy = undefined;
        // Not awaited: after an interruption it may still be waiting for the source.
        plain.return(undefined).catch(() => {});
      });
    turn.busy = work.catch(() => {});
    return work;
  }

  for (;;) {
    const result = await withSource(from.source, operation, attempt);
    if (result !== BUSY) return result;
    // No download stays open meanwhile, since its server would give up.
    operation.progress("waiting for another image to be unpacked");
    while (turn.busy) await operation.untimed(turn.busy);
  }
}

/** The first bytes of a stream, and the stream with them. */
async function peek(stream: AsyncGenerator<Buffer>) {
  let start: Buffer = Buffer.alloc(0);
  while (start.length < HEAD_BYTES) {
    const { done, value } = await stream.next();
    if (done) break;
    start = Buffer.concat([start, value]);
  }
  async function* chunks() {
    yield start;
    yield* stream;
  }
  return { head: start.subarray(0, HEAD_BYTES), chunks: chunks() };
}

class Meter {
  read = 0;
  private written?: number;
  private reported = 0;

  constructor(
    private readonly label: string,
    private readonly length: number | undefined,
    private readonly operation: Operation,
  ) {}

  async *unpacking(chunks: AsyncIterable<Buffer>) {
    for await (const chunk of chunks) {
      this.written = (this.written ?? 0) + chunk.length;
      this.tick();
      yield chunk;
    }
  }

  tick(): void {
    const { label, length, read, written, operation } = this;
    operation.signal.throwIfAborted();
    if (Date.now() - this.reported < 1000) return;
    this.reported = Date.now();
    const mebibytes = (bytes: number) => Math.floor(bytes / 2 ** 20);
    const grown = written === undefined ? "" : `, unpacked to ${mebibytes(written)} MiB`;
    operation.progress(`copying ${label}: ${mebibytes(read)}${length ? ` of ${mebibytes(length)}` : ""} MiB${grown}`);
  }
}

async function* verified({ chunks, length }: Content, { source, checksum }: Published, meter: Meter) {
  const label = sourceLabel(source);
  const expected = checksum === undefined ? undefined : parseDigest(checksum);
  const hash = expected && createHash(expected.algorithm);
  for await (const chunk of chunks) {
    hash?.update(chunk);
    meter.read += chunk.length;
    meter.tick();
    yield chunk;
  }
  const { read } = meter;
  if (length !== undefined && read !== length) throw new DownloadBroke(`${label} gave ${read} of its ${length} bytes.`);
  if (read === 0) throw new ProviderError(`The source ${label} is empty. Correct \`source\`, or replace the file.`);
  const actual = hash?.digest("hex");
  if (expected && actual !== expected.hex) {
    throw new ProviderError(
      `${label} has the ${expected.algorithm} ${actual}, but its checksum says ${expected.hex}. Correct \`source\` or \`checksum\`.`,
    );
  }
}
