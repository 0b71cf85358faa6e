// Packed images, known by their first bytes and unpacked as they stream past.
import { ProviderError } from "../../../core/runtime/errors";
import type { Operation } from "../../../core/runtime/operation";
import { gunzip } from "./unpack-gzip";
import { Damaged, PackedInput } from "./unpack-input";
import { bunzip2, unxz, unzstd } from "./unpack-programs";

export { NoUnpacker } from "./unpack-programs";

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

const UNPACKERS = { gzip: gunzip, xz: unxz, bzip2: bunzip2, zstd: unzstd };

export function packingOf(head: Buffer): Packing | undefined {
  const hex = head.toString("hex", 0, 16);
  return (Object.keys(PACKINGS) as Packing[]).find((packing) => PACKINGS[packing].test(hex));
}

export const canUnpack = (packing: Packing): packing is keyof typeof UNPACKERS => packing in UNPACKERS;

export const isTar = (head: Buffer) => head.toString("latin1", 257, 262) === "ustar";

/**
 * Counts the bytes after the last member. Zeros, text and OpenWrt's metadata cannot be packed data. Anything else may
 * be a member whose header is damaged, and is refused.
 */
async function checkTrailer(trailer: AsyncIterable<Buffer> | Buffer[], input: PackedInput): Promise<number> {
  let [length, isZeros, isText] = [0, true, true];
  for await (const chunk of trailer) {
    const characters = chunk.toString("latin1");
    length += chunk.length;
    isZeros &&= !/[^\0]/.test(characters);
    isText &&= !/[^\t\n\r -~]/.test(characters);
  }
  const isOpenWrt = input.tail.subarray(-16, -12).toString("latin1") === "FWx0";
  if (isZeros || isText || isOpenWrt) return length;
  throw new Damaged("the last whole member is followed by data that is neither a member, padding nor text");
}

/** Reads `packed` to its end. A chunk is valid only until the next is asked for. */
export async function* unpacked(
  packed: AsyncIterable<Buffer>,
  packing: keyof typeof UNPACKERS,
  label: string,
  operation: Operation,
): AsyncGenerator<Buffer> {
  const input = new PackedInput(packed);
  try {
    const ignored = await checkTrailer(yield* UNPACKERS[packing](input), input);
    if (ignored > 0) operation.warn(`Ignored what follows the end of the ${packing} stream in ${label}.`);
  } catch (error) {
    operation.signal.throwIfAborted();
    if (!(error instanceof Damaged)) throw error;
    // The digest is of the whole file, and a wrong one explains more than the unpacker's error does.
    for await (const _ of input);
    throw new ProviderError(
      `Cannot unpack the ${packing} image ${label}: ${error.message}. The file is cut off or damaged. Replace it with a complete copy.`,
    );
  }
}
