import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { gzipSync } from "node:zlib";
import { beforeAll, describe, expect, onTestFinished, test, vi } from "vitest";
import { packingOf, unpacked } from "../../../provider/libvirt/resources/storage/unpack";
import { ensurePrograms } from "../../../tools/lab/install";

beforeAll(() => ensurePrograms({ xz: "xz-utils", bzip2: "bzip2", zstd: "zstd" }));

const noise = (seed, outputLength) => createHash("shake256", { outputLength }).update(seed).digest();
const HALVES = ["first", "second"].map((seed) => Buffer.concat([noise(seed, 6000), Buffer.alloc(300_000, seed)]));
const WHOLE = Buffer.concat(HALVES);
const join = (...parts) => Buffer.concat(parts.map((part) => Buffer.from(part)));
const pack = (tool, input) => execFileSync("sh", ["-c", `${tool} -c`], { input });
const flipped = (bytes, at) => Buffer.from(bytes).fill(bytes[at] ^ 0x41, at, at + 1);

/** Unpacks from one buffer that is filled again and again, as a file's is. */
async function unpack(packed, step = 4001) {
  async function* chunks() {
    const buffer = Buffer.alloc(step);
    for (let at = 0; at < packed.length; at += step) yield buffer.subarray(0, packed.copy(buffer, 0, at, at + step));
  }
  const [parts, warnings] = [[], []];
  const operation = { signal: new AbortController().signal, warn: (warning) => warnings.push(warning) };
  for await (const chunk of unpacked(chunks(), packingOf(packed), "disk", operation)) parts.push(Buffer.from(chunk));
  return { isWhole: Buffer.concat(parts).equals(WHOLE), warnings: warnings.length };
}

const expectRefused = (packed, what) =>
  expect(unpack(packed), what).rejects.toThrow(/^Cannot unpack the \w+ image disk: \w.*cut off or damaged/);

describe.each(["gzip", "bzip2", "xz -0", "zstd -q", "pzstd -q"])("two members of %s", (tool) => {
  let first;
  let second;
  beforeAll(() => {
    [first, second] = HALVES.map((half) => pack(tool, half));
  });

  test("arrive whole, wherever the chunks end", async () => {
    for (const step of [7, first.length - 8, first.length, first.length + 1, 1 << 20])
      expect(await unpack(join(first, second), step)).toEqual({ isWhole: true, warnings: 0 });
  });

  test("are refused if the second is cut off", async () => {
    for (const kept of [1, 2, 3, 4, 9, 10, 12, 3000, -8, -1])
      await expectRefused(join(first, second.subarray(0, kept)), `${kept} bytes`);
  });

  test("are refused if the second is damaged", async () => {
    // pzstd starts with a frame that is skipped, and so is not checked.
    const header = tool.startsWith("pzstd") ? [12, 13] : [0, 1, 2, 3];
    for (const at of [...header, 3000, second.length - 2])
      await expectRefused(join(first, flipped(second, at)), `byte ${at}`);
    await expectRefused(join(first, Buffer.from(second).fill(0, 0, 512)), "zeroed header");
    await expectRefused(join(first, flipped(second, 0).subarray(0, 100)), "also cut off");
    await expectRefused(join(first, second.subarray(0, 2), Buffer.alloc(512)), "cut off and padded");
    await expectRefused(join(first, second, noise("rest", 200)), "binary data after it");
  });
});

const TRAILERS = {
  zeros: Buffer.alloc(10_000),
  "a line break": "\n",
  "a long signature": "untrusted comment: signed\n".repeat(500),
  "OpenWrt's metadata": join(Buffer.alloc(8), '{"metadata_version": "1.1"}', "FWx0", noise("sum", 12)),
};

test.for(["gzip", "bzip2"])("padding or a signature after %s is left out, with a warning", async (tool) => {
  const packed = pack(tool, WHOLE);
  for (const [what, trailer] of Object.entries(TRAILERS))
    expect(await unpack(join(packed, trailer)), what).toEqual({ isWhole: true, warnings: 1 });
});

test("xz may be padded with zeros, and neither xz nor zstd may be followed by text", async () => {
  const xz = pack("xz -0", WHOLE);
  expect(await unpack(join(xz, TRAILERS.zeros))).toEqual({ isWhole: true, warnings: 0 });
  for (const packed of [xz, pack("zstd -q", WHOLE)]) await expectRefused(join(packed, TRAILERS["a long signature"]));
});

test("a gzip header may have extra fields, a name, a comment and a checksum", async () => {
  const fields = join([2, 0, 0, 0], "disk.raw\0", "a comment\0", [0, 0]);
  const member = gzipSync(WHOLE).fill(0x1e, 3, 4);
  expect((await unpack(join(member.subarray(0, 10), fields, member.subarray(10)))).isWhole).toBe(true);
});

test("a dictionary over the limit is refused", async () => {
  await expect(unpack(pack("zstd -q --zstd=wlog=29", HALVES[0]))).rejects.toThrow("over 256 MiB");
});

test("the shell's settings for a program turn no check off, and a missing program is named", async () => {
  onTestFinished(() => vi.unstubAllEnvs());
  const [first, second] = HALVES.map((half) => pack("bzip2", half));
  vi.stubEnv("BZIP2", "--quiet");
  await expectRefused(join(first, flipped(second, 0)));
  vi.stubEnv("PATH", "/nowhere");
  await expect(unpack(first)).rejects.toThrow("Install bzip2 on the machine that runs Pulumi");
});
