// The fixture has host files, and the nodes, marks and state that version 0.2.0 made from them.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { startForwardProxy } from "../../../tools/lab/gateways";
import { createStack } from "../../../tools/lab/handlers";
import { startHttpProxy } from "../../../tools/lab/http-proxy";
import { IMAGES } from "../../../tools/lab/images";
import { forceNode } from "../../../tools/lab/ironic-states";
import { lab } from "../../../tools/lab/shared";
import { FIXTURES } from "../../../tools/release/fixtures";
import { read } from "../../unit/inventory/files";

const FILES = ["redfish.csv", "sheet.csv", "bifrost.yaml", "manifests.yaml"];
const image = { source: "http://images.example/os.qcow2", checksum: "ab".repeat(32) };
const { api } = lab.ironic;

async function remake({ nodes, ports }) {
  for (const { instance_info, instance_uuid, provision_state, power_state, ...node } of nodes) {
    await api.createNode(node, "enroll");
    await api.patch(`/v1/nodes/${node.uuid}`, [{ op: "add", path: "/instance_info", value: instance_info }]);
    for (const port of ports.filter(({ node_uuid }) => node_uuid === node.uuid)) await api.post("/v1/ports", port);
    await forceNode(lab.ironic, node.uuid, { provision_state, power_state, instance_uuid });
    // From enroll a node goes without a word to its BMC.
    onTestFinished(async () => {
      await forceNode(lab.ironic, node.uuid, { provision_state: "enroll", instance_uuid: null });
      await api.removeNode(node.uuid);
    });
  }
}

/** The recorded stack, with a program that loads what `files` makes of the recorded host files. */
async function upgrade(files) {
  // The recorded image is at an outside name, so a request for it would reach this proxy and no resolver.
  const [proxy, outside] = await Promise.all([startHttpProxy(lab.ironic.endpoint), startForwardProxy()]);
  onTestFinished(async () => void (await Promise.all([proxy.stop(), outside.stop()])));
  const fixture = (file) =>
    readFileSync(join(FIXTURES, "host-files-0.2.0", file), "utf8")
      .replaceAll("@IRONIC@", proxy.endpoint)
      .replaceAll("@BMC_HOST@", new URL(IMAGES).hostname);
  const recorded = JSON.parse(fixture("stack.json"));
  await remake(recorded);

  const env = { http_proxy: outside.url };
  const stack = createStack({ ironicEndpoint: proxy.endpoint }, { project: "host-files", env });
  const handles = new Map();
  function resource(type, name) {
    const { id, inputs, state } = recorded.resources.find((one) => one.type === type && one.name === name) ?? {};
    if (!handles.has(type + name))
      handles.set(type + name, Object.assign(stack.resource(type, name), { id, inputs, state }));
    return handles.get(type + name);
  }
  /** Runs the program, and resolves to its errors by host. */
  async function run(step, options = {}) {
    const errors = {};
    const declare = async (host) => {
      const node = resource("ironic:Node", host.name);
      await node[step]({ ...(!host.node.bmc && { driver: "fake-hardware" }), ...host.node });
      await resource("ironic:Deployment", host.name)[step]({ node: node.id, ...host.deployment, onChange: "rebuild" });
    };
    const hosts = files(fixture).flatMap((text) => read(text, { image, ...options }));
    await stack.run(() =>
      Promise.all(hosts.map((host) => declare(host).catch(({ message }) => (errors[host.name] = message)))),
    );
    return errors;
  }

  const refresh = () =>
    stack.run(() => Promise.all([...handles.values()].map((handle) => handle.state && handle.refresh())));
  async function expectUntouched() {
    expect(outside.requests).toEqual([]);
    expect(proxy.writes.filter(({ path }) => path.includes("/states/"))).toEqual([]);
    for (const { uuid, driver, provision_state } of recorded.nodes)
      expect(await api.node(uuid)).toMatchObject({ driver, provision_state, maintenance: false });
  }
  return { stack, run, refresh, expectUntouched };
}

test("the upgrade of a stack made from host files erases and interrupts nothing, in any run", async () => {
  const { stack, run, refresh, expectUntouched } = await upgrade((fixture) => FILES.map(fixture));
  expect(await stack.plan(() => run("preview"))).toEqual([]);
  const undecided = { "old-parked": expect.stringMatching(/may hold data.*alreadyDeployed: false/) };
  const refused = { ...undecided, "old-redfish": expect.stringMatching(/driver of node .* only in maintenance/) };
  expect(await run("up")).toEqual(refused);
  expect(stack.log.join("\n")).toMatch(/old-bifrost keeps running as it is; the change to network waits/);
  await refresh();
  expect(await run("up")).toEqual(refused);
  expect(await run("up", { bmcScheme: "ipmi" })).toEqual(undecided);
  await expectUntouched();
});

// Version 0.2.0 read from these files the same arguments as from the recorded ones.
const NEWLY_READ = (fixture) => [
  `[rack]
  old-redfish ipmi_address=${new URL(IMAGES).hostname}:6380 mac=52:54:00:7e:2e:01 ip=192.0.2.11
  [rack:vars]
  ipmi_user=admin
  ipmi_password=bmc-password
  ipmi_cipher_suite=17
  netmask=24
  gateway=192.0.2.1`,
  fixture("sheet.csv").replace("Gateway", "Gateway,MTU").replaceAll("192.0.2.1\n", "192.0.2.1,9000\n"),
  fixture("manifests.yaml")
    .split("---")
    .slice(0, 2)
    .join("---")
    .concat("  hardwareProfile: openstack\n  architecture: aarch64\n  disablePowerOff: true\n  description: Top\n"),
];

test("keys that version 0.2.0 did not read reach the nodes, and re-image nothing", async () => {
  const { stack, run, refresh, expectUntouched } = await upgrade(NEWLY_READ);
  expect(await stack.plan(() => run("preview"))).toEqual([]);
  expect(await run("up")).toEqual({});
  expect(stack.log.join("\n")).toMatch(/old-plain keeps running as it is; the change to network waits/);
  expect(await api.node("old-metal3")).toMatchObject({
    properties: { root_device: { name: "s== /dev/vdb" }, cpu_arch: "aarch64" },
    disable_power_off: true,
  });
  expect((await api.node("old-redfish")).driver_info.ipmi_cipher_suite).toBe(17);
  await refresh();
  expect(await run("up")).toEqual({});

  // The upgrade step that keeps what the old version did.
  expect(await run("up", { columns: { hardwareProfile: "ignore", ip: "ignore", MTU: "ignore" } })).toEqual({});
  expect((await api.node("old-metal3")).properties.root_device).toBeUndefined();
  await expectUntouched();
});
