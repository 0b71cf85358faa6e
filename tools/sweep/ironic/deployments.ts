import assert from "node:assert/strict";
import { IMAGES } from "../../lab/images";
import { type Step, uniqueMac } from "../lifecycle";
import { image, lifecycle, UNUSED } from "./helpers";

export const deploymentLifecycles = [
  lifecycle("Rescue", async ({ stack, is, byHand }) => {
    const { uuid: node } = await byHand("available", { rescue_interface: "fake" });
    const deployment = stack.resource("ironic:Deployment");
    const inputs = { node, image: image(1), onChange: "rebuild" };
    const rescued = { ...inputs, rescue: { password: "a-rescue-password" } };
    await deployment.up(inputs);
    const isIn = (provision_state: string) => () =>
      is(`nodes/${node}`, { provision_state, instance_info: { image_source: image(1).source } });
    return [
      { name: "rescue", up: [[deployment, rescued]], effects: ["rescue"], check: isIn("rescue") },
      { name: "unrescue", up: [[deployment, inputs]], effects: ["unrescue"], check: isIn("active") },
      { name: "rescue again", up: [[deployment, rescued]], effects: ["rescue"], check: isIn("rescue") },
      { name: "delete", destroy: deployment, effects: ["deleted"], check: () => is(`nodes/${node}`, UNUSED) },
    ];
  }),

  lifecycle("Uncleaned machine", async ({ stack, is, byHand }) => {
    const { uuid: node } = await byHand("available", { automated_clean: false });
    const deployment = stack.resource("ironic:Deployment");
    return [
      {
        name: "create",
        up: [[deployment, { node, image: image(1) }]],
        effects: ["active"],
        check: () => is(`nodes/${node}`, { provision_state: "active" }),
      },
      { name: "delete", destroy: deployment, effects: ["deleted"], check: () => is(`nodes/${node}`, UNUSED) },
    ];
  }),

  lifecycle("Live ISO", async ({ stack, is, byHand }) => {
    const { uuid: node } = await byHand("available");
    const deployment = stack.resource("ironic:Deployment");
    const using = (liveIso: string): Omit<Step, "name"> => ({
      up: [[deployment, { node, liveIso, onChange: "rebuild" }]],
      check: () => is(`nodes/${node}`, { provision_state: "active", instance_info: { boot_iso: liveIso } }),
    });
    return [
      { name: "create", effects: ["active"], ...using(`${IMAGES}/1.iso`) },
      { name: "new ISO", effects: ["rebuild", "active"], ...using(`${IMAGES}/2.iso`) },
      { name: "delete", destroy: deployment, effects: ["deleted"], check: () => is(`nodes/${node}`, UNUSED) },
    ];
  }),

  lifecycle("Retired machine", async ({ api, stack, is, byHand }) => {
    const { uuid: node } = await byHand("available", { automated_clean: false });
    const deployment = stack.resource("ironic:Deployment");
    await deployment.up({ node, image: image(1) });
    await api.patch(`/v1/nodes/${node}`, [{ op: "add", path: "/retired", value: true }]);
    const retired = { provision_state: "manageable" };
    const check = () => is(`nodes/${node}`, retired);
    return [
      { name: "delete", destroy: deployment, effects: ["deleted", "manage"], leaves: { [node]: retired }, check },
    ];
  }),

  lifecycle(
    "VIFs",
    async ({ api, neutron, stack, name, byHand }) => {
      const { uuid: node } = await byHand("available", { network_interface: "flat" });
      await api.post("/v1/ports", { node_uuid: node, address: uniqueMac() });
      const [first, second] = [await neutron.createPort(`${name}-1`), await neutron.createPort(`${name}-2`)];
      const deployment = stack.resource("ironic:Deployment");
      const has = (ids: string[]) => async () =>
        assert.deepEqual(
          (await api.get(`/v1/nodes/${node}/vifs`)).vifs.map(({ id }: { id: string }) => id),
          ids,
        );
      const using = ({ id }: { id: string }): Omit<Step, "name"> => ({
        up: [[deployment, { node, image: image(1), vifs: [id] }]],
        check: has([id]),
      });
      return [
        { name: "create", effects: ["active"], ...using(first) },
        { name: "swap", ...using(second) },
        { name: "delete", destroy: deployment, effects: ["deleted"], check: has([]) },
      ];
    },
    "neutron",
  ),
];
