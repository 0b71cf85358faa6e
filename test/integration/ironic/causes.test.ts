// With default settings, a machine is erased or interrupted only for an edit, a trigger or its first provisioning.
import { createHash } from "node:crypto";
import { describe, expect, test } from "vitest";
import { plainDigest } from "../../../provider/core/resource/digests";
import { reveal, secret } from "../../../provider/core/schema/secrets";
import { forceNode } from "../../../tools/lab/ironic-states";
import { lab, unique } from "../../../tools/lab/shared";
import { deployedByHand, FAKE, IMAGE, OTHER_IMAGE, serve, site } from "./support";

const REBUILD = { onChange: "rebuild" };
const isPatch = ({ method }) => method === "PATCH";

test("a node that an operator took out of available is reported, and not cleaned until the program asks", async () => {
  const { api, node: declare, verbs } = await site();
  const node = declare();
  await node.up(FAKE);
  await api.provision(node.id, "manage");
  await node.refresh();
  expect(node.messages.join()).toContain('was available, and is now "manageable"');
  await node.up({ ...FAKE, description: "unrelated" });
  expect([verbs(), node.messages.join()]).toEqual([["manage", "provide"], expect.stringContaining("no edit asks")]);
  await node.up({ ...FAKE, alreadyDeployed: false });
  expect(verbs()).toEqual(["manage", "provide", "provide"]);
});

test("a trigger that came with an import does nothing, even if the first run fails", async () => {
  const { byHand, node: declare, proxy, powerActions } = await site();
  const made = await byHand({}, "active");
  const node = declare(made.name);
  const inputs = { ...(await node.import(made.name)), rebootTrigger: "1" };
  proxy.inject({ at: isPatch, times: Number.POSITIVE_INFINITY, fault: "503" });
  await expect(node.up(inputs, { timeoutSeconds: 2 })).rejects.toThrow();
  proxy.reset();
  await node.up(inputs);
  expect(powerActions()).toEqual([]);
  await node.up({ ...inputs, rebootTrigger: "2" });
  expect(powerActions()).toEqual(["rebooting"]);
});

test("taking a claim back only rewrites the mark, whatever else differs", async () => {
  const { deployment, inputs, verbs } = await deployedByHand({ ...REBUILD, rebuildTrigger: 1 });
  const edited = { ...inputs, image: OTHER_IMAGE, userData: "#cloud-config\nsecond: true\n", rebuildTrigger: 2 };
  await deployment.replace(edited);
  expect(deployment.messages.join()).toMatch(/change to image waits.*could not compare userData/);
  deployment.forget();
  await deployment.up(edited);
  await deployment.refresh();
  expect([await deployment.up(edited), verbs()]).toEqual(["same", ["active"]]);
  await deployment.up({ ...edited, userData: "#cloud-config\nthird: true\n" });
  expect(verbs()).toEqual(["active", "rebuild"]);
});

test("a --replace that deletes first is not taken for lost state", async () => {
  const { stack, deployment, inputs, verbs } = await deployedByHand(REBUILD);
  const edited = { ...inputs, image: OTHER_IMAGE };
  await stack.run(async ({ handlers }) => {
    await handlers.check(deployment.urn, edited);
    await deployment.remove();
    await deployment.up(edited);
  });
  expect(verbs()).toEqual(["active"]);
});

test("with the state lost, the mark tells an edit of the image, and cannot tell one of a secret", async () => {
  const { deployment, inputs, verbs } = await deployedByHand(REBUILD);
  deployment.forget();
  await deployment.up({ ...inputs, userData: "#cloud-config\nsecond: true\n" });
  expect([verbs(), deployment.messages.join()]).toEqual([["active"], expect.stringContaining("could not compare")]);
  deployment.forget();
  await deployment.up({ ...inputs, image: OTHER_IMAGE });
  expect(verbs()).toEqual(["active", "rebuild"]);
});

test("a re-image by hand is reported, and is no cause for another", async () => {
  const { api, node, deployment, inputs, verbs } = await deployedByHand(REBUILD);
  const other = { image_source: OTHER_IMAGE.source, image_os_hash_value: OTHER_IMAGE.checksum };
  await api.patch(
    `/v1/nodes/${node.uuid}`,
    Object.entries(other).map(([key, value]) => ({ op: "add", path: `/instance_info/${key}`, value })),
  );
  await api.provision(node.uuid, "rebuild");
  await deployment.refresh();
  await deployment.up(inputs);
  expect([verbs(), deployment.messages.join()]).toEqual([["active"], expect.stringContaining("no longer runs")]);
});

test("a killed re-image that a refresh has seen is still finished and recorded, so that going back re-images", async () => {
  const { stack, proxy, deployment, inputs, verbs } = await deployedByHand({ onChange: "rebuild" });
  proxy.inject({ at: ({ json }) => json?.target === "rebuild", fault: "drop-reply", after: stack.kill });
  await expect(deployment.up({ ...inputs, image: OTHER_IMAGE })).rejects.toThrow("killed");
  await deployment.refresh();
  expect(await deployment.up({ ...inputs, image: OTHER_IMAGE })).toBe("update");
  expect(deployment.outputs.currentProvisionState).toBe("active");
  await deployment.up(inputs);
  expect(verbs()).toEqual(["active", "rebuild", "rebuild"]);
});

test("an image that moves with its checksum list is the same image", async () => {
  const place = async (content) => {
    const sums = `${createHash("sha256").update(content).digest("hex")}  os.qcow2\n`;
    const { url } = await serve({ "/os.qcow2": content, "/SHA256SUMS": sums });
    return { source: `${url}/os.qcow2`, checksum: `${url}/SHA256SUMS` };
  };
  const { deployment, inputs, verbs } = await deployedByHand({ ...REBUILD, image: await place("one") });
  const moved = { ...inputs, image: await place("one") };
  await deployment.up(moved);
  await deployment.refresh();
  expect([await deployment.diff(moved), deployment.outputs.rebuildPending, verbs()]).toEqual([[], false, ["active"]]);
  await deployment.up({ ...inputs, image: await place("two") });
  expect(verbs()).toEqual(["active", "rebuild"]);
});

describe("a machine that is powered on when Ironic first reaches it", () => {
  /** The fake driver reports the power state that the database has. */
  async function poweredOn() {
    const context = await site();
    const node = context.node();
    context.proxy.inject({
      at: ({ json }) => json?.target === "manage",
      before: ({ path }) => forceNode(lab.ironic, path.split("/")[3], { power_state: "power on" }),
    });
    await expect(node.up(FAKE)).rejects.toThrow(/already powered on.*alreadyDeployed: false/);
    await expect(node.up(FAKE)).rejects.toThrow("already powered on");
    await expect(context.deployment().up({ node: node.id, image: IMAGE })).rejects.toThrow("already powered on");
    expect(context.verbs()).toEqual(["manage"]);
    return { ...context, node };
  }

  test("is not cleaned until it has alreadyDeployed: false", async () => {
    const { node, verbs } = await poweredOn();
    await node.up({ ...FAKE, alreadyDeployed: false });
    expect(verbs()).toEqual(["manage", "provide"]);
  });

  test("is cleaned under a plan that shows it as powered on, and under no other", async () => {
    const { stack, node, verbs } = await poweredOn();
    const plan = await stack.plan(() => node.preview(FAKE));
    expect(plan).toMatchObject([{ harm: "erase", action: "clean", poweredOn: true }]);
    stack.bind([{ ...plan[0], poweredOn: undefined }]);
    await expect(node.up(FAKE)).rejects.toThrow("powered on");
    stack.bind(plan);
    await node.up(FAKE);
    expect(verbs()).toEqual(["manage", "provide"]);
  });
});

test("a machine that was installed outside Ironic is not re-imaged until it has a rootDevice", async () => {
  const { stack, node: declare, deployment: deploy, verbs } = await site();
  const [node, deployment] = [declare(), deploy()];
  const both = (step, hints, more) =>
    stack.run(async () => {
      await node[step]({ ...FAKE, alreadyDeployed: true, ...hints });
      return deployment[step]({ node: node.id, image: IMAGE, alreadyDeployed: true, ...more });
    });
  await both("up");
  await expect(both("up", {}, { rebuildTrigger: 1 })).rejects.toThrow("Set rootDevice on its Node");
  const hinted = [{ rootDevice: { serial: "S1" } }, { rebuildTrigger: 1 }];
  expect(await stack.plan(() => both("preview", ...hinted))).toMatchObject([{ action: "re-image", disk: "serial S1" }]);
  await both("up", ...hinted);
  expect(verbs()).toEqual(["manage", "adopt", "rebuild"]);
});

test("a first deploy may erase, unless this stack has listed the node's cleaning", async () => {
  const { stack, byHand, node: declare, deployment, verbs } = await site();
  const ours = declare();
  await ours.up(FAKE);
  const theirs = await byHand({}, "available");
  const on = (node) => stack.plan(() => deployment().preview({ node, image: IMAGE }));
  const changes = [{ input: "image", new: IMAGE }];
  expect(await on(ours.id)).toMatchObject([{ harm: "none", action: "deploy", changes }]);
  expect(await on(theirs.uuid)).toMatchObject([{ harm: "erase", action: "deploy", certain: false, changes }]);
  for (const guard of [{ requirePlan: true }, { requirePlan: false, maxWipesPerRun: 0 }]) {
    Object.assign(stack.config, guard);
    await expect(deployment().up({ node: theirs.uuid, image: IMAGE })).rejects.toThrow(Object.keys(guard).at(-1));
  }
  await deployment().up({ node: ours.id, image: IMAGE });
  expect(verbs()).toEqual(["manage", "provide", "active"]);
});

describe("a saved plan", () => {
  const rollout = { group: "workers", skipReadyCheck: true };

  test("for one image permits no other, and no other rollout", async () => {
    const { stack, deployment, inputs, verbs } = await deployedByHand({ ...REBUILD, rollout });
    const edited = { ...inputs, image: OTHER_IMAGE };
    const plan = await stack.plan(() => deployment.preview(edited));
    expect(plan).toMatchObject([
      { changes: [{ input: "image", old: IMAGE, new: OTHER_IMAGE }], rollout: { group: "workers", maxUnavailable: 1 } },
    ]);
    stack.bind(plan);
    for (const [more, why] of [
      [{ image: { ...OTHER_IMAGE, checksum: "3".repeat(64) } }, "image has changed since"],
      [{ userData: "#cloud-config\nother: true\n" }, "userData has changed since"],
      [{ rollout: { ...rollout, maxUnavailable: 2 } }, "its rollout or readyWhen has changed"],
      [{ rollout: { ...rollout, before: { command: ["true"] } } }, "its rollout or readyWhen has changed"],
    ])
      await expect(deployment.up({ ...edited, ...more })).rejects.toThrow(why);
    await deployment.up(edited);
    expect(verbs()).toEqual(["active", "rebuild"]);
  });

  test.for([
    ["plain", (value) => value],
    ["secret", secret],
  ])("for one reboot permits no second one, with a %s trigger", async ([, wrap]) => {
    const { stack, byHand, node: declare, powerActions } = await site();
    const node = declare((await byHand({}, "active")).name);
    await node.up({ rebootTrigger: wrap("first") });
    stack.bind(await stack.plan(() => node.preview({ rebootTrigger: wrap("second") })));
    await node.up({ rebootTrigger: wrap("second") });
    await expect(node.up({ rebootTrigger: wrap("third") })).rejects.toThrow("rebootTrigger has changed since");
    expect(powerActions()).toEqual(["rebooting"]);
  });
});

test("a member of a rollout is not taken down until the rollout can tell when it is back", async () => {
  const { deployment, inputs, verbs } = await deployedByHand({ ...REBUILD, rollout: { group: unique("group") } });
  await expect(deployment.preview({ ...inputs, image: OTHER_IMAGE })).rejects.toThrow(/readyWhen.*skipReadyCheck/);
  await expect(deployment.up({ ...inputs, image: OTHER_IMAGE })).rejects.toThrow(/readyWhen.*skipReadyCheck/);
  expect(verbs()).toEqual(["active"]);
});

test("a mark holds nothing against which a secret can be tested", async () => {
  const { url } = await serve({ "/ready?token=4711": "" });
  const { api, stack, node: declare, deployment } = await site();
  const [node, userData, bios] = [declare(), "#cloud-config\npassword: '4711'\n", { AdminPassword: "4711" }];
  await node.up({ ...FAKE, bios });
  const inputs = { userData, rebuildTrigger: secret("4711"), readyWhen: { url: `${url}/ready?token=4711` } };
  const plan = await stack.plan(() => deployment().preview({ node: node.id, image: IMAGE, ...inputs }));
  await deployment().up({ node: node.id, image: IMAGE, ...inputs });
  const { extra, instance_info } = await api.node(node.id);
  const readable = JSON.stringify([extra, instance_info, plan]);
  expect(instance_info.pulumi_baremetal.notes.revision.userData).toMatch(/^\w{8}\.\w{32}$/);
  for (const guess of [userData, bios, "4711"]) expect(readable).not.toContain(plainDigest(node.id, guess));
  expect(readable).not.toMatch(/token=4711|'4711'|"4711"/);
});

describe("the first update of state and marks of format 1", () => {
  /** Rewrites a resource's record and mark as the earlier format had them. */
  async function downgrade(api, resource, holder, notes = {}) {
    const { baseline: _, ...record } = JSON.parse(reveal(resource.state).__state);
    resource.state.__state = secret(JSON.stringify({ ...record, format: 1 }));
    const mark = (await api.node(resource.id))[holder].pulumi_baremetal;
    const value = { ...mark, format: 1, notes: { ...mark.notes, ...notes } };
    await api.patch(`/v1/nodes/${resource.id}`, [{ op: "add", path: `/${holder}/pulumi_baremetal`, value }]);
  }

  test("accepts each difference, and takes the unkeyed digests of secrets out of the mark", async () => {
    const { api, node, deployment, inputs, verbs } = await deployedByHand(REBUILD);
    const { revision } = (await api.node(node.uuid)).instance_info.pulumi_baremetal.notes;
    const old = plainDigest(node.uuid, inputs.userData);
    await downgrade(api, deployment, "instance_info", { revision: { ...revision, userData: old } });
    await deployment.refresh();
    expect(JSON.parse(deployment.outputs.__state).format).toBe(1);

    const edited = { ...inputs, image: OTHER_IMAGE, userData: "#cloud-config\nsecond: true\n", rebuildTrigger: 1 };
    await deployment.up(edited);
    expect(deployment.messages.join()).toContain("the change to image and userData waits");
    expect([await deployment.up(edited), verbs()]).toEqual(["same", ["active"]]);
    const { pulumi_baremetal: mark } = (await api.node(node.uuid)).instance_info;
    expect([mark.format, JSON.parse(deployment.outputs.__state).format]).toEqual([2, 2]);
    expect(JSON.stringify(mark)).not.toContain(old);
    await deployment.up({ ...edited, rebuildTrigger: 2 });
    expect(verbs()).toEqual(["active", "rebuild"]);
  });

  test("spares an idle node that is not available, until it has alreadyDeployed: false", async () => {
    const { api, node: declare, deployment, verbs } = await site();
    const node = declare();
    await node.up({ ...FAKE, provisionState: "manageable" });
    await downgrade(api, node, "extra");
    const deploy = () => deployment().up({ node: node.id, image: IMAGE });
    await expect(deploy()).rejects.toThrow("when the provider was upgraded");
    await node.up(FAKE);
    await node.up({ ...FAKE, description: "again" });
    await expect(deploy()).rejects.toThrow("when the provider was upgraded");
    expect(verbs()).toEqual(["manage"]);
    await node.up({ ...FAKE, alreadyDeployed: false });
    await deploy();
    expect(verbs()).toEqual(["manage", "provide", "active"]);
  });
});
