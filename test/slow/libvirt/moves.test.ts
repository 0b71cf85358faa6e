// Renames of guests, and their moves between hosts.
import { beforeAll, describe, expect, test } from "vitest";
import { ensureDebianPackages } from "../../../tools/lab/install";
import { unique } from "../../../tools/lab/shared";
import { STOPPED, settle, useGuests } from "../../integration/libvirt/guests";
import { BARE, useDaemon } from "../../integration/libvirt/support";

const { daemon, virsh, xml, define, scratch, subnet, stack: newStack, withPool, created } = useGuests();
beforeAll(() => ensureDebianPackages(["ovmf"]));

describe("a rename", () => {
  test.for([
    ["running", BARE],
    ["stopped", STOPPED],
  ])("of a %s guest's resource, with no alias and no name, is refused in the preview", async ([, base]) => {
    const { stack, volume } = await withPool();
    const inputs = { ...base, disks: [{ volume: (await volume({ size: "1MiB" })).id }] };
    const domain = await created(inputs, stack);
    const renamed = stack.resource("libvirt:Domain");
    for (const step of ["preview", "up"]) {
      await expect(renamed[step](inputs)).rejects.toThrow(`set name: "${domain.name}"`);
    }
    expect(await virsh("list", "--all")).not.toContain(renamed.name);
    await settle(renamed, { ...inputs, name: domain.name });
    expect(renamed.id).toBe(domain.id);
    await renamed.destroy();
  });

  test("is also known by the guest's declared MAC", async () => {
    const stack = newStack();
    const inputs = { ...STOPPED, interfaces: [{ user: true, mac: "52:54:00:AB:00:01" }] };
    await created(inputs, stack);
    await expect(stack.resource("libvirt:Domain").preview(inputs)).rejects.toThrow("has the address 52:54:00:ab:00:01");
  });

  test("with a new root disk is refused in the preview while the old guest keeps the data disk", async () => {
    const { stack, volume } = await withPool();
    const disk = async () => ({ volume: (await volume({ size: "1MiB" })).id });
    const [root, newRoot, data] = [await disk(), await disk(), await disk()];
    const old = await created({ ...BARE, disks: [root, data] }, stack);
    const preview = () => stack.resource("libvirt:Domain").preview({ ...BARE, disks: [newRoot, data] });
    await expect(preview()).rejects.toThrow(`the running domain ${old.name} writes to`);
    await stack.run(() => old.preview({ ...BARE, disks: [root] }).then(preview));
    await old.destroy();
  });

  test("is also known by the guest's fixed address", async () => {
    const [stack, net] = [newStack(), subnet()];
    const network = stack.resource("libvirt:Network");
    await network.up({ cidrs: [`${net}.0/24`] });
    const inputs = { ...STOPPED, interfaces: [{ network: network.name, ip: `${net}.9` }] };
    await created(inputs, stack);
    await expect(stack.resource("libvirt:Domain").preview(inputs)).rejects.toThrow(`has the address ${net}.9`);
  });

  test("to a name that is taken, or of a guest whose memory is saved, is refused in the preview", async () => {
    const [other, domain] = [await created(STOPPED), await created(BARE)];
    await virsh("managedsave", domain.id);
    await expect(domain.preview({ ...BARE, name: unique("new") })).rejects.toThrow("while its memory is saved");
    await expect(other.preview({ ...STOPPED, name: domain.name })).rejects.toThrow("another domain has that name");
  });

  const UEFI = { ...BARE, firmware: "uefi" };
  const variablesOf = async (name) => (await xml("dumpxml", name)).get("os/nvram");
  const inode = (path) => daemon.inside("stat", "-c", "%i %w", path);

  test("keeps a UEFI guest's UUID, MAC and variables", async () => {
    const inputs = { ...UEFI, interfaces: [{ user: true }] };
    const domain = await created(inputs);
    const [{ uuid, macs }, before] = [domain.outputs, await inode(await variablesOf(domain.id))];
    await domain.up({ ...inputs, running: false });
    const name = unique("new");
    await settle(domain, { ...inputs, name });
    expect([domain.outputs, await inode(await variablesOf(name))]).toMatchObject([
      { uuid, macs, running: true },
      before,
    ]);
    await domain.destroy();
  });

  test.for([
    ["names its file", (name) => `<nvram>/var/lib/libvirt/qemu/nvram/${name}_VARS.fd</nvram>`],
    ["leaves that to libvirt", () => ""],
  ])(
    "by virsh, of a UEFI guest that %s, leaves its variables safe from a new guest of the old name",
    async ([, nvram]) => {
      const name = unique("old");
      const os = `<os firmware="efi"><type machine="q35">hvm</type>${nvram(name)}</os><features><acpi/></features>`;
      await define("define", `<domain type="qemu"><name>${name}</name><memory>65536</memory>${os}</domain>`);
      await virsh("start", name);
      const theirs = await variablesOf(name);
      const before = await inode(theirs);
      await virsh(`destroy ${name}; domrename ${name} ${name}-renamed`);
      const domain = await created({ ...UEFI, name });
      expect(await variablesOf(name)).not.toBe(theirs);
      await domain.destroy();
      expect(await inode(theirs)).toBe(before);
    },
  );

  test("a delete leaves UEFI variables that another domain uses too, and a reset refuses them", async () => {
    const other = await created(UEFI);
    const theirs = await variablesOf(other.id);
    await other.up({ ...UEFI, running: false });
    const inputs = { ...UEFI, running: false, extraXml: `<os><nvram>${theirs}</nvram></os>` };
    const domain = await created(inputs);
    await expect(domain.preview({ ...inputs, secureBoot: true, resetNvram: true })).rejects.toThrow(other.name);
    await domain.destroy();
    await inode(theirs);
    await other.destroy();
    await expect(inode(theirs)).rejects.toThrow("No such file");
  });
});

describe("with a second host", () => {
  const second = useDaemon();
  const migrate = (domain, ...flags) =>
    virsh(
      "migrate",
      domain.id,
      second.daemon.uri,
      "--live",
      "--unsafe",
      "--migrateuri",
      `unix://${scratch()}`,
      ...flags,
    );

  async function onFirstHost() {
    const { stack, volume, resource: pool } = await withPool();
    stack.providers = [{ libvirtUri: daemon.uri }, { libvirtUri: second.daemon.uri }];
    const disk = await volume({ size: "1MiB", rebuildTrigger: 1 });
    const inputs = { ...BARE, disks: [{ volume: disk.id }] };
    const move = () => Object.assign(stack.config, stack.providers[1]);
    return { stack, pool, disk, inputs, move, domain: await created(inputs, stack) };
  }

  test("giving a guest, its disk or its pool the other host's provider is refused in the preview", async () => {
    const { domain, disk, pool, inputs, move } = await onFirstHost();
    move();
    await expect(domain.preview(inputs)).rejects.toThrow("Pulumi moves no guest");
    await expect(domain.up(inputs)).rejects.toThrow("Pulumi moves no guest");
    for (const one of [disk, pool]) await expect(one.preview(one.inputs)).rejects.toThrow("Nothing is moved");
    await virsh("destroy", domain.id);
  });

  test.for([
    ["that leaves nothing behind", ["--persistent", "--undefinesource"]],
    ["that leaves the definition behind", []],
  ])("a migration by hand %s makes no twin, and the other host's provider follows it", async ([, flags]) => {
    const { domain, inputs, move } = await onFirstHost();
    await migrate(domain, ...flags);
    // The daemon forgets why a domain is shut off.
    if (flags.length === 0) await daemon.restart();
    await expect(domain.refresh().then(() => domain.up(inputs))).rejects.toThrow(second.daemon.socket);
    if (flags.length > 0) await expect(domain.destroy()).rejects.toThrow(second.daemon.socket);
    expect(await virsh("list")).not.toContain(domain.name);

    const running = await second.virsh("domid", domain.id);
    move();
    await settle(domain, inputs);
    expect(await second.virsh("domid", domain.id)).toBe(running);
    expect(await second.virsh("list", "--persistent")).toContain(domain.name);
    await domain.destroy();
    expect(await second.virsh("list", "--all")).toBe("");
  });

  test("a guest is not made anew on the other host while it runs from the same disk", async () => {
    const { domain, disk, inputs, move } = await onFirstHost();
    move();
    await expect(domain.replace({ ...inputs, disks: [{ path: disk.outputs.path }] })).rejects.toThrow(
      "two guests would share that disk",
    );
    expect(await second.virsh("list", "--all")).toBe("");
    await virsh("destroy", domain.id);
  });

  test("the disk of a guest that runs on the other host is neither rebuilt nor grown", async () => {
    const { domain, disk } = await onFirstHost();
    await migrate(domain, "--persistent", "--undefinesource");
    const edits = [{ rebuildTrigger: 2 }, { size: "2MiB" }].map((edit) => ({ ...disk.inputs, ...edit }));
    for (const edit of edits) {
      for (const step of ["preview", "up"]) {
        await expect(disk[step](edit)).rejects.toThrow(`the domain ${domain.name} runs on it at`);
      }
    }
    await second.virsh("destroy", domain.id);
    await settle(disk, edits[0]);
    await second.virsh("undefine", domain.id);
  });

  test("a guest on the other host's own volume of the same path is not taken for a user", async () => {
    const { stack, domain, disk, pool, inputs, move } = await onFirstHost();
    await domain.destroy();
    await second.daemon.inside("mount", "-t", "tmpfs", "local", pool.outputs.path);
    move();
    await stack.resource("libvirt:Pool").up(pool.inputs);
    await stack.resource("libvirt:Volume").up(disk.inputs);
    const neighbour = await created(inputs, stack);
    Object.assign(stack.config, stack.providers[0]);
    await settle(disk, { ...disk.inputs, rebuildTrigger: 2 });
    await second.virsh(`destroy ${neighbour.id}; undefine ${neighbour.id}`);
  });

  test("a guest that was migrated to a host outside the stack is not started here", async () => {
    const domain = await created(BARE);
    await migrate(domain);
    await domain.refresh();
    await expect(domain.preview(BARE)).rejects.toThrow("was migrated to another host");
    await second.virsh("destroy", domain.id);
  });
});

test("a host that makes up a new UUID at each start is still the same host", async () => {
  const domain = await created(STOPPED);
  await daemon.restart();
  await virsh("undefine", domain.id);
  expect(await domain.refresh()).toBe(false);
  await settle(domain, STOPPED);
});
