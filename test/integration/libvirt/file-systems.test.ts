// What the host says of a volume is not always so: its file system may be missing or full, and a guest writes headers.
import { randomBytes } from "node:crypto";
import { mkdirSync, readdirSync, readFileSync, statSync, truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { startLibvirt } from "../../../tools/lab/libvirt";
import { run } from "../../../tools/lab/process";
import { unique } from "../../../tools/lab/shared";
import { BARE, useDaemon } from "./support";

const { daemon, virsh, withPool, stack, scratch, file, volumes, xml } = useDaemon();

/** A pool on a small file system, which only the daemon sees. */
async function mounted(below = "") {
  const [store, point] = [scratch(), scratch()];
  for (const folder of [store, point]) mkdirSync(folder);
  await daemon.inside("mount", "-t", "tmpfs", "-o", "size=4m", "none", store);
  const mount = () => daemon.inside("mount", "--bind", store, point);
  await mount();
  const owner = stack();
  const resource = owner.resource("libvirt:Pool", unique("pool"));
  const path = join(point, below);
  await resource.up({ path });
  const disk = owner.resource("libvirt:Volume");
  return { owner, resource, pool: resource.name, path, point, disk, mount };
}

test.for(["", "images"])(
  "volumes are not taken for gone while their file system is not mounted: /%s",
  async (below) => {
    const { owner, resource, pool, path, point, disk, mount } = await mounted(below);
    const inputs = { pool, content: "precious" };
    await disk.up(inputs);
    await daemon.inside("umount", point);
    expect([await disk.refresh(), disk.messages.join()]).toEqual([true, expect.stringContaining(`pool ${pool}`)]);
    await expect(disk.up(inputs)).rejects.toThrow(`pool ${pool}`);
    expect(await disk.refresh()).toBe(true);
    await resource.refresh();
    if (below) await expect(resource.up({ path })).rejects.toThrow(`pool ${pool}`);
    await expect(owner.resource("libvirt:Volume").up(inputs)).rejects.toThrow(`pool ${pool}`);
    await expect(disk.destroy()).rejects.toThrow(`pool ${pool}`);
    expect(readdirSync(point)).toEqual([]);

    await mount();
    await resource.up({ path });
    expect(await disk.refresh()).toBe(true);
    await disk.up(inputs);
    expect(await disk.diff(inputs)).toEqual([]);
    expect(await daemon.inside("cat", disk.outputs.path)).toBe("precious");
  },
);

test.for(["", "images"])("a base is kept for an overlay whose file system is not mounted: /%s", async (below) => {
  const [{ pool, point, disk, mount, resource, path }, { volume }] = [await mounted(below), await withPool()];
  const base = await volume({ size: "1MiB" });
  await disk.up({ pool, backingVolume: base.id });
  await daemon.inside("umount", point);
  for (const _ of [1, 2]) await expect(base.destroy()).rejects.toThrow(pool);
  await mount();
  await resource.refresh();
  await resource.up({ path });
  for (const one of [disk, base]) await one.destroy();
});

test("an upload, a copy or a rebuild that the pool has no room for fails, and costs no data", async () => {
  const { owner, pool, path, disk } = await mounted();
  const noise = (kib) => file(randomBytes(kib << 10));
  await expect(disk.up({ pool, source: noise(4200) })).rejects.toThrow("too full");
  const packed = noise(5000);
  await run("gzip", ["-1", packed]);
  await expect(disk.up({ pool, source: `${packed}.gz` })).rejects.toThrow("too full");
  expect(await volumes(pool)).toEqual([]);

  const source = noise(2500);
  await disk.up({ pool, source });
  await expect(disk.up({ pool, source: noise(2500), onChange: "rebuild" })).rejects.toThrow("too full");
  const copy = owner.resource("libvirt:Volume");
  await expect(copy.up({ pool, cloneOf: disk.id })).rejects.toThrow(/full|space/);
  await daemon.inside("cmp", source, join(path, disk.name));
  expect(await volumes(pool)).toEqual([disk.name]);
});

test("of uploads that fit one by one but not together, none is reported as complete when it is not", async () => {
  const { owner, pool } = await mounted();
  const sources = [1, 2, 3].map(() => file(randomBytes(2100 << 10)));
  for (const source of sources) truncateSync(source, 8 << 20);
  const disks = sources.map(() => owner.resource("libvirt:Volume"));
  const results = await owner.run(() =>
    Promise.allSettled(disks.map((disk, n) => disk.up({ pool, source: sources[n] }))),
  );
  const done = disks.filter((_, n) => results[n].status === "fulfilled");
  expect(done.length).toBeLessThan(2);
  for (const disk of done) await daemon.inside("cmp", sources[disks.indexOf(disk)], disk.outputs.path);
  expect(await volumes(pool)).toEqual(done.map(({ name }) => name));
});

test("a raw disk stays raw, whatever header its guest writes to it", async () => {
  const { stack, pool, volume } = await withPool();
  const inputs = { pool, size: "1MiB", format: "raw" };
  const [disk, other] = [await volume(inputs), await volume({ size: "1MiB" })];
  const { path } = disk.outputs;
  const header = scratch();
  await run("qemu-img", ["create", "-f", "qcow2", "-F", "raw", "-b", file("host's file"), header, "1G"]);
  writeFileSync(path, readFileSync(header), { flag: "r+" });
  await virsh("pool-refresh", pool);

  await disk.refresh();
  expect(disk.outputs).toMatchObject({ format: "raw", capacity: 1 << 20 });
  expect(await disk.diff(inputs)).toEqual([]);
  const guest = stack.resource("libvirt:Domain");
  await guest.up({ ...BARE, running: false, disks: [{ volume: disk.id }] });
  expect((await xml("dumpxml", guest.name)).get("devices/disk/driver@type")).toBe("raw");
  await guest.destroy();
  const top = await volume({ backingVolume: disk.id });
  expect(await run("qemu-img", ["info", top.outputs.path])).toContain("backing file format: raw");
  await top.destroy();
  await expect(volume({ cloneOf: disk.id })).rejects.toThrow("begins with a qcow2 header");

  await disk.up({ ...inputs, size: "2MiB" });
  expect(statSync(path).size).toBe(2 << 20);
  expect(readFileSync(path).subarray(0, statSync(header).size).equals(readFileSync(header))).toBe(true);
  for (const one of [disk, other]) await one.destroy();
  expect(await volumes(pool)).toEqual([]);
});

test("another machine behind the same URI drops nothing from state", async (t) => {
  // It has the same host name. Its UUID is not of the random kind that a daemon makes up.
  const other = await startLibvirt({ libvirtdConf: { host_uuid: "7f3a1c52-9b1e-1d55-8a61-0c2f6e4b9d10" } });
  t.onTestFinished(() => other.stop());
  const socket = scratch();
  const point = (to) => run("ln", ["-sfn", to.socket, socket]);
  await point(daemon);
  const { stack, resource, pool, volume } = await withPool({ libvirtUri: daemon.uri.replace(daemon.socket, socket) });
  const [disk, seed] = [await volume({ size: "1MiB" }), stack.resource("libvirt:CloudInitDisk")];
  await seed.up({ pool });
  await point(other);
  for (const one of [resource, disk, seed]) {
    await expect(one.refresh()).rejects.toThrow("stays in state");
    await expect(one.destroy()).rejects.toThrow("stays in state");
  }
});
