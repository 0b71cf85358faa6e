import { join } from "node:path";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { createStack, Killed } from "../../../tools/lab/handlers";
import { startHttpProxy } from "../../../tools/lab/http-proxy";
import { forceNode } from "../../../tools/lab/ironic-states";
import { startIronicWithTenants } from "../../../tools/lab/ironic-tenants";
import { CHECKOUT } from "../../../tools/lab/paths";
import { run } from "../../../tools/lab/process";
import { unique } from "../../../tools/lab/shared";
import { IMAGE, OTHER_IMAGE } from "../../integration/ironic/support";

let ironic;
beforeAll(async () => {
  ironic = await startIronicWithTenants({ delays: { deploy: 1 } });
});
afterAll(() => ironic?.stop());

const stackOf = (login) => createStack({ ironicEndpoint: ironic.endpoint }, { env: ironic.logins[login].env });
const declareAs = (login) => stackOf(login).resource("ironic:Deployment");
const leased = () =>
  ironic.api.createNode(
    { name: unique("n"), owner: ironic.projects.owner, lessee: ironic.projects.lessee },
    "available",
  );

const DEPLOYERS = ["systemAdmin", "ownerAdmin", "ownerMember", "lesseeAdmin"];

test.each(DEPLOYERS)("%s deploys, settles, re-images in a rollout, rescues and undeploys", async (login) => {
  const [{ uuid }, deployment] = [await leased(), declareAs(login)];
  const inputs = { node: uuid, image: IMAGE, onChange: "rebuild", rollout: { group: "leased", skipReadyCheck: true } };
  await deployment.up(inputs);
  await deployment.refresh();
  expect([await deployment.diff(inputs), deployment.outputs.lastError]).toEqual([[], undefined]);
  await deployment.up({ ...inputs, image: OTHER_IMAGE });
  await deployment.up({ ...inputs, image: OTHER_IMAGE, rescue: { password: "let-me-in" } });
  expect(await ironic.api.node(uuid)).toMatchObject({
    provision_state: "rescue",
    instance_info: { image_source: OTHER_IMAGE.source },
  });
  await deployment.destroy();
  expect((await ironic.api.node(uuid)).provision_state).toBe("available");
});

test("a lessee's member is told which right it lacks, and nothing is left behind", async () => {
  const { uuid } = await leased();
  await expect(declareAs("lesseeMember").up({ node: uuid, image: IMAGE })).rejects.toThrow(
    /lacks the right baremetal:node:update_instance_info/,
  );
  expect((await ironic.api.node(uuid)).instance_info).toEqual({});
});

test("a lessee's failed deploy is a failure, whose reason is said to be hidden", async () => {
  const [{ uuid }, deployment] = [await leased(), declareAs("lesseeAdmin")];
  await deployment.up({ node: uuid, image: IMAGE });
  await forceNode(ironic, uuid, { provision_state: "deploy failed", last_error: "the owner's business" });
  await deployment.up({ node: uuid, image: IMAGE, rebuildTrigger: 1 });
  expect(deployment.messages.join()).toMatch(/"deploy failed": the reason is hidden.*baremetal:node:get:last_error/);
});

test("explain gives a lessee a shorter answer, and names the rights that it lacks", async () => {
  const { uuid } = await leased();
  const env = { ...ironic.logins.lesseeMember.env, IRONIC_ENDPOINT: ironic.endpoint };
  const explain = () => run(join(CHECKOUT, "bin/pulumi-baremetal"), ["explain", uuid], { env });
  await forceNode(ironic, uuid, { provision_state: "deploy failed", last_error: "the owner's business" });
  expect(await explain()).toMatch(
    /has failed: .*\nNot checked: .*baremetal:node:get:last_error.*\nNot checked: .*history/,
  );
  await forceNode(ironic, uuid, { provision_state: "wait call-back", power_state: "power on" });
  expect(await explain()).toContain("This login may not see the agent's calls.");
});

test("an automatic lessee loses sight of the node at the undeploy, which is success with a warning", async () => {
  const instance_info = { project_id: ironic.projects.lessee };
  const { uuid } = await ironic.api.createNode({ owner: ironic.projects.owner, instance_info }, "active");
  const deployment = declareAs("lesseeAdmin");
  await deployment.import(uuid);
  await deployment.destroy();
  expect(deployment.messages.join()).toMatch(/no longer sees .* cleaning was not seen/);
  expect((await ironic.api.waitFor(uuid, "available")).lessee).toBeNull();
});

test.each([
  ["lesseeMember", {}],
  ["lesseeAdmin", { bios: { Turbo: "Off" }, serviceOnChange: "service" }],
  ["ownerMember", { bios: { Turbo: "Off" }, serviceOnChange: "service" }],
])("%s looks after a running machine through a Node, with %j", async (login, more) => {
  const { name, uuid } = await leased();
  await declareAs("ownerAdmin").up({ node: uuid, image: IMAGE });
  const node = stackOf(login).resource("ironic:Node", name);
  await node.up({ powerState: "off" });
  expect((await ironic.api.node(uuid)).power_state).toBe("power off");
  const inputs = { powerState: "on", rebootTrigger: 1, ...more };
  await node.up(inputs);
  await node.refresh();
  expect([await node.diff(inputs), node.outputs.pendingSettings]).toEqual([[], undefined]);
  await node.destroy();
  expect(await ironic.api.node(uuid)).toMatchObject({ provision_state: "active", power_state: "power on" });
});

test("a lessee's reboot is not repeated by a run that starts from the state before it", async () => {
  const { name, uuid } = await leased();
  await declareAs("ownerAdmin").up({ node: uuid, image: IMAGE });
  const node = stackOf("lesseeMember").resource("ironic:Node", name);
  const lastPowerAction = async () => (await ironic.api.node(uuid)).driver_internal_info.last_power_state_change;
  await node.up({ rebootTrigger: 1 });
  const [{ state, inputs }, before] = [node, await lastPowerAction()];
  await node.up({ rebootTrigger: 2 });
  const rebooted = await lastPowerAction();
  expect(rebooted).not.toBe(before);
  Object.assign(node, { state, inputs });
  await node.up({ rebootTrigger: 2 });
  expect(await lastPowerAction()).toBe(rebooted);
});

test("a lessee's reboot is not repeated after a run that was killed just as it asked, and the next run says so", async () => {
  const { name, uuid } = await leased();
  await declareAs("ownerAdmin").up({ node: uuid, image: IMAGE });
  const proxy = await startHttpProxy(ironic.endpoint);
  onTestFinished(() => proxy.stop());
  const env = { ...ironic.logins.lesseeMember.env, OS_BAREMETAL_ENDPOINT_OVERRIDE: proxy.endpoint };
  const stack = createStack({ ironicEndpoint: proxy.endpoint }, { env });
  const node = stack.resource("ironic:Node", name);
  const isPower = ({ path }) => path.endsWith("/states/power");
  await node.up({ rebootTrigger: 1 });
  proxy.inject({ at: isPower, after: () => stack.kill() });
  await expect(node.up({ rebootTrigger: 2 })).rejects.toThrow(Killed);
  await node.up({ rebootTrigger: 2 });
  expect([proxy.writes.filter(isPower).length, node.messages.join()]).toEqual([
    1,
    expect.stringContaining("not repeated"),
  ]);
});
