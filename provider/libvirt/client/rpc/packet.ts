import { int, Malformed, Reader, struct, uint, type ValueOf } from "./xdr";

export const PROGRAM = { remote: 0x20008086, qemu: 0x20008087, keepalive: 0x6b656570 } as const;
export const TYPE = { call: 0, reply: 1, message: 2, stream: 3, hole: 6 } as const;
export const STATUS = { ok: 0, error: 1, more: 2 } as const;

const header = struct({ program: uint, version: uint, procedure: int, type: int, serial: uint, status: int });

export type Header = Omit<ValueOf<typeof header>, "version">;

export interface Packet extends Header {
  body: Buffer;
}

const HEAD_BYTES = 28;
const MOST_BYTES = 32 * 1024 * 1024 + 4;

/** What goes before a body of this length. Kept apart from the body, so that an upload copies nothing. */
export function encodeHead(fields: Header, bodyLength: number): Buffer {
  return Buffer.concat([uint.encode(HEAD_BYTES + bodyLength), header.encode({ ...fields, version: 1 })]);
}

/** Cuts a byte stream into packets, wherever its chunks happen to end. */
export class Framer {
  private chunks: Buffer[] = [];
  private held = 0;
  private needed = 4;

  /** Whether the stream stands in the middle of a packet. */
  get midPacket(): boolean {
    return this.held > 0;
  }

  push(chunk: Buffer): Packet[] {
    this.chunks.push(chunk);
    this.held += chunk.length;
    if (this.held < this.needed) return [];

    const packets: Packet[] = [];
    let bytes = this.chunks.length === 1 ? chunk : Buffer.concat(this.chunks);
    for (this.needed = nextLength(bytes); bytes.length >= this.needed; this.needed = nextLength(bytes)) {
      const { version: _, ...fields } = header.decode(new Reader(bytes.subarray(4)));
      packets.push({ ...fields, body: bytes.subarray(HEAD_BYTES, this.needed) });
      bytes = bytes.subarray(this.needed);
    }
    this.chunks = bytes.length > 0 ? [bytes] : [];
    this.held = bytes.length;
    return packets;
  }
}

function nextLength(bytes: Buffer): number {
  if (bytes.length < 4) return 4;
  const length = bytes.readUInt32BE();
  if (length < HEAD_BYTES || length > MOST_BYTES) {
    throw new Malformed(`a packet announces ${length} bytes, which libvirt's protocol does not allow`);
  }
  return length;
}
