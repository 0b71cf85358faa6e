import { afterAll, beforeAll, expect, test } from "vitest";
import { startIronic } from "../../../tools/lab/ironic";
import { uniqueMac } from "../../../tools/lab/shared";
import { FAKE, site } from "./support";

let ironic;
beforeAll(async () => {
  ironic = await startIronic({
    config: {
      DEFAULT: { enabled_inspect_interfaces: "fake,agent,no-inspect" },
      api: { max_limit: 2 },
      inspector: { require_managed_boot: false, hooks: "architecture" },
    },
  });
});
afterAll(() => ironic.stop());

test("getNodes keeps its filter over every page", async () => {
  const { stack, byHand, proxy } = await site({ ironic });
  const wanted = [];
  for (const resource_class of ["a", "a", "b", "a", "b", "a", "a"]) {
    const { uuid } = await byHand({ resource_class });
    if (resource_class === "a") wanted.push(uuid);
  }
  const { nodes } = await stack.invoke("ironic:getNodes", { resourceClass: "a" });
  expect(nodes.map(({ uuid }) => uuid).sort()).toEqual(wanted.sort());
  expect(proxy.requests.filter(({ path }) => path.startsWith("/v1/nodes"))).toHaveLength(3);
});

test("getInventory is pending in the preview of an inspection, and then returns what that stored", async () => {
  const { stack, node: declare, api } = await site({ ironic });
  const [node, address] = [declare(), uniqueMac()];
  const inventory = { cpu: { architecture: "aarch64" }, interfaces: [{ name: "eth0", mac_address: address }] };
  const inputs = { ...FAKE, inspectInterface: "agent", inspect: true, ports: [{ address }] };
  const report = async () => {
    await api.waitFor(node.name, (seen) => seen.provision_state === "inspect wait" && !seen.reservation);
    await api.post("/v1/continue_inspection", { inventory });
  };
  await node.up({ ...inputs, inspect: false, provisionState: "manageable" });
  const inventoryInPreview = (given) =>
    stack.run(() => node.preview(given).then(() => stack.invoke("ironic:getInventory", { node: node.id })));
  await expect(inventoryInPreview({ ...inputs, inspect: false })).rejects.toThrow(/holds no inventory/);
  expect(await inventoryInPreview(inputs)).toMatchObject({ pending: true });
  await Promise.all([node.up(inputs), report()]);
  expect((await stack.invoke("ironic:getInventory", { node: node.name })).inventory).toEqual(inventory);
  expect(node.outputs.properties.cpu_arch).toBe("aarch64");
});
