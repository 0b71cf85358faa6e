import { expect, test } from "vitest";
import { forceNode } from "../../../tools/lab/ironic-states";
import { lab, unique, uniqueMac } from "../../../tools/lab/shared";
import { FAKE, IMAGE, site } from "./support";

const harms = (effects) => effects.filter(({ harm }) => harm !== "none").map(({ harm, action }) => `${harm} ${action}`);
const layout = (raidLevel) => ({ logicalDisks: [{ raidLevel, sizeGb: "MAX" }] });

async function machine(inputs = {}) {
  const context = await site();
  const [node, deployment] = [context.node(), context.deployment()];
  await node.up({ ...FAKE, ...inputs });
  await deployment.up({ node: node.id, image: IMAGE });
  context.proxy.reset();
  return { ...context, node, deployment };
}

test("deleting a Node never erases a Deployment that was kept, whatever its onDelete", async () => {
  const { stack, node, deployment, api, verbs } = await machine({ onDelete: "undeploy" });
  await expect(node.destroy()).rejects.toThrow(/its Deployment .* was kept/);
  await node.up(FAKE);
  await expect(node.destroy()).rejects.toThrow(/its Deployment .* was kept/);
  expect(harms(await stack.plan(node.planRemoval))).toEqual([]);
  expect(harms(await stack.plan(() => [node.planRemoval(), deployment.planRemoval()]))).toEqual(["erase undeploy"]);
  expect(verbs()).toEqual([]);
  expect((await api.node(node.id)).provision_state).toBe("active");
});

test("a deployment that a killed run never recorded goes with its Node", async () => {
  const { stack, node: declare, deployment, proxy, api } = await site();
  const node = declare();
  await node.up(FAKE);
  proxy.inject({ at: ({ json }) => json?.target === "active", after: () => stack.kill() });
  await expect(deployment().up({ node: node.id, image: IMAGE })).rejects.toThrow(/killed/);
  await api.waitFor(node.id, "active");
  const effects = await stack.plan(node.planRemoval);
  expect(harms(effects)).toEqual(["erase undeploy"]);
  stack.bind(effects);
  await node.destroy();
  expect(await api.node(node.name)).toBeUndefined();
});

test("alreadyDeployed keeps a node from all cleaning and inspection, until it is set to false", async () => {
  const { stack, node: declare, verbs } = await site();
  const [node, inputs] = [declare(), { ...FAKE, inspect: true, bios: { A: "1" } }];
  expect(await stack.plan(() => node.preview({ ...inputs, alreadyDeployed: true }))).toEqual([]);
  await node.up({ ...inputs, alreadyDeployed: true });
  await node.up(inputs);
  await node.refresh();
  expect(await node.diff(inputs)).toEqual([]);
  node.forget();
  await node.up({ ...inputs, provisionState: "available" });
  expect(verbs()).toEqual([]);
  await node.up({ ...inputs, alreadyDeployed: false });
  expect(verbs()).toEqual(["manage", "clean", "inspect", "provide"]);
});

test("alreadyDeployed on the Deployment alone fails the preview of a Node that would be cleaned", async () => {
  const { stack, node: declare, deployment } = await site();
  const preview = (more) =>
    stack.run(async () => {
      const node = declare();
      await node.preview({ ...FAKE, ...more });
      await deployment().preview({ node: node.name, alreadyDeployed: true });
    });
  await expect(preview({})).rejects.toThrow(/Give its Node alreadyDeployed/);
  await preview({ alreadyDeployed: true });
  await preview({ provisionState: "manageable" });
});

test("a machine that runs under another node is known by its BMC, however that is spelt", async () => {
  const { node: declare, byHand, proxy } = await site();
  const host = `${unique("bmc")}.example`;
  const driver_info = { redfish_address: host.toUpperCase(), redfish_system_id: "/redfish/v1/Systems/1/" };
  const running = await byHand({ driver_info }, "active");
  const at = (address) => ({ ...FAKE, bmc: { address }, ports: [{ address: uniqueMac() }] });
  for (const address of [
    `redfish-virtualmedia://${host}:443/redfish/v1/Systems/1`,
    `redfish://${host}`,
    `ipmi://${host}`,
  ])
    await expect(declare().up(at(address))).rejects.toThrow(`that of node ${running.name}`);
  expect(proxy.writes).toEqual([]);

  const neighbour = declare();
  await neighbour.up({ ...at(`redfish://${host}/redfish/v1/Systems/2`), provisionState: "enroll" });
  await expect(neighbour.preview(at(`redfish://${host}/redfish/v1/Systems/1`))).rejects.toThrow(running.name);
});

test("a deployed node that Ironic lost stays in state, is enrolled again uncleaned, and can be recorded", async () => {
  const inputs = { ...FAKE, provisionState: "available", inspect: true, ports: [{ address: uniqueMac() }] };
  const { stack, node, deployment, api, verbs } = await machine(inputs);
  const { id } = node;
  await api.removeNode(id);
  expect([await node.refresh(), await deployment.refresh()]).toEqual([true, true]);
  expect(await stack.plan(() => node.preview(inputs))).toEqual([]);
  await node.up(inputs);
  expect(node.messages.join()).toMatch(/alreadyDeployed.*rebuildTrigger/);
  await node.refresh();
  expect(await node.diff(inputs)).toEqual([]);
  await node.up({ ...inputs, description: "an edit" });
  expect(verbs()).toEqual([]);
  expect(await api.ports(id)).toHaveLength(1);

  await deployment.up({ node: id, image: IMAGE, alreadyDeployed: true });
  expect(verbs()).toEqual(["manage", "adopt"]);
});

test("an adopted node that was never cleaned is lost too, and destroying a lost one warns", async () => {
  const { node: declare, byHand, api } = await site();
  const [idle, running] = await Promise.all([byHand({}, "manageable"), byHand({}, "active")]);
  const [adopted, imported] = [declare(idle.name), declare()];
  await adopted.up(FAKE);
  await imported.import(running.uuid);
  for (const { uuid } of [idle, running]) await api.removeNode(uuid);
  expect(await adopted.refresh()).toBe(true);
  await adopted.up(FAKE);
  expect((await api.node(idle.uuid)).provision_state).toBe("enroll");
  await imported.destroy();
  expect(imported.messages.join()).toMatch(/No disk was cleaned/);
});

test("a preview that cannot see the node says that it may be cleaned", async () => {
  const { stack, node: declare } = await site();
  const UNKNOWN = "04da6b54-80e4-46f7-96ec-b56ff0331ba9";
  expect(await declare().preview({ ...FAKE, name: UNKNOWN })).toMatch(/may clean .*name is not known yet/);
  expect(await declare().preview({ ...FAKE, name: UNKNOWN, provisionState: "manageable" })).toBe("");
  expect(await declare().preview({ ...FAKE, provisionState: "manageable", raid: UNKNOWN })).toMatch(/may clean/);
  stack.config.maxWipesPerRun = 0;
  await expect(declare().preview({ ...FAKE, name: UNKNOWN })).rejects.toThrow(/maxWipesPerRun is 0/);
});

test("settings that an adoption spared are spared by every rerun, until they are edited", async () => {
  const { node: declare, byHand, verbs } = await site();
  const node = declare((await byHand({}, "available")).name);
  const inputs = { bios: { A: "1" }, raid: layout("1") };
  await node.up(inputs);
  await node.refresh();
  expect(await node.diff(inputs)).toEqual([]);
  expect(node.outputs.pendingSettings).toEqual(["raid", "bios"]);
  await node.up({ ...inputs, description: "an edit" });
  node.forget();
  await node.up(inputs);
  expect(verbs()).toEqual([]);
  await node.up({ ...inputs, bios: { A: "2" } });
  await node.refresh();
  expect(await node.diff({ ...inputs, bios: { A: "2" } })).toEqual([]);
  expect(verbs()).toEqual(["manage", "clean", "provide"]);
  expect(node.outputs.pendingSettings).toEqual(["raid"]);
});

test("a RAID edit that failed before any step, and is taken back, leaves the array", async () => {
  const { stack, node: declare, api, proxy, verbs } = await site();
  const node = declare();
  const base = { ...FAKE, provisionState: "manageable" };
  const built = { logical_disks: [{ raid_level: "1", size_gb: "MAX" }] };
  await node.up(base);
  await forceNode(lab.ironic, node.id, {
    raid_config: JSON.stringify(built),
    target_raid_config: JSON.stringify(built),
  });
  await node.up({ ...base, raid: layout("1") });
  // The fake RAID interface has no clean steps, so Ironic refuses them all before it runs one.
  await expect(node.up({ ...base, raid: layout("5") })).rejects.toThrow(/cleaning failed/);
  proxy.reset();
  expect(await stack.plan(() => node.preview({ ...base, raid: layout("1") }))).toEqual([]);
  await node.up({ ...base, raid: layout("1") });
  expect(verbs()).toEqual(["manage"]);
  expect((await api.node(node.id)).target_raid_config).toEqual(built);
});

test("cleanSteps run once for each change, as an erase that a plan must list", async () => {
  const { stack, node: declare, verbs } = await site();
  const node = declare();
  const inputs = (step) => ({
    ...FAKE,
    provisionState: "manageable",
    cleanSteps: [{ interface: "bios", step: "factory_reset" }, step],
  });
  const first = inputs({ interface: "vendor", step: "log_passthrough" });
  stack.config.requirePlan = true;
  await expect(node.up(first)).rejects.toThrow(/Refused to clean/);
  stack.bind(await stack.plan(() => node.preview(first)));
  await node.up(first);
  node.forget();
  await node.up(first);
  expect(verbs()).toEqual(["manage", "clean"]);
});

test("a node that is declared off ends off, though a deploy powers it on", async () => {
  const { node, api } = await machine({ powerState: "off" });
  expect(await api.node(node.id)).toMatchObject({ provision_state: "active", power_state: "power off" });
});
