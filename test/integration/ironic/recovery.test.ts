import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { startIronic } from "../../../tools/lab/ironic";
import { forceNode } from "../../../tools/lab/ironic-states";
import { until } from "../../../tools/lab/process";
import { lab } from "../../../tools/lab/shared";
import { FAKE, IMAGE, site } from "./support";

async function ownIronic(options) {
  const ironic = await startIronic(options);
  onTestFinished(() => ironic.stop());
  return ironic;
}

test("an edit waits for a node that is locked", async () => {
  const { node: declare, api, proxy } = await site({ ironic: await ownIronic({ delays: { power: 2 } }) });
  const node = declare();
  await node.up({ ...FAKE, provisionState: "enroll" });
  await api.put(`/v1/nodes/${node.id}/states/power`, { target: "power on" });
  await node.up({ ...FAKE, provisionState: "enroll", extra: { rack: "r2" } });
  expect(proxy.writes.map(({ status }) => status)).toContain(409);
  expect((await api.node(node.id)).extra.rack).toBe("r2");
});

test("a timeout gives the state, and the next run joins the deployment under way", async () => {
  const {
    byHand,
    deployment: declare,
    stack,
    verbs,
  } = await site({ ironic: await ownIronic({ delays: { deploy: 5 } }) });
  const node = await byHand({}, "available");
  const [deployment, inputs] = [declare(), { node: node.uuid, image: IMAGE }];
  await expect(deployment.up(inputs, { timeoutSeconds: 4 })).rejects.toThrow(
    /Timed out after 4s: node .* is in state "deploying"/,
  );
  await deployment.refresh();
  expect(await deployment.up(inputs)).toBe("update");
  expect(deployment.outputs.currentProvisionState).toBe("active");
  expect(verbs()).toEqual(["active"]);
  expect(stack.log.join("\n")).toMatch(/"deploying", step deploy.deploy \(\d+s\)/);
});

test.for([
  ["an inspection", { inspectTrigger: 2 }],
  ["clean steps", { cleanSteps: [{ interface: "vendor", step: "log_passthrough" }] }],
])("the run after a kill waits for the cleaning that ends %s", async ([, edit]) => {
  const { node: declare, stack, proxy } = await site({ ironic: lab.slowIronic });
  const [node, inputs] = [declare(), { ...FAKE, inspectInterface: "fake", inspectTrigger: 1 }];
  await node.up(inputs);
  proxy.inject({ at: ({ json }) => json?.target === "provide", fault: "drop-reply", after: stack.kill });
  await expect(node.up({ ...inputs, ...edit })).rejects.toThrow();
  await node.up({ ...inputs, ...edit });
  expect(node.outputs.currentProvisionState).toBe("available");
});

test("a Node whose cleaning is stuck does not succeed in the run after its timeout", async () => {
  const { node: declare, api, proxy, verbs } = await site();
  const [node, cancel] = [declare(), new AbortController()];
  proxy.inject({ at: ({ json }) => json?.target === "provide", after: () => cancel.abort() });
  await expect(node.up(FAKE, { signal: cancel.signal })).rejects.toThrow("Cancelled");
  await api.waitFor(node.id, (seen) => seen.provision_state === "available" && !seen.reservation);
  await forceNode(lab.ironic, node.id, { provision_state: "clean wait", target_provision_state: "available" });
  await expect(node.up(FAKE, { timeoutSeconds: 2 })).rejects.toThrow("Timed out after 2s");
  await forceNode(lab.ironic, node.id, { provision_state: "available", target_provision_state: null });
  expect([await node.up(FAKE), await node.up(FAKE), verbs()]).toEqual(["update", "same", ["manage", "provide"]]);
});

test("a failed deployment is reported, and can be retried with its config drive or destroyed", async () => {
  const ironic = await ownIronic({ delays: { deploy: 2 } });
  const { stack, byHand, deployment: declare, api, proxy } = await site({ ironic });
  const nodes = await Promise.all([byHand({}, "available"), byHand({}, "available")]);
  const [retried, dropped] = [declare(), declare()];
  const networkData = { links: [], networks: [], services: [] };
  const inputs = nodes.map(({ uuid }) => ({ node: uuid, image: IMAGE, networkData }));
  const runs = stack.run(() =>
    Promise.allSettled([retried, dropped].map((deployment, index) => deployment.up(inputs[index]))),
  );
  const deploys = () => proxy.writes.filter(({ json, status }) => json.target === "active" && status === 202);
  await until("both deploy requests", () => deploys().length === 2);
  await ironic.restart();
  for (const run of await runs) expect(run.reason.message).toMatch(/deploying failed: .*conductor/i);

  // As a real driver's clean-up does, this erases last_error.
  await api.put(`/v1/nodes/${nodes[0].uuid}/states/power`, { target: "power off" });
  await api.waitFor(nodes[0].uuid, ({ last_error, target_power_state }) => !last_error && !target_power_state);
  await retried.up(inputs[0]);
  expect(retried.messages[0]).toMatch(/was left in state "deploy failed": .*conductor/i);
  await dropped.destroy();
  expect(await Promise.all(nodes.map(async ({ uuid }) => (await api.node(uuid)).provision_state))).toEqual([
    "active",
    "available",
  ]);
  expect(deploys().map(({ json }) => json.configdrive.network_data)).toEqual(Array(3).fill(networkData));
});

test("a conductor that is late is waited for, and a driver that never shows is an error that lists the others", async () => {
  const ironic = await ownIronic({ apiOnly: true });
  const { node: declare, proxy } = await site({ ironic });
  const node = declare();
  const run = node.up(FAKE);
  await until("a refused enrolment", () => proxy.writes.some(({ status }) => status >= 400));
  await ironic.startConductor();
  await run;
  expect(node.outputs.currentProvisionState).toBe("available");
  await expect(declare().up({ driver: "fake-hardwear" })).rejects.toThrow(
    /fake-hardwear.*has the drivers fake-hardware/s,
  );
});

test("an older Ironic gets its own version, and a newer field names the version that it needs", async () => {
  const { node: declare, proxy } = await site({ ironic: await ownIronic({ pinRelease: "2023.1" }) });
  const node = declare();
  await node.up(FAKE);
  expect(new Set(proxy.requests.slice(1).map(({ headers }) => headers["x-openstack-ironic-api-version"]))).toEqual(
    new Set(["1.82"]),
  );
  await expect(node.preview({ ...FAKE, disablePowerOff: true })).rejects.toThrow(
    /disablePowerOff needs Ironic API 1.95.*up to 1.82/,
  );
});

test("a request that Ironic will never accept is sent once, and fails in its words", async () => {
  const { node: declare, proxy } = await site();
  await expect(declare().up({ ...FAKE, inspectInterface: "no-such" })).rejects.toThrow(/no-such/);
  expect(proxy.writes).toHaveLength(1);
});

describe("deleting", () => {
  test("an operator's maintenance is respected, and ends nothing", async () => {
    const { node: declareNode, deployment: declare, api, proxy } = await site();
    const [node, deployment] = [declareNode(), declare()];
    await node.up(FAKE);
    await deployment.up({ node: node.id, image: IMAGE });
    await api.put(`/v1/nodes/${node.id}/maintenance`, { reason: "changing a fan" });
    proxy.reset();
    for (const resource of [deployment, node])
      await expect(resource.destroy()).rejects.toThrow(/in maintenance \(changing a fan\)/);
    expect(proxy.writes).toEqual([]);

    await api.delete(`/v1/nodes/${node.id}/maintenance`);
    for (const resource of [deployment, node]) await resource.destroy();
    expect(proxy.writes.filter(({ status }) => status < 300).map(({ method, json }) => json?.target ?? method)).toEqual(
      ["deleted", "DELETE"],
    );
  });

  test.each([
    ["undeploy", ["deleted"]],
    ["unregister", []],
  ])("a node that runs somebody's workload goes only with onDelete %s", async (onDelete, expected) => {
    const { node: declare, api, verbs } = await site();
    const node = declare();
    await node.up(FAKE);
    await api.provision(node.id, "active");
    await expect(node.destroy()).rejects.toThrow(/did not deploy/);
    await node.up({ ...FAKE, onDelete });
    await node.destroy();
    expect(verbs().slice(2)).toEqual(expected);
    expect(await api.node(node.name)).toBeUndefined();
  });

  test("an imported node and its deployment can be deleted side by side", async () => {
    const { stack, byHand, node: declareNode, deployment: declare, api, verbs } = await site();
    const { name } = await byHand({}, "active");
    const resources = [declareNode(name), declare()];
    for (const resource of resources) await resource.import(name);
    await stack.run(() => Promise.all(resources.map((resource) => resource.destroy())));
    expect(verbs()).toEqual(["deleted"]);
    expect(await api.node(name)).toBeUndefined();
  });

  test("a node in mid-transition is waited for", async () => {
    const { node: declare, api } = await site({ ironic: lab.slowIronic });
    const node = declare();
    await node.up({ ...FAKE, provisionState: "manageable" });
    await api.put(`/v1/nodes/${node.id}/states/provision`, { target: "inspect" });
    await node.destroy();
    expect(await api.node(node.name)).toBeUndefined();
  });
});

describe("with an agent that never calls back", () => {
  let ironic;
  beforeAll(async () => {
    ironic = await startIronic({
      config: {
        DEFAULT: { enabled_deploy_interfaces: "fake,direct", enabled_inspect_interfaces: "fake,agent,no-inspect" },
        inspector: { require_managed_boot: false },
        conductor: {
          clean_callback_timeout: 1,
          inspect_wait_timeout: 600,
          check_provision_state_interval: 1,
          allow_deleting_available_nodes: false,
        },
      },
    });
  });
  afterAll(() => ironic.stop());

  test("an undeploy whose cleaning fails is no success, until a later run has cleaned", async () => {
    const { node: declareNode, deployment: declare, api, powerActions } = await site({ ironic });
    const [node, deployment] = [declareNode(), declare()];
    await node.up(FAKE);
    await deployment.up({ node: node.id, image: IMAGE });
    await node.up({ ...FAKE, deployInterface: "direct", maintenanceForUpdates: true });
    for (const _ of ["first", "again"])
      await expect(deployment.destroy()).rejects.toThrow(
        /cleaning failed.*data may remain|cleaning failed.*Data may remain/s,
      );
    expect(await deployment.refresh()).toBe(true);

    await api.put(`/v1/nodes/${node.id}/maintenance`, {});
    await api.patch(`/v1/nodes/${node.id}`, [{ op: "add", path: "/deploy_interface", value: "fake" }]);
    await api.delete(`/v1/nodes/${node.id}/maintenance`);
    await deployment.destroy();
    expect(await api.node(node.id)).toMatchObject({ provision_state: "available", maintenance: false });
    expect((await api.node(node.id)).instance_info).toEqual({});
    expect(powerActions()).toEqual([]);

    // This site refuses to delete an available node.
    await node.destroy();
    expect(await api.node(node.name)).toBeUndefined();
  });

  test("a node that waits for inspection is deleted by aborting it", async () => {
    const { node: declare, stack, api, verbs } = await site({ ironic });
    const node = declare();
    const run = node.up({ ...FAKE, inspectInterface: "agent", inspect: true }).catch((error) => error);
    await api.waitFor(node.name, "inspect wait");
    stack.cancel();
    expect((await run).message).toMatch(/Cancelled/);
    await node.destroy();
    expect(verbs()).toEqual(["manage", "inspect", "abort", "manage"]);
    expect(await api.node(node.name)).toBeUndefined();
  });
});
