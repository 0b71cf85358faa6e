import { randomUUID } from "node:crypto";
import { afterAll, beforeAll, expect, test } from "vitest";
import { startHttpProxy } from "../../../tools/lab/http-proxy";
import { startIronic } from "../../../tools/lab/ironic";
import { forceNode } from "../../../tools/lab/ironic-states";
import { startNeutron } from "../../../tools/lab/neutron";
import { unique, uniqueMac } from "../../../tools/lab/shared";
import { IMAGE, site } from "../../integration/ironic/support";

let neutron;
/** Between Ironic and Neutron. */
let link;
let ironic;
beforeAll(async () => {
  neutron = await startNeutron();
  link = await startHttpProxy(neutron.url);
  const config = structuredClone(neutron.ironicConfig);
  config.DEFAULT.enabled_deploy_interfaces = "fake,direct";
  config.neutron.endpoint_override = link.endpoint;
  ironic = await startIronic({ config });
});
afterAll(() => Promise.all([ironic?.stop(), link?.stop(), neutron?.stop()]));

async function begin(nics, fields = { network_interface: "flat" }) {
  const context = await site({ ironic });
  const node = await context.byHand(fields, "available");
  const macs = Array.from({ length: nics }, uniqueMac);
  for (const address of macs) await ironic.api.post("/v1/ports", { node_uuid: node.uuid, address });
  const ports = [];
  for (const _ of [1, 2, 3]) ports.push((await neutron.createPort(unique("p"))).id);
  const attached = async () => (await ironic.api.get(`/v1/nodes/${node.uuid}/vifs`)).vifs.map(({ id }) => id).sort();
  const using = (...vifs) => ({ node: node.uuid, image: IMAGE, vifs });
  return { ...context, node, macs, ports, attached, using, deployment: context.deployment() };
}

test("ports are attached before the deploy, follow edits, and outlive the deployment", async () => {
  const { stack, proxy, macs, ports, attached, using, deployment, verbs } = await begin(2);
  const [first, second] = ports;
  await deployment.up(using(first));
  const order = proxy.writes.map(({ json }) => json.id ?? json.target).filter(Boolean);
  expect(order).toEqual([first, "active"]);
  expect(macs).toContain((await neutron.port(first)).mac_address);

  expect(await stack.plan(() => deployment.preview(using(first, second)))).toEqual([]);
  await deployment.up(using(first, second));
  const plan = await stack.plan(() => deployment.preview(using(second)));
  expect(plan).toMatchObject([{ harm: "interrupt", because: ["vifs"] }]);
  stack.bind([]);
  await expect(deployment.up(using(second))).rejects.toThrow(/does not list that/);
  stack.bind(plan);
  await deployment.up(using(second));
  expect([await attached(), verbs()]).toEqual([[second], ["active"]]);

  stack.bind(undefined);
  await deployment.destroy();
  expect((await neutron.port(second)).id).toBe(second);
});

test("a port is attached after the cleaning, before which Ironic deletes the ports with the node's MAC", async () => {
  const { api, proxy, node, ports, using, deployment } = await begin(1);
  await api.provision(node.uuid, "manage");
  await deployment.up(using(ports[0]));
  const order = proxy.writes.map(({ json }) => json.id ?? json.target).filter(Boolean);
  expect(order).toEqual(["provide", ports[0], "active"]);
});

test("a new NIC of a running machine keeps its VIF, which gets the new MAC", async () => {
  const { node: declare, deployment: declareDeployment, verbs } = await site({ ironic });
  const [node, address, vif] = [declare(), uniqueMac(), (await neutron.createPort(unique("p"))).id];
  const inputs = { driver: "fake-hardware", networkInterface: "flat", ports: [{ address: uniqueMac() }] };
  await node.up(inputs);
  await declareDeployment().up({ node: node.id, image: IMAGE, vifs: [vif] });
  await expect(node.preview({ ...inputs, ports: [{ address }] })).rejects.toThrow(/maintenanceForUpdates: true/);
  await node.up({ ...inputs, ports: [{ address }], maintenanceForUpdates: true });
  expect([(await neutron.port(vif)).mac_address, verbs()]).toEqual([address, ["manage", "provide", "active"]]);
});

test("a refresh finds a port that was detached by hand, and one attached by hand is left alone", async () => {
  const { api, node, ports, attached, using, deployment } = await begin(2);
  const [ours, theirs] = ports;
  await deployment.up(using(ours));
  await api.post(`/v1/nodes/${node.uuid}/vifs`, { id: theirs });
  await api.delete(`/v1/nodes/${node.uuid}/vifs/${ours}`);
  await deployment.refresh();
  await deployment.up(using(ours));
  expect(await attached()).toEqual([ours, theirs].sort());
  await deployment.up(using());
  expect(await attached()).toEqual([theirs]);
});

test("on one NIC a port takes the place of the old one, which returns if the new one is unknown", async () => {
  const { ports, attached, using, deployment } = await begin(1);
  await deployment.up(using(ports[0]));
  await expect(deployment.up(using(randomUUID()))).rejects.toThrow(/Could not attach the VIF/);
  expect(await attached()).toEqual([ports[0]]);
  await deployment.up(using(ports[1]));
  expect(await attached()).toEqual([ports[1]]);
});

test("a port that Neutron refuses to bind does not pass for attached", async () => {
  const { ports, attached, using, deployment } = await begin(1);
  const body = JSON.stringify({ NeutronError: { message: "binding:profile is disallowed by policy" } });
  const fault = { status: 403, headers: { "content-type": "application/json" }, body };
  link.inject({ at: ({ json }) => json?.port?.["binding:host_id"], fault });
  await expect(deployment.up(using(ports[0]))).rejects.toThrow(/binding:profile is disallowed by policy/);
  expect(await attached()).toEqual([]);
  await deployment.up(using(ports[0]));
  expect((await neutron.port(ports[0]))["binding:host_id"]).toBe(deployment.id);
});

test("a run that dies after attaching is finished by the next, even if the program has moved on", async () => {
  const { stack, proxy, ports, attached, using, deployment, verbs } = await begin(2);
  proxy.inject({ at: ({ json }) => json?.id, after: () => stack.kill() });
  await expect(deployment.up(using(ports[0]))).rejects.toThrow(/killed/);
  await deployment.up(using(ports[1]));
  expect([await attached(), verbs()]).toEqual([[ports[1]], ["active"]]);
});

test("what cannot work is refused before any change: VIFs with noop, and a real deploy with none", async () => {
  const noop = await begin(1, {});
  await expect(noop.deployment.up(noop.using(noop.ports[0]))).rejects.toThrow(/"noop", which ignores VIFs/);
  const flat = await begin(1);
  await forceNode(ironic, flat.node.uuid, { deploy_interface: "direct" });
  await expect(flat.deployment.preview(flat.using())).rejects.toThrow(/"flat" needs a Neutron port/);
  expect([...noop.proxy.writes, ...flat.proxy.writes]).toEqual([]);
});
