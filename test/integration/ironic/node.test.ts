import { expect, test } from "vitest";
import { unique, uniqueMac } from "../../../tools/lab/shared";
import { FAKE, site } from "./support";

test("a node is created, edited in place, refreshed and deleted", async () => {
  const { node: declare, api, verbs, proxy } = await site();
  const node = declare();
  const [first, second] = [uniqueMac(), uniqueMac()];
  const inputs = {
    ...FAKE,
    inspectInterface: "fake",
    ports: [{ address: first.toUpperCase().replaceAll(":", "-") }],
    properties: { cpu_arch: "x86_64", cpus: 8 },
    extra: { rack: "r1", old: true },
    resourceClass: "control-plane",
    traits: ["CUSTOM_A", "CUSTOM_B"],
    description: 'quotes " and <ü>',
    inspect: true,
  };
  expect(await node.preview(inputs)).toMatch(/will inspect.*\nwill clean/);
  expect(proxy.writes).toEqual([]);
  await node.up(inputs);
  expect(verbs()).toEqual(["manage", "inspect", "provide"]);
  expect(await api.node(node.name)).toMatchObject({
    uuid: node.id,
    provision_state: "available",
    properties: { cpus: 8 },
    description: inputs.description,
    extra: { rack: "r1", pulumi_baremetal: { format: 2, origin: "created" } },
  });
  await node.refresh();
  expect(await node.diff(inputs)).toEqual([]);
  expect(node.outputs.extra).toEqual(inputs.extra);

  const edited = {
    ...inputs,
    extra: { rack: "r2" },
    ports: [{ address: second }],
    traits: ["CUSTOM_B"],
    description: undefined,
  };
  expect((await node.diff(edited)).sort()).toEqual(["description", "extra.old", "extra.rack", "ports", "traits"]);
  expect(await node.up(edited)).toBe("update");
  const seen = await api.node(node.id);
  expect(seen).toMatchObject({ extra: { rack: "r2" }, traits: ["CUSTOM_B"], description: null });
  expect(seen.extra).not.toHaveProperty("old");
  expect((await api.ports(node.id)).map(({ address }) => address)).toEqual([second]);
  expect(await node.up(edited)).toBe("same");
  expect(verbs()).toHaveLength(3);

  await node.destroy();
  expect(await api.node(node.name)).toBeUndefined();
});

test("what others add is no drift, and survives an edit", async () => {
  const { node: declare, api } = await site();
  const node = declare();
  const inputs = {
    ...FAKE,
    properties: { cpus: 4 },
    bootMode: "uefi",
    traits: ["CUSTOM_OURS"],
    provisionState: "enroll",
  };
  await node.up(inputs);
  await api.patch(`/v1/nodes/${node.id}`, [
    { op: "add", path: "/properties/memory_mb", value: 4096 },
    { op: "add", path: "/properties/capabilities", value: "cpu_vt:true,boot_mode:uefi" },
  ]);
  await api.put(`/v1/nodes/${node.id}/traits/CUSTOM_THEIRS`);
  await api.post("/v1/ports", { node_uuid: node.id, address: uniqueMac() });
  await node.refresh();
  expect(await node.diff(inputs)).toEqual([]);
  expect(node.outputs.properties.memory_mb).toBe(4096);

  await node.up({ ...inputs, properties: { cpus: 8 }, bootMode: "uefi-secure", traits: [], ports: [] });
  expect(await api.node(node.id)).toMatchObject({
    properties: { cpus: 8, memory_mb: 4096, capabilities: "cpu_vt:true,boot_mode:uefi,secure_boot:true" },
    traits: ["CUSTOM_THEIRS"],
  });
  expect(await api.ports(node.id)).toHaveLength(1);
  await node.up({ ...FAKE, provisionState: "enroll" });
  expect((await api.node(node.id)).properties).toEqual({ memory_mb: 4096, capabilities: "cpu_vt:true" });
});

test("outside edits show in a refresh and are put right, unless ignored", async () => {
  const { node: declare, api } = await site();
  const node = declare();
  const inputs = { ...FAKE, extra: { rack: "r1", row: "a" }, ports: [{ address: uniqueMac() }] };
  await node.up(inputs);
  await api.patch(
    `/v1/nodes/${node.id}`,
    ["rack", "row"].map((key) => ({ op: "add", path: `/extra/${key}`, value: "moved" })),
  );
  await api.delete(`/v1/ports/${(await api.ports(node.id))[0].uuid}`);
  await node.refresh();
  const options = { ignoreChanges: ["extra.row"] };
  expect((await node.diff(inputs, options)).sort()).toEqual(["extra.rack", "ports[0]"]);
  await node.up(inputs, options);
  expect(await api.node(node.id)).toMatchObject({ extra: { rack: "r1", row: "moved" }, provision_state: "available" });
  expect(await api.ports(node.id)).toHaveLength(1);

  await api.removeNode(node.id);
  await expect(node.up({ ...inputs, description: "x" })).rejects.toThrow(/no longer exists.*--refresh/);
  expect(await node.refresh()).toBe(false);
});

test("keys that a patch path cannot spell are written and removed", async () => {
  const { node: declare, api } = await site();
  const node = declare();
  const base = { ...FAKE, provisionState: "enroll" };
  await node.up(base);
  await node.up({ ...base, extra: { "example.com/rack": "r1", "ü ~": [1, { a: null }], constructor: 1 } });
  await node.refresh();
  expect(
    await node.diff({ ...base, extra: { "example.com/rack": "r2", "ü ~": [1, { a: null }], constructor: 1 } }),
  ).toEqual(['extra["example.com/rack"]']);
  await node.up({ ...base, extra: { constructor: 2 } });
  expect(Object.keys((await api.node(node.id)).extra).sort()).toEqual(["constructor", "pulumi_baremetal"]);
});

test("root device hints keep their types and operators", async () => {
  const { node: declare, api } = await site();
  const node = declare();
  const inputs = {
    ...FAKE,
    provisionState: "enroll",
    rootDevice: { serial: "s== 0123", size: ">= 100", rotational: false, byPath: "/dev/disk/by-path/a" },
  };
  await node.up(inputs);
  expect((await api.node(node.id)).properties.root_device).toEqual({
    serial: "s== 0123",
    size: ">= 100",
    rotational: false,
    by_path: "/dev/disk/by-path/a",
  });
  await node.refresh();
  expect(await node.diff(inputs)).toEqual([]);
  await expect(node.preview({ ...inputs, rootDevice: { serail: "1" } })).rejects.toThrow(
    /rootDevice.serail.*did you mean "serial"/,
  );
  await expect(node.preview({ ...inputs, rootDevice: { size: "big" } })).rejects.toThrow(/rootDevice.size/);
});

test("a password is written when it changes, and the mask is never sent back", async () => {
  const { node: declare, proxy, api } = await site();
  const node = declare();
  const bmc = { address: "redfish://bmc.example/redfish/v1/Systems/1", username: "admin", password: "first-secret" };
  const inputs = { bmc, provisionState: "enroll", deployKernel: "http://images.example/ipa.kernel" };
  const patched = () =>
    proxy.writes.filter(({ method }) => method === "PATCH").flatMap(({ json }) => json.map(({ path }) => path));
  await node.up(inputs);
  expect(await api.node(node.id)).toMatchObject({
    driver: "redfish",
    driver_info: { redfish_address: "https://bmc.example", deploy_kernel: inputs.deployKernel },
  });
  await node.refresh();
  expect(await node.diff(inputs)).toEqual([]);
  await node.up({ ...inputs, bmc: { ...bmc, username: "root" } });
  await node.up({ ...inputs, bmc: { ...bmc, username: "root", password: "second-secret" } });
  expect(patched()).toEqual(["/driver_info/redfish_username", "/driver_info/redfish_password"]);

  await api.patch(`/v1/nodes/${node.id}`, [
    { op: "add", path: "/driver_info/redfish_address", value: "https://other.example" },
  ]);
  await node.refresh();
  expect(await node.diff(inputs)).toEqual(["bmc"]);
  await node.up({ ...inputs, bmc: { ...bmc, address: "ipmi://bmc.example" } });
  const seen = await api.node(node.id);
  expect(seen).toMatchObject({ driver: "ipmi", power_interface: "ipmitool", driver_info: { ipmi_password: "******" } });
  expect(Object.keys(seen.driver_info).filter((key) => key.startsWith("redfish"))).toEqual([]);
  expect(JSON.stringify(proxy.writes.map(({ json }) => json))).not.toContain("******");
});

test("listed port groups bond ports, and go once they are empty", async () => {
  const { node: declare, api } = await site();
  const node = declare();
  const [bond, address] = [unique("bond"), uniqueMac()];
  const inputs = {
    ...FAKE,
    provisionState: "manageable",
    portGroups: [{ name: bond, mode: "802.3ad", properties: { miimon: 100 } }],
    ports: [{ address, name: unique("p"), portGroup: bond }],
  };
  await node.up(inputs);
  const group = await api.get(`/v1/portgroups/${bond}`);
  expect(group).toMatchObject({ mode: "802.3ad", properties: { miimon: 100 } });
  expect(await api.ports(node.id)).toMatchObject([{ portgroup_uuid: group.uuid }]);
  await node.refresh();
  expect(await node.diff(inputs)).toEqual([]);
  await node.up({ ...FAKE, provisionState: "manageable", ports: [{ address }] });
  expect(await api.find(`/v1/portgroups/${bond}`)).toBeUndefined();
  expect(await api.ports(node.id)).toMatchObject([{ address, name: null, portgroup_uuid: null }]);
});

test("BIOS settings are applied by one announced cleaning, and again only when they change", async () => {
  const { node: declare, api, verbs } = await site();
  const node = declare();
  const inputs = { ...FAKE, biosInterface: "fake", bios: { BootMode: "Uefi" } };
  expect(await node.preview(inputs)).toMatch(/will clean .* to apply bios/);
  await node.up(inputs);
  node.forget();
  await node.up(inputs);
  await node.refresh();
  expect(await node.diff(inputs)).toEqual([]);
  expect(verbs()).toEqual(["manage", "clean", "provide"]);

  await node.up({ ...inputs, bios: { BootMode: "Bios" } });
  expect(verbs().slice(3)).toEqual(["manage", "clean", "provide"]);
  expect((await api.get(`/v1/nodes/${node.id}/bios`)).bios).toMatchObject([{ name: "BootMode", value: "Bios" }]);

  await api.provision(node.id, "active");
  await expect(node.preview(inputs)).rejects.toThrow(/is deployed, and bios cannot be applied/);
});

test("a cleaning that fails is reported in Ironic's words, and the next run recovers", async () => {
  const { node: declare, api } = await site();
  const node = declare();
  // The fake RAID interface stores a layout, but has no clean step to build it.
  const raid = { logicalDisks: [{ raidLevel: "1", sizeGb: "MAX", isRootVolume: true }] };
  await expect(node.up({ ...FAKE, raidInterface: "fake", raid })).rejects.toThrow(
    /cleaning failed.*delete_configuration/s,
  );
  expect((await api.node(node.id)).target_raid_config).toEqual({
    logical_disks: [{ raid_level: "1", size_gb: "MAX", is_root_volume: true }],
  });
  await node.refresh();
  expect(await node.diff({ ...FAKE, raidInterface: "fake", raid })).toContain("raid");
  await node.up({ ...FAKE, raidInterface: "fake" });
  expect(await api.node(node.id)).toMatchObject({ provision_state: "available", maintenance: false });
});

test("getNode and getNodes look nodes up, and getInventory says when there is none", async () => {
  const { stack, byHand, api } = await site();
  const [resourceClass, mac] = [unique("class"), uniqueMac()];
  const [idle, ready] = await Promise.all([
    byHand({ resource_class: resourceClass }),
    byHand({ resource_class: resourceClass }, "available"),
  ]);
  await api.post("/v1/ports", { node_uuid: idle.uuid, address: mac });
  expect(await stack.invoke("ironic:getNode", { mac })).toMatchObject({
    name: idle.name,
    provisionState: "enroll",
    macs: [mac],
  });
  expect((await stack.invoke("ironic:getNodes", { resourceClass })).nodes).toHaveLength(2);
  expect((await stack.invoke("ironic:getNodes", { resourceClass, provisionState: "available" })).nodes).toMatchObject([
    { uuid: ready.uuid },
  ]);
  await expect(stack.invoke("ironic:getNode", { name: "no-such-node" })).rejects.toThrow(/has no node no-such-node/);
  await expect(stack.invoke("ironic:getInventory", { node: idle.name })).rejects.toThrow(/Inspect it first/);
});
