// Each recipe of docs/troubleshooting/repairs.md, as a user follows it: the error on the way, an edit, and one command.
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { stringify } from "yaml";
import { startHttpProxy } from "../../tools/lab/http-proxy";
import { startIronic } from "../../tools/lab/ironic";
import { createProject } from "../../tools/lab/project";
import { REAL_DRIVERS, startRedfish } from "../../tools/lab/redfish";
import { unique, uniqueMac } from "../../tools/lab/shared";
import { IMAGE } from "../integration/ironic/support";

let ironic;
beforeAll(async () => {
  const conductor = { sync_power_state_interval: 2, power_state_sync_max_retries: 0 };
  ironic = await startIronic({ ...REAL_DRIVERS, config: { ...REAL_DRIVERS.config, conductor } });
});
afterAll(() => ironic?.stop());

const program = (node = {}, deployment = {}) => `
  import { ironic } from "pulumi-baremetal";
  import { loadInventory } from "pulumi-baremetal/inventory";
  for (const host of loadInventory("hosts.yaml")) {
    const node = new ironic.Node(host.name, { ...host.node, ...${JSON.stringify(node)} });
    if (host.deployment) new ironic.Deployment(host.name, { node: node.id, ...host.deployment, ...${JSON.stringify(deployment)} });
  }`;

const idleHost = () => ({ driver: "fake-hardware", nics: [{ mac: uniqueMac() }] });
const runningHost = () => ({
  ...idleHost(),
  ipv4_address: "192.0.2.21",
  ipv4_subnet_mask: "255.255.255.0",
  instance_info: { image_source: IMAGE.source, image_checksum: IMAGE.checksum },
});

async function stack(text = program()) {
  const proxy = await startHttpProxy(ironic.endpoint);
  const project = await createProject({ program: text, config: { "baremetal:ironicEndpoint": proxy.endpoint } });
  onTestFinished(() => proxy.stop().then(project.remove));
  return {
    project,
    proxy,
    list: (hosts) => project.write("hosts.yaml", stringify(hosts, { aliasDuplicateObjects: false })),
    /** The verbs and power actions that Ironic accepted. */
    actions: () => proxy.writes.flatMap(({ json, status }) => (status === 202 && json?.target) || []),
    async refused(...command) {
      const { code, output } = await project.attempt(...command);
      expect(code, output).not.toBe(0);
      expect(output).not.toMatch(/^\s+at .*:\d+/m);
      return output;
    },
  };
}

/** A stack that runs one host, beside the `others`. */
async function running(others = {}) {
  const [context, name, host] = [await stack(), unique("db"), runningHost()];
  context.list({ [name]: host, ...others });
  await context.project.up();
  context.proxy.reset();
  return { ...context, name, host, uuid: (await ironic.api.node(name)).uuid };
}

test("a new NIC or board, with the disks kept", async () => {
  const { project, list, refused, actions, name, host, uuid } = await running();
  const mac = uniqueMac();
  list({ [name]: { ...host, nics: [{ mac }] } });
  expect(await refused("preview")).toMatch(/new NIC or board.*"defer"/s);
  project.setProgram(program({}, { onChange: "defer" }));
  await project.up();
  expect([await ironic.api.ports(uuid), actions()]).toMatchObject([[{ address: mac }], []]);
  await project.preview("--refresh", "--expect-no-changes");
});

test("a new root disk", async () => {
  const { project, list, actions, name, host, uuid } = await running();
  list({ [name]: { ...host, properties: { root_device: { serial: "NEW-1" } } } });
  expect((await project.preview()).output).toMatch(/after a new root disk, also change rebuildTrigger/);
  project.setProgram(program({}, { rebuildTrigger: "disk 2" }));
  await project.up();
  const repaired = { provision_state: "active", properties: { root_device: { serial: "NEW-1" } } };
  expect([await ironic.api.node(uuid), actions()]).toMatchObject([repaired, ["rebuild"]]);
});

test.for(["answers", "is written off"])("a spare takes the name and address of a machine that %s", async (fate) => {
  const [spare, hardware] = [unique("spare"), idleHost()];
  const { project, proxy, list, refused, actions, name, host, uuid } = await running({ [spare]: hardware });
  const { uuid: spareUuid } = await ironic.api.node(spare);
  list({ [name]: { ...host, ...hardware } });
  expect(await refused("preview")).toContain(`set spare: "${spare}"`);

  project.setProgram(program({ spare }));
  if (fate === "answers") {
    expect(await refused("preview")).toContain("pulumi-baremetal apply");
    const { code, output } = await project.cli("apply", "--yes", "--allow-removals");
    expect(code, output).toBe(0);
  } else {
    project.setConfig({ "baremetal:writeOff": [uuid] });
    expect((await project.pulumi("up", "--yes")).output).toContain("were not cleaned");
  }
  expect(actions()).toEqual(fate === "answers" ? ["deleted", "active"] : ["active"]);
  expect(JSON.stringify(proxy.writes.find(({ json }) => json?.target === "active").json)).toContain("192.0.2.21");
  expect(await ironic.api.node(name)).toMatchObject({ uuid: spareUuid, provision_state: "active" });
  expect([await ironic.api.node(uuid), await ironic.api.node(spare)]).toEqual([undefined, undefined]);
  await project.preview("--refresh", "--expect-no-changes");
});

test("a machine that will never answer again is dropped, with a word that its disks were not cleaned", async () => {
  const redfish = await startRedfish();
  onTestFinished(redfish.stop);
  const name = unique("dead");
  const node = { bmc: { address: redfish.address() }, alreadyDeployed: true };
  const { project, proxy, refused, actions } = await stack(`
    import { ironic } from "pulumi-baremetal";
    const node = new ironic.Node("${name}", ${JSON.stringify(node)});
    new ironic.Deployment("os", { node: node.id, alreadyDeployed: true, onDelete: "delete" });`);
  await project.up();
  await redfish.stop();
  const { uuid } = await ironic.api.waitFor(name, ({ fault }) => fault === "power failure");
  proxy.reset();
  expect(await refused("destroy", "--yes")).toContain(`add "${uuid}" to the list baremetal:writeOff`);
  project.setConfig({ "baremetal:writeOff": [uuid] });
  expect((await project.destroy()).output).toContain(`The disks of node ${name} were not cleaned`);
  expect([await ironic.api.node(uuid), await project.resources(), actions()]).toEqual([undefined, [], []]);
});

test("a running host is renamed in the host file, with no reboot", async () => {
  const { project, list, refused, actions, host, uuid } = await running();
  const name = unique("renamed");
  list({ [name]: host });
  expect(await refused("preview")).toContain(`To rename the node, with no reboot, also give its Node uuid: "${uuid}"`);
  list({ [name]: { ...host, uuid } });
  await project.pulumi("up", "--yes");
  expect([await ironic.api.node(uuid), actions()]).toMatchObject([{ name, provision_state: "active" }, []]);
  await project.preview("--refresh", "--expect-no-changes");
});

test("a running machine is handed to another stack", async () => {
  const [first, second] = [await running(), await stack()];
  second.list({ [first.name]: first.host });
  expect(await second.refused("preview")).toContain("To hand a running machine over");
  second.project.setProgram(program({ adopt: "always" }, { adopt: "always" }));
  await second.project.up();

  first.project.setProgram("");
  await first.project.up();
  expect([await first.project.resources(), first.actions(), second.actions()]).toEqual([[], [], []]);
  const { extra, instance_info, provision_state } = await ironic.api.node(first.uuid);
  const owner = `${second.project.name}/dev`;
  expect([extra.pulumi_baremetal, instance_info.pulumi_baremetal]).toMatchObject([{ owner }, { owner }]);
  expect(provision_state).toBe("active");
});

test("a program that deploys from getInventoryOutput is previewed, though the node has yet to be inspected", async () => {
  const name = unique("uninspected");
  const text = (inspect) => `
    import { ironic } from "pulumi-baremetal";
    const node = new ironic.Node("${name}", { driver: "fake-hardware", provisionState: "manageable", inspect: ${inspect} });
    const { inventory } = ironic.getInventoryOutput({ node: node.id });
    new ironic.Deployment("os", { node: node.id, image: ${JSON.stringify(IMAGE)}, metaData: { nic: inventory.apply(({ interfaces }) => interfaces[0].name) } });`;
  const { project, refused } = await stack(text(false));
  expect(await refused("up", "--yes", "--skip-preview")).toContain("Ironic holds no inventory");
  project.setProgram(text(true));
  expect((await project.preview()).output).toContain(`inspect node ${name}`);
});
