// gzip, one member at a time (RFC 1952). zlib's own Gunzip does not tell where the last member ends: it takes a member
// whose header was zeroed for padding, and fails on a signature.
import { crc32, createInflateRaw } from "node:zlib";
import { Damaged, type PackedInput, type Unpacking } from "./unpack-input";

const MAGIC = Buffer.from([0x1f, 0x8b]);
const DEFLATE = 8;
const FLAG = { headerCrc: 2, extra: 4, name: 8, comment: 16, reserved: 0xe0 };

async function exactly(input: PackedInput, count: number): Promise<Buffer> {
  const bytes = await input.take(count);
  if (bytes.length < count) throw new Damaged("unexpected end of file");
  return bytes;
}

async function skipHeader(input: PackedInput): Promise<void> {
  const [, , method, flags = 0] = await exactly(input, 10);
  if (method !== DEFLATE || flags & FLAG.reserved) throw new Damaged("a member has an invalid header");
  if (flags & FLAG.extra) await exactly(input, (await exactly(input, 2)).readUInt16LE());
  for (const text of [FLAG.name, FLAG.comment]) if (flags & text) while ((await exactly(input, 1))[0] !== 0);
  if (flags & FLAG.headerCrc) await exactly(input, 2);
}

/** One deflate stream. What follows it stays in `input`. */
async function* inflated(input: PackedInput): AsyncGenerator<Buffer> {
  const inflate = createInflateRaw({ chunkSize: 128 * 1024 });
  let last: Buffer = Buffer.alloc(0);
  let fed = 0;
  async function feed(): Promise<void> {
    while (inflate.bytesWritten === fed && !inflate.destroyed) {
      last = await input.next();
      if (last.length === 0) return void inflate.end();
      fed += last.length;
      await new Promise((done) => inflate.write(last, done));
    }
  }
  feed().catch((error) => inflate.destroy(error));
  try {
    yield* inflate;
  } catch (error) {
    const { code = "", message } = error as NodeJS.ErrnoException;
    throw code.startsWith("Z_") ? new Damaged(message) : error;
  }
  input.putBack(last.subarray(last.length - (fed - inflate.bytesWritten)));
}

export async function* gunzip(input: PackedInput): Unpacking {
  for (;;) {
    const start = await input.take(MAGIC.length);
    input.putBack(start);
    if (!start.equals(MAGIC)) return input;
    await skipHeader(input);
    let [crc, length] = [0, 0];
    for await (const chunk of inflated(input)) {
      crc = crc32(chunk, crc);
      length += chunk.length;
      yield chunk;
    }
    const footer = await exactly(input, 8);
    if (footer.readUInt32LE(0) !== crc || footer.readUInt32LE(4) !== length % 2 ** 32)
      throw new Damaged("a member does not match its own checksum");
  }
}
