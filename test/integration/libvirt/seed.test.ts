import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { parse } from "yaml";
import { isSecret } from "../../../provider/core/schema/secrets";
import { ensurePrograms } from "../../../tools/lab/install";
import { run } from "../../../tools/lab/process";
import { BARE, hashOf, useDaemon } from "./support";

const { virsh, withPool, scratch, xml } = useDaemon();
beforeAll(() => ensurePrograms({ xorriso: "xorriso" }));

async function fileIn(iso, name) {
  const out = scratch();
  await run("xorriso", ["-osirrox", "on", "-indev", iso, "-extract", `/${name}`, out]);
  return readFileSync(out, "utf8");
}

async function seedByHand(path, files) {
  const folder = scratch();
  mkdirSync(folder);
  for (const [name, text] of Object.entries<string>(files)) writeFileSync(join(folder, name), text);
  await run("xorriso", ["-as", "mkisofs", "-V", "cidata", "-J", "-r", "-o", path, folder]);
}

test("editing user data changes only the seed, and keeps its instance id", async () => {
  const { stack, pool } = await withPool();
  const inputs = { pool, userData: "#cloud-config\n# größe\n", networkConfig: "version: 2\n" };
  const seed = stack.resource("libvirt:CloudInitDisk");
  await seed.up(inputs);
  const { path } = seed.outputs;
  const guest = stack.resource("libvirt:Domain");
  await guest.up({ ...BARE, machine: "q35", cloudInit: seed.id });
  expect((await xml("dumpxml", guest.name)).get("devices/disk/target@bus")).toBe("scsi");
  expect(await run("blkid", ["-p", "-o", "value", "-s", "LABEL", path])).toBe("cidata\n");
  expect(await fileIn(path, "user-data")).toBe(inputs.userData);
  expect(JSON.stringify(seed.state.userData)).toContain("4dabf18193072939515e22adb298388d");
  await seed.refresh();
  expect(await seed.diff(inputs)).toEqual([]);

  const [metaData, running] = [await fileIn(path, "meta-data"), await virsh("domid", guest.name)];
  await seed.up({ pool, userData: "#cloud-config\nhostname: b\n" });
  expect(await fileIn(path, "user-data")).toContain("hostname: b");
  expect(await fileIn(path, "meta-data")).toBe(metaData);
  await expect(fileIn(path, "network-config")).rejects.toThrow();
  await guest.refresh();
  expect(await guest.up({ ...BARE, machine: "q35", cloudInit: seed.id })).toBe("same");

  const other = stack.resource("libvirt:CloudInitDisk");
  await other.up({ pool });
  await guest.up({ ...BARE, machine: "q35", cloudInit: other.id });
  expect(await virsh("domblklist", guest.name)).toContain(other.outputs.path);
  await guest.up({ ...BARE, machine: "q35" });
  for (const ejected of [seed, other]) await ejected.destroy();
  expect(await virsh("domid", guest.name)).toBe(running);
  await guest.destroy();
});

test("what was written over a seed shows in a refresh, and is not erased to put the seed right", async () => {
  const { stack, pool } = await withPool();
  const inputs = { pool, userData: "#cloud-config\n", metaData: '{"local-hostname": "a"}' };
  const seed = stack.resource("libvirt:CloudInitDisk");
  await seed.up(inputs);
  const { path } = seed.outputs;
  expect(JSON.parse(await fileIn(path, "meta-data"))).toEqual({ "instance-id": seed.name, "local-hostname": "a" });
  const original = hashOf(path);
  writeFileSync(path, "rubbish");
  await seed.refresh();
  expect(await seed.diff(inputs)).toContain("userData");
  await expect(seed.up(inputs)).rejects.toThrow("virsh vol-delete");
  await expect(seed.remove()).rejects.toThrow("baremetal:remove");
  expect(readFileSync(path, "utf8")).toBe("rubbish");

  await virsh("vol-delete", "--pool", pool, seed.name);
  await seed.refresh();
  await seed.up(inputs);
  expect(hashOf(path)).toBe(original);
});

test("a seed made by another tool imports with its content, and is adopted only if that matches", async () => {
  const { stack, pool, path } = await withPool();
  await seedByHand(join(path, "hand.iso"), { "user-data": "#cloud-config\n", "meta-data": "instance-id: old\n" });
  await virsh("pool-refresh", pool);
  const before = hashOf(join(path, "hand.iso"));
  const imported = stack.resource("libvirt:CloudInitDisk");
  const inputs = await imported.import(`${pool}/hand.iso`);
  expect(inputs).toEqual({ name: "hand.iso", pool, userData: "#cloud-config\n", metaData: "instance-id: old\n" });
  expect(await imported.diff(inputs)).toEqual([]);

  const adopted = stack.resource("libvirt:CloudInitDisk", "hand.iso");
  await expect(adopted.up({ pool, userData: "other" })).rejects.toThrow("never overwrites");
  await adopted.up({ pool, userData: "#cloud-config\n" });
  expect(hashOf(join(path, "hand.iso"))).toBe(before);
});

test("meta data gains its instance id as valid YAML, however it was typed", async () => {
  const { stack, pool } = await withPool();
  const seed = stack.resource("libvirt:CloudInitDisk");
  const metaData = `
      # the first guest
      local-hostname: a
      tags:
        instance-id: not this one
    `;
  await seed.up({ pool, metaData });
  expect(parse(await fileIn(seed.outputs.path, "meta-data"))).toEqual({ ...parse(metaData), "instance-id": seed.name });
  await seed.refresh();
  expect(await seed.diff({ pool, metaData })).toEqual([]);
});

test.for(["local-hostname: a\n", "", "instance-id: theirs\n"])(
  "editing an imported seed keeps its instance and its other files: %j",
  async (metaData) => {
    const { stack, pool, path } = await withPool();
    const iso = join(path, "hand.iso");
    await seedByHand(iso, { "user-data": "#cloud-config\n", "meta-data": metaData, "extra.txt": "kept" });
    await virsh("pool-refresh", pool);
    const seed = stack.resource("libvirt:CloudInitDisk");
    const inputs = { ...(await seed.import(`${pool}/hand.iso`)), userData: "#cloud-config\nhostname: b\n" };
    await seed.up(inputs);
    expect(await fileIn(iso, "user-data")).toBe(inputs.userData);
    expect([await fileIn(iso, "meta-data"), await fileIn(iso, "extra.txt")]).toEqual([metaData, "kept"]);
    await seed.refresh();
    expect(await seed.diff(inputs)).toEqual([]);
  },
);

test("a typed network becomes the seed's network config, which is secret either way", async () => {
  const { stack, pool } = await withPool();
  const at = (address) => ({ pool, network: { interfaces: [{ mac: "52:54:00:00:00:01", addresses: [address] }] } });
  const seed = stack.resource("libvirt:CloudInitDisk");
  const config = () => fileIn(seed.outputs.path, "network-config");
  await expect(seed.preview({ ...at("192.0.2.5/24"), networkConfig: "version: 2" })).rejects.toThrow("networkConfig");
  await expect(seed.preview(at("192.0.2.500/24"))).rejects.toThrow("addresses");

  for (const address of ["192.0.2.5/24", "192.0.2.6/24"]) {
    await seed.up(at(address));
    expect(parse(await config()).config[0]).toMatchObject({ mac_address: "52:54:00:00:00:01", subnets: [{ address }] });
    await seed.refresh();
    expect(await seed.diff(at(address))).toEqual([]);
  }
  expect(isSecret(seed.state.networkConfig)).toBe(true);
  await seedByHand(seed.outputs.path, { "user-data": "", "meta-data": "instance-id: a", "network-config": "other" });
  await seed.refresh();
  expect(await seed.diff(at("192.0.2.6/24"))).toContain("network");
  await seed.up(at("192.0.2.6/24"));

  const imported = stack.resource("libvirt:CloudInitDisk");
  const inputs = await imported.import(seed.id);
  expect([inputs.networkConfig, await imported.diff(inputs)]).toEqual([await config(), []]);

  await seed.up({ pool, networkConfig: "version: 2\n" });
  expect([await config(), isSecret(seed.inputs.networkConfig)]).toEqual(["version: 2\n", true]);
  await seed.up(at("192.0.2.7/24"));
  expect(await seed.diff(at("192.0.2.7/24"))).toEqual([]);
  await seed.up({ pool });
  await expect(config()).rejects.toThrow();
  await seed.destroy();
});

test("a disk is never taken for a seed", async () => {
  const { stack, pool, volume } = await withPool();
  const disk = await volume({ size: "1MiB" });
  await expect(stack.resource("libvirt:CloudInitDisk", disk.name).up({ pool, userData: "x" })).rejects.toThrow(
    "not a cloud-init seed",
  );
  expect(await virsh("vol-dumpxml", disk.name, pool)).toContain("qcow2");
});
