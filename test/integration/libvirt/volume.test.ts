import { chmodSync, copyFileSync, existsSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { run } from "../../../tools/lab/process";
import { unique } from "../../../tools/lab/shared";
import { BARE, hashOf, sha256, useDaemon } from "./support";

const { virsh, withPool, marks, stack, image, volumes } = useDaemon();
const info = async (path) => JSON.parse(await run("qemu-img", ["info", "-U", "--output=json", path]));

test("a volume grows in place, stopped and under a running guest, and never shrinks", async () => {
  const { stack, pool, volume } = await withPool();
  const disk = await volume({ size: "64MiB" });
  const { path } = disk.outputs;
  await run("qemu-io", ["-c", "write -P 0x5a 1M 4k", path]);

  await disk.up({ pool, size: "3GiB" });
  expect((await info(path))["virtual-size"]).toBe(3 * 2 ** 30);
  const guest = stack.resource("libvirt:Domain");
  await guest.up({ ...BARE, disks: [{ volume: disk.id }] });
  await disk.up({ pool, size: "5GiB" });
  expect(await virsh("domblkinfo", guest.name, "vda")).toContain(String(5 * 2 ** 30));
  expect(disk.outputs.capacity).toBe(5 * 2 ** 30);

  await expect(disk.preview({ pool, size: "1GiB" })).rejects.toThrow("never shrinks");
  await expect(disk.destroy()).rejects.toThrow(`running domain ${guest.name}`);
  await guest.destroy();
  await run("qemu-io", ["-c", "read -P 0x5a 1M 4k", path]);
  await disk.destroy();
  expect(existsSync(path)).toBe(false);
  expect(await marks(pool)).toEqual([`pool/${pool}`]);
});

test("a size that qcow2 rounds is no difference", async () => {
  const { pool, volume } = await withPool();
  const disk = await volume({ size: 100_000_000, format: "qcow2" });
  await disk.refresh();
  expect(disk.outputs.capacity).toBeGreaterThan(100_000_000);
  expect(await disk.diff({ pool, size: "100MB", format: "qcow2" })).toEqual([]);
});

test("a base is not deleted while an overlay uses it, whoever made that", async () => {
  const [{ pool, volume }, other] = [await withPool(), await withPool()];
  const base = await volume({ size: "8MiB" });
  const ours = await volume({ backingVolume: base.id });
  const foreign = join(other.path, "foreign.qcow2");
  await run("qemu-img", ["create", "-f", "qcow2", "-F", "qcow2", "-b", base.outputs.path, foreign]);
  expect(await info(ours.outputs.path)).toMatchObject({
    "backing-filename": base.outputs.path,
    "virtual-size": 8 << 20,
  });
  await ours.refresh();
  expect(await ours.diff({ pool, backingVolume: base.outputs.path })).toEqual([]);

  await expect(base.preview({ pool, size: "8MiB", name: "renamed" })).rejects.toThrow("neither renames nor moves");
  const next = await volume({ size: "8MiB" });
  await expect(ours.preview({ pool, backingVolume: next.id })).rejects.toThrow("another backingVolume");
  const rebuilt = { pool, backingVolume: next.id, onChange: "rebuild" };
  expect(await ours.preview(rebuilt)).toContain("will rebuild");
  await ours.up(rebuilt);
  expect((await info(ours.outputs.path))["backing-filename"]).toBe(next.outputs.path);

  await expect(base.destroy()).rejects.toThrow(`overlay ${other.pool}/foreign.qcow2`);
  for (const overlay of [foreign, ours.outputs.path]) await run("qemu-img", ["info", "--backing-chain", overlay]);
  rmSync(foreign);
  await base.destroy();
  expect(await volumes(pool)).not.toContain(base.name);
});

test("a file that was copied into the pool is adopted, never overwritten, and released", async () => {
  const { stack, pool, path } = await withPool();
  const [{ source, checksum }, other] = [image(), image()];
  copyFileSync(source, join(path, "copied"));
  const disk = stack.resource("libvirt:Volume", "copied");
  await disk.up({ pool, source, checksum });
  expect(disk.messages.join()).toContain("adopted");
  await expect(disk.up({ pool, source: other.source, onChange: "rebuild" })).rejects.toThrow("never overwritten");
  await disk.destroy();
  expect(hashOf(join(path, "copied"))).toBe(checksum);
  expect(await marks(pool)).toEqual([`pool/${pool}`]);
});

test("with state lost, a volume is found with its data, and is still the stack's to delete", async () => {
  const { pool, volume, stack: owner } = await withPool();
  const inputs = { pool, size: "1MiB", format: "raw" };
  const disk = await volume(inputs);
  const { path } = disk.outputs;
  writeFileSync(path, "data", { flag: "r+" });
  await expect(stack().resource("libvirt:Volume", disk.name).up(inputs)).rejects.toThrow(owner.owner);

  const renamed = owner.resource("libvirt:Volume");
  await renamed.up({ ...inputs, name: disk.name });
  await disk.destroy();
  expect(readFileSync(path, "latin1").slice(0, 4)).toBe("data");
  await renamed.destroy();
  expect(existsSync(path)).toBe(false);
});

test("the mark of a deleted volume does not claim a twin made by hand", async () => {
  const { pool, volume } = await withPool();
  const disk = await volume({ size: "1MiB" });
  await virsh("vol-delete", disk.name, pool);
  await virsh("vol-create-as", pool, disk.name, "1MiB", "--format", "qcow2");
  await disk.destroy();
  expect(await volumes(pool)).toEqual([disk.name]);
  expect(await marks(pool)).toEqual([`pool/${pool}`]);
});

test("a volume of ours that was moved in from another pool is adopted with its data", async () => {
  const [from, to] = [await withPool(), await withPool()];
  const { source, checksum } = image();
  const moved = await from.volume({ source });
  renameSync(moved.outputs.path, join(to.path, "moved"));
  const disk = await to.volume({ size: "4MiB", format: "raw" }, "moved");
  expect(disk.messages.join()).toContain("adopted");
  expect(sha256(readFileSync(disk.outputs.path).subarray(0, 2 << 20))).toBe(checksum);
});

test("changing the mode of a volume does not disown it, and removing its file shows in a refresh", async () => {
  const { pool, volume } = await withPool();
  const [kept, lost] = [await volume({ size: "1MiB" }), await volume({ size: "1MiB" })];
  chmodSync(kept.outputs.path, 0o644);
  await kept.destroy();
  rmSync(lost.outputs.path);
  // With no other volume to read, only a rescan can tell this from a folder that is away.
  await lost.refresh();
  expect(lost.outputs.complete).toBe(false);
  await lost.up({ pool, size: "1MiB" });
  expect([await volumes(pool), existsSync(lost.outputs.path)]).toEqual([[lost.name], true]);

  await volume({ size: "1MiB" });
  rmSync(lost.outputs.path);
  expect(await lost.refresh()).toBe(false);
});

test("of two stacks that race for one volume, one owns it and the other is told so", async () => {
  const { pool } = await withPool();
  const name = unique("race");
  const results = await Promise.allSettled(
    [stack(), stack()].map((one) => one.resource("libvirt:Volume", name).up({ pool, size: "1MiB" })),
  );
  expect(results.map(({ status }) => status).sort()).toEqual(["fulfilled", "rejected"]);
  expect(results.find((one) => one.status === "rejected")?.reason.message).toContain("is owned by");
});

test("a volume that cannot be made says why and leaves nothing", async () => {
  const { stack, pool, volume } = await withPool();
  const base = await volume({ size: "8MiB" });
  const disk = stack.resource("libvirt:Volume");
  await expect(disk.preview({ pool })).rejects.toThrow("needs a `size`");
  await expect(disk.up({ pool: "nowhere", size: "1MiB" })).rejects.toThrow("no pool nowhere");
  await expect(disk.up({ pool, source: "/no/such/image" })).rejects.toThrow("/no/such/image");
  await expect(disk.up({ pool, backingVolume: `${pool}/absent` })).rejects.toThrow("no volume");
  await expect(disk.up({ pool, backingVolume: base.id, size: "1MiB" })).rejects.toThrow("smaller than its base");
  expect(disk.state).toBeUndefined();
  expect(await marks(pool)).toHaveLength(2);
});
