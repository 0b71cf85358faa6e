// With no plan and no guard: only an edit of the program harms, reads change nothing, and no mark gives a secret away.
import { mkdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { secret } from "../../../provider/core/schema/secrets";
import { procedures } from "../../../provider/libvirt/client/rpc/procedures";
import { Killed } from "../../../tools/lab/handlers";
import { startLibvirtProxy } from "../../../tools/lab/libvirt-proxy";
import { unique } from "../../../tools/lab/shared";
import { harmsOf, STOPPED, settle, useGuests } from "./guests";
import { BARE, isWrite, serve, sha256 } from "./support";

const { daemon, virsh, define, stack, withPool, created, scratch, file, xml, stored } = useGuests();

async function proxied({ onTestFinished }) {
  const proxy = await startLibvirtProxy(daemon);
  onTestFinished(() => proxy.stop());
  return proxy;
}

const secretOf = async ({ id }) =>
  /(\S+) +volume/.exec((await virsh("secret-list")).split("\n").find((line) => line.includes(id)))[1];
const markOf = async (volume) => (await xml("secret-dumpxml", await secretOf(volume))).get("description");

test("what a guest was adopted with never restarts or stops it, and the next edit does", async () => {
  const name = unique("hand");
  await define(
    "define",
    `<domain type='qemu'><name>${name}</name><memory>65536</memory><os><type>hvm</type></os></domain>`,
  );
  await virsh("start", name);
  const running = await virsh("domid", name);
  const domain = stack().resource("libvirt:Domain", name);
  const inputs = { ...BARE, vcpus: 2, restartOnChange: true };
  await settle(domain, inputs);
  expect(await domain.up(inputs)).toBe("same");
  await domain.up({ ...inputs, autostart: true, cdroms: [] });
  expect(domain.messages.join()).toContain("needs a restart for its new vcpus");
  domain.forget();
  for (const _ of [1, 2]) await domain.up({ ...inputs, running: false });
  expect(domain.messages.join()).toContain("keeps running");
  expect([await virsh("domid", name), domain.outputs.pendingRestart]).toEqual([running, true]);

  await domain.up({ ...inputs, vcpus: 3 });
  expect(await virsh("dominfo", name)).toMatch(/running[\s\S]*CPU\(s\): +3/);
  await virsh("destroy", name);
});

test("an edit whose run was killed before the restart still gets it, after a refresh", async (context) => {
  const proxy = await proxied(context);
  const owner = stack({ libvirtUri: proxy.uri });
  const inputs = { ...BARE, restartOnChange: true };
  const domain = await created(inputs, owner);
  const defines = ({ procedure }) => procedure === procedures.domainDefine.number;
  proxy.inject({ at: defines, fault: "drop-reply", after: owner.kill });
  await expect(domain.up({ ...inputs, cpu: "Nehalem" })).rejects.toThrow(Killed);
  await domain.refresh();
  await settle(domain, { ...inputs, cpu: "Nehalem" });
  expect([(await xml("dumpxml", domain.name)).get("cpu/model"), domain.outputs.pendingRestart]).toEqual([
    "Nehalem",
    false,
  ]);
  await domain.destroy();
});

test("taking memory or a vCPU from a running guest is an interrupt, and giving them is not", async () => {
  const owner = stack({ requirePlan: true });
  const inputs = { ...BARE, maxMemory: "96MiB", vcpus: 2, maxVcpus: 3 };
  const domain = await created(inputs, owner);
  const harms = async (edit) => harmsOf(await owner.plan(() => domain.preview({ ...inputs, ...edit })));
  expect(await harms({ memory: "96MiB", vcpus: 3 })).toEqual([]);
  expect(await harms({ memory: "48MiB", vcpus: 1 })).toEqual([
    "interrupt: take memory from",
    "interrupt: take vCPUs from",
  ]);
  await expect(domain.up({ ...inputs, memory: "48MiB" })).rejects.toThrow("requirePlan");
  expect((await stored(domain)).get("currentMemory")).toBe("65536");
  await virsh("destroy", domain.name);
});

test("a rename rebuilds no volume, whatever its secret content and trigger say", async (context) => {
  const { stack, pool, volume } = await withPool();
  const url = await serve(context, (_, response) => response.end("old"));
  for (const [key, before, after] of [
    ["content", "old", "new"],
    ["source", secret(`${url}/a`), secret(`${url}/b`)],
  ]) {
    const inputs = { pool, name: unique("v"), onChange: "rebuild", rebuildTrigger: 1, [key]: before };
    const disk = await volume(inputs);
    writeFileSync(disk.outputs.path, "own");
    const renamed = stack.resource("libvirt:Volume");
    const other = { ...inputs, [key]: after, rebuildTrigger: 2 };
    await renamed.up(other);
    expect(renamed.messages.join()).toContain("stays as it is");
    await settle(renamed, { ...other, size: "1MiB" });
    expect(readFileSync(disk.outputs.path, "latin1")).toMatch(/^own/);
    await renamed.up({ ...other, rebuildTrigger: 3 });
    expect(readFileSync(disk.outputs.path, "latin1")).not.toMatch(/^own/);
  }
});

test("with the state lost, an edit that the mark shows rebuilds a volume, and a secret or an accepted value does not", async () => {
  const { stack, pool, volume } = await withPool();
  const rebuilds = async (disk, inputs) => {
    writeFileSync(disk.outputs.path, "own");
    disk.forget();
    await disk.up(inputs);
    return readFileSync(disk.outputs.path, "utf8") !== "own";
  };
  const inputs = { pool, name: "disk", source: file("one"), onChange: "rebuild", rebuildTrigger: 1 };
  const disk = await volume(inputs);
  expect(await rebuilds(disk, inputs)).toBe(false);
  expect(await rebuilds(disk, { ...inputs, rebuildTrigger: 2 })).toBe(true);
  expect(await rebuilds(disk, { ...inputs, rebuildTrigger: 2, source: file("two") })).toBe(true);

  const renamed = stack.resource("libvirt:Volume");
  await renamed.up(inputs);
  disk.forget();
  expect(await rebuilds(renamed, inputs)).toBe(false);
  const inline = { pool, content: "one", onChange: "rebuild" };
  expect(await rebuilds(await volume(inline), { ...inline, content: "two" })).toBe(false);
});

test("a swap of disks that waits is applied once restartOnChange is set", async () => {
  const [before, after] = [1, 2].map(() => ({ ...BARE, disks: [{ path: file(Buffer.alloc(4096)) }] }));
  const domain = await created(before);
  await settle(domain, after);
  expect(domain.outputs.pendingRestart).toBe(true);
  await settle(domain, { ...after, restartOnChange: true });
  expect(await virsh("domblklist", domain.name)).toContain(after.disks[0].path);
  await domain.destroy();
});

test("two stacks' marks for the same secrets share no digest, so none can be tested against a guess", async (context) => {
  const url = (await serve(context, (_, response) => response.end("data"))).replace("//", "//me:1234@");
  const digests = async (inputs) => {
    const { content, trigger } = JSON.parse(await markOf(await (await withPool()).volume(inputs))).notes;
    return [content.source, content.checksum, trigger].filter(Boolean);
  };
  for (const inputs of [
    { content: "1234", rebuildTrigger: secret("1234") },
    { source: url, checksum: secret(sha256("data")) },
  ]) {
    const [one, other] = [await digests(inputs), await digests(inputs)];
    expect([one.length, one.filter((digest) => other.includes(digest))]).toEqual([2, []]);
  }
});

test("a mark of format 1 is read, and loses its unkeyed digest at the first update", async () => {
  const { pool, volume } = await withPool();
  const inputs = { pool, content: "1234", onChange: "rebuild" };
  const disk = await volume(inputs);
  const [mark, unkeyed] = [JSON.parse(await markOf(disk)), sha256("content 1234").slice(0, 16)];
  const old = { ...mark, format: 1, notes: { ...mark.notes, content: { source: unkeyed } } };
  await define(
    "secret-define",
    String((await xml("secret-dumpxml", await secretOf(disk))).put("description", JSON.stringify(old))),
  );
  writeFileSync(disk.outputs.path, "data");
  await disk.up({ ...inputs, onChange: "fail" });
  expect([readFileSync(disk.outputs.path, "utf8"), disk.messages]).toEqual(["data", []]);
  expect(await markOf(disk)).not.toContain(unkeyed);
});

test("a secret is refused where it would reach QEMU's command line, unless the domain has it already", async () => {
  const domain = stack().resource("libvirt:Domain");
  const ignition = '{"ignition":{"version":"3.4.0"}}';
  await expect(domain.preview({ ...BARE, ignition })).rejects.toThrow("`content` of a Volume");
  await expect(domain.up({ ...BARE, kernel: "/k", cmdline: secret("pin=1234") })).rejects.toThrow("holds a secret");
  expect(await virsh("list", "--all")).not.toContain(domain.name);

  await define(
    "define",
    `<domain type='qemu' xmlns:qemu='http://libvirt.org/schemas/domain/qemu/1.0'><name>${domain.name}</name><memory>65536</memory>
     <os><type>hvm</type></os><qemu:commandline><qemu:arg value='-fw_cfg'/>
     <qemu:arg value='name=opt/com.coreos/config,string=${ignition}'/></qemu:commandline></domain>`,
  );
  await settle(domain, { ...STOPPED, ignition });
  await settle(domain, { ...STOPPED, ignition: file(ignition) });
  expect(String(await stored(domain))).not.toContain("3.4.0");
});

test("previews, refreshes and plans send nothing that changes the host, and leave a pool whose folder is away running", async (t) => {
  const proxy = await proxied(t);
  const { stack, resource, pool, path, volume } = await withPool({ libvirtUri: proxy.uri });
  const disk = await volume({ content: "old" });
  const theirs = unique("theirs");
  mkdirSync(scratch(theirs));
  await virsh("pool-create-as", theirs, "dir", "--target", scratch(theirs));
  renameSync(scratch(theirs), scratch());
  const start = proxy.requests.length;

  expect(await disk.preview({ pool, content: "new", onChange: "rebuild" })).toContain("could not look");
  await stack.resource("libvirt:Volume").preview({ pool: theirs, size: "1MiB" });
  await stack.resource("libvirt:Domain").preview({ ...BARE, disks: [{ volume: `${theirs}/absent` }] });
  await expect(resource.preview({ path: scratch() })).rejects.toThrow("left behind");
  await stack.plan(() => [disk, resource].map((one) => one.planRemoval()));
  const away = scratch();
  renameSync(path, away);
  expect([await disk.refresh(), disk.messages.join()]).toEqual([true, expect.stringContaining("stays in state")]);
  expect(proxy.requests.slice(start).filter(isWrite)).toEqual([]);
  for (const name of [pool, theirs]) expect(await virsh("pool-info", name)).toContain("running");

  renameSync(away, path);
  await settle(disk, { pool, content: "old" });
  await virsh("pool-destroy", theirs);
});

test("a run finds the files that no pool has listed yet", async () => {
  const { stack, pool, path } = await withPool();
  writeFileSync(join(path, "copied"), "x".repeat(512));
  await expect(stack.resource("libvirt:Volume").import(`${pool}/copied`)).rejects.toThrow("virsh pool-refresh");
  const domain = await created({ ...STOPPED, disks: [{ volume: `${pool}/copied` }] }, stack);
  expect((await stored(domain)).get("devices/disk/source@file")).toBe(join(path, "copied"));
  await expect(created({ ...STOPPED, disks: [{ volume: `${pool}/absent` }] })).rejects.toThrow("There is no volume");
});
