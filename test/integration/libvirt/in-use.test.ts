import { existsSync, mkdirSync, readFileSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { procedures } from "../../../provider/libvirt/client/rpc/procedures";
import { startLibvirtProxy } from "../../../tools/lab/libvirt-proxy";
import { run } from "../../../tools/lab/process";
import { unique } from "../../../tools/lab/shared";
import { BARE, useDaemon } from "./support";

const { daemon, virsh, withPool, scratch, define, file } = useDaemon();

/** A guest that no stack knows. */
async function byHand({ onTestFinished }, { os = "", devices = "", rest = "" }) {
  const name = unique("hand");
  await define(
    "define",
    `<domain type="qemu" xmlns:qemu="http://libvirt.org/schemas/domain/qemu/1.0"><name>${name}</name>
      <memory unit="MiB">64</memory><os><type>hvm</type>${os}</os><devices>${devices}</devices>${rest}</domain>`,
  );
  onTestFinished(() => virsh("undefine", name, "--managed-save").catch(() => {}));
  return name;
}

const disk = (source, type = "file") =>
  `<disk type="${type}"><driver type="qcow2"/><source ${source}/><target dev="vda"/></disk>`;
const overlay = (base, path) => run("qemu-img", ["create", "-f", "qcow2", "-F", "qcow2", "-b", base, path]);

function folder() {
  const path = scratch();
  mkdirSync(path);
  return path;
}

function link(target, path = join(folder(), "link")) {
  symlinkSync(target, path);
  return path;
}

const SPELLINGS = {
  "a symlink": (pool, name) => link(join(pool, name)),
  "a symlink in its own pool": (pool, name) => link(name, join(pool, "current")),
  "a symlinked folder": (pool, name) => join(link(pool), name),
  "./ and //": (pool, name) => `${pool}//./${name}`,
  "..": (pool, name) => `${folder()}/../${pool.split("/").at(-1)}/${name}`,
};

test.for(Object.keys(SPELLINGS))("a volume that a guest or an overlay reaches through %s is kept", async (how, t) => {
  const [{ path, volume }, other] = [await withPool(), await withPool()];
  const [base, bystander] = [await volume({ size: "1MiB" }), await volume({ size: "1MiB" })];
  const spelling = SPELLINGS[how](path, base.name);
  const guest = await byHand(t, { devices: disk(`file="${spelling}"`) });
  await expect(base.destroy()).rejects.toThrow(`domain ${guest}`);
  await bystander.destroy();
  await virsh("undefine", guest);

  await overlay(spelling, join(other.path, "top"));
  await expect(base.destroy()).rejects.toThrow(`overlay ${other.pool}/top`);
  rmSync(join(other.path, "top"));
  await base.destroy();
  expect(existsSync(join(path, base.name))).toBe(false);
});

test("any file that a domain names is kept", async (t) => {
  const { volume } = await withPool();
  const uses = [
    (path) => ({ os: `<kernel>${path}</kernel>` }),
    (path) => ({ os: `<kernel>/k</kernel><initrd>${path}</initrd>` }),
    (path) => ({ os: `<loader type="rom">${path}</loader>` }),
    (path) => ({ rest: `<sysinfo type="fwcfg"><entry name="opt/a" file="${path}"/></sysinfo>` }),
    (path) => ({ devices: `<interface type="user"><rom file="${path}"/></interface>` }),
    (path) => ({ rest: `<qemu:commandline><qemu:arg value="if=none,file=${path},id=a"/></qemu:commandline>` }),
  ];
  const used = await volume({ content: "data" });
  for (const use of uses) {
    const guest = await byHand(t, use(used.outputs.path));
    await expect(used.destroy()).rejects.toThrow(`domain ${guest}`);
    await virsh("undefine", guest);
  }
  await byHand(t, { rest: `<description>${used.outputs.path}</description>` });
  await used.destroy();
});

test("a base is kept for an overlay in a stopped pool, in no pool, or with a relative path", async (t) => {
  const [{ pool, path, volume }, stopped] = [await withPool(), await withPool()];
  const base = await volume({ size: "1MiB" });
  const top = join(stopped.path, "top");
  await overlay(`../${pool}/${base.name}`, top);
  await virsh("pool-destroy", stopped.pool);
  await expect(base.destroy()).rejects.toThrow(`overlay ${top}`);
  rmSync(top);

  const [middle, outer] = [join(folder(), "middle"), join(folder(), "outer")];
  await overlay(join(path, base.name), middle);
  await overlay(middle, outer);
  await byHand(t, { devices: disk(`file="${outer}"`) });
  await expect(base.destroy()).rejects.toThrow(`overlay ${middle}`);
  expect(await virsh("pool-list", "--all", "--name")).not.toContain("probe");
});

test("a base is kept while another running pool cannot be read", async () => {
  const [{ volume }, other] = [await withPool(), await withPool()];
  const base = await volume({ size: "1MiB" });
  await overlay(base.outputs.path, join(other.path, "top"));
  // libvirt cannot list a folder that holds a link to a name that is too long.
  link("x".repeat(300), join(other.path, "unreadable"));
  await expect(base.destroy()).rejects.toThrow("cannot be read");
  // A rescan stops such a pool, which must not make the second run bolder.
  await expect(virsh("pool-refresh", other.pool)).rejects.toThrow();
  await expect(base.destroy()).rejects.toThrow("cannot be read");
  expect(existsSync(base.outputs.path)).toBe(true);
  await virsh("pool-undefine", other.pool);
  await base.destroy();
});

test.for([1, 2])("a delete goes on when another pool is removed at read %i of its size", async (read, t) => {
  const proxy = await startLibvirtProxy(daemon);
  t.onTestFinished(() => proxy.stop());
  const [{ volume }, other] = [await withPool({ libvirtUri: proxy.uri }), await withPool()];
  const base = await volume({ size: "1MiB" });
  const { path } = base.outputs;
  // Only its mark is left, so the search asks whether the other pool's storage is there.
  await virsh("vol-delete", (await other.volume({ backingVolume: base.id })).name, other.pool);
  let reads = 0;
  const { hits } = proxy.inject({
    at: ({ procedure, body }) =>
      procedure === procedures.poolSpace.number && body.includes(other.pool) && ++reads === read,
    before: () => virsh(`pool-destroy ${other.pool}; pool-undefine ${other.pool}`),
  });
  await base.destroy();
  expect([hits.length, existsSync(path)]).toEqual([1, false]);
});

test("a delete goes on when another pool is stopped and its folder deleted while that folder is looked at", async (t) => {
  const proxy = await startLibvirtProxy(daemon);
  t.onTestFinished(() => proxy.stop());
  const [{ volume }, other] = [await withPool({ libvirtUri: proxy.uri }), await withPool()];
  const base = await volume({ size: "1MiB" });
  const { path } = base.outputs;
  const { hits } = proxy.inject({
    at: ({ procedure, body }) => procedure === procedures.poolCreate.number && body.includes(other.pool),
    before: () => virsh(`pool-destroy ${other.pool}; pool-delete ${other.pool}`),
  });
  await base.destroy();
  expect([hits.length, existsSync(path)]).toEqual([1, false]);
});

test("a pool is kept while a guest names a volume through it", async (t) => {
  const { resource, pool } = await withPool();
  await virsh("vol-create-as", pool, "theirs", "1MiB", "--format", "qcow2");
  const guest = await byHand(t, { devices: disk(`pool="${pool}" volume="theirs"`, "volume") });
  await expect(resource.destroy()).rejects.toThrow(`domain ${guest}`);
  expect(await virsh("pool-info", pool)).toContain("running");
  await virsh("undefine", guest);
  await resource.destroy();
});

test("a disk is not rebuilt under a running guest or its saved memory", async () => {
  const { stack, pool, volume } = await withPool();
  const root = await volume({ source: file("old".padEnd(512)) });
  const guest = stack.resource("libvirt:Domain");
  await guest.up({ ...BARE, disks: [{ volume: root.id }] });
  const edit = { pool, source: file("new".padEnd(512)), onChange: "rebuild" };
  await expect(root.up(edit)).rejects.toThrow(`running domain ${guest.name}`);
  await virsh("managedsave", guest.name);
  await expect(root.preview(edit)).rejects.toThrow("managed save");
  await expect(root.up(edit)).rejects.toThrow("managed save");
  expect(readFileSync(root.outputs.path, "utf8")).toMatch(/^old/);
  await virsh("managedsave-remove", guest.name);
  await root.up(edit);
  expect(readFileSync(root.outputs.path, "utf8")).toMatch(/^new/);
  await guest.destroy();
});

test("a disk that a snapshot would go back to is kept", async (t) => {
  const { volume } = await withPool();
  const [before, after] = [await volume({ size: "1MiB" }), await volume({ size: "1MiB" })];
  const guest = await byHand(t, { devices: disk(`file="${before.outputs.path}"`) });
  await virsh("snapshot-create-as", guest, "monday");
  await virsh("detach-disk", guest, "vda", "--config");
  await virsh("attach-disk", guest, after.outputs.path, "vda", "--config", "--subdriver", "qcow2");
  await expect(before.destroy()).rejects.toThrow(`snapshot monday of domain ${guest}`);
  await virsh("snapshot-delete", guest, "monday", "--metadata");
  await before.destroy();
});
