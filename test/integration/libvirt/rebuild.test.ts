import { existsSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { procedures } from "../../../provider/libvirt/client/rpc/procedures";
import { Killed } from "../../../tools/lab/handlers";
import { startLibvirtProxy } from "../../../tools/lab/libvirt-proxy";
import { run } from "../../../tools/lab/process";
import { BARE, hashOf, isWrite, useDaemon } from "./support";

const { daemon, withPool, image, file, scratch, volumes } = useDaemon();
const text = ({ outputs }) => readFileSync(outputs.path, "utf8");

async function qcow2(size) {
  const path = scratch();
  await run("qemu-img", ["create", "-f", "qcow2", path, size]);
  return path;
}

test("the old volume stays until the new one is complete and fits", async () => {
  const { pool, volume } = await withPool();
  const inputs = { pool, source: await qcow2("8M"), size: "16MiB", format: "qcow2", onChange: "rebuild" };
  const disk = await volume(inputs);
  await run("qemu-io", ["-c", "write -P 0x5a 1M 4k", disk.outputs.path]);
  const [before, big] = [hashOf(disk.outputs.path), await volume({ size: "1GiB" })];
  const { source: _, ...bare } = inputs;
  const other = await withPool();
  symlinkSync(disk.outputs.path, `${other.path}/link`);
  for (const [origin, error] of [
    [{ source: await qcow2("1G") }, "never shrinks"],
    [{ source: image().source }, "has the format raw"],
    [{ source: "/no/such/image" }, "/no/such/image"],
    [{ backingVolume: `${pool}/absent` }, "no volume"],
    [{ backingVolume: big.id }, "smaller than its base"],
    [{ cloneOf: big.id }, "smaller than its original"],
    [{ backingVolume: disk.id }, "from itself"],
    [{ backingVolume: `${other.pool}/link` }, "in use by overlay"],
    [{ cloneOf: disk.outputs.path }, "from itself"],
  ]) {
    await expect(disk.up({ ...bare, ...origin })).rejects.toThrow(error);
    expect(hashOf(disk.outputs.path)).toBe(before);
    expect(await volumes(pool)).toHaveLength(2);
  }
  await disk.up(inputs);
  expect(hashOf(disk.outputs.path)).toBe(before);

  await disk.up({ ...inputs, source: await qcow2("4M") });
  await run("qemu-img", ["check", disk.outputs.path]);
  await run("qemu-io", ["-c", "read -P 0 1M 4k", disk.outputs.path]);
  expect(disk.outputs).toMatchObject({ format: "qcow2", capacity: 16 << 20 });
  expect(await volumes(pool)).toHaveLength(2);
});

test("a rebuild that is killed at any write leaves the old or the new data, and the next run finishes", async (t) => {
  const proxy = await startLibvirtProxy(daemon);
  t.onTestFinished(() => proxy.stop());
  const { stack, pool, volume } = await withPool({ libvirtUri: proxy.uri });
  const disk = await volume({ content: "0" });
  let at = 1;
  for (; ; at++) {
    const inputs = { pool, content: String(at), onChange: "rebuild" };
    let writes = 0;
    const due = (request) => request.type === "call" && isWrite(request) && ++writes === at;
    proxy.inject({ at: due, fault: "drop-reply", after: () => stack.kill() });
    const error = await disk.up(inputs).catch((error) => error);
    if (!(error instanceof Killed)) break;
    await disk.up(inputs);
    expect([text(disk), await volumes(pool)]).toEqual([String(at), [disk.name]]);
  }
  expect(at).toBeGreaterThan(8);
});

test("a rebuild in another format than a domain attaches is refused while the old volume is there", async () => {
  const { stack, pool, volume } = await withPool();
  const disk = await volume({ content: "raw" });
  const guest = stack.resource("libvirt:Domain");
  await guest.up({ ...BARE, running: false, disks: [{ volume: disk.id }] });
  await disk.up({ pool, content: "still raw", onChange: "rebuild" });
  const edit = { pool, source: await qcow2("1M"), onChange: "rebuild" };
  const refusal = `as qcow2: domain ${guest.name} attaches it as raw`;
  await expect(disk.preview({ ...edit, format: "qcow2" })).rejects.toThrow(refusal);
  await expect(disk.up(edit)).rejects.toThrow(refusal);
  expect([text(disk), await volumes(pool)]).toEqual(["still raw", [disk.name]]);

  await guest.up({ ...BARE, running: false, disks: [{ volume: disk.id, format: "qcow2" }] });
  await disk.up(edit);
  expect(disk.outputs.format).toBe("qcow2");
  await guest.destroy();
});

test("a rebuild that was killed after the old volume went is finished, even if its edit is taken back", async (t) => {
  const proxy = await startLibvirtProxy(daemon);
  t.onTestFinished(() => proxy.stop());
  const { stack, pool, volume } = await withPool({ libvirtUri: proxy.uri });
  const inputs = { pool, content: "old", onChange: "rebuild" };
  const disk = await volume(inputs);
  const copies = ({ procedure }) => procedure === procedures.volumeClone.number;
  proxy.inject({ at: copies, fault: "drop-reply", after: () => stack.kill() });
  await expect(disk.up({ ...inputs, content: "new" })).rejects.toThrow(Killed);
  await disk.refresh();
  await disk.up(inputs);
  expect([text(disk), await volumes(pool)]).toEqual(["old", [disk.name]]);
});

test("rebuilds and deletes count against maxWipesPerRun", async () => {
  const { stack, pool, volume } = await withPool({ maxWipesPerRun: 1 });
  const disks = await stack.run(() => Promise.all([1, 2, 3].map(() => volume({ content: "old" }))));
  const edit = { pool, content: "new", onChange: "rebuild" };
  const all = (verb) => stack.run(() => Promise.allSettled(disks.map((disk) => disk[verb](edit))));
  expect((await all("preview")).map(({ reason }) => reason?.message).join()).toContain("maxWipesPerRun");
  await all("up");
  expect(disks.map(text).sort()).toEqual(["new", "old", "old"]);
  await stack.run(() => Promise.allSettled(disks.map((disk) => disk.destroy())));
  expect(await volumes(pool)).toHaveLength(2);
});

test("a saved plan permits the rebuild that it lists, and not the next one", async () => {
  const { stack, pool, volume } = await withPool();
  const disk = await volume({ content: "a" });
  const edit = (content) => ({ pool, content, onChange: "rebuild" });
  const effects = await stack.plan(() => disk.preview(edit("b")));
  expect(effects).toMatchObject([{ harm: "erase", action: "rebuild", because: ["content"], certain: true }]);
  stack.bind(effects);
  await disk.up(edit("b"));
  await expect(disk.up(edit("c"))).rejects.toThrow("plan.json was saved");
  await expect(disk.destroy()).rejects.toThrow("saved plan");
  expect(text(disk)).toBe("b");
});

test("the old half of a rename is kept when the new half was skipped for another's failure", async () => {
  const { stack, pool, volume } = await withPool();
  const disk = await volume({ size: "1MiB" });
  await stack.run(async () => {
    await expect(volume({ source: "/no/such/image" })).rejects.toThrow();
    await expect(disk.remove()).rejects.toThrow("--target");
  });
  expect(await volumes(pool)).toEqual([disk.name]);
});

test("rebuildTrigger rebuilds once for each change, and not when it is added, removed or imported", async () => {
  const { stack, pool, volume } = await withPool();
  const inputs = { pool, size: "1MiB", format: "raw" };
  const disk = await volume(inputs);
  const { path } = disk.outputs;
  const keeps = async (resource, more) => {
    writeFileSync(path, "data", { flag: "r+" });
    await resource.up({ ...inputs, name: disk.name, ...more });
    await resource.refresh();
    expect(await resource.diff({ ...inputs, name: disk.name, ...more })).toEqual([]);
    return readFileSync(path, "latin1").startsWith("data");
  };
  expect(await keeps(disk, { rebuildTrigger: 1 })).toBe(true);
  expect(await disk.preview({ ...inputs, rebuildTrigger: 2 })).toContain("will rebuild");
  expect(await keeps(disk, { rebuildTrigger: 2 })).toBe(false);
  expect(await keeps(disk, { rebuildTrigger: "2" })).toBe(true);
  disk.forget();
  expect(await keeps(disk, { rebuildTrigger: 2 })).toBe(true);

  const imported = stack.resource("libvirt:Volume");
  await imported.import(disk.id);
  expect(await keeps(imported, { rebuildTrigger: 7 })).toBe(true);
  expect(await keeps(imported, {})).toBe(true);
  expect(await keeps(imported, { rebuildTrigger: 8 })).toBe(true);
  expect(await keeps(imported, { rebuildTrigger: 9 })).toBe(false);
  await imported.destroy();
  expect(existsSync(path)).toBe(false);
});

test("a preview that cannot look says that the volume may be rebuilt", async (t) => {
  const proxy = await startLibvirtProxy(daemon);
  const { pool, volume } = await withPool({ libvirtUri: proxy.uri });
  const disk = await volume({ source: file("a") });
  proxy.inject({ at: ({ procedure }) => procedure === procedures.volumeXml.number, fault: "reset", times: 1000 });
  t.onTestFinished(() => proxy.stop());
  const edit = { pool, source: file("b"), onChange: "rebuild" };
  expect(await disk.preview(edit, { timeoutSeconds: 0.5 })).toContain("may rebuild");
});
