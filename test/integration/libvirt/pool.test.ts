import { chmodSync, existsSync, mkdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { unique } from "../../../tools/lab/shared";
import { settle } from "./guests";
import { useDaemon } from "./support";

const { daemon, virsh, scratch, stack, withPool, marks, xml } = useDaemon();
const pools = async () => (await virsh("pool-list", "--all", "--name")).split(/\s+/);

async function byHand() {
  const name = unique("hand");
  await virsh("pool-define-as", name, "dir", "--target", scratch(name));
  await virsh("pool-start", name, "--build");
  return { name, path: scratch(name) };
}

test("a pool makes its folder, runs, and takes folder and mark with it", async () => {
  const { resource, pool, path } = await withPool();
  expect(await virsh("pool-info", pool)).toMatch(/State: +running[\s\S]*Autostart: +yes/);
  expect(resource.id).toBe(await virsh("pool-uuid", pool));
  await resource.refresh();
  expect(await resource.diff({ path: `${path}/` })).toEqual([]);

  await resource.destroy();
  expect(await pools()).not.toContain(pool);
  expect(existsSync(path)).toBe(false);
  expect(await marks(pool)).toEqual([]);
});

test("deleting a pool keeps foreign files, and a folder that was there before", async () => {
  const { resource, path } = await withPool();
  writeFileSync(join(path, "thesis.txt"), "precious");
  await resource.destroy();
  expect(readFileSync(join(path, "thesis.txt"), "utf8")).toBe("precious");
  expect(resource.messages.join()).toContain("thesis.txt");

  const folder = scratch();
  mkdirSync(folder, { mode: 0o750 });
  const other = stack().resource("libvirt:Pool");
  await other.up({ path: folder });
  await other.destroy();
  expect(statSync(folder).mode & 0o777).toBe(0o750);
});

test("the mark survives a restart of the daemon, so lost state resumes and another stack is refused", async () => {
  const { resource, pool, path, stack: owner } = await withPool();
  const { id } = resource;
  await daemon.restart();
  await expect(stack().resource("libvirt:Pool", pool).up({ path })).rejects.toThrow(`owned by ${owner.owner}`);
  resource.forget();
  await resource.up({ path });
  expect(resource.id).toBe(id);
  await resource.destroy();
  expect(existsSync(path)).toBe(false);
});

test("a pool made by hand is adopted, never moved, and released", async () => {
  const { name, path } = await byHand();
  const pool = stack().resource("libvirt:Pool", name);
  await expect(pool.up({ path: scratch() })).rejects.toThrow("adopting never moves a pool");
  expect(await pool.preview({ path })).toContain("will adopt");
  await pool.up({ path });
  await pool.destroy();
  expect(await virsh("pool-info", name)).toMatch(/running[\s\S]*Autostart: +no/);
  expect(await marks(name)).toEqual([]);
});

test("the mark of a deleted pool does not claim one made by hand under its name", async () => {
  const { resource, pool, path } = await withPool();
  await virsh("pool-destroy", pool);
  await virsh("pool-undefine", pool);
  await virsh("pool-define-as", pool, "dir", "--target", path);
  resource.forget();
  await resource.up({ path });
  expect(resource.outputs.origin).toBe("adopted");
  await resource.destroy();
  expect(await pools()).toContain(pool);
});

test("a stopped pool shows in a refresh, hides none of its volumes from state, and is started", async () => {
  const { resource, pool, path, volume } = await withPool();
  const disk = await volume({ size: "1MiB" });
  await virsh("pool-destroy", pool);
  expect(await disk.refresh()).toBe(true);
  expect(await disk.diff({ pool, size: "1MiB" })).toEqual([]);
  await resource.refresh();
  expect(await resource.up({ path })).toBe("update");
  expect(await virsh("pool-info", pool)).toContain("running");

  await virsh("pool-destroy", pool);
  await disk.destroy();
  expect(existsSync(join(path, disk.name))).toBe(false);
});

test("a stack whose pool folder was removed by hand can still be destroyed", async () => {
  const { stack, resource, pool, path, volume } = await withPool();
  const disks = [await volume({ size: "1MiB" }), await volume({ size: "1MiB" }), await volume({ size: "1MiB" })];
  rmSync(path, { recursive: true });
  await stack.run(() => Promise.all(disks.map((disk) => disk.destroy())));
  await resource.destroy();
  expect([existsSync(path), await marks(pool)]).toEqual([false, []]);
});

test("a pool moves only while it is empty, and is never renamed", async () => {
  const { resource, path, volume } = await withPool();
  const disk = await volume({ size: "1MiB" });
  const elsewhere = scratch();
  await expect(resource.preview({ path: elsewhere })).rejects.toThrow(disk.name);
  await expect(resource.preview({ path, name: "other" })).rejects.toThrow("cannot rename");
  await disk.destroy();
  await resource.up({ path: elsewhere });
  expect([existsSync(path), existsSync(elsewhere)]).toEqual([false, true]);
});

test("a pool that cannot start stays in state, and the next run finishes it", async () => {
  const blocker = scratch();
  writeFileSync(blocker, "");
  const pool = stack().resource("libvirt:Pool");
  await expect(pool.up({ path: join(blocker, "pool") })).rejects.toThrow(blocker);
  expect(pool.id).toBe(await virsh("pool-uuid", pool.name));
  await pool.up({ path: scratch() });
  expect(await virsh("pool-info", pool.name)).toContain("running");
});

test("extra XML reaches the definition", async () => {
  const inputs = { path: scratch(), extraXml: "<target><permissions><mode>0770</mode></permissions></target>" };
  const pool = stack().resource("libvirt:Pool");
  await pool.up(inputs);
  expect(statSync(inputs.path).mode & 0o777).toBe(0o770);
  expect((await xml("pool-dumpxml", pool.name)).get("target/path")).toBe(inputs.path);
  await pool.refresh();
  expect(await pool.diff(inputs)).toEqual([]);
});

test("permissions that a pool's folder will never get are refused, until it has them", async () => {
  const [pool, path] = [stack().resource("libvirt:Pool"), scratch()];
  const withMode = (mode) => ({ path, extraXml: `<target><permissions><mode>${mode}</mode></permissions></target>` });
  mkdirSync(path, { mode: 0o700 });
  for (const mode of ["0750", "0770"]) {
    for (const _ of [1, 2]) await expect(pool.up(withMode(mode))).rejects.toThrow(`chmod ${mode}`);
    chmodSync(path, mode);
    await settle(pool, withMode(mode));
  }
});

test("of two stacks that race for one pool, one owns it and the other is told so", async () => {
  const [name, path] = [unique("race"), scratch()];
  const results = await Promise.allSettled(
    [stack(), stack()].map((one) => one.resource("libvirt:Pool", name).up({ path })),
  );
  expect(results.map(({ status }) => status).sort()).toEqual(["fulfilled", "rejected"]);
  expect(results.find((one) => one.status === "rejected")?.reason.message).toContain("is owned by");
});
