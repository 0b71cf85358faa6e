// The recipes of docs/troubleshooting/repairs.md, at the handlers. test/slow/repairs.test.ts follows each with the real CLI.
import { expect, test } from "vitest";
import { createStack } from "../../../tools/lab/handlers";
import { forceNode } from "../../../tools/lab/ironic-states";
import { lab, uniqueMac } from "../../../tools/lab/shared";
import { FAKE, IMAGE, site } from "./support";

const DEAD_BMC = { maintenance: 1, fault: "power failure", maintenance_reason: "During sync_power_state, max retries" };

async function machine(more = {}) {
  const context = await site();
  const [node, deployment] = [context.node(), context.deployment()];
  const inputs = { ...FAKE, ports: [{ address: uniqueMac() }], ...more };
  await node.up(inputs);
  const running = { node: node.id, image: IMAGE };
  await deployment.up(running);
  context.proxy.reset();
  return { ...context, declare: context.node, uuid: node.id, node, deployment, inputs, running };
}

test("a new NIC takes the old one's place on a running machine", async () => {
  const { node, inputs, api, verbs, powerActions } = await machine();
  const ports = [{ address: uniqueMac() }];
  await node.up({ ...inputs, ports });
  expect(node.messages.join()).toContain("assumed to be those of a new NIC or board, and the disks are kept");
  expect([await api.ports(node.id), verbs(), powerActions()]).toMatchObject([ports, [], []]);
});

test.for([
  ["has a dead BMC", DEAD_BMC],
  ["failed to tear down", { provision_state: "error" }],
  ["waits for an agent that never calls", { provision_state: "clean wait", target_provision_state: "available" }],
])("a machine that %s is written off with no other naming, and nothing is sent to it", async ([, columns]) => {
  const { stack, node, deployment, uuid, api, verbs } = await machine();
  await forceNode(lab.ironic, uuid, columns);
  stack.config.writeOff = [uuid.toUpperCase()];
  const effects = await stack.plan(() => [deployment, node].map((one) => one.planRemoval()));
  expect(effects).toMatchObject([{ harm: "none", action: "unregister" }]);
  for (const resource of [deployment, node]) await resource.remove();
  expect(node.messages.join()).toContain("were not cleaned");
  expect([await api.node(uuid), verbs()]).toEqual([undefined, []]);
});

test("the destroy of a machine with a dead BMC says how to write it off, which takes a UUID and respects protection", async () => {
  const { stack, node, deployment, uuid } = await machine({ protected: true });
  stack.config.writeOff = [node.name];
  await expect(deployment.destroy()).rejects.toThrow(/writeOff.*must be a node's UUID/);
  stack.config.writeOff = [uuid];
  await expect(deployment.destroy()).rejects.toThrow(/it is protected/);
  delete stack.config.writeOff;
  await forceNode(lab.ironic, uuid, { ...DEAD_BMC, protected: 0 });
  await expect(deployment.destroy()).rejects.toThrow(`add "${uuid}" to the list baremetal:writeOff`);
});

test("a spare takes the name of an adopted machine that is written off, and gets its settings", async () => {
  const { stack, node: declare, byHand, api } = await site();
  const old = await byHand({}, "active");
  const [node, spare, ports] = [declare(old.name), declare(), [{ address: uniqueMac() }]];
  await node.up({});
  await spare.up({ ...FAKE, ports });
  await expect(node.preview({ ports })).rejects.toThrow(`set spare: "${spare.name}"`);
  const inputs = { ports, spare: spare.name, bios: { Turbo: "Off" } };
  await expect(node.preview(inputs)).rejects.toThrow(/cannot take the name.*does not delete that node/);

  stack.config.writeOff = [old.uuid];
  await expect(node.preview({ ...inputs, uuid: old.uuid })).rejects.toThrow(/still describes the machine/);
  const busy = await byHand({}, "active");
  await expect(node.preview({ ...inputs, spare: busy.name })).rejects.toThrow(/may run something/);
  expect(await node.preview(inputs)).toContain(`will adopt node ${spare.name}`);
  expect(await node.up(inputs)).toBe("replace");
  await spare.remove();
  expect([(await api.node(old.name)).uuid, await api.node(old.uuid)]).toEqual([node.id, undefined]);
  expect((await api.get(`/v1/nodes/${node.id}/bios`)).bios).toMatchObject([{ value: "Off" }]);

  node.forget();
  await node.up(inputs);
  expect(await node.up({ ...inputs, spare: undefined })).toBe("update");
});

test("a running machine is renamed as its error says", async () => {
  const { stack, declare, node, deployment, uuid, inputs, running, api, verbs } = await machine();
  const renamed = declare();
  await expect(renamed.preview(inputs)).rejects.toThrow(
    `To rename the node, with no reboot, also give its Node uuid: "${uuid}"`,
  );
  await renamed.up({ ...inputs, uuid });
  await stack.resource("ironic:Deployment").up(running);
  for (const resource of [deployment, node]) await resource.remove();
  expect([await api.node(uuid), verbs()]).toMatchObject([{ name: renamed.name, provision_state: "active" }, []]);
});

test("the takeover of a running machine's Node speaks of its deployment, and with both the old stack lets go", async () => {
  const { stack, node, deployment, uuid, inputs, running, proxy, api, verbs } = await machine();
  const second = createStack({ ironicEndpoint: proxy.endpoint });
  const taken = second.resource("ironic:Node", node.name);
  await expect(taken.preview(inputs)).rejects.toThrow(/set that on its Deployment too/);
  await taken.up({ ...inputs, adopt: "always" });
  expect(taken.messages.join()).toContain(`its deployment belongs to ${stack.owner}`);
  await second.resource("ironic:Deployment").up({ ...running, adopt: "always" });
  await stack.destroy(deployment, node);
  expect([(await api.node(uuid)).provision_state, verbs()]).toEqual(["active", []]);
});
