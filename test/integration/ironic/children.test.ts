// Ironic powers a node's children off with it, so a plan names those that run something.
import { expect, test } from "vitest";
import { forceNode } from "../../../tools/lab/ironic-states";
import { lab } from "../../../tools/lab/shared";
import { IMAGE, site } from "./support";

const rows = (effects) => effects.map(({ harm, action, object }) => `${harm} ${action} ${object.name}`);

async function family() {
  const context = await site();
  const on = async (fields, state) => {
    const node = await context.byHand(fields, state);
    await forceNode(lab.ironic, node.uuid, { power_state: "power on" });
    return node;
  };
  const parent = await on({}, "available");
  const childOf = ({ uuid }, fields = {}, state = "active") => on({ parent_node: uuid, ...fields }, state);
  return { ...context, parent, childOf };
}

test("powering off an idle parent names its running child and grandchild, and needs a plan that does", async () => {
  const { stack, api, parent, childOf, node: declare, powerActions } = await family();
  const child = await childOf(parent);
  const grandchild = await childOf(child);
  await childOf(parent, { driver_info: { has_dedicated_power_supply: true } });
  await childOf(parent, {}, "available");
  const node = declare(parent.name);
  await node.up({});
  const off = { powerState: "off" };
  const plan = await stack.plan(() => node.preview(off));
  expect(rows(plan.filter(({ harm }) => harm !== "none"))).toEqual(
    [child, grandchild].map(({ name }) => `interrupt power off ${name}`),
  );
  expect(node.messages.join()).toContain(`will power off node ${child.name} with its parent node ${parent.name}`);

  stack.config.requirePlan = true;
  await expect(node.up(off)).rejects.toThrow(`Refused to power off node ${child.name}`);
  expect(powerActions()).toEqual([]);
  stack.bind(plan);
  await node.up(off);
  expect((await api.node(grandchild.uuid)).power_state).toBe("power off");
});

test("a deploy, a re-image and an undeploy of a parent name the child too", async () => {
  const { stack, parent, childOf, deployment: declare } = await family();
  const child = await childOf(parent);
  const [deployment, inputs] = [declare(), { node: parent.uuid, image: IMAGE }];
  const beside = (action) => [`erase ${action} ${parent.name}`, `interrupt power off ${child.name}`];
  expect(rows(await stack.plan(() => deployment.preview(inputs)))).toEqual(beside("deploy"));
  await deployment.up(inputs);
  expect(rows(await stack.plan(() => deployment.preview({ ...inputs, rebuildTrigger: 1 })))).toEqual(
    beside("re-image"),
  );
  expect(rows(await stack.plan(async () => deployment.planRemoval()))).toEqual(beside("undeploy"));
});

test("a child that begins to run after the plan was made stops the call", async () => {
  const { stack, proxy, parent, childOf, deployment: declare, verbs } = await family();
  const child = await childOf(parent, {}, "available");
  const [deployment, inputs] = [declare(), { node: parent.uuid, image: IMAGE }];
  stack.bind(await stack.plan(() => deployment.preview(inputs)));
  const start = () => forceNode(lab.ironic, child.uuid, { provision_state: "active" });
  proxy.inject({ at: ({ method }) => method === "PATCH", before: start });
  await expect(deployment.up(inputs)).rejects.toThrow(`Refused to power off node ${child.name}`);
  expect(verbs()).toEqual([]);
});
