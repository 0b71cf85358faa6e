import { chmodSync, existsSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { BARE, useDaemon } from "./support";

// As on a real host, QEMU is not root here.
const { daemon, virsh, withPool, scratch, stack, xml } = useDaemon({
  qemuConf: { user: "libvirt-qemu", group: "libvirt-qemu" },
});
beforeAll(async () => {
  chmodSync(dirname(daemon.scratch), 0o755);
  // Where only root may use KVM, libvirt would probe QEMU anew for every call, so this daemon is shown none.
  if (!existsSync("/dev/kvm")) return;
  writeFileSync(scratch("no-kvm"), "", { mode: 0 });
  await daemon.inside("mount", "--bind", scratch("no-kvm"), "/dev/kvm");
});

const named = async (name) => (await virsh("list", "--all")).split("\n").filter((line) => line.includes(name));

test("a guest that may not open its disk stays in state with an explanation, and the next run starts it", async () => {
  const { stack, pool, path, volume } = await withPool();
  const base = await volume({ size: "8MiB" });
  const disk = await volume({ backingVolume: base.id });
  const inputs = { ...BARE, disks: [{ volume: disk.id }] };
  const domain = stack.resource("libvirt:Domain");
  chmodSync(path, 0o700);
  const error = await domain.up(inputs).catch(({ message }) => message);
  expect(error).toContain(`may not open ${disk.outputs.path}`);
  expect(error).toMatch(/cannot enter a folder[\s\S]*setfacl[\s\S]*AppArmor/);
  expect(domain.id).toBe(await virsh("domuuid", domain.name));

  chmodSync(path, 0o711);
  await domain.refresh();
  await domain.up(inputs);
  expect(await named(domain.name)).toEqual([expect.stringContaining("running")]);
  const attached = (await xml("dumpxml", domain.name)).find("devices/disk");
  expect([attached.get("@type"), attached.get("backingStore/source@file")]).toEqual(["file", base.outputs.path]);

  for (const resource of [domain, disk, base]) await resource.destroy();
  expect(await virsh("vol-list", pool)).toBe("");
});

test.each(["kept", "lost"])(
  "a missing disk file fails, and with state %s the next run gives one running domain",
  async (state) => {
    const path = scratch();
    const inputs = { ...BARE, disks: [{ path }] };
    const domain = stack().resource("libvirt:Domain");
    await expect(domain.up(inputs)).rejects.toThrow(`The file ${path} does not exist`);
    if (state === "lost") domain.forget();
    writeFileSync(path, Buffer.alloc(4096));
    await domain.up(inputs);
    expect(await named(domain.name)).toEqual([expect.stringContaining("running")]);
    await domain.destroy();
    expect(await named(domain.name)).toEqual([]);
  },
);
