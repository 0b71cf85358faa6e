// A Deployment erases a machine only when the program asks for it, and only after all that can be checked.
import { createHash, randomUUID } from "node:crypto";
import { describe, expect, test } from "vitest";
import { forceNode } from "../../../tools/lab/ironic-states";
import { lab } from "../../../tools/lab/shared";
import { deployedByHand, FAKE, IMAGE, OTHER_IMAGE, serve, site } from "./support";

const harms = (effects) => effects.filter(({ harm }) => harm !== "none").map(({ action }) => action);
const sha256 = (text) => createHash("sha256").update(text).digest("hex");

describe("an adopted machine", () => {
  test("that runs another image is spared by every rerun, until the program changes", async () => {
    const { stack, byHand, deployment: declare, verbs } = await site();
    const node = await byHand({ instance_info: { image_source: IMAGE.source } }, "active");
    const [deployment, inputs] = [declare(), { node: node.uuid, image: OTHER_IMAGE, onChange: "rebuild" }];
    await deployment.up(inputs);
    await deployment.refresh();
    expect(await deployment.up(inputs)).toBe("same");
    await deployment.up({ ...inputs, instanceInfo: { root_gb: 1 } });
    deployment.forget();
    await deployment.up(inputs);
    expect([verbs(), deployment.outputs.rebuildPending]).toEqual([[], true]);

    const edited = { ...inputs, image: { ...OTHER_IMAGE, checksum: "3".repeat(64) } };
    expect(harms(await stack.plan(() => deployment.preview(edited)))).toEqual(["re-image"]);
    await deployment.up(edited);
    expect(verbs()).toEqual(["rebuild"]);
  });

  test("keeps a config drive that the program never declared, or the preview says that it is lost", async () => {
    const { api, byHand, deployment: declare } = await site();
    const node = await byHand({ instance_info: { image_source: IMAGE.source } }, "available");
    await api.provision(node.uuid, "active", { configdrive: { user_data: "theirs" } });
    const [deployment, inputs] = [declare(), { node: node.uuid, image: IMAGE, onChange: "rebuild" }];
    await deployment.up(inputs);
    await deployment.up({ ...inputs, image: OTHER_IMAGE });
    expect((await api.node(node.uuid)).instance_info).toMatchObject({
      image_source: OTHER_IMAGE.source,
      configdrive: expect.anything(),
    });
    expect(await deployment.preview({ ...inputs, metaData: { hostname: "a" } })).toMatch(
      /config drive .* will be lost/,
    );
  });
});

test("a deploy over a disk that was not cleaned is planned and counted as an erase", async () => {
  const { stack, byHand, deployment: declare, proxy } = await site({ config: { maxWipesPerRun: 0 } });
  const node = await byHand({ automated_clean: false }, "available");
  const [deployment, inputs] = [declare(), { node: node.uuid, image: IMAGE }];
  expect(await stack.plan(() => deployment.preview(inputs))).toMatchObject([{ harm: "erase", action: "deploy" }]);
  await expect(deployment.up(inputs)).rejects.toThrow(/maxWipesPerRun is 0/);
  expect(proxy.writes).toEqual([]);
});

test("a node that another client reserves just before we do is left to them", async () => {
  const { api, byHand, deployment, proxy, verbs } = await site();
  const [node, theirs] = [await byHand({}, "available"), randomUUID()];
  const reserve = () => api.patch(`/v1/nodes/${node.uuid}`, [{ op: "add", path: "/instance_uuid", value: theirs }]);
  proxy.inject({ at: ({ method }) => method === "PATCH", before: reserve });
  await expect(deployment().up({ node: node.uuid, image: IMAGE })).rejects.toThrow(/another tool has just reserved/);
  expect(verbs()).toEqual([]);
  const { instance_uuid, instance_info } = await api.node(node.uuid);
  expect([instance_uuid, instance_info]).toEqual([theirs, {}]);
});

test("a preview that cannot ask Ironic says that it may re-image, and counts that", async () => {
  const { stack, proxy, deployment, inputs } = await deployedByHand({ onChange: "rebuild" });
  proxy.inject({ fault: { status: 403, body: "Forbidden" }, times: Infinity });
  const edited = { ...inputs, image: OTHER_IMAGE };
  expect(await deployment.preview(edited)).toMatch(/may re-image node .*could not be asked/);
  stack.config.maxWipesPerRun = 0;
  await expect(deployment.preview(edited)).rejects.toThrow(/maxWipesPerRun is 0/);
});

test("a swap of nodes needs no naming, since it erases nothing", async () => {
  const { stack, byHand, deployment: declare, verbs } = await site();
  const nodes = await Promise.all([byHand({}, "available"), byHand({}, "available")]);
  const deployments = [declare(), declare()];
  const on = (index) => ({ node: nodes[index % 2].uuid, image: IMAGE });
  await stack.run(() => Promise.all(deployments.map((one, at) => one.up(on(at)))));
  await expect(deployments[0].preview(on(1))).rejects.toThrow("nobody has confirmed that loss");
  await stack.run(() => Promise.all(deployments.map((one, at) => one.preview(on(at + 1)))));
  // As the engine does it: both creates, and then both deletes.
  const olds = deployments.map(({ urn, id, state }) => ({ urn, id, state }));
  await stack.run(async ({ handlers }) => {
    for (const [at, one] of deployments.entries()) await one.diff(on(at + 1));
    for (const [at, one] of deployments.entries()) await one.replace(on(at + 1));
    for (const { urn, ...old } of olds) await handlers.delete({ urn }, old);
  });
  expect([deployments.map(({ id }) => id), verbs()]).toEqual([
    [nodes[1].uuid, nodes[0].uuid],
    ["active", "active"],
  ]);
});

test("when one half of a swap of nodes is skipped, both machines keep running", async () => {
  const { stack, byHand, deployment: declare, verbs } = await site();
  const nodes = await Promise.all([byHand({}, "available"), byHand({}, "available")]);
  const [first, second] = [declare(), declare()];
  const on = (index) => ({ node: nodes[index].uuid, image: IMAGE });
  await stack.run(() => Promise.all([first.up(on(0)), second.up(on(1))]));
  await stack.run(async () => {
    await second.diff(on(0));
    await expect(first.up(on(1))).rejects.toThrow(/Refused to undeploy .* Pulumi replaces/);
  });
  expect(verbs()).toEqual(["active", "active"]);
});

test("alreadyDeployed never deploys, also on a node that an earlier run left available", async () => {
  const { api, byHand, deployment, verbs } = await site();
  const node = await byHand({}, "available");
  await deployment().up({ node: node.uuid, image: IMAGE, alreadyDeployed: true });
  expect(verbs()).toEqual(["manage", "adopt"]);
  expect((await api.node(node.uuid)).provision_state).toBe("active");
});

test("after a failed re-image, the restored program deploys nothing, and says how to go on", async () => {
  const { stack, proxy, node, deployment, inputs, verbs } = await deployedByHand({ rebuildTrigger: 1 });
  const fail = async () => {
    await lab.ironic.api.waitFor(node.uuid, (seen) => seen.provision_state === "active" && !seen.reservation);
    await forceNode(lab.ironic, node.uuid, { provision_state: "deploy failed", last_error: "no such image" });
  };
  proxy.inject({ at: ({ json }) => json?.target === "rebuild", after: fail });
  await expect(deployment.up({ ...inputs, image: OTHER_IMAGE, onChange: "rebuild" })).rejects.toThrow(/no such image/);
  await expect(deployment.up(inputs)).rejects.toThrow(/may still hold the old system.*Change rebuildTrigger/);
  await deployment.refresh();
  await expect(deployment.preview(inputs)).rejects.toThrow(/may still hold the old system/);
  stack.config.maxWipesPerRun = 0;
  await expect(deployment.up({ ...inputs, rebuildTrigger: 2 })).rejects.toThrow(/maxWipesPerRun is 0/);
  expect(verbs()).toEqual(["active", "rebuild"]);
  stack.config.maxWipesPerRun = 1;
  await deployment.up({ ...inputs, rebuildTrigger: 2 });
  expect(await lab.ironic.api.node(node.uuid)).toMatchObject({
    provision_state: "active",
    instance_info: { image_source: IMAGE.source },
  });
});

describe("before a re-image", () => {
  test("a file that is missing or withheld is refused", async () => {
    const files = await serve({ "/new.img": "new", "/guarded.img": { status: 401 } });
    const { proxy, deployment, inputs } = await deployedByHand({ onChange: "rebuild" });
    const using = (name, checksum = sha256("new")) => ({ ...inputs, image: { source: files.url + name, checksum } });
    proxy.reset();
    await expect(deployment.preview(using("/typo.img"))).rejects.toThrow(/image.source has no such file/);
    await expect(deployment.up(using("/typo.img"))).rejects.toThrow(/was left as it is/);
    await expect(deployment.up(using("/new.img", `${files.url}/SUMS`))).rejects.toThrow(/image.checksum has no such/);
    expect(proxy.writes).toEqual([]);
    await expect(deployment.preview(using("/guarded.img"))).rejects.toThrow(/answers with HTTP 401/);
    expect(await deployment.preview({ ...using("/typo.img"), verifyImage: false })).toMatch(/will re-image/);
  });

  test("what the agent would reject is refused: a wrong digest, or none", async () => {
    const files = await serve({ "/new.img": "new", "/SUMS": `${sha256("stale")}  new.img\n` });
    const { proxy, node, deployment, inputs } = await deployedByHand({ onChange: "rebuild" });
    await forceNode(lab.ironic, node.uuid, { deploy_interface: "direct" });
    const using = (checksum) => ({ ...inputs, image: { source: `${files.url}/new.img`, checksum } });
    proxy.reset();
    await expect(deployment.preview(using(undefined))).rejects.toThrow(/an http image needs image.checksum/);
    await deployment.preview(using(sha256("stale")));
    expect(files.downloads).toEqual([]);
    for (const checksum of [sha256("stale"), `${files.url}/SUMS`])
      await expect(deployment.up(using(checksum))).rejects.toThrow(`(its SHA-256 is ${sha256("new")})`);
    expect(proxy.writes).toEqual([]);
  });
});

test("a hold that a run comes upon ends it, by name", async () => {
  const { node, deployment, inputs } = await deployedByHand();
  await forceNode(lab.ironic, node.uuid, { provision_state: "deploy hold", target_provision_state: "active" });
  await expect(deployment.up({ ...inputs, instanceInfo: { root_gb: 1 } })).rejects.toThrow(
    `node ${node.name}: it is in state "deploy hold" until somebody sends it "unhold"`,
  );
});

test("a re-image stops asking for secure boot when the boot mode does", async () => {
  const { api, node: declareNode, deployment: declare } = await site();
  const [node, deployment] = [declareNode(), declare()];
  const capabilities = async () => (await api.node(node.id)).instance_info.capabilities;
  await node.up({ ...FAKE, bootMode: "uefi-secure" });
  await deployment.up({ node: node.id, image: IMAGE });
  expect(await capabilities()).toEqual({ secure_boot: "true" });
  await node.up({ ...FAKE, bootMode: "uefi" });
  await deployment.up({ node: node.id, image: IMAGE, rebuildTrigger: 1 });
  expect(await capabilities()).toBeUndefined();
});

test("a typed network reaches the config drive, and cannot go with networkData", async () => {
  const interfaces = [{ name: "eth0", mac: "52:54:00:00:00:01", addresses: ["192.0.2.10/24"], gateway4: "192.0.2.1" }];
  const { proxy, deployment, inputs } = await deployedByHand({ network: { interfaces } });
  expect(proxy.writes.find(({ json }) => json.target).json.configdrive.network_data).toMatchObject({
    links: [{ ethernet_mac_address: "52:54:00:00:00:01" }],
    networks: [{ ip_address: "192.0.2.10", netmask: "255.255.255.0" }],
  });
  await deployment.refresh();
  expect(await deployment.diff(inputs)).toEqual([]);
  const moved = { interfaces: [{ ...interfaces[0], addresses: ["192.0.2.11/24"] }] };
  await expect(deployment.preview({ ...inputs, network: moved })).rejects.toThrow(/change to network needs a re-image/);
  await expect(deployment.preview({ ...inputs, networkData: {} })).rejects.toThrow(
    /network: cannot go with networkData/,
  );
});
