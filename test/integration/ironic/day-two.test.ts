import { expect, test } from "vitest";
import { uniqueMac } from "../../../tools/lab/shared";
import { FAKE, IMAGE, OTHER_IMAGE, site } from "./support";

async function running(nodeInputs = {}, options = {}) {
  const context = await site(options);
  const [node, deployment] = [context.node(), context.deployment()];
  await node.up({ ...FAKE, ...nodeInputs });
  await deployment.up({ node: node.id, image: IMAGE });
  context.proxy.reset();
  return { ...context, node, deployment, seen: () => context.api.node(node.id) };
}

test("power follows powerState, is put right after a refresh, and is left alone once unset", async () => {
  const { node, api, seen, powerActions } = await running({ powerState: "on" });
  expect(await node.preview({ ...FAKE, powerState: "off" })).toMatch(/will power off/);
  await node.up({ ...FAKE, powerState: "power off" });
  await api.put(`/v1/nodes/${node.id}/states/power`, { target: "power on" });
  await api.waitFor(node.id, ({ power_state }) => power_state === "power on");
  await node.refresh();
  expect(await node.diff({ ...FAKE, powerState: "off" })).toEqual(["powerState"]);
  await node.up(FAKE);
  expect((await seen()).power_state).toBe("power on");
  expect(powerActions()).toEqual(["power off"]);
});

test("rebootTrigger reboots once for each change, even if the run dies just after asking", async () => {
  const { node, stack, proxy, powerActions } = await running({ rebootTrigger: "a" });
  const inputs = { ...FAKE, rebootTrigger: "b" };
  expect(await node.preview(inputs)).toMatch(/will reboot/);
  proxy.inject({ at: ({ json }) => json?.target === "rebooting", after: () => stack.kill() });
  await expect(node.up(inputs)).rejects.toThrow(/killed/);
  await node.up(inputs);
  node.forget();
  await node.up({ ...FAKE, rebootTrigger: "lost state" });
  expect(powerActions()).toEqual(["rebooting"]);
  await node.up({ ...FAKE, rebootTrigger: "c" });
  expect(powerActions()).toHaveLength(2);
});

test("inspectTrigger inspects an idle node again and returns it, and is refused on a deployed one", async () => {
  const { node, deployment, verbs, seen } = await running({ inspect: true });
  const inputs = { ...FAKE, inspect: true, inspectTrigger: 1 };
  await expect(node.preview(inputs)).rejects.toThrow(/is deployed, and inspectTrigger/);
  await deployment.destroy();
  expect(await node.preview(inputs)).toMatch(/will inspect.*\nwill clean/);
  await node.up(inputs);
  await node.up({ ...inputs, description: "no second inspection" });
  expect(verbs()).toEqual(["deleted", "manage", "inspect", "provide"]);
  expect((await seen()).provision_state).toBe("available");
});

test("maintenance is set with its reason, cleared, and not managed when unset", async () => {
  const { node, api, seen } = await running();
  await node.up({ ...FAKE, maintenance: true, maintenanceReason: "new DIMM" });
  expect(await seen()).toMatchObject({ maintenance: true, maintenance_reason: "new DIMM" });
  await node.up({ ...FAKE, maintenance: false });
  expect((await seen()).maintenance).toBe(false);
  await api.put(`/v1/nodes/${node.id}/maintenance`, { reason: "an operator's" });
  await node.up({ ...FAKE, extra: { edited: true } });
  await node.refresh();
  expect(await node.diff({ ...FAKE, extra: { edited: true } })).toEqual([]);
  expect(await seen()).toMatchObject({
    maintenance: true,
    maintenance_reason: "an operator's",
    extra: { edited: true },
  });
});

test("a node declared protected becomes so once deployed, and then blocks re-image and destroy", async () => {
  const inputs = { protected: true, protectedReason: "the database" };
  const { node, deployment, seen, proxy } = await running(inputs);
  expect(await seen()).toMatchObject({ protected: true, protected_reason: "the database" });
  await node.refresh();
  expect(await node.diff({ ...FAKE, ...inputs })).toEqual([]);
  await expect(deployment.up({ node: node.id, image: OTHER_IMAGE, onChange: "rebuild" })).rejects.toThrow(
    /protected \(the database\)/,
  );
  for (const resource of [deployment, node])
    await expect(resource.destroy()).rejects.toThrow(/protected \(the database\)/);
  expect(proxy.writes).toEqual([]);
  await node.up({ ...FAKE, protected: false });
  await deployment.destroy();
  expect((await seen()).provision_state).toBe("available");
});

test("a retired node ends in manageable, and returns when that is lifted", async () => {
  const { node, deployment, seen } = await running();
  const retired = { ...FAKE, retired: true, retiredReason: "old" };
  await node.up(retired);
  await deployment.destroy();
  await node.refresh();
  expect(await node.diff(retired)).toEqual([]);
  expect(await seen()).toMatchObject({ provision_state: "manageable", retired_reason: "old" });
  await node.up({ ...FAKE, retired: false });
  expect((await seen()).provision_state).toBe("available");
  await node.up(retired);
  expect(await seen()).toMatchObject({ provision_state: "manageable", retired: true });
});

test("an edit that needs maintenance is refused until allowed, and the flag is cleared even after a death", async () => {
  const { node, stack, proxy, seen } = await running();
  const inputs = { ...FAKE, inspectInterface: "no-inspect" };
  await expect(node.preview(inputs)).rejects.toThrow(/inspectInterface.*maintenanceForUpdates: true/);
  const allowed = { ...inputs, maintenanceForUpdates: true };
  expect(await node.preview(allowed)).toMatch(/will put node .* in maintenance/);
  proxy.inject({ at: ({ method }) => method === "PATCH", after: () => stack.kill() });
  await expect(node.up(allowed)).rejects.toThrow(/killed/);
  expect((await seen()).maintenance).toBe(true);
  await node.up(allowed);
  expect(await seen()).toMatchObject({ maintenance: false, inspect_interface: "no-inspect" });

  await expect(node.up({ ...allowed, inspectInterface: "no-such" })).rejects.toThrow(/no-such/);
  expect((await seen()).maintenance).toBe(false);
});

test("ports of one node share its leave to use maintenance", async () => {
  const { node, stack, api, seen } = await running({ maintenanceForUpdates: true });
  const ports = [0, 1].map(() => ({
    port: stack.resource("ironic:Port"),
    inputs: { node: node.id, address: uniqueMac() },
  }));
  for (const more of [{}, { pxeEnabled: false }])
    await stack.run(() => Promise.all(ports.map(({ port, inputs }) => port.up({ ...inputs, ...more }))));
  expect((await api.ports(node.id)).map(({ pxe_enabled }) => pxe_enabled)).toEqual([false, false]);
  expect((await seen()).maintenance).toBe(false);
});

test("maxWipesPerRun fails a preview with the whole list, and an up never passes it", async () => {
  const { stack, byHand, deployment: declare, verbs } = await site();
  const nodes = await Promise.all([0, 1, 2].map(() => byHand({}, "available")));
  const deployments = nodes.map(declare);
  const all = (step, more) =>
    stack.run(() =>
      Promise.allSettled(
        deployments.map((deployment, index) => deployment[step]({ node: nodes[index].uuid, image: IMAGE, ...more })),
      ),
    );
  const errors = (results) => results.flatMap(({ reason }) => reason?.message ?? []);
  expect(errors(await all("up"))).toEqual([]);
  stack.config.maxWipesPerRun = "2";

  const edit = { image: OTHER_IMAGE, onChange: "rebuild" };
  const [refusal, ...others] = errors(await all("preview", edit));
  expect(others).toEqual([]);
  for (const text of ["3 machines", "maxWipesPerRun is 2", ...nodes.map(({ name }) => name)])
    expect(refusal).toContain(text);
  expect(errors(await all("up", edit))).toEqual([expect.stringContaining("maxWipesPerRun is 2")]);
  expect(verbs().filter((verb) => verb === "rebuild")).toHaveLength(2);
});
