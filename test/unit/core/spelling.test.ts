import fc from "fast-check";
import { expect, test } from "vitest";
import { formatDuration } from "../../../provider/core/runtime/duration";
import { formatPath, parsePath } from "../../../provider/core/runtime/values";
import { parseMac, tryMac } from "../../../provider/core/schema/mac";
import { formatSize, parseDuration, parseSize } from "../../../provider/core/schema/units";

const holds = (...args) => fc.assert(fc.property(...args), { seed: 1, numRuns: 300 });

test.each([
  ["20GiB", 20 * 2 ** 30],
  ["20G", 20 * 2 ** 30],
  ["1.5 gb", 1.5e9],
  ["512Mi", 2 ** 29],
  [4096, 4096],
])("the size %s is %d bytes", (size, bytes) => expect(parseSize(size)).toBe(bytes));

test.each(["", "0", "-1G", "1.5", "1 furlong", "1e3", "99999PiB"])("%j is no size", (size) =>
  expect(() => parseSize(size)).toThrow("is not a size"),
);

test("a size that is written out reads back the same", () =>
  holds(fc.integer({ min: 1, max: 2 ** 12 }), fc.nat(40), (count, shift) => {
    expect(parseSize(formatSize(count * 2 ** shift))).toBe(count * 2 ** shift);
  }));

test("durations add up their parts, count seconds without a unit, and read back the same", () => {
  expect(["1h30m", "250ms", "1.5s", 90].map(parseDuration)).toEqual([5_400_000, 250, 1500, 90_000]);
  for (const bad of ["", "soon", "-1s", "1d"]) expect(() => parseDuration(bad)).toThrow("is not a duration");
  holds(fc.nat(10 ** 6), (seconds) => parseDuration(formatDuration(seconds * 1000)) === seconds * 1000);
});

test("every vendor's spelling of a MAC gives the same address", () =>
  holds(fc.uint8Array({ minLength: 6, maxLength: 6 }), (bytes) => {
    const hex = Buffer.from(bytes).toString("hex");
    const grouped = (digits, separator) => hex.match(new RegExp(`.{${digits}}`, "g")).join(separator);
    const unpadded = [...bytes].map((byte) => byte.toString(16)).join(":");
    for (const spelling of [hex, grouped(2, "-").toUpperCase(), grouped(4, "."), grouped(6, "-"), ` ${unpadded} `]) {
      expect(parseMac(spelling)).toBe(grouped(2, ":"));
    }
  }));

test.each(["", "52:54:00:aa:bb", "52:54:00:aa:bb:01:02", "52:54-00:aa:bb:01", "52:54:00:aa:bb:zz"])(
  "%j is no MAC",
  (text) => expect(tryMac(text)).toBeUndefined(),
);

test("a property path reads back the same, whatever its keys hold", () => {
  // Pulumi's syntax has no way to write a backslash before a quote.
  const key = fc.string({ minLength: 1 }).filter((text) => !text.includes("\\"));
  holds(fc.array(fc.oneof(key, fc.nat())), (path) => {
    expect(parsePath(formatPath(path))).toEqual(path);
  });
});
