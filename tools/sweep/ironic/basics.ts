import assert from "node:assert/strict";
import type { Json } from "../../lab/ironic-api";
import { assertHas, type Step, uniqueMac } from "../lifecycle";
import { BMC_LOGIN } from "../services";
import { FAKE, image, lifecycle, MARK, UNUSED } from "./helpers";

export const ironicLifecycles = [
  lifecycle("Node", async ({ stack, name, is, ours, macs }) => {
    const node = stack.resource("ironic:Node", name);
    const [first, second] = [uniqueMac(), uniqueMac()];
    const base = { ...FAKE, inspectInterface: "fake", inspect: true };
    return [
      {
        name: "create",
        up: [[node, { ...base, ports: [{ address: first }], extra: { rack: "r1" } }]],
        effects: ["manage", "inspect", "provide"],
        async check() {
          await is(`nodes/${name}`, { ...UNUSED, uuid: node.id, extra: { rack: "r1", ...ours() } });
          assert.deepEqual(await macs(), [first]);
        },
      },
      {
        name: "update",
        up: [[node, { ...base, ports: [{ address: second }], extra: { row: "7" }, traits: ["CUSTOM_A"] }]],
        async check() {
          await is(`nodes/${name}`, {
            ...UNUSED,
            traits: ["CUSTOM_A"],
            extra: { rack: undefined, row: "7", ...ours() },
          });
          assert.deepEqual(await macs(), [second]);
        },
      },
      { name: "delete", destroy: node, check: () => is(`nodes/${name}`, undefined) },
    ];
  }),

  lifecycle("Discovered node", async ({ api, stack, name, is, ours, byHand, macs }) => {
    const { uuid } = await byHand("enroll", { name: null, extra: { theirs: 1 } });
    const { address } = await api.post("/v1/ports", { node_uuid: uuid, address: uniqueMac() });
    const node = stack.resource("ironic:Node", name);
    return [
      {
        name: "adopt",
        up: [[node, { ...FAKE, ports: [{ address }] }]],
        effects: ["manage", "provide"],
        check: () => is(`nodes/${name}`, { ...UNUSED, uuid, extra: { theirs: 1, ...ours("adopted") } }),
      },
      {
        name: "release",
        destroy: node,
        async check() {
          await is(`nodes/${name}`, { ...UNUSED, uuid, extra: { theirs: 1, [MARK]: undefined } });
          assert.deepEqual(await macs(), [address]);
        },
      },
    ];
  }),

  ...Object.entries({ undeploy: ["deleted"], unregister: [] }).map(([onDelete, effects]) =>
    lifecycle(`Node to ${onDelete}`, async ({ api, name, is, declared }) => {
      const node = await declared({ ...FAKE, onDelete });
      await api.provision(name, "active");
      return [{ name: "delete", destroy: node, effects, check: () => is(`nodes/${name}`, undefined) }];
    }),
  ),

  lifecycle("Port", async ({ api, stack, ours, byHand, portsOf }) => {
    const { uuid } = await byHand("enroll");
    const theirs = await api.post("/v1/ports", { node_uuid: uuid, address: uniqueMac() });
    const [port, inputs] = [stack.resource("ironic:Port"), { node: uuid, address: uniqueMac() }];
    const ports =
      (...expected: object[]) =>
      async () => {
        const [first, ...rest] = await portsOf();
        assertHas(first, { uuid: theirs.uuid, updated_at: null });
        assertHas({ count: rest.length, ...rest }, { count: expected.length, ...expected });
      };
    const moved = uniqueMac();
    return [
      { name: "create", up: [[port, inputs]], check: ports({ address: inputs.address, extra: ours() }) },
      {
        name: "update",
        up: [[port, { ...inputs, address: moved, pxeEnabled: false }]],
        check: ports({ address: moved, pxe_enabled: false, extra: ours() }),
      },
      { name: "delete", destroy: port, check: ports() },
    ];
  }),

  lifecycle("PortGroup", async ({ stack, name, is, ours, byHand }) => {
    const { uuid: node } = await byHand("enroll");
    const group = stack.resource("ironic:PortGroup", name);
    const has = (mode: string) => () =>
      is(`portgroups/${name}`, { uuid: group.id, node_uuid: node, mode, extra: ours() });
    return [
      { name: "create", up: [[group, { node, mode: "active-backup" }]], check: has("active-backup") },
      { name: "update", up: [[group, { node, mode: "802.3ad" }]], check: has("802.3ad") },
      { name: "delete", destroy: group, check: () => is(`nodes/${node}/portgroups`, { portgroups: [] }) },
    ];
  }),

  lifecycle("Allocation", async ({ api, stack, name, is, ours, byHand }) => {
    const { uuid } = await byHand("available", { resource_class: name });
    // Ironic allocates only a node whose power state it knows.
    await api.put(`/v1/nodes/${uuid}/states/power`, { target: "power on" });
    await api.waitFor(uuid, (node: Json) => node.power_state && !node.reservation);
    const allocation = stack.resource("ironic:Allocation", name);
    const has = (extra: object) => () =>
      is(`allocations/${name}`, { uuid: allocation.id, state: "active", node_uuid: uuid, extra });
    return [
      { name: "create", up: [[allocation, { resourceClass: name }]], check: has(ours()) },
      { name: "update", up: [[allocation, { resourceClass: name, extra: { a: 1 } }]], check: has({ a: 1, ...ours() }) },
      {
        name: "reallocate",
        up: [[allocation, { resourceClass: name, candidateNodes: [uuid] }]],
        check: () => is(`allocations/${name}`, { state: "active", candidate_nodes: [uuid], extra: ours() }),
      },
      {
        name: "delete",
        destroy: allocation,
        check: () => Promise.all([is(`allocations/${name}`, undefined), is(`nodes/${uuid}`, UNUSED)]),
      },
    ];
  }),

  lifecycle("Deployment", async ({ api, stack, is, ours, byHand }) => {
    const { uuid: node } = await byHand("available");
    const deployment = stack.resource("ironic:Deployment");
    const inputs = { node, image: image(1), userData: "#cloud-config\n", onChange: "rebuild" };
    const edited = { ...inputs, instanceInfo: { root_gb: 20 } };
    const runs =
      (digit: number, more = {}) =>
      () =>
        is(`nodes/${node}`, {
          provision_state: "active",
          instance_info: { image_source: image(digit).source, ...ours(), ...more },
        });
    return [
      { name: "create", up: [[deployment, inputs]], effects: ["active"], check: runs(1) },
      { name: "update", up: [[deployment, edited]], check: runs(1, { root_gb: 20 }) },
      { name: "rebuild", up: [[deployment, { ...edited, image: image(2) }]], effects: ["rebuild"], check: runs(2) },
      {
        name: "delete",
        destroy: deployment,
        effects: ["deleted"],
        async check() {
          const seen = await api.node(node);
          assertHas(seen, UNUSED);
          assert.deepEqual(seen.instance_info, {});
        },
      },
    ];
  }),

  lifecycle("Running machine", async ({ stack, is, ours, byHand }) => {
    const { uuid: node } = await byHand("manageable");
    const deployment = stack.resource("ironic:Deployment");
    const runs = (instance_info: object) => () => is(`nodes/${node}`, { provision_state: "active", instance_info });
    return [
      {
        name: "adopt",
        up: [[deployment, { node, image: image(1), alreadyDeployed: true }]],
        effects: ["adopt"],
        check: runs(ours("adopted")),
      },
      { name: "release", destroy: deployment, check: runs({ [MARK]: undefined, image_source: image(1).source }) },
    ];
  }),

  lifecycle("Rollout", async ({ stack, name, is, byHand }) => {
    const nodes = [await byHand("available"), await byHand("available", { name: `${name}-2` })];
    const members = nodes.map(({ uuid }) => ({ node: uuid, resource: stack.resource("ironic:Deployment") }));
    const at = (rebuildTrigger: number): NonNullable<Step["up"]> =>
      members.map(({ node, resource }) => [
        resource,
        { node, image: image(1), rebuildTrigger, rollout: { group: name, skipReadyCheck: true } },
      ]);
    await stack.run(() => Promise.all(at(1).map(([resource, inputs]) => resource.up(inputs))));
    const check = () => Promise.all(members.map(({ node }) => is(`nodes/${node}`, { provision_state: "active" })));
    return [{ name: "rebuild", up: at(2), effects: ["rebuild", "rebuild"], check }];
  }),

  lifecycle("Power", async ({ name, is, declared }) => {
    const inputs = { ...FAKE, provisionState: "manageable", rebootTrigger: 1 };
    const node = await declared(inputs);
    const check = () => is(`nodes/${name}`, { power_state: "power on", target_power_state: null });
    return [
      { name: "powerState", up: [[node, { ...inputs, powerState: "on" }]], effects: ["power on"], check },
      {
        name: "rebootTrigger",
        up: [[node, { ...inputs, powerState: "on", rebootTrigger: 2 }]],
        effects: ["rebooting"],
        check,
      },
    ];
  }),

  lifecycle("Hardware", async ({ api, name, is, declared }) => {
    const inputs = { ...FAKE, inspectInterface: "fake", biosInterface: "fake", inspectTrigger: 1 };
    const node = await declared(inputs);
    return [
      {
        name: "inspectTrigger",
        up: [[node, { ...inputs, inspectTrigger: 2 }]],
        effects: ["manage", "inspect", "provide"],
        check: () => is(`nodes/${name}`, UNUSED),
      },
      {
        name: "bios",
        up: [[node, { ...inputs, inspectTrigger: 2, bios: { BootMode: "Uefi" } }]],
        effects: ["manage", "clean", "provide"],
        async check() {
          await is(`nodes/${name}`, UNUSED);
          assertHas((await api.get(`/v1/nodes/${name}/bios`)).bios[0], { name: "BootMode", value: "Uefi" });
        },
      },
    ];
  }),

  lifecycle("Maintenance", async ({ api, stack, name, is, declared }) => {
    const inputs = { ...FAKE, raidInterface: "fake", maintenanceForUpdates: true, onDelete: "unregister" };
    const node = await declared(inputs);
    const [port, wiring] = [stack.resource("ironic:Port"), { node: node.id, address: uniqueMac() }];
    await port.up(wiring);
    await api.provision(name, "active");
    const undisturbed = { provision_state: "active", maintenance: false, raid_interface: "no-raid" };
    return [
      {
        name: "node edit",
        up: [[node, { ...inputs, raidInterface: "no-raid" }]],
        check: () => is(`nodes/${name}`, undisturbed),
      },
      {
        name: "port edit",
        up: [[port, { ...wiring, pxeEnabled: false }]],
        check: () => Promise.all([is(`nodes/${name}`, undisturbed), is(`ports/${port.id}`, { pxe_enabled: false })]),
      },
    ];
  }),

  lifecycle("Rotation", async ({ api, name, bmc, declared }) => {
    const redfish = await bmc();
    const login = (password: string, verify: boolean) => ({
      provisionState: "enroll",
      bmc: { ...BMC_LOGIN, address: redfish.address(), password, verify },
    });
    const node = await declared(login("the-expired-password", false));
    // Ironic masks the password, so the witness is the BMC: it answers only to the right one.
    const check = () => api.get(`/v1/nodes/${name}/management/boot_device`);
    return [
      { name: "right password", up: [[node, login(BMC_LOGIN.password, true)]], check },
      { name: "wrong password", up: [[node, login("a-mistyped-one", true)]], fails: /were put back/, check },
    ];
  }),
];
