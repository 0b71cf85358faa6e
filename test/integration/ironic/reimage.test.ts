// What a re-image needs beside Ironic's `rebuild`, and a re-image that somebody else made.
import { describe, expect, test } from "vitest";
import { IMAGES } from "../../../tools/lab/images";
import { forceNode } from "../../../tools/lab/ironic-states";
import { lab, uniqueMac } from "../../../tools/lab/shared";
import { deployedByHand, FAKE, IMAGE, OTHER_IMAGE, site } from "./support";

const REBUILD = { onChange: "rebuild" };
const isRebuild = ({ json }) => json?.target === "rebuild";

describe("after a fast-track deploy", () => {
  async function lingering() {
    const context = await deployedByHand(REBUILD);
    const heard = { agent_url: "http://127.0.0.1:9", agent_last_heartbeat: new Date().toISOString() };
    const columns = { power_state: "power on", driver_internal_info: JSON.stringify(heard) };
    await forceNode(lab.ironic, context.node.uuid, columns);
    const targets = () => context.proxy.writes.flatMap(({ json, status }) => (status === 202 && json.target) || []);
    return { ...context, targets, edited: { ...context.inputs, image: OTHER_IMAGE } };
  }

  test("a re-image powers the machine off, which makes Ironic forget the agent", async () => {
    const { stack, api, proxy, node, deployment, edited, targets } = await lingering();
    stack.bind(await stack.plan(() => deployment.preview(edited)));
    let info;
    proxy.inject({ at: isRebuild, before: async () => (info = (await api.node(node.uuid)).driver_internal_info) });
    await deployment.up(edited);
    expect(targets()).toEqual(["active", "power off", "rebuild"]);
    expect(info).not.toHaveProperty("agent_url");
  });

  test("the machine is powered on again if Ironic refuses the re-image", async () => {
    const { api, node, deployment, edited, targets } = await lingering();
    const invalid = { ...edited, instanceInfo: { traits: ["CUSTOM_NOT_ON_THE_NODE"] } };
    await expect(deployment.up(invalid)).rejects.toThrow(/CUSTOM_NOT_ON_THE_NODE/);
    expect([targets(), (await api.node(node.uuid)).power_state]).toEqual([
      ["active", "power off", "power on"],
      "power on",
    ]);
  });

  test("the machine is powered on again if the run dies and the edit is taken back", async () => {
    const { stack, proxy, deployment, inputs, edited, targets } = await lingering();
    proxy.inject({ at: isRebuild, fault: "reset", before: () => stack.kill() });
    await expect(deployment.up(edited)).rejects.toThrow(/killed/);
    await deployment.refresh();
    await deployment.up(inputs);
    expect(targets()).toEqual(["active", "power off", "power on"]);
  });
});

test("a new live ISO is deployed with no cleaning, also after a run that died on the way", async () => {
  const iso = (name) => ({ image: undefined, liveIso: `${IMAGES}/${name}.iso`, ...REBUILD });
  const { stack, api, proxy, node, deployment, inputs, verbs } = await deployedByHand(iso("one"));
  const runs = async (name) => {
    const { provision_state, instance_info: info } = await api.node(node.uuid);
    expect([provision_state, info.boot_iso, info.image_source]).toEqual(["active", iso(name).liveIso, undefined]);
    await deployment.refresh();
    expect(await deployment.diff({ ...inputs, ...iso(name) })).toEqual([]);
  };
  stack.bind(await stack.plan(() => deployment.preview({ ...inputs, ...iso("two") })));
  await deployment.up({ ...inputs, ...iso("two") });
  await runs("two");

  stack.bind(undefined);
  proxy.inject({ at: ({ json }) => json?.deploy_steps, after: () => stack.kill() });
  await expect(deployment.up({ ...inputs, ...iso("three") })).rejects.toThrow(/killed/);
  await deployment.up({ ...inputs, ...iso("three") });
  await runs("three");
  expect(verbs().filter((verb) => verb !== "rebuild")).toEqual(["active", "active", "active"]);
});

test("a network with a MAC that the node has lost is refused while the machine runs", async () => {
  const { stack, node: declare, deployment: deploy, verbs } = await site();
  const [node, deployment] = [declare(), deploy()];
  const [first, second, spare, unlisted] = Array.from({ length: 4 }, uniqueMac);
  const both = (step, ports, macs, rebuildTrigger) =>
    stack.run(async () => {
      await node[step]({ ...FAKE, maintenanceForUpdates: true, ports: ports.map((address) => ({ address })) });
      const interfaces = macs.map((mac, at) => ({ name: `eth${at}`, mac, dhcp4: true }));
      return deployment[step]({ node: node.id, image: IMAGE, network: { interfaces }, rebuildTrigger });
    });
  await both("up", [first, second], [first, second, unlisted], 1);
  for (const step of ["preview", "up"])
    await expect(both(step, [first, spare], [first, second, unlisted], 2)).rejects.toThrow(
      `has the MAC ${second}, which`,
    );
  await expect(both("up", [first, spare], [unlisted], 2)).rejects.toThrow(`has the MAC ${unlisted}, which`);
  expect(verbs()).not.toContain("rebuild");
  await both("up", [first, spare], [first, spare, unlisted], 2);
  expect(verbs().at(-1)).toBe("rebuild");
});

describe("a refresh", () => {
  test("reports a re-image by hand with other user data, which is no cause for another", async () => {
    const { api, node, deployment, inputs, verbs } = await deployedByHand(REBUILD);
    await api.provision(node.uuid, "rebuild", { configdrive: { user_data: "theirs" } });
    await deployment.refresh();
    expect(deployment.messages.join()).toContain(`node ${node.name} was re-imaged outside this stack`);
    expect(await deployment.up(inputs)).toBe("update");
    expect([verbs(), deployment.messages.join()]).toEqual([["active"], expect.stringContaining("was re-imaged")]);
    await deployment.refresh();
    expect([await deployment.up(inputs), deployment.outputs.rebuildPending]).toEqual(["same", true]);
    await deployment.up({ ...inputs, rebuildTrigger: 1 });
    await deployment.refresh();
    expect([deployment.messages, deployment.outputs.rebuildPending]).toEqual([[], false]);
  });

  test("does not take a rescue by hand for a re-image", async () => {
    const { api, node, deployment, inputs } = await deployedByHand();
    await api.provision(node.uuid, "rescue", { rescue_password: "p" });
    await api.provision(node.uuid, "unrescue");
    await deployment.refresh();
    expect([deployment.messages, await deployment.diff(inputs)]).toEqual([[], []]);
  });
});
