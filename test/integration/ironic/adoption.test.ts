import { expect, test } from "vitest";
import { createStack } from "../../../tools/lab/handlers";
import { freePort } from "../../../tools/lab/process";
import { lab, uniqueMac } from "../../../tools/lab/shared";
import { FAKE, IMAGE, site } from "./support";

const isPoll = ({ method, path }) => method === "GET" && path.startsWith("/v1/nodes");

test("a 500 while polling is ridden out, a lasting one leaves the node in state, and no state deploys nothing twice", async () => {
  const { node: declareNode, deployment: declare, proxy, api, verbs } = await site({ ironic: lab.slowIronic });
  const [node, deployment] = [declareNode(), declare()];
  proxy.inject({ at: (request) => isPoll(request) && verbs().includes("provide"), times: 2, fault: "500" });
  await node.up(FAKE);

  const inputs = { node: node.id, image: IMAGE };
  const outage = proxy.inject({
    at: (request) => isPoll(request) && verbs().includes("active"),
    times: Infinity,
    fault: "500",
  });
  await expect(deployment.up(inputs, { timeoutSeconds: 6 })).rejects.toThrow(/Timed out.*HTTP 500/s);
  expect(deployment.id).toBe(node.id);
  outage.remove();
  await api.waitFor(node.id, "active");

  const { id } = node;
  for (const resource of [node, deployment]) resource.forget();
  await node.up(FAKE);
  await deployment.up(inputs);
  expect([node.id, deployment.id]).toEqual([id, id]);
  expect(verbs()).toEqual(["manage", "provide", "active"]);
});

test("a nameless discovered node is found by its MAC, named, given its credentials and made available", async () => {
  const { node: declare, byHand, api } = await site();
  const [found, address] = [await byHand({ name: undefined, properties: { cpus: 64 } }), uniqueMac()];
  await api.post("/v1/ports", { node_uuid: found.uuid, address });
  const node = declare();
  const inputs = {
    ...FAKE,
    driverInfo: { fake_username: "admin", fake_password: "discovered-secret" },
    ports: [{ address }],
  };
  expect(await node.preview(inputs)).toMatch(/will adopt.*\nwill clean/);
  await node.up(inputs);
  expect(await api.node(node.name)).toMatchObject({
    uuid: found.uuid,
    provision_state: "available",
    properties: { cpus: 64 },
    driver_info: { fake_username: "admin", fake_password: "******" },
  });
});

test.each(["enroll", "manageable", "available", "active"])(
  "a named node that is %s is adopted where it is",
  async (state) => {
    const { node: declare, byHand, api, verbs } = await site();
    const found = await byHand({}, state);
    const node = declare(found.name);
    const inputs = {
      extra: { rack: "r1" },
      ...(["available", "active"].includes(state) && { inspect: true, bios: { Boot: "x" } }),
    };
    expect(await node.preview(inputs)).not.toMatch(/will (clean|inspect|reboot)/);
    await node.up(inputs);
    await node.destroy();
    expect(verbs()).toEqual([]);
    expect(await api.node(found.uuid)).toMatchObject({ provision_state: state });
    expect((await api.node(found.uuid)).extra).toEqual({ rack: "r1" });
  },
);

test("a MAC on another node is refused, naming both, and a node without one is never looked up by MAC", async () => {
  const { node: declare, byHand, api, proxy } = await site();
  const [holder, bystander, address] = [await byHand(), await byHand(), uniqueMac()];
  await api.post("/v1/ports", { node_uuid: holder.uuid, address });
  const resting = { ...FAKE, provisionState: "enroll" };
  const [plain, thief] = [declare(), declare()];
  await plain.up(resting);
  expect(proxy.requests.filter(({ path }) => path.startsWith("/v1/ports"))).toEqual([]);
  expect(plain.id).not.toBe(holder.uuid);

  proxy.reset();
  for (const node of [thief, declare(bystander.name), plain]) {
    await expect(node.up({ ...resting, ports: [{ address }] })).rejects.toThrow(
      new RegExp(`${node.name}.*${holder.name}`),
    );
  }
  expect(proxy.writes).toEqual([]);
});

test("an endpoint that is unset or down is one short message that names the setting", async () => {
  const down = `http://127.0.0.1:${await freePort()}`;
  for (const [config, cause] of [
    [{}, /No Ironic endpoint is set/],
    [{ ironicEndpoint: down }, new RegExp(`${down}.*refused`, "i")],
  ]) {
    const error = await createStack(config)
      .resource("ironic:Node")
      .up(FAKE)
      .catch((thrown) => thrown);
    expect(error.message).toMatch(cause);
    expect(error.message).toContain("ironicEndpoint");
    expect(error.message.split("\n").length).toBeLessThanOrEqual(3);
  }
});

test("an imported node without a name previews clean, and gets one when the program gives it", async () => {
  const { node: declare, byHand } = await site();
  const node = declare();
  const inputs = await node.import((await byHand({ name: undefined })).uuid);
  expect(await node.diff(inputs)).toEqual([]);
  expect(await node.diff({ ...inputs, name: "chosen" })).toEqual(["name"]);
});

test("an imported node declares all that Ironic shows but its password, and previews clean", async () => {
  const { node: declare, byHand, api, proxy } = await site();
  const address = uniqueMac();
  const found = await byHand(
    { driver_info: { fake_username: "admin", fake_password: "unknown" }, properties: { root_device: { size: 10 } } },
    "available",
  );
  await api.post("/v1/ports", { node_uuid: found.uuid, address });
  const node = declare("imported");
  const inputs = await node.import(address);
  expect(node.id).toBe(found.uuid);
  expect(inputs).toMatchObject({ name: found.name, driver: "fake-hardware", powerInterface: "fake" });
  expect(inputs.driverInfo).toEqual({ fake_username: "admin" });
  expect(await node.diff(inputs)).toEqual([]);
  expect(
    await node.diff({ name: found.name, ports: [{ address }], rootDevice: { size: 10 }, provisionState: "available" }),
  ).toEqual([]);
  expect(proxy.writes).toEqual([]);
  await expect(declare().import("no such node")).rejects.toThrow(/has no node "no such node"/);
});

test("a node that is named like one of Ironic's sub-resources is found again by that name", async (context) => {
  const { node: declare, api } = await site();
  const node = declare("firmware");
  await node.up(FAKE);
  const { id } = node;
  context.onTestFinished(() => api.removeNode(id));
  node.forget();
  await node.up(FAKE);
  expect(node.id).toBe(id);
});
