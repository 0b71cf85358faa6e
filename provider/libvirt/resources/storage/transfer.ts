// Moving bytes to and from a volume.
import type { Host, WriteHost } from "../../client/host";
import type { Stream } from "../../client/rpc/connection";
import type { VolumeRef } from "../../client/rpc/procedures";
import type { Room } from "./room";
import type { Content } from "./source";
import { assessOverwrite } from "./volume-calls";

const SPARSE_STREAM = 1;
const BLOCK = 64 * 1024;
const ZEROS = Buffer.alloc(BLOCK);

/** For bytes that hold nothing yet: those of a volume that this operation has made, or those past a volume's end. */
async function write(
  host: WriteHost,
  volume: VolumeRef,
  offset: number,
  sparse: boolean,
  send: (to: Stream) => Promise<void>,
) {
  const assess = () => assessOverwrite(host, volume, offset);
  await host.upload({ name: "volumeUpload", args: [volume, offset, 0, sparse ? SPARSE_STREAM : 0], assess }, send);
}

interface Limits {
  /** Whether runs of zeros are sent as holes, which take neither time nor space. */
  sparse: boolean;
  room: Room;
  tooLarge(): Error;
}

/** Fills a new volume, and returns the content's length. */
export async function upload(host: WriteHost, volume: VolumeRef, { chunks }: Content, limits: Limits): Promise<number> {
  const { sparse, room, tooLarge } = limits;
  let [length, hole] = [0, 0];
  await write(host, volume, 0, sparse, async (stream) => {
    for await (const chunk of chunks) {
      length += chunk.length;
      for (const { bytes, empty } of sparse ? runsOf(chunk) : [{ bytes: chunk, empty: false }]) {
        if (empty) {
          hole += bytes.length;
          continue;
        }
        if (room.used + bytes.length > room.size) throw tooLarge();
        room.used += bytes.length;
        if (hole > 0) await stream.skip(hole);
        hole = 0;
        await stream.send(bytes);
      }
    }
    if (hole > 0) await stream.skip(hole);
  });
  return length;
}

function* runsOf(chunk: Buffer) {
  const isHole = (at: number) => {
    const block = chunk.subarray(at, at + BLOCK);
    return block.equals(ZEROS.subarray(0, block.length));
  };
  for (let start = 0, end = 0; start < chunk.length; start = end) {
    const empty = isHole(start);
    do end = Math.min(end + BLOCK, chunk.length);
    while (end < chunk.length && isHole(end) === empty);
    yield { bytes: chunk.subarray(start, end), empty };
  }
}

export const writeStart = (host: WriteHost, volume: VolumeRef, bytes: Buffer) =>
  write(host, volume, 0, false, (stream) => stream.send(bytes));

/** Lengthens a file by a hole. */
export const extend = (host: WriteHost, volume: VolumeRef, from: number, to: number) =>
  write(host, volume, from, true, (stream) => stream.skip(to - from));

/** The volume's first `length` bytes, or all of them if that is 0. */
export async function readStart(host: Host, { pool, name }: VolumeRef, length: number): Promise<Buffer> {
  const chunks: Buffer[] = [];
  await host.download({ pool, name }, length, (data) => chunks.push(data));
  return Buffer.concat(chunks);
}
