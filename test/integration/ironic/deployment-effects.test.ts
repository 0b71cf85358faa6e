// A plan says what Ironic's verbs really do, and a run makes up for what they leave undone.
import { describe, expect, onTestFinished, test } from "vitest";
import { createStack } from "../../../tools/lab/handlers";
import { forceNode } from "../../../tools/lab/ironic-states";
import { lab, unique } from "../../../tools/lab/shared";
import { deployedByHand, FAKE, IMAGE, site } from "./support";

const removalOf = (stack, resource) => stack.plan(async () => resource.planRemoval());

describe("the plan of a re-image", () => {
  test("says that every disk is erased, by a step of the program or of a deploy template", async () => {
    const { stack, api, deployment, inputs } = await deployedByHand();
    const lost = async (more) =>
      (await stack.plan(() => deployment.preview({ ...inputs, rebuildTrigger: 1, ...more }))).map(
        ({ erases, keeps }) => [erases, keeps],
      );
    const erase = { interface: "deploy", step: "erase_devices_metadata", priority: 90 };
    const raid = { interface: "raid", step: "apply_configuration", args: {}, priority: 95 };
    const name = unique("custom").toUpperCase().replaceAll("-", "_");
    await api.post("/v1/deploy_templates", { name, steps: [raid] });
    onTestFinished(() => api.delete(`/v1/deploy_templates/${name}`));

    const rootOnly = [["its root disk", "its other disks"]];
    const all = (step) => [[`all its disks (by the deploy step ${step})`, undefined]];
    expect(await lost({ deploySteps: [erase] })).toEqual(all("erase_devices_metadata"));
    expect(await lost({ deploySteps: [{ ...erase, priority: 0 }] })).toEqual(rootOnly);
    expect(await lost({ instanceInfo: { traits: [name] } })).toEqual(all("apply_configuration"));
    expect(await lost({ instanceInfo: { traits: ["CUSTOM_NO_TEMPLATE"] } })).toEqual(rootOnly);
    expect(await lost({ image: undefined, liveIso: IMAGE.source })).toEqual([[expect.any(String), "its disks"]]);
  });

  test("names the disk that a changed rootDevice picks", async () => {
    const { stack, node: declare, deployment: deploy } = await site();
    const [node, deployment] = [declare(), deploy()];
    const both = (step, rootDevice, rebuildTrigger) =>
      stack.run(async () => {
        await node[step]({ ...FAKE, rootDevice });
        await deployment[step]({ node: node.id, image: IMAGE, rebuildTrigger });
      });
    const lost = async (rootDevice) => (await stack.plan(() => both("preview", rootDevice, 9)))[0].erases;
    await both("up", { serial: "S1" }, 1);
    expect(await lost({ serial: "S1" })).toBe("its root disk");
    expect(await lost(undefined)).toMatch(/^its smallest disk .*may be a data disk/);
    await both("up", { serial: "S2" }, 1);
    expect(await lost({ serial: "S2" })).toMatch(/^the disk with serial S2 .*may be a data disk/);
    await both("up", { serial: "S2" }, 2);
    expect(await lost({ serial: "S2" })).toBe("its root disk");
  });
});

describe("an undeploy", () => {
  test.for([
    ["service wait", "service_step"],
    ["wait call-back", "deploy_step"],
  ])('waits in "%s" for a flash that cannot be aborted', async ([provision_state, field]) => {
    const { stack, api, node, deployment, verbs } = await deployedByHand();
    const flash = JSON.stringify({ interface: "firmware", step: "update", abortable: false });
    await forceNode(lab.ironic, node.uuid, { provision_state, target_provision_state: "active", [field]: flash });
    const destroyed = deployment.destroy();
    await expect.poll(() => stack.log.join(), { timeout: 60_000 }).toContain("step firmware.update");
    expect(verbs()).toEqual(["active"]);
    await forceNode(lab.ironic, node.uuid, { provision_state: "active", target_provision_state: null, [field]: "{}" });
    await destroyed;
    expect((await api.node(node.uuid)).provision_state).toBe("available");
  });

  test("does not wait for a step that can be aborted", async () => {
    const { node, deployment, verbs } = await deployedByHand();
    const service_step = JSON.stringify({ interface: "deploy", step: "burnin_cpu", abortable: true });
    await forceNode(lab.ironic, node.uuid, { provision_state: "service wait", service_step });
    await deployment.destroy();
    expect(verbs()).toEqual(["active", "deleted"]);
  });

  test("with automatedClean: false says that the data stays, and a retired node rests in manageable", async () => {
    const { stack, api, node: declare, deployment: deploy } = await site();
    const [node, deployment] = [declare(), deploy()];
    await node.up({ ...FAKE, automatedClean: false });
    await deployment.up({ node: node.id, image: IMAGE });
    await node.up({ ...FAKE, automatedClean: false, retired: true });
    const [effect] = await removalOf(stack, deployment);
    expect([effect.harm, effect.erases, effect.keeps]).toEqual([
      "interrupt",
      undefined,
      expect.stringMatching(/stays/),
    ]);
    await expect(deployment.remove()).rejects.toThrow(/Refused to undeploy/);
    stack.bind([effect]);
    await deployment.remove();
    expect((await api.node(node.id)).provision_state).toBe("manageable");
  });
});

test("a plan that erases a machine names the other stack that owns its Node", async () => {
  const { stack, node, deployment, inputs } = await deployedByHand();
  const other = createStack({ ironicEndpoint: lab.ironic.endpoint });
  await other.resource("ironic:Node", node.name).up({});
  const named = `(its Node is owned by ${other.owner})`;
  expect(await removalOf(stack, deployment)).toMatchObject([
    { purpose: `since it was removed from the program ${named}` },
  ]);
  expect(await deployment.preview({ ...inputs, rebuildTrigger: 1 })).toContain(`the change to rebuildTrigger ${named}`);
});

describe("a mark with words that Ironic masks", () => {
  const owner = "site/secret-store";

  test("is found again with the state lost, and keeps its rollout group", async () => {
    const rollout = { group: unique("token-servers-100%"), skipReadyCheck: true };
    const { api, node, deployment, inputs, verbs } = await deployedByHand({ rollout }, { config: { owner } });
    expect(JSON.stringify((await api.node(node.uuid)).instance_info.pulumi_baremetal)).not.toContain("***");
    deployment.forget();
    await deployment.up(inputs);
    await deployment.destroy();
    expect(verbs()).toEqual(["active", "deleted"]);
  });

  test("that an earlier release wrote is mended by the next update", async () => {
    const { api, node, deployment, inputs, verbs } = await deployedByHand({}, { config: { owner } });
    const stored = async () => (await api.node(node.uuid)).instance_info.pulumi_baremetal;
    const value = { ...(await stored()), owner };
    await api.patch(`/v1/nodes/${node.uuid}`, [{ op: "add", path: "/instance_info/pulumi_baremetal", value }]);
    expect((await stored()).owner).toContain("***");
    await deployment.up({ ...inputs, onChange: "rebuild" });
    deployment.forget();
    await deployment.up(inputs);
    expect(verbs()).toEqual(["active"]);
  });
});

test("a config drive has the node's name as its host name, and a new name re-images nothing", async () => {
  const { api, proxy, node, deployment, inputs, verbs } = await deployedByHand({ onChange: "rebuild" });
  const sent = () => proxy.writes.findLast(({ json }) => json?.target).json.configdrive.meta_data;
  expect(sent()).toEqual({ hostname: node.name });
  await api.patch(`/v1/nodes/${node.uuid}`, [{ op: "add", path: "/name", value: `new_${node.name}` }]);
  await deployment.refresh();
  expect([await deployment.up(inputs), verbs()]).toEqual(["same", ["active"]]);
  await deployment.up({ ...inputs, metaData: { rack: "r1" } });
  expect(sent()).toEqual({ hostname: `new-${node.name}`, rack: "r1" });
  await deployment.up({ ...inputs, metaData: { "local-hostname": "mine" } });
  expect(sent()).toEqual({ "local-hostname": "mine" });
});
