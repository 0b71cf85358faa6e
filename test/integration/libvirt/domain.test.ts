import { existsSync, statSync } from "node:fs";
import { beforeAll, expect, test } from "vitest";
import { ensureDebianPackages } from "../../../tools/lab/install";
import { unique, uniqueMac } from "../../../tools/lab/shared";
import { BARE, useDaemon } from "./support";

const { daemon, virsh, stack, withPool, xml, define, file, subnet } = useDaemon({
  qemuConf: { swtpm_user: "root", swtpm_group: "root" },
});
beforeAll(() => ensureDebianPackages(["ovmf", "swtpm", "swtpm-tools"]));

const STOPPED = { ...BARE, running: false };
const stored = (name) => xml("dumpxml", name, "--inactive", "--security-info");
const targets = (domain) =>
  domain.all("devices/disk").map((disk) => `${disk.get("target@dev")} ${disk.get("source@file")}`);

async function created(inputs, owner = stack()) {
  const domain = owner.resource("libvirt:Domain");
  await domain.up(inputs);
  return domain;
}

test("aliases, units and defaults are no difference", async () => {
  const inputs = {
    memory: "100MB",
    vcpus: 2,
    cpu: "host-model",
    machine: "q35",
    firmware: "efi",
    graphics: "vnc",
    bootOrder: ["network", "disk"],
    type: "qemu",
  };
  const domain = await created(inputs);
  await domain.refresh();
  expect(await domain.diff(inputs)).toEqual([]);
  expect(domain.outputs).toMatchObject({
    uuid: await virsh("domuuid", domain.name),
    state: "running",
    pendingRestart: false,
  });
  const before = String(await stored(domain.name));
  await domain.up({ ...inputs, shutdownTimeout: 1 });
  expect(String(await stored(domain.name))).toBe(before);
  await domain.destroy();
});

test("it says so when it falls back to emulation", async () => {
  const owner = stack();
  const { kvm, libvirtVersion, cpus } = await owner.invoke("libvirt:getHostInfo");
  expect(await virsh("version", "--daemon")).toContain(libvirtVersion);
  expect(await virsh("nodeinfo")).toMatch(new RegExp(`CPU\\(s\\): +${cpus}\\n`));
  const domain = await created({ running: false }, owner);
  expect((await stored(domain.name)).get("@type")).toBe(kvm ? "kvm" : "qemu");
  expect(domain.messages.join().includes("software emulation")).toBe(!kvm);
});

test("an edit keeps the UEFI variables and the TPM, and a delete removes only the guest's own", async () => {
  const inputs = { ...BARE, memory: "128MiB", secureBoot: true, tpm: true, restartOnChange: true };
  const domain = await created(inputs);
  const live = await xml("dumpxml", domain.name);
  const [variables, template] = [live.get("os/nvram"), live.get("os/nvram@template")];
  const inodes = () => daemon.inside("stat", "-c", "%i %w", variables, `/var/lib/libvirt/swtpm/${domain.id}`);
  const before = await inodes();
  expect(live.get("os/loader@secure")).toBe("yes");

  await domain.up({ ...inputs, memory: "192MiB" });
  expect((await xml("dumpxml", domain.name)).get("memory")).toBe("196608");
  expect(await inodes()).toBe(before);
  await domain.refresh();
  expect(await domain.diff({ ...inputs, memory: "192MiB" })).toEqual([]);
  await domain.destroy();
  await expect(daemon.inside("stat", variables)).rejects.toThrow("No such file");
  expect(statSync(template).size).toBeGreaterThan(0);
});

test.each([
  ["a snapshot", ["snapshot-create-as"]],
  ["a checkpoint", ["checkpoint-create-as"]],
  ["a managed save", ["managedsave"]],
  ["a pause", ["suspend"]],
  ["a power-off", ["destroy"]],
])("a domain is deleted after %s", async (_, command) => {
  const { stack, volume } = await withPool();
  const disk = await volume({ size: "8MiB" });
  const domain = await created({ ...BARE, disks: [{ volume: disk.id }] }, stack);
  await virsh(...command, domain.name);
  await domain.destroy();
  expect(await virsh("list", "--all")).not.toContain(domain.name);
  expect(existsSync(disk.outputs.path)).toBe(true);
});

test("a guest that ignores shutdown is restarted only when asked, and then by force", async () => {
  const domain = await created(BARE);
  const running = await virsh("domid", domain.name);
  const edited = { ...BARE, memory: "96MiB", vcpus: 2 };
  expect(await domain.preview(edited)).toContain("needs a restart");
  await domain.up(edited);
  expect(domain.outputs.pendingRestart).toBe(true);
  expect(await virsh("domid", domain.name)).toBe(running);
  expect(await domain.diff(edited)).toEqual([]);

  const asked = { ...edited, restartOnChange: true, shutdownTimeout: "1s" };
  expect(await domain.preview(asked)).toContain("will reboot");
  await domain.up(asked);
  expect(domain.messages.join()).toContain("did not shut down within 1s");
  expect(await virsh("dominfo", domain.name)).toMatch(/running[\s\S]*CPU\(s\): +2[\s\S]*98304 KiB/);
  expect(domain.outputs.pendingRestart).toBe(false);
  await domain.destroy();
});

test("disks and interfaces keep their names and MACs as others come and go, and foreign ones stay", async () => {
  const { stack, volume } = await withPool();
  const [a, b, c] = await stack.run(() => Promise.all([1, 2, 3].map(() => volume({ size: "1MiB" }))));
  const domain = await created(
    { ...STOPPED, disks: [{ volume: a.id }, { volume: b.id }], interfaces: [{ bridge: "one" }, { bridge: "two" }] },
    stack,
  );
  const [, second] = domain.outputs.macs;
  const [foreignDisk, foreignMac] = [file("x"), uniqueMac()];
  await virsh("attach-disk", domain.name, foreignDisk, "vdz", "--config");
  await virsh("attach-interface", domain.name, "bridge", "three", "--mac", foreignMac, "--config");

  const edited = {
    ...STOPPED,
    disks: [{ volume: b.id }, { path: c.outputs.path, bus: "scsi", serial: "data" }],
    interfaces: [{ bridge: "two" }],
  };
  await domain.up(edited);
  expect(targets(await stored(domain.name)).sort()).toEqual([
    `sda ${c.outputs.path}`,
    `vdb ${b.outputs.path}`,
    `vdz ${foreignDisk}`,
  ]);
  await domain.refresh();
  expect(await domain.diff(edited)).toEqual([]);
  await domain.up({ ...edited, interfaces: [{ bridge: "four", model: "e1000" }] });
  expect(domain.outputs.macs).toEqual([second, foreignMac]);
  expect(await virsh("domiflist", domain.name)).toMatch(new RegExp(`four +e1000 +${second}`));
});

test("extra XML is added once, survives edits beside XML added by hand, and goes when it is dropped", async () => {
  const extraXml = `<watchdog model='i6300esb' action='poweroff'/><memballoon model='none'/>
    <clock><timer name='hpet' present='no'/></clock><qemu:commandline><qemu:arg value='-no-user-config'/></qemu:commandline>`;
  const domain = await created({ ...STOPPED, extraXml });
  await virsh("desc", domain.name, "--config", "by hand & <kept>");
  const edited = { ...STOPPED, memory: "128MiB", extraXml };
  await domain.up(edited);
  await domain.refresh();
  expect(await domain.diff(edited)).toEqual([]);
  let definition = await stored(domain.name);
  // A newer libvirt lists q35's own watchdog too.
  const watchdogs = () => definition.all("devices/watchdog").filter((one) => one.get("@model") !== "itco");
  expect(watchdogs()).toHaveLength(1);
  expect(
    ["description", "devices/memballoon@model", "clock/timer@name", "qemu:commandline/qemu:arg@value"].map((path) =>
      definition.get(path),
    ),
  ).toEqual([...["by hand & <kept>", "none", "hpet", "-no-user-config"]]);

  await define("define", String(definition.drop("devices/watchdog")));
  await domain.refresh();
  expect(await domain.diff(edited)).toEqual(["extraXml"]);
  await domain.up({
    ...edited,
    extraXml: "<domain><devices><watchdog model='i6300esb'/></devices></domain>",
  });
  definition = await stored(domain.name);
  expect(watchdogs().map((one) => one.get("@action"))).toEqual(["reset"]);
  expect(String(definition)).not.toMatch(/hpet|qemu:arg|model="none"/);
});

test("every setting can be set, changed and dropped in place", async () => {
  const domain = await created({ ...STOPPED, machine: "pc", cdroms: [{ path: file("cd") }] });
  const ignition = file('{ "ignition": { "version": "3.4.0" } }');
  const full = {
    ...STOPPED,
    ...{
      machine: "q35",
      firmware: "uefi",
      maxMemory: "1GiB",
      vcpus: 2,
      maxVcpus: 4,
      cpu: { model: "Nehalem", sockets: 2, cores: 2 },
    },
    ...{
      kernel: file("k"),
      initrd: file("i"),
      cmdline: `a="b c" <d>`,
      ignition,
      autostart: true,
      bootOrder: ["cdrom"],
    },
    ...{
      console: { logFile: file("") },
      graphics: { type: "vnc", listen: "127.0.0.1", port: 5999 },
      cdroms: domain.inputs.cdroms,
    },
  };
  await domain.up(full);
  await domain.refresh();
  expect(await domain.diff(full)).toEqual([]);
  const paths = [
    "os/cmdline",
    "vcpu@current",
    "cpu/topology@cores",
    "devices/graphics@port",
    "devices/disk/target@bus",
  ];
  const definition = await stored(domain.name);
  expect(paths.map((path) => definition.get(path))).toEqual([full.cmdline, "2", "2", "5999", "sata"]);
  expect(String(definition)).toContain("opt/com.coreos/config");

  await domain.up({ ...STOPPED, name: domain.name });
  expect(String(await stored(domain.name))).not.toMatch(
    /efi|kernel|coreos|graphics|topology|Nehalem|<log|cdrom|current=/,
  );
  expect(await virsh("dominfo", domain.name)).toMatch(/Max memory: +65536[\s\S]*Autostart: +disable/);
  await domain.up({ ...STOPPED, name: `${domain.name}-renamed` });
  expect(await virsh("domuuid", `${domain.name}-renamed`)).toBe(domain.id);
});

test("a guest that was stopped, paused, edited or deleted outside is put right", async () => {
  const domain = await created(BARE);
  for (const command of [["destroy"], ["suspend"], ["setmem", "--size", "32MiB", "--config", "--domain"]]) {
    await virsh(...command, domain.name);
    await domain.refresh();
    expect(await domain.up(BARE)).toBe("update");
    expect([await virsh("domstate", domain.name), (await stored(domain.name)).get("currentMemory")]).toEqual([
      "running",
      "65536",
    ]);
  }
  await virsh("destroy", domain.name);
  await virsh("undefine", domain.name);
  expect(await domain.refresh()).toBe(false);
});

test("adopting a running guest never reboots it, and releasing it restores its XML", async () => {
  const name = unique("hand");
  await define(
    "define",
    `<domain type='qemu'><name>${name}</name><memory unit='MiB'>64</memory><os><type>hvm</type></os>
     <metadata><app:note xmlns:app='urn:app'>kept</app:note></metadata><devices><graphics type='vnc' passwd='s3cret'/></devices></domain>`,
  );
  await virsh("start", name);
  const running = await virsh("dumpxml", name);
  const domain = stack().resource("libvirt:Domain", name);
  await domain.up({ memory: "128MiB", restartOnChange: true });
  expect(domain.outputs).toMatchObject({ origin: "adopted", pendingRestart: true });
  expect(String(await stored(name))).toMatch(/kept[\s\S]*s3cret/);
  await domain.destroy();
  expect(await virsh("dumpxml", name)).toBe(running);
  expect(await virsh("dumpxml", name, "--inactive")).not.toContain("baremetal");
  await virsh("destroy", name);
});

test("a transient domain is refused, and left unmarked", async () => {
  const name = unique("transient");
  await define(
    "create",
    `<domain type='qemu'><name>${name}</name><memory>65536</memory><os><type>hvm</type></os></domain>`,
  );
  await expect(stack().resource("libvirt:Domain", name).up({})).rejects.toThrow("is transient");
  expect(await virsh("dumpxml", name)).not.toContain("baremetal");
  await virsh("destroy", name);
});

test("with managedByBmc, what a BMC does to power, boot order and media is left alone", async () => {
  const inputs = { ...BARE, managedByBmc: true, bootOrder: ["hd"], cdroms: [] };
  const domain = await created(inputs);
  expect(await virsh("domstate", domain.name)).toBe("shut off");
  const media = `<disk type='file' device='cdrom'><source file='${file("cd")}'/><target dev='sdx' bus='sata'/><boot order='1'/></disk>`;
  const rewritten = String((await stored(domain.name)).drop("os/boot")).replace("</devices>", `${media}</devices>`);
  await define(
    "define",
    rewritten.replace(/(?<=[</])baremetal:mark/g, "ns0:mark").replace("xmlns:baremetal", "xmlns:ns0"),
  );
  await virsh("start", domain.name);

  await domain.refresh();
  expect(await domain.diff(inputs)).toEqual([]);
  await domain.up({ ...inputs, vcpus: 2 });
  expect((await stored(domain.name)).get("devices/disk/boot@order")).toBe("1");
  expect(await virsh("domstate", domain.name)).toBe("running");
  await domain.destroy();
  expect(await virsh("list", "--all")).not.toContain(domain.name);
});

test("names with spaces, quotes, markup and other scripts stay text", async () => {
  const odd = (kind) => `${kind} "ü" <&> 'д' 名`;
  const owner = stack();
  const declared = [
    ["Pool", { path: `${daemon.scratch}/${odd("dir")}` }],
    ["Volume", { pool: odd("Pool"), size: "1MiB" }],
    ["CloudInitDisk", { pool: odd("Pool") }],
    ["Network", { cidrs: [`${subnet()}.0/24`] }],
    [
      "Domain",
      { ...BARE, disks: [{ volume: `${odd("Pool")}/${odd("Volume")}` }], interfaces: [{ network: odd("Network") }] },
    ],
  ].map(([type, inputs]) => [owner.resource(`libvirt:${type}`, odd(type)), inputs]);
  for (const [resource, inputs] of declared) await resource.up(inputs);
  await daemon.restart();
  expect(await virsh("domstate", odd("Domain"))).toBe("running");
  for (const [resource, inputs] of declared.reverse()) {
    await resource.refresh();
    expect(await resource.diff(inputs)).toEqual([]);
    await resource.destroy();
  }
  expect(existsSync(`${daemon.scratch}/${odd("dir")}`)).toBe(false);
});
