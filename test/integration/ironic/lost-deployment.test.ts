// Ironic forgets a machine that goes on running.
import { expect, test } from "vitest";
import { FAKE, IMAGE, site, siteOnOwnIronic } from "./support";

async function lose({ allocated = false } = {}) {
  const context = await (allocated ? siteOnOwnIronic() : site());
  const { stack, api, proxy } = context;
  const [node, allocation, deployment] = [context.node(), stack.resource("ironic:Allocation"), context.deployment()];
  const nodeInputs = { ...FAKE, resourceClass: node.name, ...(allocated && { powerState: "on" }) };
  const up = (more = {}) =>
    stack.run(async () => {
      await node.up(nodeInputs);
      if (allocated) await allocation.up({ resourceClass: node.name });
      await deployment.up({ node: allocated ? allocation.outputs.node : node.id, image: IMAGE, ...more });
    });
  await up();
  await api.removeNode(node.id);
  for (const resource of [node, deployment, ...(allocated ? [allocation] : [])])
    expect(await resource.refresh()).toBe(true);
  proxy.reset();
  await up();
  expect(context.verbs().filter((verb) => verb !== "manage")).toEqual([]);
  expect(deployment.messages.join()).toMatch(/alreadyDeployed.*rebuildTrigger.*remove the Deployment/);
  return { ...context, node, allocation, deployment, up };
}

test("alreadyDeployed records a lost machine, and its allocation gets the same node back", async () => {
  const { api, node, allocation, up, verbs } = await lose({ allocated: true });
  await up({ alreadyDeployed: true });
  await up({ alreadyDeployed: true });
  expect(verbs()).toEqual(["manage", "adopt"]);
  expect(await api.node(node.id)).toMatchObject({ provision_state: "active", allocation_uuid: allocation.id });
  expect(await allocation.diff({ resourceClass: node.name })).toEqual([]);
});

test("rebuildTrigger deploys a lost machine, as an erase", async () => {
  const { stack, node, deployment, up, verbs } = await lose();
  const plan = await stack.plan(() => deployment.preview({ node: node.id, image: IMAGE, rebuildTrigger: 1 }));
  expect(plan[0]).toMatchObject({ harm: "erase", because: ["rebuildTrigger"] });
  stack.bind(plan);
  await up({ rebuildTrigger: 1 });
  await up({ rebuildTrigger: 1 });
  expect(verbs()).toEqual(["manage", "provide", "active"]);
});

test("destroy forgets a lost machine, and warns that no disk was cleaned", async () => {
  const { node, deployment, verbs } = await lose();
  await deployment.destroy();
  expect(deployment.messages.join()).toMatch(/No disk was cleaned/);
  await node.destroy();
  expect(verbs()).not.toContain("provide");
});
