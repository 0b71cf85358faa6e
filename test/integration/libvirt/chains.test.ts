// A disk is a chain of files, and a change must reach the right one and no other.
import { existsSync, readFileSync, renameSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { run } from "../../../tools/lab/process";
import { unique } from "../../../tools/lab/shared";
import { harmsOf, STOPPED, settle, useGuests } from "./guests";
import { BARE, hashOf } from "./support";

const { virsh, withPool, created, scratch, file, volumes, marks } = useGuests();
const MIB = 1 << 20;
const sizeOf = async (path) => JSON.parse(await run("qemu-img", ["info", "-U", "--output=json", path]))["virtual-size"];

test("growing a disk leaves alone a running guest's disk that only looks like it", async () => {
  const { stack, pool, path } = await withPool();
  const [mine, theirs] = ["mine.raw", "theirs.raw"].map((name) => join(path, name));
  for (const one of [mine, theirs]) writeFileSync(one, Buffer.alloc(MIB));
  const guests = await Promise.all([mine, theirs].map((one) => created({ ...BARE, disks: [{ path: one }] })));
  const disk = stack.resource("libvirt:Volume", "mine.raw");
  await disk.up({ pool, size: "1MiB" });
  // Files that are changed within one tick of the kernel's clock have one ctime, as under two busy guests.
  const ctime = (one) => statSync(one, { bigint: true }).ctimeNs;
  do await run("touch", [mine, theirs]);
  while (ctime(mine) !== ctime(theirs));
  await disk.up({ pool, size: "2MiB" });
  expect([statSync(mine).size, statSync(theirs).size]).toEqual([2 * MIB, MIB]);
  expect(await virsh("domblkinfo", guests[0].name, "vda")).toMatch(`Capacity:       ${2 * MIB}`);
  for (const guest of guests) await guest.destroy();
});

test.for([
  ["running", BARE, []],
  ["stopped", STOPPED, []],
  ["stopped, with no record of it", STOPPED, ["--no-metadata"]],
])("a disk under an external snapshot is not grown: %s", async ([, power, flags]) => {
  const { stack, pool, volume } = await withPool();
  const disk = await volume({ size: "1MiB", format: "raw" });
  const guest = await created({ ...power, disks: [{ volume: disk.id }] }, stack);
  await virsh("snapshot-create-as", guest.name, "monday", "--disk-only", ...flags);
  const refusal = new RegExp(`domain ${guest.name} uses it under an overlay`);
  await expect(disk.up({ pool, size: "2MiB", format: "raw" })).rejects.toThrow(refusal);
  await expect(disk.preview({ pool, size: "2MiB", format: "raw" })).rejects.toThrow(refusal);
  expect(statSync(disk.outputs.path).size).toBe(MIB);
  if (power !== BARE) return;
  await virsh("blockcommit", guest.name, "vda", "--active", "--pivot");
  await disk.up({ pool, size: "2MiB", format: "raw" });
  expect(await virsh("domblkinfo", guest.name, "vda")).toMatch(`Capacity:       ${2 * MIB}`);
  await guest.destroy();
});

test("no guest is given the base of an overlay to write to, or is started on one", async () => {
  const { stack, volume } = await withPool();
  const base = await volume({ size: "1MiB" });
  const inputs = { ...BARE, disks: [{ volume: base.id }] };
  const template = await created(inputs, stack);
  await expect(volume({ backingVolume: base.id })).rejects.toThrow(`running domain ${template.name} writes to it`);
  await template.up({ ...inputs, running: false });
  const top = await volume({ backingVolume: base.id });

  const refusal = `is the base of overlay ${top.id}`;
  await expect(template.up({ ...inputs, running: true })).rejects.toThrow(refusal);
  const other = stack.resource("libvirt:Domain");
  await expect(other.preview(inputs)).rejects.toThrow(refusal);
  await expect(other.up({ ...STOPPED, disks: [{ path: base.outputs.path }] })).rejects.toThrow(refusal);
  await other.up({ ...STOPPED, disks: [{ volume: base.id, extraXml: "<readonly/>" }] });
  await expect(other.up({ ...STOPPED, disks: [{ volume: base.id }] })).rejects.toThrow(refusal);
  await top.destroy();
  await other.up({ ...STOPPED, disks: [{ volume: base.id }] });
});

test("a source that names another file of the host is refused, and the old volume stays", async () => {
  const { stack, pool, volume } = await withPool();
  const disk = await volume({ content: "old" });
  const theirs = file(Buffer.alloc(MIB));
  const vmdk = `${scratch()}.vmdk`;
  await run("qemu-img", ["create", "-f", "vmdk", vmdk, "1M"]);
  for (const options of [
    ["-f", "qcow2", "-F", "raw", "-b", theirs],
    ["-f", "qcow2", "-o", `data_file=${theirs}`],
    ["-f", "qed", "-F", "raw", "-b", theirs],
    ["-f", "vmdk", "-F", "vmdk", "-b", vmdk],
  ]) {
    const source = scratch();
    await run("qemu-img", ["create", ...options, source, "1M"]);
    const fresh = stack.resource("libvirt:Volume");
    await expect(fresh.up({ pool, source })).rejects.toThrow("would read that file");
    await fresh.destroy();
    await run("gzip", [source]);
    await expect(disk.up({ pool, source: `${source}.gz`, onChange: "rebuild" })).rejects.toThrow(
      "would read that file",
    );
    expect([readFileSync(disk.outputs.path, "utf8"), await volumes(pool)]).toEqual(["old", [disk.name]]);
  }
});

test("a rebuild or a delete names the snapshots that it loses, and drops only their records", async () => {
  const { stack, pool, volume } = await withPool();
  const inputs = { pool, size: "1MiB" };
  const [root, data] = [await volume({ ...inputs, rebuildTrigger: 1 }), await volume(inputs)];
  const guest = await created({ ...STOPPED, disks: [{ volume: data.id }] }, stack);
  const snapshots = async () => (await virsh("snapshot-list", guest.name, "--name")).split("\n").filter(Boolean);
  const lost = (plan) => plan.flatMap(({ object }) => (object.noun === "snapshot" ? object.name : []));
  await virsh("snapshot-create-as", guest.name, "data-only");
  await guest.up({ ...STOPPED, disks: [{ volume: data.id }, { volume: root.id }] });
  await virsh("snapshot-create-as", guest.name, "both");

  const edit = { ...inputs, rebuildTrigger: 2 };
  const early = await stack.plan(() => root.preview(edit));
  await virsh("snapshot-create-as", guest.name, "later");
  stack.bind(early);
  await expect(root.up(edit)).rejects.toThrow(`snapshot ${guest.name}/later`);
  const plan = await stack.plan(() => root.preview(edit));
  expect(lost(plan)).toEqual([`${guest.name}/both`, `${guest.name}/later`]);
  stack.bind(plan);
  await root.up(edit);
  expect(await snapshots()).toEqual(["data-only"]);

  stack.bind(undefined);
  await guest.up({ ...STOPPED, disks: [{ volume: root.id }] });
  const removal = await stack.plan(() => data.planRemoval());
  expect(lost(removal)).toEqual([`${guest.name}/data-only`]);
  stack.bind(removal);
  await data.remove();
  expect([await snapshots(), await volumes(pool)]).toEqual([[], [root.name]]);

  stack.bind(undefined);
  await guest.up({ ...STOPPED, disks: [{ volume: root.id }, { volume: (await volume(inputs)).id }] });
  await virsh("snapshot-create-as", guest.name, "without", "--disk-only", "--diskspec", "vdb,snapshot=no");
  expect(lost(await stack.plan(() => root.preview({ ...inputs, rebuildTrigger: 3 })))).toEqual([]);
});

test.for(["by hand", "by a stack"])(
  "a base is kept, run after run, while the folder of an overlay made %s is away",
  async (how) => {
    const [{ volume }, other] = [await withPool(), await withPool()];
    const base = await volume({ size: "1MiB" });
    const top = join(other.path, unique("top"));
    if (how === "by a stack") await other.volume({ backingVolume: base.id });
    else await run("qemu-img", ["create", "-f", "qcow2", "-F", "qcow2", "-b", base.outputs.path, top]);
    const guest = how === "by hand" && (await created({ ...STOPPED, disks: [{ path: top, format: "qcow2" }] }));
    renameSync(other.path, `${other.path}.away`);
    try {
      for (const _ of [1, 2]) await expect(base.destroy()).rejects.toThrow(other.pool);
      expect(await virsh("pool-info", other.pool)).toContain("running");
      await virsh("pool-destroy", other.pool);
      await expect(base.destroy()).rejects.toThrow(other.pool);
      expect(existsSync(base.outputs.path)).toBe(true);
    } finally {
      renameSync(`${other.path}.away`, other.path);
      if (guest) await guest.destroy();
    }
  },
);

test("a raw disk that its guest has encrypted with LUKS keeps its size, and grows", async () => {
  const { pool, volume } = await withPool();
  const inputs = { pool, size: "4MiB", format: "raw" };
  const disk = await volume(inputs);
  // All that libvirt reads of a LUKS1 header: the magic, the version, and the sector at which the payload begins.
  const header = Buffer.alloc(592);
  header.write("LUKS\xba\xbe\x00\x01", "latin1");
  header.writeUInt32BE(4096, 104);
  writeFileSync(disk.outputs.path, header, { flag: "r+" });
  await settle(disk, { ...inputs, size: "6MiB" });
  expect(await virsh("vol-dumpxml", disk.name, pool)).toContain(`<capacity unit='bytes'>${4 * MIB}<`);
  expect([disk.outputs.capacity, statSync(disk.outputs.path).size]).toEqual([6 * MIB, 6 * MIB]);
  expect(readFileSync(disk.outputs.path).subarray(0, header.length)).toEqual(header);
  await disk.destroy();
  expect(await marks(pool)).toEqual([`pool/${pool}`]);
});

test("a deferred base settles, shows as rebuildPending, and is applied once that is allowed", async () => {
  const { stack, pool, volume } = await withPool();
  const [old, next] = [await volume({ size: "1MiB" }), await volume({ size: "2MiB" })];
  const disk = await volume({ backingVolume: old.id });
  const before = hashOf(disk.outputs.path);
  const deferred = { pool, backingVolume: next.id, onChange: "defer" };
  await settle(disk, deferred);
  expect(disk.outputs).toMatchObject({ rebuildPending: true, backingPath: old.outputs.path });
  await settle(disk, { ...deferred, backingVolume: old.id });
  expect(disk.outputs.rebuildPending).toBe(false);
  await settle(disk, deferred);
  await expect(disk.up({ ...deferred, onChange: "fail" })).rejects.toThrow("another backingVolume");
  expect(hashOf(disk.outputs.path)).toBe(before);

  const allowed = { ...deferred, onChange: "rebuild" };
  expect(harmsOf(await stack.plan(() => disk.preview(allowed)))).toEqual(["erase: rebuild"]);
  await settle(disk, allowed);
  expect([disk.outputs.rebuildPending, await sizeOf(disk.outputs.path)]).toEqual([false, 2 * MIB]);

  const text = await volume({ content: "old" });
  await settle(text, { pool, content: "new", onChange: "defer" });
  expect(text.outputs.rebuildPending).toBe(true);
});

test("a base that was only accepted, at a rename, settles too", async () => {
  const { stack, pool, volume } = await withPool();
  const [old, next] = [await volume({ size: "1MiB" }), await volume({ size: "1MiB" })];
  const disk = await volume({ backingVolume: old.id });
  const renamed = stack.resource("libvirt:Volume");
  await settle(renamed, { pool, name: disk.name, backingVolume: next.id, onChange: "rebuild" });
  expect(renamed.outputs).toMatchObject({ rebuildPending: true, backingPath: old.outputs.path });
});
