import { randomBytes } from "node:crypto";
import { mkdirSync, readFileSync, statSync, truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect, onTestFinished, test, vi } from "vitest";
import { ensurePrograms } from "../../../tools/lab/install";
import { run } from "../../../tools/lab/process";
import { hashOf, serve, sha256, useDaemon } from "./support";

const { withPool, image, file, scratch, volumes } = useDaemon();
beforeAll(() => ensurePrograms({ xz: "xz-utils", bzip2: "bzip2", zstd: "zstd" }));

const TOOLS = ["gzip", "xz", "bzip2", "zstd"];

async function pack(command, path) {
  const packed = `${scratch()}.img`;
  await run("sh", ["-c", `${command} -c < "$1" > "$2"`, "sh", path, packed]);
  return packed;
}

const small = () => file(Buffer.concat([randomBytes(100_000), Buffer.alloc(1 << 20), randomBytes(100_000)]));

test.for([...TOOLS, "xz --x86 --lzma2=preset=0 --check=sha256", "pzstd -q"])(
  "an image packed with %s is known by its content and unpacked, with its holes",
  async (tool) => {
    const { pool, volume } = await withPool();
    const plain = small();
    truncateSync(plain, 8 << 20);
    const source = await pack(tool, plain);
    const inputs = { pool, source, checksum: hashOf(source) };
    const disk = await volume(inputs);
    expect(hashOf(disk.outputs.path)).toBe(hashOf(plain));
    expect(statSync(disk.outputs.path).blocks * 512).toBeLessThan(1 << 20);
    await disk.refresh();
    expect(await disk.diff(inputs)).toEqual([]);
  },
);

test.for(TOOLS)("%s streams that were joined arrive whole, and one that is cut off leaves nothing", async (tool) => {
  const { pool, volume } = await withPool();
  const plain = small();
  const packed = readFileSync(await pack(tool, plain));
  const damaged = Buffer.from(packed).fill(7, 50_000, 50_010);
  const halves = [packed.subarray(0, 1), Buffer.from(packed).fill(0, 0, 2)].map((end) => Buffer.concat([packed, end]));
  for (const bad of [packed.subarray(0, -3), damaged, ...halves]) {
    await expect(volume({ source: file(bad) })).rejects.toThrow(/Cannot unpack .* cut off or damaged/);
    expect(await volumes(pool)).toEqual([]);
  }
  const { outputs } = await volume({ source: file(Buffer.concat([packed, packed])) });
  expect(hashOf(outputs.path)).toBe(sha256(Buffer.concat([readFileSync(plain), readFileSync(plain)])));
});

test("a signature after a gzip stream is left out, with a warning, and counts for the checksum", async () => {
  const { volume } = await withPool();
  const plain = small();
  const source = file(Buffer.concat([readFileSync(await pack("gzip", plain)), Buffer.alloc(3 << 20, "signature")]));
  const disk = await volume({ source, checksum: hashOf(source) });
  expect(hashOf(disk.outputs.path)).toBe(hashOf(plain));
  expect(disk.messages.join()).toContain("Ignored what follows");
  await expect(volume({ source, checksum: hashOf(plain) })).rejects.toThrow("but its checksum says");
});

test("a packed qcow2 image keeps its format, and is checked against the list beside it", async (context) => {
  const { pool, volume } = await withPool();
  const plain = scratch();
  await run("qemu-img", ["create", "-f", "qcow2", plain, "8M"]);
  const packed = readFileSync(await pack("xz -0", plain));
  let sums = `${"0".repeat(64)}  other.qcow2.xz\n${sha256(packed)} *disk.qcow2.xz\n`;
  const url = await serve(context, (request, response) => {
    if (request.url === "/SHA256SUMS") return response.end(sums);
    // The magic number arrives in pieces.
    response.write(packed.subarray(0, 2), () => setTimeout(() => response.end(packed.subarray(2)), 20));
  });
  const inputs = { pool, source: `${url}/disk.qcow2.xz`, checksum: `${url}/SHA256SUMS`, onChange: "rebuild" };
  const disk = await volume({ ...inputs, size: "1GiB" });
  expect(disk.outputs).toMatchObject({ format: "qcow2", capacity: 2 ** 30 });
  await expect(volume({ ...inputs, source: `${url}/other.qcow2.xz` })).rejects.toThrow("but its checksum says");
  await expect(volume({ ...inputs, source: `${url}/third.xz` })).rejects.toThrow("has no checksum for third.xz");

  await run("qemu-io", ["-c", "write -P 0x5a 1M 4k", disk.outputs.path]);
  await disk.up({ ...inputs, checksum: sha256(packed), size: "1GiB" });
  await disk.up({ ...inputs, size: "1GiB" });
  // The publisher's next release is no edit of the program.
  sums = `${"1".repeat(64)}  disk.qcow2.xz\n`;
  await disk.up({ ...inputs, size: "2GiB" });
  await run("qemu-io", ["-c", "read -P 0x5a 1M 4k", disk.outputs.path]);
});

test("an image that unpacks past its size leaves nothing", async () => {
  const { pool, volume } = await withPool();
  for (const mebibytes of [2, 64]) {
    const plain = file("data");
    truncateSync(plain, mebibytes << 20);
    await expect(volume({ source: await pack("zstd", plain), size: "1MiB" })).rejects.toThrow("never shrinks");
    expect(await volumes(pool)).toEqual([]);
  }
});

test("an archive is refused, and with `unpack` off any file is uploaded as it is", async () => {
  const { pool, volume } = await withPool();
  const folder = scratch();
  mkdirSync(folder);
  writeFileSync(join(folder, "disk.raw"), "data");
  const source = scratch();
  await run("tar", ["-czf", source, "-C", folder, "disk.raw"]);
  await expect(volume({ source })).rejects.toThrow("a tar archive packed with gzip");
  await expect(volume({ source: file("PK\x03\x04 and so on") })).rejects.toThrow("a zip archive");
  const disk = await volume({ source, unpack: false });
  expect(hashOf(disk.outputs.path)).toBe(hashOf(source));
  await expect(disk.preview({ pool, source })).rejects.toThrow("another unpack");
});

test("packed images of one run all arrive, though one of them fails and a download breaks", async (context) => {
  const { stack, volume } = await withPool();
  const { source, checksum } = image();
  const packed = readFileSync(await pack("zstd", source));
  let served = 0;
  const url = await serve(context, (_, response) =>
    served++ > 0 ? response.end(packed) : response.write(packed.subarray(0, 300_000), () => response.destroy()),
  );
  const sources = [file(packed.subarray(0, 9000)), url, file(packed)];
  const results = await stack.run(() => Promise.allSettled(sources.map((source) => volume({ source }))));
  expect(results.map(({ value }) => value && hashOf(value.outputs.path))).toEqual([undefined, checksum, checksum]);
});

test("a volume that was unpacked by hand is adopted, and half of one is not", async () => {
  const { stack, pool, path } = await withPool();
  const plain = small();
  const source = await pack("gzip", plain);
  const inputs = { pool, source, checksum: hashOf(source) };
  const disk = stack.resource("libvirt:Volume", "hand");
  writeFileSync(join(path, "hand"), readFileSync(plain).subarray(0, 500_000));
  await expect(disk.up(inputs)).rejects.toThrow("unfinished upload");
  writeFileSync(join(path, "hand"), readFileSync(plain));
  expect(await disk.preview(inputs)).toContain("will adopt");
  await disk.up(inputs);
  expect(await disk.up(inputs)).toBe("same");
});

test("without the program that unpacks its source, a volume is neither adopted nor rebuilt", async () => {
  const { stack, pool, path, volume } = await withPool();
  const [plain, old] = [small(), small()];
  const source = await pack("zstd", plain);
  const disk = await volume({ source: old, onChange: "rebuild" });
  writeFileSync(join(path, "hand"), readFileSync(plain).subarray(0, 500_000));
  onTestFinished(() => vi.unstubAllEnvs());
  vi.stubEnv("PATH", "/nowhere");
  await expect(stack.resource("libvirt:Volume", "hand").up({ pool, source })).rejects.toThrow("Install zstd");
  await expect(disk.up({ pool, source, onChange: "rebuild" })).rejects.toThrow("Install zstd");
  expect(hashOf(disk.outputs.path)).toBe(hashOf(old));
});
