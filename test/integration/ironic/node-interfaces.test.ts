import { afterAll, beforeAll, expect, test } from "vitest";
import { startIronic } from "../../../tools/lab/ironic";
import { forceNode } from "../../../tools/lab/ironic-states";
import { freePort } from "../../../tools/lab/process";
import { lab, unique, uniqueMac } from "../../../tools/lab/shared";
import { FAKE, IMAGE, site } from "./support";

let ironic;
beforeAll(async () => {
  const DEFAULT = {
    enabled_deploy_interfaces: "direct,ramdisk,fake,autodetect",
    autodetect_deploy_interfaces: "fake",
    enabled_raid_interfaces: "fake,no-raid,redfish,agent",
  };
  ironic = await startIronic({
    hardware: ["ipmi", "redfish"],
    config: { DEFAULT, redfish: { connection_attempts: 1 } },
  });
});
afterAll(() => ironic.stop());

const HERE = { ...FAKE, deployInterface: "fake" };
const MIRROR = { logicalDisks: [{ raidLevel: "1", sizeGb: "MAX", controller: "software" }] };
/** A BMC on this machine where nothing listens. */
async function deadBmc() {
  const port = await freePort();
  return (scheme) => ({ address: `${scheme}://127.0.0.1:${port}`, username: "admin", password: "unused" });
}

test("every field that is taken out of the program is unset", async () => {
  const { node: declare, byHand, api } = await site({ ironic });
  const [node, parent] = [declare(), await byHand()];
  const bare = { ...FAKE, provisionState: "enroll" };
  await node.up(bare);
  const { updated_at: _, ...before } = await api.node(node.id);
  const full = {
    ...bare,
    ...{ automatedClean: false, disablePowerOff: true, description: "d", resourceClass: "c", shard: "s" },
    ...{ owner: "o", lessee: "l", instanceName: "i", parentNode: parent.name, raidInterface: "no-raid" },
    ...{
      networkData: { links: [], networks: [], services: [] },
      fastTrack: true,
      bootMode: "uefi-secure",
      rootDevice: { size: 10 },
    },
  };
  await node.up(full);
  await node.refresh();
  expect(await node.diff(full)).toEqual([]);
  await node.up(bare);
  expect(await api.node(node.id)).toEqual({ ...before, updated_at: expect.anything() });
});

test("every field that is taken out of a port or a port group is unset", async () => {
  const { node: declare, api } = await site({ ironic });
  const node = declare();
  const [bond, address, member] = [unique("bond"), uniqueMac(), uniqueMac()];
  const up = (port, group) =>
    node.up({
      ...FAKE,
      provisionState: "enroll",
      ports: [{ address, ...port }],
      portGroups: [{ name: bond, ...group }],
    });
  const seen = async () =>
    [...(await api.ports(node.id)), await api.get(`/v1/portgroups/${bond}`)].map((one) => ({
      ...one,
      updated_at: null,
    }));
  await up({}, {});
  const before = await seen();
  const both = { physicalNetwork: "p", category: "c", extra: { a: 1 } };
  const link = { switch_id: "0A:1B:2C:3D:4E:5F", port_id: "1", hostname: "h" };
  await up(
    {
      ...both,
      name: unique("p"),
      description: "d",
      pxeEnabled: false,
      localLinkConnection: link,
      isSmartnic: true,
      vendor: "v",
    },
    { ...both, address: member, mode: "802.3ad", properties: { miimon: 1 }, standalonePortsSupported: false },
  );
  await up({}, {});
  expect(await seen()).toEqual(before);
});

test("a deploy interface that Ironic detected is no difference", async () => {
  const { node: declare, deployment, api, proxy } = await site({ ironic });
  const [node, inputs] = [declare(), { ...FAKE, deployInterface: "autodetect" }];
  await node.up(inputs);
  await deployment().up({ node: node.id, image: IMAGE });
  expect((await api.node(node.id)).deploy_interface).toBe("fake");
  await node.refresh();
  expect(await node.diff(inputs)).toEqual([]);
  proxy.reset();
  await node.up({ ...inputs, description: "edited" });
  expect(proxy.writes.flatMap(({ json }) => json.map(({ path }) => path))).toEqual(["/description"]);
});

test("a new scheme changes how the node boots, and a new driver keeps what does not depend on the BMC", async () => {
  const { node: declare, byHand, api } = await site({ ironic });
  const bmc = await deadBmc();
  const found = await byHand({ driver: "ipmi", deploy_interface: "ramdisk", boot_interface: "pxe" });
  const node = declare(found.name);
  await node.up({ bmc: bmc("ipmi") });
  await node.up({ bmc: bmc("redfish") });
  const redfish = { driver: "redfish", power_interface: "redfish", deploy_interface: "ramdisk" };
  expect(await api.node(node.id)).toMatchObject({ ...redfish, boot_interface: "pxe", raid_interface: "redfish" });
  await node.up({ bmc: bmc("redfish-virtualmedia") });
  expect(await api.node(node.id)).toMatchObject({ ...redfish, boot_interface: "redfish-virtual-media" });
  await node.up({ bmc: bmc("redfish") });
  expect((await api.node(node.id)).boot_interface).toBe("ipxe");

  node.forget();
  expect(await node.preview({ bmc: bmc("redfish-virtualmedia") })).toMatch(/boots by "ipxe".*bootInterface/);
});

test("software RAID takes the agent's interface, and erases partition tables before it builds", async () => {
  const { node: declare, api, proxy } = await site({ ironic });
  const [node, bmc] = [declare(), (await deadBmc())("redfish")];
  await node.up({ bmc, provisionState: "enroll" });
  await forceNode(ironic, node.id, { provision_state: "manageable" });
  const inputs = { bmc, provisionState: "manageable", raid: MIRROR };
  await expect(node.preview({ ...inputs, raidInterface: "redfish" })).rejects.toThrow(/raidInterface "agent"/);
  await expect(node.up(inputs)).rejects.toThrow(/cleaning failed/);
  expect((await api.node(node.id)).raid_interface).toBe("agent");
  const { clean_steps } = proxy.writes.find(({ json }) => json?.target === "clean").json;
  expect(clean_steps.map(({ step }) => step)).toEqual([
    "delete_configuration",
    "erase_devices_metadata",
    "create_configuration",
  ]);
});

test("a setting that no interface of the node can apply fails the preview, naming the interface", async () => {
  const { node: declare } = await site({ ironic: lab.ironic });
  const bmc = (await deadBmc())("redfish");
  await expect(declare().preview({ bmc, raid: MIRROR })).rejects.toThrow(
    /raidInterface "agent", which this Ironic has not/,
  );
  await expect(declare().preview({ ...FAKE, biosInterface: "no-bios", bios: { A: 1 } })).rejects.toThrow(
    /biosInterface/,
  );
});

test("a root device hint that a cleaning drops is put back", async () => {
  const { node: declare, api, proxy } = await site({ ironic });
  const node = declare();
  const drop = () => api.patch(`/v1/nodes/${node.name}`, [{ op: "remove", path: "/properties/root_device" }]);
  const { hits } = proxy.inject({ at: ({ json }) => json?.target === "clean", before: drop });
  await node.up({ ...HERE, provisionState: "manageable", bios: { A: "1" }, rootDevice: { name: "/dev/md0" } });
  expect(hits).toHaveLength(1);
  expect((await api.node(node.id)).properties.root_device).toEqual({ name: "/dev/md0" });
});

test("a named port keeps its UUID under a new MAC, and two ports can trade names", async () => {
  const { node: declare, api } = await site({ ironic });
  const node = declare();
  const [a, b, macs] = [unique("a"), unique("b"), [uniqueMac(), uniqueMac(), uniqueMac()]];
  const up = (...ports) =>
    node.up({ ...FAKE, provisionState: "enroll", ports: ports.map(([name, address]) => ({ name, address })) });
  await up([a, macs[0]], [b, macs[1]]);
  const { uuid } = await api.get(`/v1/ports/${a}`);
  await up([a, macs[2]], [b, macs[1]]);
  expect(await api.get(`/v1/ports/${a}`)).toMatchObject({ uuid, address: macs[2] });
  await up([b, macs[2]], [a, macs[1]]);
  expect(await api.get(`/v1/ports/${b}`)).toMatchObject({ uuid, address: macs[2] });
  expect(await api.ports(node.id)).toHaveLength(2);
});

test("an edit that Ironic never takes on a deployed node fails the preview, and one that waits for a re-image says so", async () => {
  const { node: declare, api } = await site({ ironic });
  const [node, inputs] = [declare(), { ...HERE, resourceClass: "small" }];
  await node.up(inputs);
  await api.provision(node.id, "active");
  await expect(node.preview({ ...inputs, resourceClass: "large" })).rejects.toThrow(/is deployed.*resourceClass/);
  expect(await node.preview({ ...inputs, bootMode: "uefi" })).toMatch(
    /bootMode reaches the machine at its next re-image/,
  );
});

test("fast track is set before the first verb, and the output says when it is lost", async () => {
  const { node: declare, deployment: declareDeployment, api, proxy } = await site({ ironic });
  const [node, deployment] = [declare(), declareDeployment()];
  await node.up({ ...HERE, fastTrack: true, inspect: true });
  expect(proxy.writes[0].json.driver_info).toEqual({ fast_track: true });
  expect(node.messages).toEqual([expect.stringContaining("automated cleaning ran")]);
  await api.put(`/v1/nodes/${node.id}/states/power`, { target: "power off" });
  await api.waitFor(node.id, ({ power_state, reservation }) => power_state === "power off" && !reservation);
  await deployment.up({ node: node.id, image: IMAGE });
  expect(deployment.messages.join()).toMatch(/Fast track was lost.*powered off/);
});
