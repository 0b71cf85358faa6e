import { beforeAll, expect, test } from "vitest";
import { procedures } from "../../../provider/libvirt/client/rpc/procedures";
import { ensureDebianPackages } from "../../../tools/lab/install";
import { startLibvirtProxy } from "../../../tools/lab/libvirt-proxy";
import { run } from "../../../tools/lab/process";
import { harmsOf, STOPPED, settle, useGuests } from "./guests";
import { BARE } from "./support";

const { daemon, virsh, file, stack: newStack, withPool, stored } = useGuests();
beforeAll(() => ensureDebianPackages(["ovmf"]));

async function guest(more = {}, config = {}) {
  const { stack, volume } = await withPool(config);
  const disk = await volume({ size: "8MiB", format: "qcow2" });
  const inputs = { ...STOPPED, disks: [{ volume: disk.id }], ...more };
  const domain = stack.resource("libvirt:Domain");
  await domain.up(inputs);
  const io = (command) => run("qemu-io", ["-c", command, disk.outputs.path]);
  return {
    ...{ stack, volume, disk, domain, inputs },
    snapshot: stack.resource("libvirt:Snapshot"),
    write: (byte) => io(`write -P ${byte} 0 512`),
    firstByte: async () => Number.parseInt(/: +(\w\w)/.exec(await io("read -v 0 16"))[1], 16),
    listed: () => virsh("snapshot-list", domain.id, "--name"),
  };
}

test("a changed trigger rolls the disk back once, as planned harm, and keeps the program's later edits", async () => {
  const { stack, domain, inputs, snapshot, write, firstByte, listed, disk } = await guest();
  await write(1);
  const declared = { domain: domain.name, description: "before <the> upgrade\n& after", revertTrigger: 1 };
  expect(harmsOf(await stack.plan(() => snapshot.preview(declared)))).toEqual([]);
  await settle(snapshot, declared);
  expect(snapshot.outputs).toMatchObject({ memory: false, domainUuid: domain.id, origin: "created" });
  expect(await snapshot.diff({ ...declared, domain: domain.id })).toEqual([]);
  const taken = await virsh("snapshot-dumpxml", domain.id, snapshot.name);
  await write(2);
  await domain.up({ ...inputs, memory: "96MiB" });

  const back = { ...declared, revertTrigger: 2 };
  const plan = await stack.plan(() => snapshot.preview(back));
  expect(harmsOf(plan)).toEqual(["erase: roll back"]);
  for (const guard of [{ requirePlan: true }, { maxWipesPerRun: 0 }]) {
    const { config } = stack;
    stack.config = { ...config, ...guard };
    await expect(snapshot.up(back)).rejects.toThrow(Object.keys(guard)[0]);
    stack.config = config;
  }
  expect(await firstByte()).toBe(2);
  stack.bind(plan);
  await settle(snapshot, back);
  await expect(snapshot.up({ ...back, revertTrigger: 3 })).rejects.toThrow("Refused to roll back");
  stack.bind(undefined);
  expect(await firstByte()).toBe(1);
  expect(await virsh("snapshot-dumpxml", domain.id, snapshot.name)).toBe(taken);
  expect(String(await stored(domain))).not.toContain("rollback");
  await domain.refresh();
  expect([domain.messages, await domain.diff({ ...inputs, memory: "96MiB" })]).toEqual([[], []]);

  await write(3);
  await settle(snapshot, { domain: domain.name });
  expect(await virsh("snapshot-dumpxml", domain.id, snapshot.name)).not.toContain("<description>");
  await expect(snapshot.remove()).rejects.toThrow(`delete snapshot ${domain.name}/${snapshot.name}`);
  await snapshot.destroy();
  expect([await firstByte(), await listed(), await run("qemu-img", ["snapshot", "-l", disk.outputs.path])]).toEqual([
    3,
    "",
    "",
  ]);
  expect(await virsh("secret-list")).not.toContain(domain.id);
});

test("the run after one that was killed just after its rollback does not roll back again", async (context) => {
  const proxy = await startLibvirtProxy(daemon);
  context.onTestFinished(() => proxy.stop());
  const { stack, domain, snapshot, write, firstByte } = await guest({}, { libvirtUri: proxy.uri });
  await snapshot.up({ domain: domain.id });
  await write(1);
  proxy.inject({
    at: ({ procedure }) => procedure === procedures.snapshotRevert.number,
    fault: "drop-reply",
    after: stack.kill,
  });
  const back = { domain: domain.id, revertTrigger: "now" };
  await expect(snapshot.up(back)).rejects.toThrow("killed");
  expect(await firstByte()).toBe(0);
  await write(2);
  await settle(snapshot, back);
  expect(await firstByte()).toBe(2);
  expect(await virsh(`dumpxml ${domain.id}; snapshot-dumpxml ${domain.id} ${snapshot.name}`)).not.toContain("rollback");
});

test("a snapshot made by hand is adopted or imported, and its first trigger rolls nothing back", async () => {
  const { stack, domain, snapshot, write, firstByte, listed } = await guest();
  await virsh("snapshot-create-as", domain.id, snapshot.name, "theirs");
  await write(1);
  const declared = { domain: domain.name, revertTrigger: 7 };
  await expect(snapshot.preview({ ...declared, memory: true })).rejects.toThrow("was taken without memory");
  await settle(snapshot, declared);
  expect(snapshot.outputs).toMatchObject({ origin: "adopted", description: "theirs" });
  await expect(newStack().resource("libvirt:Snapshot", snapshot.name).up(declared)).rejects.toThrow("is owned by");
  snapshot.forget();
  await settle(snapshot, { ...declared, revertTrigger: 8 });
  await snapshot.destroy();
  expect([await firstByte(), await listed()]).toEqual([1, snapshot.name]);

  const imported = stack.resource("libvirt:Snapshot");
  const code = await imported.import(`${domain.name}/${snapshot.name}`);
  expect(code).toEqual({ domain: domain.name, name: snapshot.name, description: "theirs", memory: false });
  expect(await imported.diff(code)).toEqual([]);
  await imported.destroy();
  expect(await listed()).toBe("");
});

test("a snapshot that was taken again by hand under the same name is not the stack's to delete", async () => {
  const { domain, snapshot, listed } = await guest();
  await snapshot.up({ domain: domain.id });
  const again = (await virsh("snapshot-dumpxml", domain.id, snapshot.name)).replace(
    /<creationTime>\d+/,
    "<creationTime>5",
  );
  await virsh("snapshot-create", domain.id, file(again), "--redefine");
  await snapshot.destroy();
  expect([snapshot.messages.join(), await listed()]).toEqual([expect.stringContaining("left alone"), snapshot.name]);
});

test.for([
  ["a raw disk", { disks: [{ path: "/a.raw" }] }, {}, "/a.raw is raw, and only qcow2"],
  ["no disk", { disks: [] }, {}, "no qcow2 disk"],
  ["memory of a stopped guest", STOPPED, { memory: true }, "no memory to save"],
  ["no memory of a running guest", {}, { memory: false }, "always holds its memory"],
  ["a running UEFI guest", { firmware: "uefi" }, {}, "UEFI"],
  ["a name that libvirt forbids", {}, { name: ".a" }, "must not begin with a dot"],
  ["a misspelt domain", {}, { domain: "nobody" }, "There is no domain nobody"],
])("the preview that also creates the domain refuses %s", async ([, ofDomain, ofSnapshot, words]) => {
  const stack = newStack();
  const [domain, snapshot] = [stack.resource("libvirt:Domain"), stack.resource("libvirt:Snapshot")];
  await stack.run(async () => {
    await domain.preview({ ...BARE, disks: [{ path: "/a.qcow2" }], ...ofDomain });
    await expect(snapshot.preview({ domain: domain.name, ...ofSnapshot })).rejects.toThrow(words);
  });
});

test("a UEFI guest gets a snapshot in the run that stops it, and runs again after a rollback", async () => {
  const { stack, domain, inputs, snapshot } = await guest({ firmware: "uefi", running: true });
  const declared = { domain: domain.id };
  await expect(snapshot.preview(declared)).rejects.toThrow(/UEFI.*Take the snapshot while the guest is shut off/);
  for (const step of ["preview", "up"]) {
    await stack.run(async () => {
      await domain[step]({ ...inputs, running: false });
      await snapshot[step](declared);
    });
  }
  await domain.up(inputs);
  await snapshot.up({ ...declared, revertTrigger: 1 });
  expect(await virsh("domstate", domain.id)).toBe("running");
  await domain.destroy();
});

test("a rollback is refused where it would reach beyond the guest's own disks, or is ambiguous", async () => {
  const { stack, volume, domain, inputs, snapshot } = await guest();
  const data = await volume({ size: "8MiB", format: "qcow2" });
  const second = stack.resource("libvirt:Snapshot");
  await second.up({ domain: domain.id });
  await domain.up({ ...inputs, disks: [...inputs.disks, { volume: data.id }] });
  await snapshot.up({ domain: domain.id });
  const back = { domain: domain.id, revertTrigger: 1 };
  await expect(stack.run(() => snapshot.preview(back).then(() => second.preview(back)))).rejects.toThrow("both");
  await domain.up(inputs);
  await expect(snapshot.preview(back)).rejects.toThrow(`${data.outputs.path}, which the domain no longer writes to`);

  const foreign = newStack().resource("libvirt:Snapshot");
  await foreign.up({ domain: domain.id });
  await expect(foreign.preview(back)).rejects.toThrow(`owned by ${stack.owner}`);
});

test("a snapshot follows its domain's new name", async () => {
  const { stack, domain, inputs, snapshot, listed } = await guest();
  await snapshot.up({ domain: domain.name });
  const { id } = snapshot;
  for (const step of ["preview", "up"]) {
    await stack.run(async () => {
      await domain[step]({ ...inputs, name: `${domain.name}-new` });
      await snapshot[step]({ domain: `${domain.name}-new` });
    });
  }
  expect([snapshot.id, await listed()]).toEqual([id, snapshot.name]);
});

test("a domain's delete names the snapshots that it loses, and leaves no mark of them", async () => {
  const { stack, domain, snapshot } = await guest();
  await snapshot.up({ domain: domain.id });
  await virsh("snapshot-create-as", domain.id, "by-hand");
  const [{ erases }] = await stack.plan(async () => domain.planRemoval());
  expect(erases).toBe(`its definition, snapshot by-hand and snapshot ${snapshot.name}`);
  const { id } = domain;
  await domain.destroy();
  expect(await virsh("secret-list")).not.toContain(id);
  await snapshot.destroy();
  expect(snapshot.messages).toEqual([]);
});

test.for([
  ["a rename of its resource", (stack) => stack, false],
  ["a takeover by another stack", () => newStack({ adopt: "always" }), true],
])("after %s, `virsh snapshot-revert` leaves the guest with its new owner", async ([, stackFor, running]) => {
  const { stack, domain, inputs } = await guest({ running });
  await virsh("snapshot-create-as", domain.id, "old");
  const heir = stackFor(stack).resource("libvirt:Domain");
  const declared = { ...inputs, name: domain.name, autostart: true, vcpus: 2 };
  await heir.up(declared);
  await virsh("snapshot-revert", heir.id, "old");
  await domain.destroy();
  await heir.refresh();
  expect([heir.messages, await heir.diff(declared)]).toEqual([[], ["vcpus"]]);
  await settle(heir, declared);
  await virsh("destroy", heir.id).catch(() => {});
});
