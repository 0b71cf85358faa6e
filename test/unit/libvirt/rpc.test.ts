import { Duplex } from "node:stream";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { Connection } from "../../../provider/libvirt/client/rpc/connection";
import { Disconnected } from "../../../provider/libvirt/client/rpc/errors";
import { encodeHead, Framer, PROGRAM, STATUS, TYPE } from "../../../provider/libvirt/client/rpc/packet";
import { procedures } from "../../../provider/libvirt/client/rpc/procedures";
import * as xdr from "../../../provider/libvirt/client/rpc/xdr";

const seeded = { seed: 20261225, numRuns: 200 };
const bytes = (maxLength = 64) => fc.uint8Array({ maxLength, size: "max" }).map((array) => Buffer.from(array));
const packet = (header, body) => Buffer.concat([encodeHead(header, body.length), body]);

describe("XDR", () => {
  const codec = xdr.struct({
    name: xdr.string,
    id: xdr.uuid,
    size: xdr.hyper,
    items: xdr.list(xdr.maybe(xdr.int)),
    on: xdr.bool,
  });
  const value = fc.record({
    name: fc.string({ unit: "binary" }),
    id: fc.uuid(),
    size: fc.maxSafeNat(),
    items: fc.array(fc.option(fc.integer(), { nil: undefined })),
    on: fc.boolean(),
  });

  test("a string is its length, its UTF-8 and padding", () => {
    expect(xdr.string.encode("äbcd").toString("hex")).toBe("00000005c3a4626364000000");
  });

  test("decoding gives back what was encoded, and any shorter part of it is an error", () => {
    const property = fc.property(value, fc.nat(), (given, cut) => {
      const encoded = codec.encode(given);
      expect(codec.decode(new xdr.Reader(encoded))).toEqual(given);
      expect(() => codec.decode(new xdr.Reader(encoded.subarray(0, cut % encoded.length)))).toThrow(xdr.Malformed);
    });
    fc.assert(property, seeded);
  });

  test("any bytes in place of any reply decode, or are called malformed", () => {
    const property = fc.property(fc.constantFrom(...Object.values(procedures)), bytes(), ({ result }, noise) => {
      try {
        result.decode(new xdr.Reader(noise));
      } catch (error) {
        expect(error).toBeInstanceOf(xdr.Malformed);
      }
    });
    fc.assert(property, { ...seeded, numRuns: 2000 });
  });
});

describe("framing", () => {
  const header = fc.record({
    program: fc.nat(),
    procedure: fc.nat(),
    type: fc.nat(6),
    serial: fc.nat(),
    status: fc.nat(2),
  });

  test("packets come out whole wherever the stream is cut", () => {
    const property = fc.property(fc.array(fc.tuple(header, bytes())), fc.array(fc.nat(100)), (packets, cuts) => {
      let rest = Buffer.concat(packets.map(([fields, body]) => packet(fields, body)));
      const framer = new Framer();
      const seen = [...cuts, rest.length].flatMap((length) => {
        const chunk = rest.subarray(0, length);
        rest = rest.subarray(length);
        return framer.push(chunk);
      });
      expect(seen).toEqual(packets.map(([fields, body]) => ({ ...fields, body })));
      expect(framer.midPacket).toBe(false);
    });
    fc.assert(property, seeded);
  });

  test.each([0, 27, 2 ** 25 + 5, 2 ** 32 - 1])("a length of %i is refused as soon as it is read", (length) => {
    expect(() => new Framer().push(xdr.uint.encode(length))).toThrow(xdr.Malformed);
  });
});

describe("a call on a damaged connection", () => {
  const reply = (body) =>
    packet({ program: PROGRAM.remote, procedure: 59, type: TYPE.reply, serial: 1, status: STATUS.ok }, body);
  const whole = reply(xdr.string.encode("hypervisor"));

  function answered(answer, { hangUp = false } = {}) {
    let asked = false;
    function write(_chunk, _encoding, done) {
      if (!asked) stream.push(answer);
      if (!asked && hangUp) stream.push(null);
      asked = true;
      done();
    }
    const stream = new Duplex({ read() {}, write });
    const connection = new Connection({ stream, hold() {} }, { intervalMs: 5, count: 2 });
    return connection.call("hostname", []).finally(() => connection.close());
  }

  test("succeeds on the whole reply, and fails on any part of it, whether or not the other side hangs up", async () => {
    expect(await answered(whole)).toBe("hypervisor");
    for (let length = 1; length < whole.length; length++) {
      await expect(answered(whole.subarray(0, length), { hangUp: true })).rejects.toThrow("in mid-packet");
      await expect(answered(whole.subarray(0, length))).rejects.toThrow("did not answer");
    }
  });

  test("fails on a reply whose content claims more than it holds", async () => {
    await expect(answered(reply(xdr.uint.encode(2 ** 31)))).rejects.toThrow(Disconnected);
  });
});
