// Packed images, known by their first bytes and unpacked as they stream past.
import { on } from "node:events";
import { Worker } from "node:worker_threads";
import { ProviderError } from "../../../core/runtime/errors";
import type { Operation } from "../../../core/runtime/operation";

/** The first bytes of each format, in hex. pzstd puts a frame that is to be skipped first. */
const PACKINGS = {
  gzip: /^1f8b08/,
  xz: /^fd377a585a00/,
  bzip2: /^425a683[1-9](314159265359|177245385090)/,
  zstd: /^(28b52ffd|5.2a4d18)/,
  zip: /^504b0304/,
  "7z": /^377abcaf271c/,
  lz4: /^04224d18/,
};
export type Packing = keyof typeof PACKINGS;

/** Enough to tell a packing, or a tar archive. */
export const HEAD_BYTES = 512;
const CHUNK_BYTES = 2 ** 20;
/** Room for a dictionary of 256 MiB, four times that of `xz -9`. */
const MOST_MEMORY = 320 * 2 ** 20;

export interface Job {
  packing: Packing;
  /** Carries the bytes both ways, so that a large image makes no garbage. */
  shared: Uint8Array;
  /** How many bytes were put there. The thread sleeps while this is -1. */
  answer: Int32Array;
}

export type Request = { wants: number } | { gives: number; memory: number };

export function packingOf(head: Buffer): Packing | undefined {
  const hex = head.toString("hex", 0, 16);
  return (Object.keys(PACKINGS) as Packing[]).find((packing) => PACKINGS[packing].test(hex));
}

export const canUnpack = (packing: Packing) => ["gzip", "xz", "bzip2", "zstd"].includes(packing);

export const isTar = (head: Buffer) => head.toString("latin1", 257, 262) === "ustar";

/** Reads `packed` to its end. A chunk is valid only until the next is asked for. */
export async function* unpacked(
  packed: AsyncIterable<Buffer>,
  packing: Packing,
  label: string,
  operation: Operation,
): AsyncGenerator<Buffer> {
  const shared = Buffer.from(new SharedArrayBuffer(CHUNK_BYTES));
  const answer = new Int32Array(new SharedArrayBuffer(4));
  const workerData: Job = { packing, shared, answer };
  const worker = new Worker(require.resolve("#unpack-worker"), { workerData, execArgv: [] });
  const input = packed[Symbol.asyncIterator]();
  const failed = (why: string) => new ProviderError(`Cannot unpack the ${packing} image ${label}: ${why}`);
  let held: Buffer = Buffer.alloc(0);

  async function supply(wanted: number): Promise<number> {
    while (held.length === 0) {
      const { done, value } = await input.next();
      if (done) return 0;
      held = value;
    }
    const count = held.copy(shared, 0, 0, wanted);
    held = held.subarray(count);
    return count;
  }

  try {
    for await (const [posted] of on(worker, "message")) {
      operation.signal.throwIfAborted();
      const message = posted as Request | { status: number; errors: string[] };
      if ("status" in message) {
        // The digest is of the whole file, and a wrong one explains more than 7-Zip's error does.
        while (!(await input.next()).done);
        const reason = message.errors
          .join(" ")
          .replace(/ERROR: | : ~/g, "")
          .trim()
          .toLowerCase();
        // gzip and bzip2 allow that, and OpenWrt's images carry their signature there.
        const trailed = reason.startsWith("there are some data after the end") && /gzip|bzip2/.test(packing);
        if (trailed) operation.warn(`Ignored what follows the end of the ${packing} stream in ${label}.`);
        else if (message.status !== 0) throw failed(`${reason}. The file is cut off or damaged.`);
        return;
      }
      if ("gives" in message) {
        if (message.memory > MOST_MEMORY) throw failed("its dictionary is over 256 MiB. Unpack it first.");
        yield shared.subarray(0, message.gives);
      }
      Atomics.store(answer, 0, "wants" in message ? await supply(message.wants) : 0);
      Atomics.notify(answer, 0);
    }
  } finally {
    await worker.terminate();
  }
}
