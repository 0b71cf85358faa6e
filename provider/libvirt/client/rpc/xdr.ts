// XDR (RFC 4506), as far as libvirt's protocol uses it.
import { ProviderError } from "../../../core/runtime/errors";

/** The bytes are not what the protocol allows, so nothing more from that connection can be trusted. */
export class Malformed extends ProviderError {}

export class Reader {
  private offset = 0;

  constructor(private readonly bytes: Buffer) {}

  get remaining(): number {
    return this.bytes.length - this.offset;
  }

  take(length: number): Buffer {
    const padded = length + padding(length);
    if (padded > this.remaining) throw new Malformed("a packet ends in the middle of a value");
    this.offset += padded;
    return this.bytes.subarray(this.offset - padded, this.offset - padded + length);
  }
}

export interface Codec<T> {
  encode(value: T): Buffer;
  decode(reader: Reader): T;
}

export type ValueOf<C> = C extends Codec<infer T> ? T : never;

const padding = (length: number) => (4 - (length % 4)) % 4;

export function fixed<T>(size: number, write: (bytes: Buffer, value: T) => unknown, read: (bytes: Buffer) => T) {
  const codec: Codec<T> = {
    encode(value) {
      const bytes = Buffer.alloc(size);
      write(bytes, value);
      return bytes;
    },
    decode: (reader) => read(reader.take(size)),
  };
  return codec;
}

export const nothing = fixed<undefined>(
  0,
  () => {},
  () => undefined,
);

export const int = fixed(
  4,
  (bytes, value: number) => bytes.writeInt32BE(value),
  (bytes) => bytes.readInt32BE(),
);

export const uint = fixed(
  4,
  (bytes, value: number) => bytes.writeUInt32BE(value),
  (bytes) => bytes.readUInt32BE(),
);

/** 64 bits wide. A number is exact up to 8 PiB, which is enough for any size. */
export const hyper = fixed(
  8,
  (bytes, value: number) => bytes.writeBigUInt64BE(BigInt(value)),
  (bytes) => Number(bytes.readBigUInt64BE()),
);

export const bool = fixed(
  4,
  (bytes, value: boolean) => bytes.writeInt32BE(Number(value)),
  (bytes) => bytes.readInt32BE() !== 0,
);

export const uuid = fixed(
  16,
  (bytes, value: string) => bytes.write(value.replaceAll("-", ""), "hex"),
  (bytes) => bytes.toString("hex").replace(/^(.{8})(.{4})(.{4})(.{4})/, "$1-$2-$3-$4-"),
);

export const string: Codec<string> = {
  encode(value) {
    const length = Buffer.byteLength(value);
    const bytes = Buffer.alloc(4 + length + padding(length));
    bytes.writeUInt32BE(length);
    bytes.write(value, 4);
    return bytes;
  },
  decode: (reader) => reader.take(uint.decode(reader)).toString(),
};

export function maybe<T>(codec: Codec<T>): Codec<T | undefined> {
  return {
    encode: (value) =>
      value === undefined ? bool.encode(false) : Buffer.concat([bool.encode(true), codec.encode(value)]),
    decode: (reader) => (bool.decode(reader) ? codec.decode(reader) : undefined),
  };
}

export function list<T>(codec: Codec<T>): Codec<T[]> {
  return {
    encode: (values) => Buffer.concat([uint.encode(values.length), ...values.map((value) => codec.encode(value))]),
    decode(reader) {
      const length = uint.decode(reader);
      if (length * 4 > reader.remaining) throw new Malformed("a packet is too short for the list that it announces");
      return Array.from({ length }, () => codec.decode(reader));
    },
  };
}

/** The fields go on the wire in the order in which they are written here. */
export function struct<T extends object>(fields: { [K in keyof T]: Codec<T[K]> }): Codec<T> {
  const keys = Object.keys(fields) as (keyof T)[];
  return {
    encode: (value) => Buffer.concat(keys.map((key) => fields[key].encode(value[key]))),
    decode: (reader) => Object.fromEntries(keys.map((key) => [key, fields[key].decode(reader)])) as T,
  };
}
