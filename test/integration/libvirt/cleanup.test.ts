// One destroy leaves nothing of the stack, in any order and after a killed run, and takes nothing that was let go.
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { procedures } from "../../../provider/libvirt/client/rpc/procedures";
import { Killed } from "../../../tools/lab/handlers";
import { startLibvirtProxy } from "../../../tools/lab/libvirt-proxy";
import { unique } from "../../../tools/lab/shared";
import { harmsOf } from "./guests";
import { BARE, useDaemon } from "./support";

const { daemon, virsh, define, stack, withPool, scratch, subnet, image, marks, volumes } = useDaemon();
const everything = () => virsh("list --all; net-list --all; pool-list --all; secret-list");

/** A stack with a pool, whose next run `dies` at a request. */
async function mortal({ onTestFinished }) {
  const proxy = await startLibvirtProxy(daemon);
  onTestFinished(() => proxy.stop());
  const made = await withPool({ libvirtUri: proxy.uri });
  async function dies(resource, inputs, at) {
    proxy.inject({ at, fault: "drop-reply", after: () => made.stack.kill() });
    await expect(resource.up(inputs)).rejects.toThrow(Killed);
  }
  return { ...made, dies };
}

const call = (name) => (request) => request.type === "call" && request.procedure === procedures[name].number;

test.for([
  ["the pool first", ["pool", "base", "top", "network", "guest"]],
  ["the network first", ["network", "base", "top", "pool", "guest"]],
  ["the base first", ["base", "guest", "top", "pool", "network"]],
  ["all at once", undefined],
])("one destroy removes imported resources, which have no order in state: %s", async ([, order]) => {
  const name = unique("hand");
  const folder = scratch(name);
  await virsh(`pool-define-as ${name} dir --target ${folder}; pool-start ${name} --build`);
  await virsh(`vol-create-as ${name} base 1MiB --format qcow2`);
  await virsh(`vol-create-as ${name} top 2MiB --format qcow2 --backing-vol base --backing-vol-format qcow2`);
  await define("net-define", `<network><name>${name}</name></network>`);
  await define(
    "define",
    `<domain type='qemu'><name>${name}</name><memory>65536</memory><os><type>hvm</type></os><devices>
     <disk type='file'><driver type='qcow2'/><source file='${folder}/top'/><target dev='vda'/></disk>
     <interface type='network'><source network='${name}'/></interface></devices></domain>`,
  );
  const owner = stack();
  const types = { pool: "Pool", base: "Volume", top: "Volume", network: "Network", guest: "Domain" };
  const imported = {};
  for (const [key, type] of Object.entries(types)) {
    imported[key] = owner.resource(`libvirt:${type}`);
    await imported[key].import(type === "Volume" ? `${name}/${key}` : name);
  }

  if (order) await owner.destroy(...order.map((key) => imported[key]));
  else {
    const all = Object.keys(types).map((key) => Object.assign(imported[key], { doomed: true }));
    await owner.run(() => Promise.all(all.map((resource) => resource.destroy())));
  }
  expect(await everything()).not.toContain(name);
  expect(readdirSync(folder)).toEqual([]);
});

test("a stopped pool is not deleted before its imported volume", async () => {
  const { stack, resource, pool, path } = await withPool();
  await virsh("vol-create-as", pool, "theirs", "1MiB");
  const disk = stack.resource("libvirt:Volume");
  await disk.import(`${pool}/theirs`);
  await virsh("pool-destroy", pool);
  await stack.destroy(resource, disk);
  expect([existsSync(path), await marks(pool)]).toEqual([false, []]);
});

test.for([
  ["before its volume exists", call("secretDefine")],
  ["once it has begun", call("volumeUpload")],
])("a pool's destroy removes an upload that was killed %s", async ([, at], context) => {
  const { stack, resource, pool, path, dies } = await mortal(context);
  await dies(stack.resource("libvirt:Volume"), { pool, source: image().source }, at);
  expect(await marks(pool)).toHaveLength(2);
  await stack.destroy(resource);
  expect([existsSync(path), await marks(pool)]).toEqual([false, []]);
});

test("a base's destroy removes the overlay that a killed run was making", async (context) => {
  const { stack, pool, volume, dies } = await mortal(context);
  const base = await volume({ size: "1MiB" });
  await dies(stack.resource("libvirt:Volume"), { pool, backingVolume: base.id }, call("volumeCreate"));
  await expect(base.remove()).rejects.toThrow("baremetal:remove");
  await stack.destroy(base);
  expect([await volumes(pool), await marks(pool)]).toEqual([[], [`pool/${pool}`]]);
});

test.for(["Volume", "Network"])("a %s's destroy removes the guest that a killed run started on it", async (type, t) => {
  const { stack, pool, dies } = await mortal(t);
  const [used, guest] = [stack.resource(`libvirt:${type}`), stack.resource("libvirt:Domain")];
  await used.up(type === "Volume" ? { pool, size: "1MiB" } : { cidrs: [`${subnet()}.0/24`] });
  // A read-only disk is not waited for.
  const device = type === "Volume" ? { cdroms: [{ volume: used.id }] } : { interfaces: [{ network: used.name }] };
  await dies(guest, { ...BARE, ...device }, call("domainStart"));

  stack.config.allowRemovals = true;
  await expect(used.remove()).rejects.toThrow(`running domain ${guest.name}`);
  await stack.destroy(used);
  expect(await everything()).not.toMatch(new RegExp(`${guest.name}|${used.name}`));
});

test.for([
  ["delete", false],
  ["release", true],
])("a destroy waits for a guest to shut down only if its disk stays: %s", async ([onDelete, waits]) => {
  const { stack, volume } = await withPool();
  const [disk, guest] = [await volume({ size: "1MiB", onDelete }), stack.resource("libvirt:Domain")];
  await guest.up({ ...BARE, shutdownTimeout: "1s", disks: [{ volume: disk.id }] });
  const { path } = disk.outputs;
  await stack.destroy(guest, disk);
  expect([guest.messages.join().includes("did not shut down within 1s"), existsSync(path)]).toEqual([waits, waits]);
});

test("a destroy takes nothing that was retained or dropped from state, even if its create failed", async () => {
  const { stack, resource, pool, path, volume } = await withPool();
  const [kept, used] = [await volume({ content: "precious" }), await volume({ size: "1MiB" })];
  const guest = stack.resource("libvirt:Domain");
  await expect(guest.up({ ...BARE, disks: [{ volume: used.id }, { path: scratch() }] })).rejects.toThrow("not exist");
  guest.forget();
  await expect(stack.destroy(used)).rejects.toThrow(`in use by domain ${guest.name}`);

  for (const one of [kept, used]) one.retained = true;
  await stack.destroy(resource, kept, used);
  expect(readFileSync(join(path, kept.name), "utf8")).toBe("precious");
  expect(await marks(pool)).toHaveLength(2);
});

test("a seed and an unused network go without being named, and a volume with data does not", async () => {
  const { stack, pool, volume } = await withPool({ maxWipesPerRun: 0 });
  const [seed, network] = [stack.resource("libvirt:CloudInitDisk"), stack.resource("libvirt:Network")];
  await seed.up({ pool, userData: "#cloud-config\n" });
  await network.up({ mode: "isolated" });
  const disk = await volume({ size: "1MiB" });
  const effects = await stack.plan(() => [seed, network, disk].map((one) => one.planRemoval()));
  expect([harmsOf(effects), effects[0].object.name]).toEqual([["erase: delete"], disk.id]);
  for (const harmless of [seed, network]) await harmless.remove();
  await expect(disk.remove()).rejects.toThrow("baremetal:remove");
  expect(await volumes(pool)).toEqual([disk.name]);
});
