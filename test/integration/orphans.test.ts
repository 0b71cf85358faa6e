// Finding and removing what has a stack's mark and is in no state. slow/orphans.test.ts kills the real CLI.
import { expect, test } from "vitest";
import { findOrphans, removeOrphans } from "../../provider/cli/orphans/sites";
import { unique, uniqueMac } from "../../tools/lab/shared";
import { FAKE, IMAGE, siteOnOwnIronic } from "./ironic/support";
import { BARE, useDaemon } from "./libvirt/support";

const { withPool, virsh, subnet, volumes, marks } = useDaemon();
const typeOf = ({ urn }) => urn.split("::")[2];

/** `pending` are the resources whose create was killed, and `inState` those that the stack has recorded. */
async function search(stack, service, { pending = [], inState = [] }) {
  const where = { service, config: stack.config, env: {} };
  const orphans = await findOrphans(where, {
    project: stack.project,
    stack: stack.stack,
    inState: inState.map((one) => ({ type: typeOf(one), id: one.id, state: one.state })),
    pending: pending.map((one) => ({ type: typeOf(one), name: one.name })),
  });
  return {
    listed: orphans.map(({ type, cleanup }) => `${cleanup} ${type.split(":")[2]}`).sort(),
    remove: async () => (await removeOrphans(where, orphans)).map(({ message }) => message),
  };
}

async function make(stack, type, inputs, name = unique("r")) {
  const resource = stack.resource(type, name);
  await resource.up(inputs);
  return resource;
}

test("every type that a killed run left in Ironic is found and removed, and what it adopted is released", async () => {
  const { stack, api, name, proxy } = await siteOnOwnIronic();
  const trait = () => unique("CUSTOM").toUpperCase().replaceAll("-", "_");
  const resourceClass = unique("class");
  const node = await make(stack, "ironic:Node", { ...FAKE, resourceClass, provisionState: "manageable" }, name());
  const group = await make(stack, "ironic:PortGroup", { node: node.id });
  const port = await make(stack, "ironic:Port", { node: node.id, address: uniqueMac(), portGroup: group.id });
  await node.up({ ...FAKE, resourceClass, provisionState: "available", powerState: "off" });
  const allocation = await make(stack, "ironic:Allocation", { resourceClass });
  const deployment = await make(stack, "ironic:Deployment", { node: node.id, image: IMAGE });
  const step = { interface: "deploy", step: "erase_devices" };
  const runbook = await make(stack, "ironic:Runbook", { steps: [step] }, trait());
  const template = await make(stack, "ironic:DeployTemplate", { steps: [{ ...step, priority: 1 }] }, trait());
  const theirs = await api.createNode({ name: name() });
  const adopted = await make(stack, "ironic:Node", FAKE, theirs.name);
  const all = [node, group, port, allocation, deployment, runbook, template, adopted];
  stack.config.onDelete = "delete";

  proxy.reset();
  expect((await search(stack, "ironic", { inState: all, pending: all })).listed).toEqual([]);
  const letGo = await search(stack, "ironic", {});
  expect(letGo.listed.map((line) => line.split(" ")[0])).toEqual(all.map(() => "keep"));
  expect(await letGo.remove()).toEqual([]);
  const killed = await search(stack, "ironic", { pending: all });
  expect(proxy.requests.filter(({ method }) => method !== "GET")).toEqual([]);

  const kinds = ["Allocation", "DeployTemplate", "Deployment", "Node", "Port", "PortGroup", "Runbook"];
  expect(killed.listed).toEqual([...kinds.map((kind) => `delete ${kind}`), "release Node"]);
  expect(await killed.remove()).toEqual([]);
  const paths = [`nodes/${node.id}`, `runbooks/${runbook.id}`, `deploy_templates/${template.id}`];
  for (const path of paths) expect(await api.find(`/v1/${path}`)).toBeUndefined();
  expect((await api.node(theirs.uuid)).extra).toEqual({});
});

test("what a killed run left on libvirt goes in an order that works, with the marks of objects that are gone", async () => {
  const { stack, resource, pool, volume } = await withPool();
  const net = subnet();
  const network = await make(stack, "libvirt:Network", { mode: "isolated", cidrs: [`${net}.0/24`] });
  const base = await volume({ size: "1MiB" }, "a-base");
  const overlay = await volume({ backingVolume: base.id }, "b-overlay");
  const seed = await make(stack, "libvirt:CloudInitDisk", { pool, userData: "#cloud-config\n" });
  const guest = await make(stack, "libvirt:Domain", { ...BARE, running: false, disks: [{ volume: overlay.id }] });
  const interfaces = [{ network: network.name, ip: `${net}.9` }];
  const undefinedGuest = await make(stack, "libvirt:Domain", { ...BARE, running: false, interfaces });
  await virsh("undefine", undefinedGuest.name);
  await virsh("vol-delete", (await volume({ size: "1MiB" })).name, pool);

  const bare = await search(stack, "libvirt", { inState: [resource, network, base, overlay, seed, guest] });
  expect(bare.listed).toEqual(["delete Domain", "delete Volume"]);
  expect(await bare.remove()).toEqual([]);
  expect(await virsh("net-dumpxml", network.name)).not.toContain(`${net}.9`);
  expect(await volumes(pool)).toHaveLength(3);

  const killed = await search(stack, "libvirt", { pending: [resource, network, base, overlay, seed, guest] });
  const kinds = ["CloudInitDisk", "Domain", "Network", "Pool", "Volume", "Volume"];
  expect(killed.listed).toEqual(kinds.map((kind) => `delete ${kind}`));
  expect(await killed.remove()).toEqual([]);
  expect(await virsh("list --all; pool-list --all; net-list --all; secret-list")).toBe("");
});

test("a volume in a stopped pool is not taken for one that is gone", async () => {
  const { stack, resource, pool, volume } = await withPool();
  const disk = await volume({ size: "1MiB" });
  await virsh("pool-destroy", pool);
  const { listed, remove } = await search(stack, "libvirt", { inState: [resource], pending: [disk] });
  expect(listed).toEqual(["keep Volume"]);
  await remove();
  expect(await marks(pool)).toHaveLength(2);
});
