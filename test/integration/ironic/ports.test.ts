import { expect, test } from "vitest";
import { unique, uniqueMac } from "../../../tools/lab/shared";
import { FAKE, IMAGE, site, siteOnOwnIronic } from "./support";

test("a port joins and leaves a group, changes its MAC in place, and is imported by MAC", async () => {
  const { stack, byHand, api } = await site();
  const node = await byHand({}, "manageable");
  const [group, port] = [stack.resource("ironic:PortGroup", unique("bond")), stack.resource("ironic:Port")];
  const groupInputs = { node: node.name, mode: "802.3ad" };
  await group.up(groupInputs);
  const inputs = {
    node: node.name,
    address: uniqueMac(),
    pxeEnabled: false,
    portGroup: group.name,
    localLinkConnection: { switch_id: "aa:bb:cc:dd:ee:ff", port_id: "1/1" },
  };
  await port.up(inputs);
  await Promise.all([port.refresh(), group.refresh()]);
  expect([await port.diff(inputs), await group.diff(groupInputs)]).toEqual([[], []]);
  expect(await api.ports(node.uuid)).toMatchObject([{ uuid: port.id, portgroup_uuid: group.id, pxe_enabled: false }]);

  const address = uniqueMac();
  expect(await port.up({ node: node.uuid, address })).toBe("update");
  await group.destroy();
  expect(await api.ports(node.uuid)).toMatchObject([
    { uuid: port.id, address, portgroup_uuid: null, pxe_enabled: true, local_link_connection: {} },
  ]);

  const imported = stack.resource("ironic:Port");
  expect(await imported.import(address.toUpperCase())).toEqual({ node: node.uuid, address });
  expect(await imported.diff({ node: node.name, address, pxeEnabled: true })).toEqual([]);
  await imported.destroy();
  expect(await api.ports(node.uuid)).toEqual([]);
});

test("a port whose MAC is on another node is refused, naming both", async () => {
  const { stack, byHand, api } = await site();
  const [holder, other, address] = [await byHand(), await byHand(), uniqueMac()];
  await api.post("/v1/ports", { node_uuid: holder.uuid, address });
  await expect(stack.resource("ironic:Port").up({ node: other.uuid, address })).rejects.toThrow(
    new RegExp(`${holder.name}.*${other.name}`),
  );
  await expect(stack.resource("ironic:Port").up({ node: "absent", address: uniqueMac() })).rejects.toThrow(
    /has no node absent/,
  );
});

test("a port survives moving between a node's list and a resource of its own", async () => {
  const { stack, node: declare, api } = await site();
  const [node, port, address] = [declare(), stack.resource("ironic:Port"), uniqueMac()];
  const base = { ...FAKE, provisionState: "enroll" };
  await node.up(base);
  await port.up({ node: node.id, address });
  const { id } = port;
  await node.up({ ...base, ports: [{ address }] });
  await port.destroy();
  await port.up({ node: node.id, address });
  await node.up(base);
  expect(await api.ports(node.id)).toMatchObject([{ uuid: id }]);
});

test("an allocation waits for a node that fits, moves while that is idle, and never gives up a deployed one", async () => {
  const { stack, byHand, deployment: declare, api } = await siteOnOwnIronic();
  const [small, large] = [unique("small"), unique("large")];
  const allocation = stack.resource("ironic:Allocation");
  await expect(allocation.up({ resourceClass: small })).rejects.toThrow(
    /Could not allocate a node.*no available nodes/is,
  );
  const { id } = allocation;

  const [first, second] = await Promise.all(
    [small, large].map((resource_class) => byHand({ resource_class }, "available")),
  );
  for (const { uuid } of [first, second]) {
    await api.put(`/v1/nodes/${uuid}/states/power`, { target: "power off" });
    await api.waitFor(uuid, ({ power_state, reservation }) => power_state && !reservation);
  }
  await allocation.up({ resourceClass: small });
  expect(allocation.outputs.node).toBe(first.uuid);
  const inputs = { resourceClass: large, candidateNodes: [second.name], extra: { role: "worker" } };
  expect(await allocation.preview(inputs)).toContain(`will give up node ${first.name}`);
  await allocation.up(inputs);
  await allocation.refresh();
  expect(await allocation.diff(inputs)).toEqual([]);
  expect(await api.get(`/v1/allocations/${id}`)).toMatchObject({ node_uuid: second.uuid, extra: { role: "worker" } });

  const deployment = declare();
  await deployment.up({ node: allocation.outputs.node, image: IMAGE });
  await expect(allocation.up({ resourceClass: small })).rejects.toThrow(/which is in use/);
  await deployment.destroy();
  await allocation.destroy();
  expect(await api.find(`/v1/allocations/${id}`)).toBeUndefined();
});
