// The bytes of a packed image, as an unpacker reads them.

/** The packed file is cut off or damaged. The message says how that showed. */
export class Damaged extends Error {}

const TAIL_BYTES = 4096;

/** A stream to which a reader can return what it did not use. A chunk is valid only until the next is asked for. */
export class PackedInput {
  /** The last bytes that came from the source. */
  tail: Buffer = Buffer.alloc(0);
  private readonly source: AsyncIterator<Buffer>;
  private held: Buffer = Buffer.alloc(0);

  constructor(source: AsyncIterable<Buffer>) {
    this.source = source[Symbol.asyncIterator]();
  }

  /** The next chunk, which is empty only at the end. */
  async next(): Promise<Buffer> {
    while (this.held.length === 0) {
      const { done, value } = await this.source.next();
      if (done) break;
      this.held = value;
      this.tail = Buffer.concat([this.tail, value.subarray(-TAIL_BYTES)]).subarray(-TAIL_BYTES);
    }
    const chunk = this.held;
    this.held = Buffer.alloc(0);
    return chunk;
  }

  putBack(bytes: Buffer): void {
    this.held = this.held.length === 0 ? bytes : Buffer.concat([bytes, this.held]);
  }

  /** The next bytes. There are fewer than `count` only at the end. */
  async take(count: number): Promise<Buffer> {
    let taken = Buffer.alloc(0);
    while (taken.length < count) {
      const [chunk, wanted] = [await this.next(), count - taken.length];
      if (chunk.length === 0) break;
      taken = Buffer.concat([taken, chunk.subarray(0, wanted)]);
      this.putBack(chunk.subarray(wanted));
    }
    return taken;
  }

  async *[Symbol.asyncIterator](): AsyncGenerator<Buffer> {
    for (let chunk = await this.next(); chunk.length > 0; chunk = await this.next()) yield chunk;
  }
}

/** Yields the unpacked bytes, and returns whatever follows the last member. */
export type Unpacking = AsyncGenerator<Buffer, AsyncIterable<Buffer> | Buffer[]>;
