// Disks and NICs by rule. The test sends the report that an agent would; test/slow/agent has the real one.
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { startIronic } from "../../../tools/lab/ironic";
import { forceNode } from "../../../tools/lab/ironic-states";
import { unique, uniqueMac } from "../../../tools/lab/shared";
import { FAKE, IMAGE, OTHER_IMAGE, site } from "./support";

let ironic;
beforeAll(async () => {
  ironic = await startIronic({
    config: {
      DEFAULT: { enabled_inspect_interfaces: "fake,agent,no-inspect" },
      inspector: { require_managed_boot: false, hooks: "architecture,root-device" },
    },
  });
});
afterAll(() => ironic.stop());

const GIB = 2 ** 30;
const disk = (name, gib, more = {}) => ({
  name: `/dev/${name}`,
  size: gib * GIB,
  rotational: false,
  tran: "sata",
  ...more,
});
const SSD = disk("sda", 447.1, { serial: "SSD-1", model: "Quick 480" });
const TWIN = disk("sdb", 447.1, { serial: "SSD-2", model: "Quick 480" });
const DATA = disk("sdc", 4000, { serial: "HDD-1", wwn: "0x5000c500a1b2c3d4", rotational: true });
const KEEPS_DATA = [{ serial: "HDD-1" }, { wwn: "0x5000c500a1b2c3d4" }, { name: "<in> /dev/md" }];
const SPINNING = { keepDisks: [{ rotational: true }] };

/** A Node whose inspections find `machine.disks` and `machine.interfaces`. */
async function inspected(disks = [SSD, TWIN, DATA]) {
  const context = await site({ ironic });
  const { api, proxy } = context;
  const [node, address] = [context.node(), uniqueMac()];
  const machine = { disks, interfaces: [{ name: "eth0", mac_address: address }], cpu: { architecture: "x86_64" } };
  const plugins = { configuration: { managers: [] } };
  proxy.inject({
    at: ({ json }) => json?.target === "inspect",
    times: Number.POSITIVE_INFINITY,
    after: async () => {
      await api.waitFor(node.name, (seen) => seen.provision_state === "inspect wait" && !seen.reservation);
      await api.post(`/v1/continue_inspection?node_uuid=${(await api.node(node.name)).uuid}`, {
        inventory: machine,
        ...plugins,
      });
    },
  });
  const inputs = (more) => ({ ...FAKE, inspectInterface: "agent", inspect: true, ports: [{ address }], ...more });
  const properties = async () => (await api.node(node.name)).properties;
  return { ...context, node, machine, plugins, inputs, properties, up: (more) => node.up(inputs(more)) };
}

describe("rootDevice", () => {
  test("comes to one disk, and stays with it when the disks change their names", async () => {
    const { node, machine, up, inputs, properties, deployment, stack } = await inspected();
    const rule = { rootDevice: { size: ">= 100", model: "<in> QUICK" } };
    await up(rule);
    expect(node.outputs.disks.map(({ serial }) => serial)).toEqual(["SSD-1", "SSD-2", "HDD-1"]);
    expect(node.outputs.nics).toEqual([{ name: "eth0", mac: machine.interfaces[0].mac_address }]);
    machine.disks = [{ ...TWIN, name: SSD.name }, { ...SSD, name: TWIN.name }, DATA];
    await up({ ...rule, inspectTrigger: 1 });
    node.forget();
    await up({ ...rule, inspectTrigger: 1 });
    expect((await properties()).root_device).toEqual({ serial: "SSD-1" });
    await node.refresh();
    expect(await node.diff(inputs({ ...rule, inspectTrigger: 1 }))).toEqual([]);

    const system = deployment();
    await system.up({ node: node.id, image: IMAGE });
    const [effect] = await stack.plan(() => system.preview({ node: node.id, image: OTHER_IMAGE, onChange: "rebuild" }));
    expect(effect.erases).toContain("/dev/sdb (447.1 GiB, Quick 480, serial SSD-1)");
  });

  test("that matches no disk fails before the cleaning, and lists the disks", async () => {
    const { up, verbs, properties } = await inspected();
    await expect(up({ rootDevice: { size: ">= 9000" } })).rejects.toThrow(/matches no disk.*SSD-1.*SSD-2.*HDD-1/);
    expect(verbs()).not.toContain("provide");
    await up({ rootDevice: { size: ">= 900" } });
    expect([verbs().at(-1), (await properties()).root_device]).toEqual(["provide", { serial: "HDD-1" }]);
  });

  test("that matches no disk lists the disks, even after Ironic has cleared the failed node's last_error", async () => {
    const { up, node, api, proxy, verbs } = await inspected();
    proxy.inject({
      at: ({ method }) => method === "GET" && verbs().includes("inspect"),
      before: async () => {
        await api.waitFor(node.name, (seen) => seen.provision_state === "inspect failed" && !seen.reservation);
        await forceNode(ironic, (await api.node(node.name)).uuid, { last_error: null });
      },
    });
    await expect(up({ rootDevice: { size: ">= 9000" } })).rejects.toThrow(/matches no disk.*SSD-1/);
  });

  test("comes to another disk once an inspection shows that its own is gone", async () => {
    const { up, machine, properties } = await inspected([SSD, DATA]);
    await up({ rootDevice: { rotational: false } });
    machine.disks = [TWIN, DATA];
    await up({ rootDevice: { rotational: false }, inspectTrigger: 1 });
    expect((await properties()).root_device).toEqual({ serial: "SSD-2" });
  });

  test("never guesses which of two disks holds a running system", async () => {
    const { node, up, deployment, verbs, properties } = await inspected();
    await up({});
    const system = deployment();
    await system.up({ node: node.id, image: IMAGE });
    await expect(up({ rootDevice: { rotational: false } })).rejects.toThrow("any of them may hold the system");
    node.forget();
    await up({ rootDevice: { rotational: false } });
    const again = { node: node.id, image: IMAGE, rebuildTrigger: 1 };
    await expect(system.preview(again)).rejects.toThrow("any of them may hold the system");
    await up({ rootDevice: { serial: "ssd-2" } });
    await system.up(again);
    expect([verbs().at(-1), (await properties()).root_device]).toEqual(["rebuild", { serial: "SSD-2" }]);
  });
});

describe("keepDisks", () => {
  test("is on the node, by serial and WWN, from its first cleaning to its last, and plans name the disks", async () => {
    const { stack, proxy, node, inputs, up, properties, deployment } = await inspected([DATA, SSD]);
    const rules = { ...SPINNING, rootDevice: { size: ">= 100" } };
    const first = await stack.plan(() => node.preview(inputs(rules)));
    expect(first.find(({ action }) => action === "clean").keeps).toContain("rotational true");
    const skipped = [];
    proxy.inject({
      at: ({ json }) => ["provide", "active", "deleted"].includes(json?.target),
      times: 3,
      before: async () => skipped.push((await properties()).skip_block_devices),
    });
    stack.bind(first);
    await up(rules);
    stack.bind(undefined);
    expect((await properties()).root_device).toEqual({ serial: "SSD-1" });
    await node.refresh();
    expect(await node.diff(inputs(rules))).toEqual([]);

    const system = deployment();
    await system.up({ node: node.id, image: IMAGE });
    const [undeploy] = await stack.plan(() => system.planRemoval());
    expect([undeploy.erases, undeploy.keeps]).toEqual([
      expect.stringContaining("SSD-1"),
      expect.stringContaining("HDD-1"),
    ]);
    expect(undeploy.erases).not.toContain("HDD-1");
    await system.destroy();
    expect(skipped).toEqual([KEEPS_DATA, KEEPS_DATA, KEEPS_DATA]);
    await expect(node.remove()).rejects.toThrow("baremetal:remove");
  });

  test.each([
    ["a rule that matches nothing", [SSD], /matches no disk.*SSD-1/],
    ["a disk with no serial and no WWN", [SSD, disk("vdb", 8, { rotational: true })], /\/dev\/vdb.*has neither/],
    ["an agent that is too old", [SSD, { ...DATA, tran: undefined }], /11\.3 or later/],
  ])("cleans nothing with %s", async (_, disks, reason) => {
    const { up, verbs, deployment, node } = await inspected(disks);
    const steps = { cleanSteps: [{ interface: "deploy", step: "erase_devices_metadata" }] };
    await expect(up({ ...SPINNING, ...steps })).rejects.toThrow(reason);
    await expect(deployment().up({ node: node.id, image: IMAGE })).rejects.toThrow(reason);
    expect(verbs()).toEqual(["manage", "inspect"]);
  });

  test("cleans nothing with raid, or with no inspection", async () => {
    const { node, inputs } = await inspected();
    await expect(node.preview(inputs({ ...SPINNING, raid: { logicalDisks: [] } }))).rejects.toThrow(
      "cannot go with raid",
    );
    await expect(node.preview({ ...FAKE, ...SPINNING })).rejects.toThrow("no inventory");
  });

  test("stops a destroy while the list on the node is gone, or the agent is old", async () => {
    const { api, node, up, deployment, verbs } = await inspected();
    await up(SPINNING);
    const system = deployment();
    await system.up({ node: node.id, image: IMAGE });
    await api.request("PATCH", `/v1/nodes/${node.id}`, [{ op: "remove", path: "/properties/skip_block_devices" }]);
    await expect(system.destroy()).rejects.toThrow("pulumi up --refresh");
    await node.refresh();
    expect(await up(SPINNING)).toBe("update");
    await forceNode(ironic, node.id, { driver_internal_info: JSON.stringify({ agent_version: "10.2.1" }) });
    await expect(system.destroy()).rejects.toThrow("11.3 or later");
    expect(verbs()).not.toContain("deleted");
  });

  test("loses a disk only by an edit, which is planned harm, and leaves an operator's hints", async () => {
    const { api, stack, node, inputs, up, properties } = await inspected();
    await up(SPINNING);
    const theirs = { serial: "SOMEBODY-ELSES" };
    const path = "/properties/skip_block_devices";
    await api.request("PATCH", `/v1/nodes/${node.id}`, [{ op: "add", path, value: [theirs, ...KEEPS_DATA] }]);
    node.forget();
    await up({});
    expect(node.messages.join()).toContain("still keeps");
    expect((await properties()).skip_block_devices).toEqual([theirs, ...KEEPS_DATA]);

    await up(SPINNING);
    stack.config.requirePlan = true;
    await expect(up({})).rejects.toThrow(/stop keeping the disk \/dev\/sdc.*requirePlan/);
    const effects = await stack.plan(() => node.preview(inputs({})));
    expect(effects.map(({ harm }) => harm)).toEqual(["erase"]);
    stack.bind(effects);
    await up({});
    expect((await properties()).skip_block_devices).toEqual([theirs]);
  });
});

test("a network names its NIC by rule, and a rule that is not clear is refused before the deploy", async () => {
  const { node, machine, plugins, up, deployment, proxy } = await inspected();
  const nic = (name, has_carrier, speed_mbps, more) => ({
    name,
    mac_address: uniqueMac(),
    has_carrier,
    speed_mbps,
    ...more,
  });
  const [dead, slow, fast] = [
    nic("eth1", false, 100_000),
    nic("eth2", true, 1000, { ipv4_address: "192.0.2.77" }),
    nic("eth3", true, 25_000),
  ];
  machine.interfaces.push(dead, slow, fast);
  plugins.parsed_lldp = { eth2: { switch_port_id: "Ethernet7", switch_system_name: "tor-1" } };
  await up({});
  const system = deployment();
  const macWith = async (match, address = "198.51.100.5/24") => {
    const network = { interfaces: [{ match, addresses: [address] }] };
    await system.up({ node: node.id, image: IMAGE, onChange: "rebuild", network });
    const [link] = proxy.writes.findLast(({ json }) => json?.configdrive).json.configdrive.network_data.links;
    expect(link).not.toHaveProperty("match");
    return link.ethernet_mac_address;
  };
  await expect(macWith({ carrier: true })).rejects.toThrow(/fits 2 NICs.*eth1, no carrier/);
  expect(await macWith({ fastest: true })).toBe(fast.mac_address);
  expect(await macWith({ switchPort: "ethernet7" })).toBe(slow.mac_address);
  await expect(macWith({ switchPort: "Ethernet8" })).rejects.toThrow("fits no NIC");
  expect(await macWith({ carrier: true }, "192.0.2.10/24")).toBe(slow.mac_address);
});

test("getNodes filters by hardware", async () => {
  const { stack, machine, node, up, byHand } = await inspected();
  const resourceClass = unique("class");
  Object.assign(machine, {
    cpu: { architecture: "aarch64", count: 64 },
    memory: { physical_mb: 128 * 1024 },
    system_vendor: { manufacturer: "Acme Inc." },
  });
  await up({ resourceClass });
  const typed = await byHand({ resource_class: resourceClass, properties: { memory_mb: "16384", cpus: 8 } });
  const having = async (hardware) =>
    (await stack.invoke("ironic:getNodes", { resourceClass, hardware })).nodes.map(({ name }) => name).sort();
  expect(await having({ minMemory: "16GiB", minCpus: 8 })).toEqual([node.name, typed.name].sort());
  expect(await having({ minMemory: "128GiB", architecture: "arm64", manufacturer: "acme" })).toEqual([node.name]);
  expect(await having({ disks: [{ size: ">= 400" }, { rotational: false }, { rotational: false }] })).toEqual([
    node.name,
  ]);
  expect(await having({ disks: [{ rotational: true }, { size: ">= 1000" }] })).toEqual([]);
  expect(await having({ minCpus: 65 })).toEqual([]);
  await expect(having({ minMemory: 64 })).rejects.toThrow("write a unit");
});
