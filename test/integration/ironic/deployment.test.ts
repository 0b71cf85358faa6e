import { expect, test } from "vitest";
import { IMAGES } from "../../../tools/lab/images";
import { deployedByHand, FAKE, IMAGE, OTHER_IMAGE, site } from "./support";

const lastVerb = (proxy) => proxy.writes.findLast(({ json }) => json?.target).json;

test("a deployment is made once, found again without state, and undeployed through cleaning", async () => {
  const { api, node, deployment, inputs, verbs, proxy } = await deployedByHand({ metaData: { hostname: "a" } });
  expect(lastVerb(proxy)).toEqual({
    target: "active",
    configdrive: { user_data: inputs.userData, meta_data: { hostname: "a" } },
  });
  expect(JSON.stringify((await api.node(node.uuid)).instance_info)).not.toContain("cloud-config");
  await deployment.refresh();
  expect(await deployment.diff(inputs)).toEqual([]);
  expect(await deployment.diff({ ...inputs, node: node.name })).toEqual([]);

  deployment.forget();
  expect(await deployment.preview(inputs)).toMatch(/will adopt/);
  await deployment.up(inputs);
  await deployment.destroy();
  expect(verbs()).toEqual(["active", "deleted"]);
  expect(await api.node(node.uuid)).toMatchObject({
    provision_state: "available",
    instance_info: {},
    instance_uuid: null,
  });
});

test.each([
  ["SHA-256", `sha256:${"A".repeat(64)}`, { image_os_hash_algo: "sha256", image_os_hash_value: "a".repeat(64) }],
  ["SHA-512", "b".repeat(128), { image_os_hash_algo: "sha512", image_os_hash_value: "b".repeat(128) }],
  ["MD5", "c".repeat(32), { image_checksum: "c".repeat(32) }],
  ["a URL", `${IMAGES}/SHA256SUMS`, { image_checksum: `${IMAGES}/SHA256SUMS` }],
])("a checksum given as %s fills the right fields", async (_, checksum, fields) => {
  const { api, node, deployment, inputs } = await deployedByHand({ image: { ...IMAGE, checksum } });
  expect((await api.node(node.uuid)).instance_info).toMatchObject(fields);
  await deployment.refresh();
  expect(await deployment.diff(inputs)).toEqual([]);
  await expect(deployment.preview({ ...inputs, image: { ...IMAGE, checksum: "a".repeat(63) } })).rejects.toThrow(
    /image.checksum: has 63 digits/,
  );
});

test("a change fails, waits or re-images as onChange says, and a trigger re-images once", async () => {
  const { api, node, deployment, inputs, verbs, proxy } = await deployedByHand();
  const edited = { ...inputs, userData: "#cloud-config\nsecond: true\n" };
  await expect(deployment.preview(edited)).rejects.toThrow(/change to userData needs a re-image/);
  await expect(deployment.up(edited)).rejects.toThrow(/userData/);
  await expect(deployment.preview({ ...inputs, userData: undefined })).rejects.toThrow(/userData/);

  const deferred = { ...edited, image: OTHER_IMAGE, onChange: "defer" };
  await deployment.up(deferred);
  await deployment.refresh();
  expect(await deployment.diff(deferred)).toEqual([]);
  expect(deployment.outputs.rebuildPending).toBe(true);
  expect((await api.node(node.uuid)).instance_info.image_source).toBe(IMAGE.source);
  expect(verbs()).toEqual(["active"]);

  const triggered = { ...deferred, rebuildTrigger: 1 };
  expect(await deployment.preview(triggered)).toMatch(/will re-image/);
  await deployment.up(triggered);
  expect(lastVerb(proxy)).toEqual({
    target: "rebuild",
    configdrive: { user_data: edited.userData, meta_data: { hostname: node.name } },
  });
  expect(deployment.outputs.rebuildPending).toBe(false);
  deployment.forget();
  await deployment.up(triggered);
  await deployment.up({ ...triggered, image: IMAGE, onChange: "rebuild" });
  expect(verbs()).toEqual(["active", "rebuild", "rebuild"]);
  expect((await api.node(node.uuid)).instance_info.image_source).toBe(IMAGE.source);
});

test("the same digest at a new URL is no change, and a new digest at the same URL is one", async () => {
  const { deployment, inputs } = await deployedByHand();
  expect(await deployment.diff({ ...inputs, image: { ...IMAGE, source: `${IMAGES}/mirror/one.qcow2` } })).toEqual([]);
  await expect(deployment.preview({ ...inputs, image: { ...IMAGE, checksum: OTHER_IMAGE.checksum } })).rejects.toThrow(
    /change to image/,
  );
});

test("a re-image that was prepared but never sent is undone when the program goes back", async () => {
  const { stack, proxy, api, node, deployment, inputs, verbs } = await deployedByHand({ onChange: "rebuild" });
  proxy.inject({ at: ({ json }) => json?.target === "rebuild", fault: "reset", before: () => stack.kill() });
  await expect(deployment.up({ ...inputs, image: OTHER_IMAGE })).rejects.toThrow(/killed/);
  await deployment.up({ ...inputs, onChange: "fail" });
  expect(verbs()).toEqual(["active"]);
  expect((await api.node(node.uuid)).instance_info.image_source).toBe(IMAGE.source);
});

test("a machine that was deployed by hand is adopted untouched, and released", async () => {
  const { byHand, deployment: declare, api, verbs } = await site();
  const node = await byHand({ instance_info: { image_source: IMAGE.source } }, "active");
  const deployment = declare();
  const inputs = { node: node.name, image: IMAGE, userData: "unknown until now" };
  await expect(deployment.preview({ ...inputs, image: OTHER_IMAGE })).rejects.toThrow(/change to image/);
  await deployment.up({ ...inputs, image: OTHER_IMAGE, onChange: "rebuild", rebuildTrigger: "1" });
  await deployment.up(inputs);
  await expect(deployment.preview({ ...inputs, userData: "changed" })).rejects.toThrow(/userData/);
  await deployment.destroy();
  expect(deployment.messages.join()).toMatch(/released/);
  expect(verbs()).toEqual([]);
  expect((await api.node(node.uuid)).instance_info).not.toHaveProperty("pulumi_baremetal");
});

test("user data that is declared after an import is recorded, not deployed", async () => {
  const { byHand, deployment: declare, verbs } = await site();
  const node = await byHand(
    { instance_info: { image_source: IMAGE.source, image_checksum: IMAGE.checksum } },
    "active",
  );
  const deployment = declare();
  const imported = await deployment.import(node.name);
  expect(imported).toEqual({ node: node.uuid, image: IMAGE });
  expect(await deployment.diff(imported)).toEqual([]);
  await deployment.up({ ...imported, onChange: "rebuild", rebuildTrigger: "first" });
  await deployment.up({ ...imported, onChange: "rebuild", rebuildTrigger: "first", userData: "as it was deployed" });
  expect(verbs()).toEqual([]);
  await deployment.destroy();
  expect(verbs()).toEqual(["deleted"]);
});

test("alreadyDeployed records a running machine with Ironic's adopt, and never erases it", async () => {
  const { node: declareNode, deployment: declare, api, verbs } = await site();
  const [node, deployment] = [declareNode(), declare()];
  const nodeInputs = { ...FAKE, provisionState: "manageable" };
  await node.up(nodeInputs);
  await deployment.up({ node: node.id, alreadyDeployed: true });
  await Promise.all([node.refresh(), deployment.refresh()]);
  expect([await node.diff(nodeInputs), await deployment.diff({ node: node.id, alreadyDeployed: true })]).toEqual([
    [],
    [],
  ]);
  await deployment.destroy();
  await expect(node.destroy()).rejects.toThrow(/did not deploy.*"undeploy".*"unregister"/);
  expect(verbs()).toEqual(["manage", "adopt"]);
  expect((await api.node(node.id)).provision_state).toBe("active");
});

test("a node that rests in manageable is cleaned on its way, and the preview says so", async () => {
  const { byHand, deployment: declare, verbs, api, proxy } = await site();
  const node = await byHand({}, "manageable");
  const deployment = declare();
  const deploySteps = [{ interface: "deploy", step: "write_image", priority: 0 }];
  const inputs = {
    node: node.name,
    liveIso: `${IMAGES}/live.iso`,
    deploySteps,
    instanceInfo: { root_gb: 10 },
  };
  expect(await deployment.preview(inputs)).toMatch(/will clean.*\nwill deploy/);
  await deployment.up(inputs);
  expect(lastVerb(proxy).deploy_steps).toEqual([{ ...deploySteps[0], args: {} }]);
  await deployment.up({ ...inputs, instanceInfo: { root_gb: 20 } });
  expect(verbs()).toEqual(["provide", "active"]);
  expect((await api.node(node.uuid)).instance_info).toMatchObject({ boot_iso: inputs.liveIso, root_gb: 20 });
});

test("moving to another node deploys there first, once that removal is allowed", async () => {
  const { stack, api, byHand, node, deployment, inputs, verbs } = await deployedByHand();
  const other = await byHand({}, "available");
  for (const step of ["preview", "up"]) {
    await expect(deployment[step]({ ...inputs, node: other.uuid })).rejects.toThrow(
      `because its node changes from ${node.uuid} to ${other.uuid}`,
    );
  }
  expect(verbs()).toEqual(["active"]);
  stack.config.allowRemovals = true;
  expect(await deployment.preview({ ...inputs, node: other.uuid })).toContain(
    `will undeploy node ${node.name}, erasing its disks`,
  );
  expect(await deployment.up({ ...inputs, node: other.uuid })).toBe("replace");
  expect(verbs()).toEqual(["active", "active", "deleted"]);
  expect((await api.node(other.uuid)).provision_state).toBe("active");
});

test("a node undeployed by hand leaves the state at the next refresh", async () => {
  const { api, node, deployment } = await deployedByHand();
  await api.provision(node.uuid, "deleted");
  expect(await deployment.refresh()).toBe(false);
});

test("a node that another tool has reserved is not deployed", async () => {
  const { byHand, deployment, proxy } = await site();
  const node = await byHand({ instance_uuid: crypto.randomUUID() }, "available");
  await expect(deployment().up({ node: node.uuid, image: IMAGE })).rejects.toThrow(/another tool has reserved it/);
  expect(proxy.writes).toEqual([]);
});
