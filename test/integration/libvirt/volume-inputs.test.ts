import { chmodSync, chownSync, existsSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { isSecret } from "../../../provider/core/schema/secrets";
import { run } from "../../../tools/lab/process";
import { BARE, hashOf, serve, useDaemon } from "./support";

const { virsh, withPool, image, volumes, marks } = useDaemon();
const info = async (path) => JSON.parse(await run("qemu-img", ["info", "-U", "--output=json", path]));

/** A refresh shows no change, and neither does the code that an import gives. */
async function expectSettled(stack, disk, inputs) {
  await disk.refresh();
  expect(await disk.diff(inputs)).toEqual([]);
  const imported = stack.resource("libvirt:Volume");
  expect(await imported.diff(await imported.import(disk.id))).toEqual([]);
}

test("a copy has all the data of its original, bases included, and outlives them", async () => {
  const [{ stack, volume }, to] = [await withPool(), await withPool()];
  const base = await volume({ size: "8MiB" });
  await run("qemu-io", ["-c", "write -P 1 0 4k", base.outputs.path]);
  const top = await volume({ backingVolume: base.id });
  await run("qemu-io", ["-c", "write -P 2 1M 4k", top.outputs.path]);
  const inputs = { pool: to.pool, cloneOf: top.id, size: "16MiB" };
  const copy = await to.volume(inputs);
  const raw = await to.volume({ cloneOf: top.outputs.path, format: "raw" });
  await expectSettled(stack, copy, inputs);
  expect(await copy.up({ ...inputs, cloneOf: top.outputs.path })).toBe("update");
  for (const one of [top, base]) await one.destroy();

  await copy.up({ ...inputs, cloneOf: copy.inputs.cloneOf, size: "32MiB" });
  for (const [{ outputs }, format, size] of [
    [copy, "qcow2", 32 << 20],
    [raw, "raw", 8 << 20],
  ]) {
    expect(await info(outputs.path)).toMatchObject({ format, "virtual-size": size });
    await run("qemu-io", ["-f", format, "-c", "read -P 1 0 4k", "-c", "read -P 2 1M 4k", outputs.path]);
  }
  for (const one of [copy, raw]) await one.destroy();
  expect(await marks(to.pool)).toEqual([`pool/${to.pool}`]);
});

test("another original follows onChange, and a disk that a guest writes to is not copied", async () => {
  const { stack, pool, volume } = await withPool();
  const [first, second] = [await volume({ source: image().source }), await volume({ source: image().source })];
  const copy = await volume({ cloneOf: first.id });
  await expect(copy.preview({ pool, cloneOf: second.id })).rejects.toThrow("another cloneOf");
  const guest = stack.resource("libvirt:Domain");
  await guest.up({ ...BARE, disks: [{ volume: second.id }] });
  const edit = { pool, cloneOf: second.id, onChange: "rebuild" };
  await expect(copy.up(edit)).rejects.toThrow(`running domain ${guest.name}`);
  expect(hashOf(copy.outputs.path)).toBe(hashOf(first.outputs.path));
  await guest.destroy();
  await copy.up(edit);
  expect(hashOf(copy.outputs.path)).toBe(hashOf(second.outputs.path));
});

test("inline content is stored byte for byte, as a secret, and an edit follows onChange", async () => {
  const { stack, pool, path, volume } = await withPool();
  const inputs = { pool, content: '{"größe": "<&>"}\r\n' };
  const disk = await volume(inputs);
  expect(readFileSync(disk.outputs.path, "utf8")).toBe(inputs.content);
  expect(isSecret(disk.state.content)).toBe(true);
  await expectSettled(stack, disk, inputs);
  await expect(disk.preview({ pool, content: "b" })).rejects.toThrow("another content");
  await expect(disk.preview({ pool, content: "b", source: "/a" })).rejects.toThrow("together with");
  await expect(disk.preview({ pool, content: "b".repeat(2 ** 20 + 1) })).rejects.toThrow("at most 1 MiB");
  await disk.up({ pool, content: "", onChange: "rebuild" });
  expect(statSync(disk.outputs.path).size).toBe(0);
  await disk.destroy();

  writeFileSync(join(path, "hand"), "theirs");
  const adopted = stack.resource("libvirt:Volume", "hand");
  await expect(adopted.up({ pool, content: "ours", onChange: "rebuild" })).rejects.toThrow("never overwritten");
  await adopted.up({ pool, content: "theirs" });
  expect(await volumes(pool)).toEqual(["hand"]);
});

test("permissions are set on every kind of new volume, and an edit says how to apply it", async () => {
  const { stack, pool, volume } = await withPool();
  const permissions = { owner: process.getuid() || 1234, group: process.getgid() || 4321, mode: "640" };
  const base = await volume({ size: "1MiB" });
  const origins = [{ content: "a" }, { cloneOf: base.id }, { backingVolume: base.id }, { size: "1MiB" }];
  let disk;
  for (const origin of origins) {
    disk = await volume({ ...origin, permissions });
    const { uid, gid, mode } = statSync(disk.outputs.path);
    expect({ owner: uid, group: gid, mode: (mode & 0o777).toString(8) }).toEqual(permissions);
    await expectSettled(stack, disk, { pool, ...origin, permissions });
  }
  const { path } = disk.outputs;
  const edit = { pool, size: "1MiB", permissions: { ...permissions, mode: "0660" } };
  await expect(disk.preview({ ...edit, permissions: { owner: "qemu" } })).rejects.toThrow("must be a number");
  await expect(disk.up(edit)).rejects.toThrow("chmod 0660");
  // A guest's start and stop change the owner.
  chownSync(path, process.getuid(), process.getgid());
  chmodSync(path, 0o660);
  await disk.up(edit);
  await run("qemu-io", ["-c", "write -P 1 0 4k", path]);
  await expectSettled(stack, disk, edit);
  await disk.up({ ...edit, rebuildTrigger: 1 });
  await disk.up({ ...edit, rebuildTrigger: 2, permissions });
  expect(statSync(path).mode & 0o777).toBe(0o640);
  await disk.destroy();
  expect(existsSync(path)).toBe(false);
});

test("a login in a source's URL is secret in state and absent from the mark", async (context) => {
  const { volume } = await withPool();
  const url = await serve(context, (_, response) => response.end("data"));
  const disk = await volume({ source: `${url.replace("//", "//me:hunter2@")}/a` });
  expect([disk.state.source, disk.inputs.source].map(isSecret)).toEqual([true, true]);
  const secret = /(\S+) +volume \S+/.exec(
    (await virsh("secret-list")).split("\n").find((line) => line.includes(disk.id)),
  );
  expect(await virsh("secret-dumpxml", secret[1])).not.toContain("hunter2");
});
