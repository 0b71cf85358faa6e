import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { beforeAll, expect, test } from "vitest";
import { parse } from "yaml";
import { UNKNOWN } from "../../../provider/core/runtime/values";
import { isSecret } from "../../../provider/core/schema/secrets";
import { ensurePrograms } from "../../../tools/lab/install";
import { run } from "../../../tools/lab/process";
import { BARE, hashOf, useDaemon } from "./support";

const { virsh, withPool, scratch, xml } = useDaemon();
beforeAll(() => ensurePrograms({ xorriso: "xorriso" }));

async function fileIn(iso, name, encoding = "utf8") {
  const out = scratch();
  await run("xorriso", ["-osirrox", "on", "-indev", iso, "-extract", `/${name}`, out]);
  return readFileSync(out, encoding);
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

test("editing an imported seed keeps the bytes of files that are not text", async () => {
  const { stack, pool, path } = await withPool();
  const iso = join(path, "hand.iso");
  const files = {
    "user-data": gzipSync("#cloud-config\n"),
    "vendor-data": Buffer.from("#!/bin/sh\n# größe\n", "latin1"),
  };
  await seedByHand(iso, { ...files, "meta-data": "instance-id: a\n" });
  await virsh("pool-refresh", pool);
  const seed = stack.resource("libvirt:CloudInitDisk");
  const imported = await seed.import(`${pool}/hand.iso`);
  expect([imported.userData, await seed.diff(imported)]).toEqual([files["user-data"].toString("base64"), []]);
  // Earlier releases imported gzip as broken text, which programs may still hold.
  for (const [id, userData] of [imported.userData, files["user-data"].toString()].entries()) {
    const inputs = { ...imported, userData, metaData: `instance-id: i${id}\n` };
    await seed.up(inputs);
    expect(await fileIn(iso, "meta-data")).toBe(inputs.metaData);
    for (const [name, bytes] of Object.entries(files))
      expect(await fileIn(iso, name, "hex")).toBe(bytes.toString("hex"));
    await seed.refresh();
    expect(await seed.diff(inputs)).toEqual([]);
  }
});

test("what cloud-init would ignore is mended in the seed, or refused in the preview", async () => {
  const { stack, pool } = await withPool();
  const seed = stack.resource("libvirt:CloudInitDisk");
  for (const where of [pool, "not-made-yet", UNKNOWN]) {
    const preview = seed.preview({ pool: where, networkConfig: "links: []", metaData: "a: b: c" });
    await expect(preview).rejects.toThrow(/metaData is not valid YAML in line 1.*networkConfig needs `version: 2`/s);
  }
  const text = "#cloud-config\nhostname: a\n";
  const inputs = { pool, userData: gzipSync(text).toString("base64"), vendorData: `\uFEFF${text}` };
  await seed.up(inputs);
  for (const name of ["user-data", "vendor-data"]) expect(await fileIn(seed.outputs.path, name)).toBe(text);
  expect(await seed.diff(inputs)).toEqual([]);
  await seed.refresh();
  expect(await seed.diff(inputs)).toEqual([]);
});

test("a seed that was written without the mends restarts no guest, and keeps its instance", async () => {
  const { stack, pool } = await withPool();
  const [seed, guest] = [stack.resource("libvirt:CloudInitDisk"), stack.resource("libvirt:Domain")];
  const network = { interfaces: [{ name: "eth0", dhcp4: true }], dns: { servers: ["192.0.2.53"] } };
  const inputs = { pool, network, userData: "\uFEFF#cloud-config\n" };
  await seed.up(inputs);
  const { path } = seed.outputs;
  const subnets = [{ type: "dhcp4", dns_nameservers: ["192.0.2.53"] }];
  const earlier = JSON.stringify({ version: 1, config: [{ name: "eth0", type: "physical", subnets }] });
  const metaData = await fileIn(path, "meta-data");
  await seedByHand(path, { "user-data": inputs.userData, "meta-data": metaData, "network-config": earlier });
  await seed.refresh();
  const guestInputs = { ...BARE, cloudInit: seed.id, restartOnChange: true };
  await guest.up(guestInputs);
  const running = await virsh("domid", guest.name);

  expect(await stack.plan(() => seed.preview(inputs))).toEqual([]);
  expect(await seed.up(inputs)).toBe("update");
  expect([parse(await fileIn(path, "network-config")).version, await fileIn(path, "meta-data")]).toEqual([2, metaData]);
  await guest.refresh();
  expect([await guest.up(guestInputs), await virsh("domid", guest.name)]).toEqual(["same", running]);
  await guest.destroy();
});

test("a typed network becomes the seed's network config, which is secret either way", async () => {
  const { stack, pool } = await withPool();
  const at = (address) => ({ pool, network: { interfaces: [{ mac: "52:54:00:00:00:01", addresses: [address] }] } });
  const seed = stack.resource("libvirt:CloudInitDisk");
  const config = () => fileIn(seed.outputs.path, "network-config");
  await expect(seed.preview({ ...at("192.0.2.5/24"), networkConfig: "version: 2" })).rejects.toThrow("networkConfig");
  await expect(seed.preview(at("192.0.2.500/24"))).rejects.toThrow("addresses");
  await expect(seed.preview({ pool, network: { interfaces: [{ match: { carrier: true } }] } })).rejects.toThrow(
    "give its mac",
  );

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
