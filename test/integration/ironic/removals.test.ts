// A delete harms only where somebody has named it, and a destroy converges in any order.
import { expect, onTestFinished, test } from "vitest";
import { createStack } from "../../../tools/lab/handlers";
import { startHookServer } from "../../../tools/lab/hooks";
import { unique, uniqueMac } from "../../../tools/lab/shared";
import { deployedByHand, FAKE, IMAGE, site, siteOnOwnIronic } from "./support";

test("a machine that the program no longer declares is kept until baremetal:remove names it", async () => {
  const { stack, deployment, inputs, verbs } = await deployedByHand();
  await expect(deployment.remove()).rejects.toThrow(/erasing its disks.*nobody has named that removal/);
  stack.config.remove = JSON.stringify([`Node::${deployment.name}`]);
  await expect(deployment.remove()).rejects.toThrow("nobody has named");
  stack.config.remove = JSON.stringify([deployment.name]);
  await expect(deployment.preview(inputs)).rejects.toThrow("but the program still declares");
  expect(verbs()).toEqual(["active"]);
  await deployment.remove();
  expect(verbs()).toEqual(["active", "deleted"]);
});

test("taking a node out of Ironic must be named if it would be cleaned on its return", async () => {
  const { api, stack, byHand, node: declare } = await site();
  const [spared, imported, clean] = [declare(), declare(), declare()];
  await spared.up({ ...FAKE, alreadyDeployed: true });
  await spared.up(FAKE);
  await imported.import((await byHand({}, "manageable")).name);
  await clean.up(FAKE);
  await clean.remove();
  for (const node of [spared, imported]) await expect(node.remove()).rejects.toThrow(/unregister.*nobody has named/);

  const { id } = spared;
  stack.bind(await stack.plan(() => spared.planRemoval()));
  await expect(imported.remove()).rejects.toThrow("does not list");
  await spared.remove();
  expect(await api.node(id)).toBeUndefined();
});

test("a machine that Ironic has lost stays in state until its removal is named", async () => {
  const { api, node, deployment } = await deployedByHand();
  await api.removeNode(node.uuid);
  await expect(deployment.remove()).rejects.toThrow(/forget.*nobody has named/);
});

test("another stack's deployment that was imported is neither changed nor erased", async () => {
  const { api, proxy, node, deployment: theirs, inputs } = await deployedByHand();
  const deployment = createStack({ ironicEndpoint: proxy.endpoint }).resource("ironic:Deployment");
  const imported = await deployment.import(node.name);
  await expect(deployment.up({ ...imported, onChange: "defer" })).rejects.toThrow('adopt: "always"');
  await deployment.destroy();
  expect(deployment.messages.join()).toContain("only dropped from state");
  expect((await api.node(node.uuid)).provision_state).toBe("active");
  await theirs.up({ ...inputs, onChange: "defer" });
});

async function importedMachine() {
  const context = await siteOnOwnIronic();
  const { api, stack } = context;
  const fields = { resource_class: unique("class"), instance_info: { image_source: IMAGE.source } };
  const { uuid } = await context.byHand(fields, "manageable");
  const group = await api.post("/v1/portgroups", { node_uuid: uuid, name: unique("bond") });
  const port = await api.post("/v1/ports", { node_uuid: uuid, address: uniqueMac(), portgroup_uuid: group.uuid });
  for (const verb of ["provide", "active"]) await api.provision(uuid, verb);
  const allocation = await api.post("/v1/allocations", { node: uuid });
  const ids = { PortGroup: group.uuid, Node: uuid, Allocation: allocation.uuid, Port: port.uuid, Deployment: uuid };
  const resources = {};
  for (const [type, id] of Object.entries(ids)) {
    resources[type] = stack.resource(`ironic:${type}`);
    await resources[type].import(id);
  }
  return { ...context, uuid, resources };
}

test.for([
  "PortGroup Node Allocation Port Deployment",
  "Allocation Deployment Node PortGroup Port",
  "Node Deployment Port PortGroup Allocation",
])("one destroy removes an imported machine, one resource at a time in the order %s", async (order) => {
  const { api, stack, uuid, resources, verbs } = await importedMachine();
  await stack.destroy(...order.split(" ").map((type) => resources[type]));
  expect([await api.node(uuid), verbs()]).toEqual([undefined, ["deleted"]]);
  expect(stack.log.join()).not.toContain("No disk was cleaned");
});

test("the delete of a port succeeds if its node goes while it is retried", async () => {
  const { api, stack, proxy, byHand } = await site();
  const { uuid } = await byHand();
  const port = stack.resource("ironic:Port");
  await port.up({ node: uuid, address: uniqueMac() });
  const isDelete = ({ method }) => method === "DELETE";
  proxy.inject({ at: isDelete, fault: "503" });
  proxy.inject({
    at: (request) => isDelete(request) && proxy.requests.some(({ status }) => status === 503),
    before: () => api.removeNode(uuid),
  });
  await port.destroy();
  expect(proxy.requests.filter(isDelete).map(({ status }) => status)).toEqual([503, 404]);
});

test("the delete of an imported Node does not take a Deployment that is retained", async () => {
  const { stack, resources, verbs } = await importedMachine();
  resources.Deployment.retained = true;
  await expect(stack.destroy(resources.Node, resources.Deployment)).rejects.toThrow("was not deleted");
  expect(verbs()).toEqual([]);
});

test("a removal takes its turn and runs its drain, and a destroy does neither", async () => {
  const { stack, byHand, deployment: declare } = await site({ config: { allowRemovals: true } });
  const server = await startHookServer(() => undefined);
  onTestFinished(server.stop);
  const rollout = { group: unique("group"), ...server.hooks };
  const members = [declare(), declare(), declare()];
  for (const member of members) await member.up({ node: (await byHand({}, "available")).uuid, image: IMAGE, rollout });
  await stack.run(() => Promise.all(members.slice(1).map((member) => member.remove())));
  await members[0].destroy();
  expect(server.calls.map(({ hook }) => hook)).toEqual(["before", "after", "before", "after"]);
});
