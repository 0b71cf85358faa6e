import { readFileSync, writeFileSync } from "node:fs";
import { beforeAll, describe, expect, test } from "vitest";
import { procedures } from "../../../provider/libvirt/client/rpc/procedures";
import { Killed } from "../../../tools/lab/handlers";
import { ensureDebianPackages } from "../../../tools/lab/install";
import { startLibvirtProxy } from "../../../tools/lab/libvirt-proxy";
import { run } from "../../../tools/lab/process";
import { unique } from "../../../tools/lab/shared";
import { harmsOf, STOPPED, settle, useGuests } from "./guests";
import { BARE, useDaemon } from "./support";

const { daemon, virsh, stack, withPool, stored, created, define, file, scratch, subnet, xml } = useGuests();
beforeAll(() => ensureDebianPackages(["ovmf"]));

const disksOf = (domain) =>
  domain.all("devices/disk").map((disk) => `${disk.get("driver@type")} ${disk.get("source@file")}`);

describe("the gate", () => {
  test("each stop, unplug and delete is planned, and happens only under a plan that lists it", async () => {
    const owner = stack();
    const inputs = { ...BARE, cdroms: [{ path: file("cd") }], interfaces: [{ user: true }] };
    const domain = await created(inputs, owner);
    const running = await virsh("domid", domain.name);
    const cases = [
      [{ running: false }, "shut down"],
      [{ memory: "96MiB", restartOnChange: true }, "reboot"],
      [{ cdroms: [] }, "eject the CD-ROM sda of"],
      [{ interfaces: [] }, `disconnect the interface ${domain.outputs.macs[0]} of`],
    ];
    const before = String(await stored(domain));
    for (const [edit, action] of cases) {
      owner.bind(undefined);
      expect(harmsOf(await owner.plan(() => domain.preview({ ...inputs, ...edit })))).toEqual([`interrupt: ${action}`]);
      owner.bind([]);
      await expect(domain.up({ ...inputs, ...edit })).rejects.toThrow("does not list that");
    }
    await expect(domain.destroy()).rejects.toThrow("does not list that");
    expect([await virsh("domid", domain.name), String(await stored(domain))]).toEqual([running, before]);

    owner.bind(undefined);
    const effects = await owner.plan(() => domain.planRemoval());
    expect(harmsOf(effects)).toEqual(["interrupt: power off", "erase: delete"]);
    owner.bind(effects);
    await domain.destroy();
    await domain.up(inputs);
    await expect(domain.destroy()).rejects.toThrow("does not list that");
    expect(await virsh("domstate", domain.name)).toBe("running");
    await virsh("destroy", domain.name);
  });

  test("a network's restart is harm only while a guest runs on it", async () => {
    const owner = stack({ requirePlan: true });
    const [network, inputs] = [owner.resource("libvirt:Network"), { mode: "isolated", cidrs: [`${subnet()}.0/24`] }];
    await network.up(inputs);
    await network.up({ ...inputs, mtu: 1400 });
    expect(network.outputs.pendingRestart).toBe(false);
    const guest = await created({ ...BARE, interfaces: [{ network: network.name }] }, owner);
    const edited = { ...inputs, mtu: 1300, restartOnChange: true };
    await expect(network.up(edited)).rejects.toThrow(`cuts off domain ${guest.name}`);
    const effects = await owner.plan(() => network.preview(edited));
    expect(harmsOf(effects)).toEqual(["interrupt: restart"]);
    owner.bind(effects);
    await network.up(edited);
    expect(await virsh("net-dumpxml", network.name)).toContain("1300");
    await virsh("destroy", guest.name);
  });

  test("a preview that cannot reach the host says that it may reboot", async () => {
    const owner = stack();
    const domain = await created(STOPPED, owner);
    owner.config = { libvirtUri: `qemu:///system?socket=${scratch()}` };
    expect(await domain.preview({ ...BARE, vcpus: 2, restartOnChange: true })).toContain("may reboot");
  });

  test("a network that somebody else's stopped guest names is not deleted", async () => {
    const network = stack().resource("libvirt:Network");
    await network.up({ mode: "isolated" });
    const guest = await created({ ...STOPPED, interfaces: [{ network: network.name }] });
    await expect(network.destroy()).rejects.toThrow(`domain ${guest.name} would no longer start`);
    await guest.destroy();
    await network.destroy();
  });
});

describe("what the host says", () => {
  const elsewhere = useDaemon({
    hostname: "other.test",
    libvirtdConf: { host_uuid: "5d1b0a54-6f0e-4c53-9a52-0d6f1c1b7e21" },
  });

  test.for([
    ["Domain", STOPPED],
    ["Network", { mode: "isolated" }],
  ])("a %s stays in state when its URI leads to another machine", async ([type, inputs]) => {
    const link = scratch();
    await run("ln", ["-s", daemon.socket, link]);
    const resource = stack({ libvirtUri: daemon.uri.replace(daemon.socket, link) }).resource(`libvirt:${type}`);
    await resource.up(inputs);
    await run("ln", ["-sf", elsewhere.daemon.socket, link]);
    await expect(resource.refresh()).rejects.toThrow("stays in state");
    await expect(resource.destroy()).rejects.toThrow("stays in state");
  });

  test.for([
    ["Domain", STOPPED, "dumpxml"],
    ["Network", { mode: "isolated" }, "net-dumpxml"],
  ])("a %s that is named like another's UUID leaves that one alone", async ([type, inputs, dump]) => {
    const owner = stack();
    const [first, second] = [owner.resource(`libvirt:${type}`), owner.resource(`libvirt:${type}`)];
    await first.up(inputs);
    const before = await virsh(dump, first.name);
    await settle(second, { ...inputs, name: first.id });
    expect(second.id).not.toBe(first.id);
    await second.destroy();
    expect(await virsh(dump, first.name)).toBe(before);
  });

  test("a raw disk into which a guest wrote a qcow2 header is attached as raw, by id and by path", async () => {
    const { stack, volume, pool, path } = await withPool();
    const header = scratch();
    await run("qemu-img", ["create", "-q", "-f", "qcow2", "-F", "raw", "-b", file("of the host"), header, "1M"]);
    const disk = await volume({ size: "1MiB", format: "raw" });
    await virsh("vol-create-as", pool, "unmarked", "1MiB");
    await created({ ...STOPPED, disks: [{ volume: `${pool}/unmarked` }] }, stack);
    for (const target of [disk.outputs.path, `${path}/unmarked`]) writeFileSync(target, readFileSync(header));
    await virsh("pool-refresh", pool);
    for (const declared of [{ volume: disk.id }, { path: disk.outputs.path }, { volume: `${pool}/unmarked` }]) {
      const domain = await created({ ...STOPPED, disks: [declared] });
      expect((await stored(domain)).get("devices/disk/driver@type")).toBe("raw");
    }
  });

  test.for([
    ["running", BARE, "qcow2"],
    ["stopped", STOPPED, "raw"],
  ])("external snapshots of a %s guest stay on top of its disk", async ([, power, format]) => {
    const { stack, volume } = await withPool();
    const disk = await volume({ size: "8MiB", format });
    const inputs = { ...power, disks: [{ volume: disk.id, format }] };
    const domain = await created(inputs, stack);
    for (const name of ["one", "two"]) await virsh("snapshot-create-as", domain.name, name, "--disk-only");
    const overlay = disksOf(await stored(domain));
    expect(overlay).toEqual([expect.stringMatching(/^qcow2 .*\.two$/)]);
    await domain.refresh();
    expect(await domain.diff(inputs)).toEqual([]);
    await settle(domain, { ...inputs, autostart: true });
    expect([disksOf(await stored(domain)), domain.outputs.pendingRestart]).toEqual([overlay, false]);
    await domain.destroy();
  });

  test("a disk that a copy has replaced is not attached beside the copy", async () => {
    const { stack, volume } = await withPool();
    const [disk, copy] = [await volume({ size: "8MiB" }), scratch()];
    const inputs = { ...BARE, disks: [{ volume: disk.id }] };
    const domain = await created(inputs, stack);
    await virsh("blockcopy", domain.name, "vda", copy, "--transient-job", "--pivot", "--wait");
    await virsh("destroy", domain.name);
    await define(
      "define",
      String(await stored(domain)).replace(`source file="${disk.outputs.path}"`, `source file="${copy}"`),
    );
    await domain.refresh();
    await expect(domain.up(inputs)).rejects.toThrow("may be a snapshot or a copy");
    expect(disksOf(await stored(domain))).toEqual([`qcow2 ${copy}`]);
  });
});

test("a run that is killed between the stop and the start of a restart is finished by the next", async (context) => {
  const proxy = await startLibvirtProxy(daemon);
  context.onTestFinished(() => proxy.stop());
  const name = unique("hand");
  await define(
    "define",
    `<domain type='qemu'><name>${name}</name><memory>65536</memory><os><type>hvm</type></os></domain>`,
  );
  await virsh("start", name);
  const owner = stack({ libvirtUri: proxy.uri });
  const domain = owner.resource("libvirt:Domain", name);
  await domain.up(BARE);
  const edited = { ...BARE, memory: "96MiB", restartOnChange: true };
  proxy.inject({
    at: ({ procedure }) => procedure === procedures.domainStart.number,
    before: owner.kill,
    fault: "reset",
  });
  await expect(domain.up(edited)).rejects.toThrow(Killed);
  await domain.refresh();
  expect([await virsh("domstate", name), domain.outputs.state]).toEqual(["shut off", "restarting"]);
  await settle(domain, edited);
  expect(await virsh("dominfo", name)).toMatch(/running[\s\S]*98304 KiB/);

  await virsh("destroy", name);
  await domain.refresh();
  expect(await domain.diff(edited)).toEqual([]);
});

describe("an edit that libvirt would store to no effect", () => {
  test("secure boot on a guest that has run needs new UEFI variables, which must be allowed", async () => {
    const owner = stack();
    const inputs = { ...BARE, memory: "128MiB", firmware: "uefi", restartOnChange: true };
    const domain = await created(inputs, owner);
    const hasKeys = async () => {
      const variables = (await xml("dumpxml", domain.name)).get("os/nvram");
      return daemon.inside("grep", "-q", "Microsoft Corporation", variables).then(
        () => true,
        () => false,
      );
    };
    expect(await hasKeys()).toBe(false);
    await expect(domain.preview({ ...inputs, secureBoot: true })).rejects.toThrow("Set resetNvram");
    for (const secureBoot of [true, false]) {
      const edited = { ...inputs, secureBoot, resetNvram: true };
      expect(harmsOf(await owner.plan(() => domain.preview(edited)))).toEqual([
        "interrupt: reboot",
        "erase: reset the firmware of",
      ]);
      await settle(domain, edited);
      expect([await hasKeys(), domain.outputs.state, domain.outputs.pendingRestart]).toEqual([
        secureBoot,
        "running",
        false,
      ]);
    }
    await domain.destroy();
  });

  test("memory changes together with the NUMA cells, and not without them", async () => {
    const cells = (size) =>
      `<cpu><numa>${[0, 1].map((id) => `<cell id='${id}' cpus='${id}' memory='${size}' unit='MiB'/>`).join("")}</numa></cpu>`;
    const inputs = { ...STOPPED, vcpus: 2, memory: "128MiB", extraXml: cells(64) };
    const domain = await created(inputs);
    for (const memory of ["256MiB", "64MiB"]) {
      await expect(domain.preview({ ...inputs, memory })).rejects.toThrow("NUMA cells of 128MiB");
    }
    await settle(domain, { ...inputs, memory: "256MiB", extraXml: cells(128) });
    expect(await virsh("dominfo", domain.name)).toMatch(/Max memory: +262144[\s\S]*Used memory: +262144/);
  });

  test("an edit to a guest whose memory is saved waits for a restart, and says so", async () => {
    const domain = await created(BARE);
    await virsh("managedsave", domain.name);
    await domain.up({ ...BARE, vcpus: 2 });
    expect([domain.outputs.pendingRestart, domain.messages.join()]).toEqual([
      true,
      expect.stringContaining("needs a restart"),
    ]);
    await domain.destroy();
  });
});
