// These pools cannot start without their storage, so libvirtd only validates and stores them.
import { beforeAll, expect, test } from "vitest";
import { ensureDebianPackages } from "../../../tools/lab/install";
import { run } from "../../../tools/lab/process";
import { useDaemon } from "./support";

beforeAll(() => ensureDebianPackages(["libvirt-daemon-driver-storage-zfs", "libxml2-utils"]));
const { virsh, stack, scratch, file, marks, xml } = useDaemon();

const POOLS = {
  logical: () => ({ source: { name: "no-such-group" } }),
  zfs: () => ({ source: { name: "no-such-tank/guests" } }),
  // The daemon's network has loopback alone, and nothing listens there.
  netfs: () => ({ path: scratch(), source: { hosts: [{ name: "127.0.0.1" }], dir: "/export/", format: "nfs" } }),
};

test.for(Object.keys(POOLS))("a %s pool is defined, edited, imported and removed, and never built", async (type) => {
  const inputs = { type, ...POOLS[type]() };
  const pool = stack().resource("libvirt:Pool");
  await expect(pool.up(inputs)).rejects.toThrow(/could not start pool|storage is not there/);
  expect((await xml("pool-dumpxml", pool.name)).get("@type")).toBe(type);
  await run("virt-xml-validate", [file(await virsh("pool-dumpxml", pool.name)), "storagepool"]);

  const edit = {
    ...inputs,
    source: { ...inputs.source, ...(type === "netfs" ? { dir: "/other" } : { name: "other" }) },
  };
  await expect(pool.up(edit)).rejects.toThrow(/could not start pool|storage is not there/);
  const stored = await xml("pool-dumpxml", pool.name);
  expect(stored.get("source/name") ?? stored.get("source/dir@path")).toMatch(/^\/?other$/);
  if (type !== "netfs") expect(stored.get("target/path")).toMatch(/\/other$/);
  await pool.refresh();
  // All that is left to do is to start it.
  expect(await pool.diff(edit)).toEqual(["name"]);

  const imported = stack().resource("libvirt:Pool");
  const declared = await imported.import(pool.name);
  expect(declared).toMatchObject({ type, source: edit.source });
  await pool.destroy();
  expect(await virsh("pool-list", "--all", "--name")).not.toContain(pool.name);
  expect(await marks(pool.name)).toEqual([]);
});

test("a pool that lacks what its type needs, or contradicts itself, fails in the preview", async () => {
  const pool = stack().resource("libvirt:Pool");
  for (const [inputs, error] of [
    [{ type: "netfs", path: "/a", source: { dir: "/b" } }, "source.hosts"],
    [{ type: "netfs", source: { hosts: [{ name: "a" }], dir: "/b" } }, "mount point"],
    [{ type: "rbd", source: { hosts: [{ name: "a" }] } }, "source.name"],
    [{ type: "logical", source: { auth: { username: "a", secret: "b" } } }, "of no use"],
    [{ path: "/a", source: { name: "b" } }, "needs a `type`"],
    [{ type: "zfs", source: { name: "a" }, extraXml: "<source><name>b</name></source>" }, "contradicts `source.name`"],
  ]) {
    await expect(pool.preview(inputs)).rejects.toThrow(error);
  }
});
