// Pools that are not directories, on real storage.
import { randomBytes, randomUUID } from "node:crypto";
import { readFileSync, truncateSync } from "node:fs";
import { beforeAll, expect, test } from "vitest";
import { ensureCeph, startCeph } from "../../../tools/lab/ceph";
import { ensurePrograms } from "../../../tools/lab/install";
import { run } from "../../../tools/lab/process";
import { BARE, hashOf, useDaemon } from "../../integration/libvirt/support";

beforeAll(() => ensureCeph().then(() => ensurePrograms({ parted: "parted", "mkfs.ext4": "e2fsprogs" })));
const { daemon, virsh, stack, scratch, file, define, xml, marks, withPool } = useDaemon();

async function loopDevice({ onTestFinished }) {
  const backing = file("");
  truncateSync(backing, 64 << 20);
  const device = (await run("losetup", ["--find", "--show", "--partscan", backing])).trim();
  onTestFinished(() => run("losetup", ["--detach", device]));
  return device;
}

async function expectSettled(owner, type, resource, inputs) {
  await resource.refresh();
  expect(await resource.diff(inputs)).toEqual([]);
  const imported = owner.resource(`libvirt:${type}`);
  expect(await imported.diff(await imported.import(resource.id))).toEqual([]);
}

test("a guest runs from a Ceph image with its pool's login, and destroy leaves the images of others", async (t) => {
  const ceph = await startCeph(daemon, "guests");
  t.onTestFinished(() => ceph.stop());
  const secret = randomUUID();
  await define("secret-define", `<secret><uuid>${secret}</uuid><usage type="ceph"><name>lab</name></usage></secret>`);
  await virsh("secret-set-value", secret, "--file", file(ceph.key));
  const image = file(randomBytes(1 << 20));
  await ceph.rbd("import", image, "theirs");

  const owner = stack();
  const source = { name: "guests", hosts: [{ name: "127.0.0.1", port: 6789 }], auth: { username: "admin", secret } };
  const pool = owner.resource("libvirt:Pool", "ceph");
  await pool.up({ type: "rbd", source });
  await expectSettled(owner, "Pool", pool, { type: "rbd", source });

  const [disk, copy] = [owner.resource("libvirt:Volume", "disk"), owner.resource("libvirt:Volume", "copy")];
  await expect(disk.up({ pool: "ceph", source: image })).rejects.toThrow("rbd import");
  await expect(disk.up({ pool: "ceph", backingVolume: "ceph/theirs" })).rejects.toThrow("cannot be overlays");
  await disk.up({ pool: "ceph", size: "8MiB", rebuildTrigger: 1 });
  await disk.up({ pool: "ceph", size: "16MiB", rebuildTrigger: 2 });
  await copy.up({ pool: "ceph", cloneOf: "ceph/theirs" });
  await virsh("pool-refresh", "ceph");
  await expectSettled(owner, "Volume", copy, { pool: "ceph", cloneOf: "ceph/theirs" });
  const exported = scratch();
  await ceph.rbd("export", "copy", exported);
  expect(hashOf(exported)).toBe(hashOf(image));

  const guest = owner.resource("libvirt:Domain");
  const inputs = { ...BARE, disks: [{ volume: disk.id }] };
  await guest.up(inputs);
  const attached = (await xml("dumpxml", guest.name)).find("devices/disk");
  expect(["@type", "source@name", "source/auth/secret@uuid"].map((path) => attached.get(path))).toEqual([
    "network",
    "guests/disk",
    secret,
  ]);
  await expectSettled(owner, "Domain", guest, inputs);
  await disk.up({ pool: "ceph", size: "32MiB", rebuildTrigger: 2 });
  expect(await virsh("domblkinfo", guest.name, "vda")).toContain(String(32 << 20));
  await expectSettled(owner, "Volume", disk, { pool: "ceph", size: "32MiB", rebuildTrigger: 2 });
  await expect(disk.destroy()).rejects.toThrow(`running domain ${guest.name}`);

  for (const one of [guest, disk, copy, pool]) await one.destroy();
  expect([await ceph.rbd("ls"), await marks("ceph")]).toEqual(["theirs\n", []]);
});

test("a pool that mounts a device keeps its files, and is not unmounted under a guest", async (t) => {
  const device = await loopDevice(t);
  await run("mkfs.ext4", ["-q", device]);
  const owner = stack();
  const pool = owner.resource("libvirt:Pool");
  const inputs = { type: "fs", path: scratch(), source: { devices: [device], format: "ext4" } };
  await pool.up(inputs);
  await expectSettled(owner, "Pool", pool, inputs);
  const disk = owner.resource("libvirt:Volume");
  await disk.up({ pool: pool.name, content: "precious", onDelete: "release" });
  const { path } = disk.outputs;
  const guest = owner.resource("libvirt:Domain");
  await guest.up({ ...BARE, running: false, disks: [{ volume: disk.id }] });
  await expect(pool.destroy()).rejects.toThrow(`domain ${guest.name}`);
  for (const one of [guest, disk]) await one.destroy();
  expect(await owner.plan(() => pool.planRemoval())).toMatchObject([{ harm: "interrupt", action: "stop" }]);
  await pool.destroy();
  await pool.up(inputs);
  expect(await daemon.inside("cat", path)).toBe("precious");
  await pool.destroy();
});

// The volumes of an LVM or ZFS pool are block devices too, but those need modules that not every kernel has.
test("a block device takes a raw image, is attached as a device, and outlives its pool", async (t) => {
  const device = await loopDevice(t);
  await run("parted", ["-s", device, "mklabel", "gpt"]);
  const { stack: owner, volume } = await withPool();
  const pool = owner.resource("libvirt:Pool");
  await pool.up({ type: "disk", path: "/dev", source: { devices: [device], format: "gpt" } });
  const disk = owner.resource("libvirt:Volume", `${device.slice("/dev/".length)}p1`);
  const [data, qcow2] = [Buffer.concat([randomBytes(1 << 20), Buffer.alloc(1 << 20)]), await volume({ size: "1MiB" })];
  const source = file(data);
  await run("gzip", [source]);
  const inputs = { pool: pool.name, source: `${source}.gz`, size: "8MiB" };
  await expect(disk.up({ ...inputs, size: undefined })).rejects.toThrow("needs a `size`");
  await disk.up(inputs);
  const { path } = disk.outputs;
  const holdsData = () => readFileSync(path).subarray(0, data.length).equals(data);
  expect(holdsData()).toBe(true);
  await expectSettled(owner, "Volume", disk, inputs);
  await expect(disk.up({ ...inputs, size: "32MiB" })).rejects.toThrow("Grow it on the host");
  await expect(disk.up({ ...inputs, source: file("new"), onChange: "rebuild" })).rejects.toThrow("cannot be rebuilt");
  const second = owner.resource("libvirt:Volume", disk.name.replace(/1$/, "2"));
  await expect(second.up({ ...inputs, source: qcow2.outputs.path })).rejects.toThrow("only raw images");

  const guest = owner.resource("libvirt:Domain");
  await guest.up({ ...BARE, disks: [{ volume: disk.id }] });
  expect((await xml("dumpxml", guest.name)).get("devices/disk/source@dev")).toBe(path);
  await expect(disk.destroy()).rejects.toThrow(`running domain ${guest.name}`);
  for (const one of [guest, pool]) await one.destroy();
  expect(holdsData()).toBe(true);
});
