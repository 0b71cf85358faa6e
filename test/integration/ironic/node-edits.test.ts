import { expect, test } from "vitest";
import { forceBios, forceNode } from "../../../tools/lab/ironic-states";
import { lab, unique, uniqueMac } from "../../../tools/lab/shared";
import { FAKE, IMAGE, site } from "./support";

test.for([
  ["bootMode", (mode) => ({ bootMode: mode })],
  ["a capability", (mode) => ({ properties: { capabilities: `boot_mode:${mode}` } })],
])("a boot mode given as %s is not written while the machine runs", async ([, declaring]) => {
  const { node: declare, deployment: declareDeployment, api } = await site();
  const [node, deployment] = [declare(), declareDeployment()];
  const capabilities = async () => (await api.node(node.id)).properties.capabilities;
  await node.up({ ...FAKE, ...declaring("uefi") });
  await deployment.up({ node: node.id, image: IMAGE });
  const edited = { ...FAKE, ...declaring("bios") };
  expect(await node.preview(edited)).toContain("at its next re-image");
  await node.up(edited);
  await node.refresh();
  expect([await capabilities(), await node.diff(edited)]).toEqual(["boot_mode:uefi", []]);

  await deployment.up({ node: node.id, image: IMAGE, rebuildTrigger: 1 });
  expect(await capabilities()).toBe("boot_mode:bios");

  await node.up({ ...FAKE, ...declaring("uefi") });
  await deployment.destroy();
  await node.refresh();
  await node.up({ ...FAKE, ...declaring("uefi") });
  expect(await capabilities()).toBe("boot_mode:uefi");
});

test("an operator's maintenance over an old fault is left, and Ironic's own is lifted", async () => {
  const { node: declare, byHand, api, verbs } = await site();
  const { uuid, name } = await byHand({}, "manageable");
  const reason = (text) => api.put(`/v1/nodes/${uuid}/maintenance`, { reason: text });
  await forceNode(lab.ironic, uuid, { provision_state: "clean failed", maintenance: 1, fault: "clean failure" });
  await reason("Failed to boot; the vendor comes on Monday");
  const [node, inputs] = [declare(name), { provisionState: "available", onDelete: "delete" }];
  await expect(node.up(inputs)).rejects.toThrow(/it is in maintenance \(Failed to boot/);
  await expect(node.destroy()).rejects.toThrow(/it is in maintenance/);
  expect(verbs()).not.toContain("provide");

  await reason(`Node ${uuid} failed step {'step': 'erase_devices'}: no such disk`);
  await node.up(inputs);
  expect(await api.node(uuid)).toMatchObject({ provision_state: "available", maintenance: false });
});

test("a bond moves to another physical network, whether its ports or its group declare that", async () => {
  const { node: declare, api } = await site();
  const [node, bond, macs] = [declare(), unique("bond"), [uniqueMac(), uniqueMac(), uniqueMac()]];
  const bonded = (ofGroup, ...ofPorts) => ({
    ...FAKE,
    provisionState: "enroll",
    portGroups: [{ name: bond, physicalNetwork: ofGroup }],
    ports: ofPorts.map((physicalNetwork, at) => ({ address: macs[at], portGroup: bond, physicalNetwork })),
  });
  const _ = undefined;
  for (const [inputs, network] of [
    [bonded(_, "a", "a"), "a"],
    [bonded(_, "b", "b", "b"), "b"],
    [bonded("c", _, _, _), "c"],
    [bonded(_, "c", "c"), "c"],
    [bonded(_, _, _), null],
  ]) {
    await node.up(inputs);
    const ports = await api.ports(node.id);
    expect(ports.map((port) => [port.physical_network, !!port.portgroup_uuid])).toEqual(
      inputs.ports.map(() => [network, true]),
    );
    expect(await node.diff(inputs)).toEqual([]);
  }
  await expect(node.up(bonded(_, "a", "b"))).rejects.toThrow(/ports\[1\].physicalNetwork.*must be "a"/);
});

test("Port resources change the physical network of their bond, and move to a bond on another", async () => {
  const { stack, byHand, api } = await site();
  const { uuid: node } = await byHand();
  const [first, second] = [1, 2].map(() => stack.resource("ironic:PortGroup", unique("bond")));
  await first.up({ node });
  await second.up({ node, physicalNetwork: "c" });
  const ports = [1, 2].map(() => ({ port: stack.resource("ironic:Port"), address: uniqueMac() }));
  for (const [group, physicalNetwork] of [
    [first, "a"],
    [first, "b"],
    [second, "c"],
  ]) {
    for (const { port, address } of ports) await port.up({ node, address, portGroup: group.id, physicalNetwork });
    const expected = { portgroup_uuid: group.id, physical_network: physicalNetwork };
    expect(await api.ports(node)).toMatchObject([expected, expected]);
  }
});

test("a delete powers off the clean machine that the stack powered on, and says that any other is left on", async () => {
  const { node: declare, powerActions } = await site();
  const [clean, uncleaned] = [declare(), declare()];
  await clean.up({ ...FAKE, powerState: "on" });
  await uncleaned.up({ ...FAKE, powerState: "on", provisionState: "manageable" });
  for (const node of [clean, uncleaned]) await node.destroy();
  expect(powerActions()).toEqual(["power on", "power on", "power off"]);
  expect([clean.messages, uncleaned.messages]).toEqual([[], [expect.stringContaining("is left powered on")]]);
});

test("a BIOS value that the BMC does not take is refused while the machine runs", async () => {
  const { node: declare, byHand, proxy } = await site();
  const { uuid, name } = await byHand({}, "active");
  for (const setting of [
    { name: "Turbo", value: "On", attribute_type: "Enumeration", allowable_values: ["On", "Off"] },
    { name: "Cores", value: "4", attribute_type: "Integer", lower_bound: 1, upper_bound: 8 },
    { name: "Tag", value: "a", attribute_type: "String", max_length: 3 },
    { name: "Model", value: "R1", attribute_type: "String", read_only: 1 },
  ])
    await forceBios(lab.ironic, uuid, setting);
  const [node, service] = [declare(name), { serviceOnChange: "service" }];
  await node.up(service);
  proxy.reset();
  for (const [bios, reason] of [
    [{ Turbo: "off" }, "bios.Turbo must be one of On, Off"],
    [{ Cores: 9 }, "bios.Cores must be at least 1 and at most 8"],
    [{ Cores: "all" }, "bios.Cores must be a whole number"],
    [{ Tag: "long" }, "bios.Tag must have at most 3 characters"],
    [{ Model: "R2" }, "bios.Model is read-only"],
    [{ Trubo: "Off" }, "bios.Trubo is not one of its settings"],
  ])
    await expect(node.up({ ...service, bios })).rejects.toThrow(reason);
  expect(proxy.writes).toEqual([]);
  expect(await node.preview({ ...service, bios: { Turbo: "Off", Cores: 8, Model: "R1" } })).toContain("will service");
});

test.for(["available", "active"])("BIOS and RAID that drift on an %s node are reported, and left", async (state) => {
  const { node: declare, byHand, verbs, proxy } = await site();
  const { uuid, name } = await byHand({ bios_interface: "fake" }, state);
  const node = declare(name);
  const raid = { logicalDisks: [{ raidLevel: "1", sizeGb: 100 }] };
  const inputs = { serviceOnChange: "service", bios: { Turbo: "Off" }, raid };
  const build = (raid_level) =>
    forceNode(lab.ironic, uuid, {
      target_raid_config: JSON.stringify({ logical_disks: [{ raid_level, size_gb: 100 }] }),
      raid_config: JSON.stringify({ logical_disks: [{ raid_level, size_gb: 99 }] }),
    });
  await build("1");
  await forceBios(lab.ironic, uuid, { name: "Turbo", value: "Off" });
  await node.up(inputs);
  await node.refresh();
  expect([node.messages, await node.diff(inputs)]).toEqual([[], []]);

  proxy.reset();
  await build("0");
  await forceBios(lab.ironic, node.id, { name: "Turbo", value: "On" });
  await node.refresh();
  expect(node.messages.join()).toMatch(/now has RAID 0 of 99 GiB.*declares RAID 1.*Turbo of .* is now "On"/);
  expect([node.outputs.driftedSettings, await node.diff(inputs)]).toEqual([
    ["raid", "bios"],
    ["raid", "bios"],
  ]);
  await node.up({ ...inputs, description: "unrelated" });
  node.forget();
  await node.up(inputs);

  const accepted = { ...inputs, bios: { Turbo: "On" }, raid: undefined };
  await node.up(accepted);
  expect([verbs(), await node.diff(accepted)]).toEqual([[], []]);
});
