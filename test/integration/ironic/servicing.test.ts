import { createHash } from "node:crypto";
import { afterAll, beforeAll, expect, test } from "vitest";
import { startIronic } from "../../../tools/lab/ironic";
import { forceFirmware, forceNode } from "../../../tools/lab/ironic-states";
import { unique } from "../../../tools/lab/shared";
import { FAKE, IMAGE, serve, site } from "./support";

let ironic;
beforeAll(async () => {
  ironic = await startIronic({ config: { DEFAULT: { enabled_firmware_interfaces: "fake,no-firmware" } } });
});
afterAll(() => ironic.stop());

const SERVICE = { ...FAKE, serviceOnChange: "service" };
const isService = ({ json }) => json?.target === "service";

/** Nodes of this stack that run something, as far as Ironic can tell. */
async function running(inputs = {}, size = 1) {
  const context = await site({ ironic });
  const nodes = Array.from({ length: size }, () => context.node());
  const all = (given, step = "up") =>
    context.stack.run(() => Promise.allSettled(nodes.map((node) => node[step]({ ...FAKE, ...given }))));
  await all({ ...inputs, provisionState: inputs.bios ? "manageable" : "enroll" });
  for (const { id } of nodes) await forceNode(ironic, id, { provision_state: "active", power_state: "power on" });
  context.proxy.reset();
  const bios = async () => (await context.api.get(`/v1/nodes/${nodes[0].id}/bios`)).bios.map(({ value }) => value);
  return { ...context, nodes, node: nodes[0], all, bios };
}

async function firmwareFile() {
  const { url, downloads } = await serve({ "/bios.bin": "new firmware" });
  const checksum = createHash("sha256").update("new firmware").digest("hex");
  return { downloads, image: { component: "bios", url: `${url}/bios.bin`, version: "2.0", checksum } };
}

test("a BIOS edit on a running machine fails, waits or is serviced, as serviceOnChange says", async () => {
  const { stack, node, verbs, bios } = await running();
  const edit = { ...FAKE, bios: { Turbo: "Off" } };
  await expect(node.preview(edit)).rejects.toThrow(/serviceOnChange: "service"/);
  await node.up({ ...edit, serviceOnChange: "defer" });
  await node.refresh();
  expect(await node.diff({ ...edit, serviceOnChange: "defer" })).toEqual([]);
  expect([verbs(), node.outputs.pendingSettings]).toEqual([[], ["bios"]]);

  const effects = await stack.plan(() => node.preview({ ...edit, ...SERVICE }));
  expect(effects).toMatchObject([{ harm: "interrupt", action: "service", because: ["bios"] }]);
  stack.bind(effects);
  await node.up({ ...edit, ...SERVICE });
  node.forget();
  await node.up({ ...edit, ...SERVICE });
  expect([verbs(), await bios()]).toEqual([["service"], ["Off"]]);
  const raid = { logicalDisks: [] };
  await expect(node.preview({ ...edit, ...SERVICE, raid })).rejects.toThrow(/raid cannot be applied/);
});

test("firmware that another tool has flashed is reported, and not flashed back", async () => {
  const { image } = await firmwareFile();
  const { node: declare, byHand, verbs } = await site({ ironic });
  const { uuid, name } = await byHand({}, "available");
  await forceFirmware(ironic, uuid, "bios", "2.0");
  const [node, inputs] = [declare(name), { firmware: [image] }];
  await node.up(inputs);
  await forceFirmware(ironic, uuid, "bios", "3.0");
  await node.refresh();
  expect(node.messages.join()).toContain('is now "3.0", and the program declares "2.0"');
  await node.up({ ...inputs, description: "unrelated" });
  expect([verbs(), node.outputs.pendingSettings]).toEqual([[], ["firmware"]]);
});

test("adopting a running machine services nothing, on a rerun either", async () => {
  const { node: declare, byHand, verbs } = await site({ ironic });
  const node = declare((await byHand({}, "active")).name);
  const inputs = { ...SERVICE, bios: { Turbo: "Off" } };
  await node.up(inputs);
  await node.refresh();
  expect(await node.up(inputs)).toBe("same");
  expect(verbs()).toEqual([]);
  await node.up({ ...inputs, bios: { Turbo: "On" } });
  expect(verbs()).toEqual(["service"]);
});

test("firmware is checked before the flash and after it, and what matches is not flashed", async () => {
  const { node, verbs, proxy } = await running();
  const { image } = await firmwareFile();
  const bmc = { component: "bmc", url: `${image.url}.missing`, version: "7" };
  await forceFirmware(ironic, node.id, "bios", "1.0");
  await forceFirmware(ironic, node.id, "bmc", "7");
  const up = (more) => node.up({ ...SERVICE, firmware: [{ ...image, ...more }, bmc] });
  await expect(up({ checksum: "0".repeat(64) })).rejects.toThrow(/left as it is.*does not match its checksum/);
  await expect(up({ url: bmc.url })).rejects.toThrow(/left as it is.*HTTP 404/);
  await expect(up({ url: bmc.url, checksum: undefined })).rejects.toThrow(/left as it is.*HTTP 404/);
  const guarded = `${(await serve({ "/bios.bin": { status: 403 } })).url}/bios.bin`;
  await expect(up({ url: guarded, checksum: undefined })).rejects.toThrow(/left as it is.*HTTP 403/);
  expect(proxy.writes).toEqual([]);

  await expect(up({})).rejects.toThrow(/reports the version "1.0" after the flash, and not "2.0"/);
  proxy.inject({ at: isService, before: () => forceFirmware(ironic, node.id, "bios", "2.0") });
  await up({});
  expect(proxy.writes.findLast(isService).json.service_steps).toEqual([
    { interface: "firmware", step: "update", args: { settings: [{ component: "bios", url: image.url }] } },
  ]);
  await up({ url: bmc.url });
  expect(verbs()).toEqual(["service", "service"]);

  await forceFirmware(ironic, node.id, "bios", "1.5");
  await node.refresh();
  expect(node.messages.join()).toContain('is now "1.5"');
  await up({ url: bmc.url });
  expect([verbs(), node.outputs.pendingSettings]).toEqual([["service", "service"], ["firmware"]]);
});

test("a new node gets its BIOS settings and firmware in one cleaning", async () => {
  const { node: declare, verbs, proxy } = await site({ ironic });
  const [node, { image }] = [declare(), await firmwareFile()];
  const inputs = { ...FAKE, bios: { Turbo: "Off" }, firmware: [image] };
  await node.up(inputs);
  expect(node.messages.join()).toMatch(/reports no version for bios/);
  await node.refresh();
  expect(await node.diff(inputs)).toEqual([]);
  expect(verbs()).toEqual(["manage", "clean", "provide"]);
  const { clean_steps } = proxy.writes.find(({ json }) => json?.target === "clean").json;
  expect(clean_steps.map((step) => step.interface)).toEqual(["bios", "firmware"]);
});

test("a servicing whose run was killed is not repeated", async () => {
  const { stack, node, proxy, verbs } = await running();
  const inputs = { ...SERVICE, firmware: [(await firmwareFile()).image] };
  proxy.inject({ at: isService, after: () => stack.kill() });
  await expect(node.up(inputs)).rejects.toThrow(/killed/);
  await node.up(inputs);
  expect(await node.up(inputs)).toBe("same");
  expect(verbs()).toEqual(["service"]);
});

test("a failed servicing is tried again, ended when its edit is taken back, and no obstacle to a destroy", async () => {
  const { node: declare, deployment: declareDeployment, api, proxy, verbs } = await site({ ironic });
  const [node, deployment] = [declare(), declareDeployment()];
  await node.up(FAKE);
  await deployment.up({ node: node.id, image: IMAGE });
  const failure = {
    provision_state: "service failed",
    maintenance: 1,
    fault: "service failure",
    last_error: "the BMC hung",
  };
  async function fail(bios) {
    const after = () => api.waitFor(node.id, "active").then(() => forceNode(ironic, node.id, failure));
    proxy.inject({ at: isService, after });
    await expect(node.up({ ...SERVICE, bios })).rejects.toThrow(/servicing failed: the BMC hung/);
    proxy.reset();
  }
  await fail({ A: "1" });
  await node.up({ ...SERVICE, bios: { A: "1" } });
  expect(verbs()).toEqual(["service"]);

  await fail({ A: "2" });
  await node.up(FAKE);
  expect(verbs()).toEqual(["abort"]);
  expect(await api.node(node.id)).toMatchObject({ provision_state: "active", maintenance: false });

  await fail({ A: "3" });
  for (const resource of [deployment, node]) await resource.destroy();
  expect(await api.node(node.name)).toBeUndefined();
});

test("reboots and servicings take turns, each between its hooks, and a fleet fetches its firmware once", async () => {
  const hooks = await serve({ "/before": "ok", "/after": "ok" });
  const { image, downloads } = await firmwareFile();
  const rollout = {
    group: unique("group"),
    skipReadyCheck: true,
    before: { url: `${hooks.url}/before` },
    after: { url: `${hooks.url}/after` },
  };
  const { all, proxy, api, nodes, powerActions, verbs } = await running({ rollout, rebootTrigger: 1 }, 3);
  const drained = [];
  const count = async () => {
    const seen = await Promise.all(nodes.map(({ id }) => api.node(id)));
    drained.push(seen.filter(({ extra }) => extra.pulumi_baremetal.notes.drained).length);
  };
  proxy.inject({
    at: ({ method, path }) => method === "PUT" && path.includes("/states/"),
    times: Infinity,
    before: count,
  });
  const results = await all({ ...SERVICE, rollout, rebootTrigger: 2, firmware: [image] });
  expect(results.map(({ reason }) => reason)).toEqual([undefined, undefined, undefined]);
  expect([verbs().length, powerActions().length, new Set(drained)]).toEqual([3, 3, new Set([1])]);
  expect(downloads).toEqual(["/bios.bin"]);
});

test("a member that is powered off counts, so no other is powered off beside it", async () => {
  const rollout = { group: unique("group"), skipReadyCheck: true };
  const { all, powerActions } = await running({ rollout }, 2);
  const errors = (await all({ rollout, powerState: "off" })).flatMap(({ reason }) => reason?.message ?? []);
  expect(errors).toEqual([expect.stringMatching(/left untouched.*it is powered off/)]);
  expect(powerActions()).toEqual(["power off"]);
});

test("a machine that is declared off ends off, within the plan, though a servicing powers it on", async () => {
  const { stack, node, proxy, api } = await running();
  await node.up({ ...SERVICE, powerState: "off" });
  const inputs = { ...SERVICE, powerState: "off", bios: { Turbo: "Off" } };
  const effects = await stack.plan(() => node.preview(inputs));
  expect(effects.map(({ action }) => action)).toEqual(["service", "power off"]);
  stack.bind(effects);
  // The fake interfaces leave the power alone.
  const after = () =>
    api.waitFor(node.id, "active").then(() => forceNode(ironic, node.id, { power_state: "power on" }));
  proxy.inject({ at: isService, after });
  await node.up(inputs);
  expect((await api.node(node.id)).power_state).toBe("power off");
});

test("softPower asks the operating system to shut down", async () => {
  const { node, proxy } = await running({ rebootTrigger: 1 });
  const inputs = { ...FAKE, softPower: true, softPowerTimeout: "2m", rebootTrigger: 2 };
  await node.up(inputs);
  await node.up({ ...inputs, powerState: "off" });
  expect(proxy.writes.filter(({ path }) => path.endsWith("/power")).map(({ json }) => json)).toEqual([
    { target: "soft rebooting", timeout: 120 },
    { target: "soft power off", timeout: 120 },
  ]);
});

test("a refresh tells of bad health and of faults", async () => {
  const { node } = await running();
  await forceNode(ironic, node.id, { health: "Critical", maintenance: 1, fault: "power failure" });
  await node.refresh();
  expect(node.messages.join()).toMatch(/health as Critical.*power failure/);
  expect(node.outputs).toMatchObject({ health: "Critical", fault: "power failure" });
});
