import { expect, test } from "vitest";
import { forceNode } from "../../../tools/lab/ironic-states";
import { lab } from "../../../tools/lab/shared";
import { FAKE, IMAGE, site } from "./support";

test.for([
  ["bootMode", (mode) => ({ bootMode: mode })],
  ["a capability", (mode) => ({ properties: { capabilities: `boot_mode:${mode}` } })],
])("a boot mode given as %s is not written while the machine runs", async ([, declaring]) => {
  const { node: declare, deployment: declareDeployment, api } = await site();
  const [node, deployment] = [declare(), declareDeployment()];
  const capabilities = async () => (await api.node(node.id)).properties.capabilities;
  await node.up({ ...FAKE, ...declaring("uefi") });
  await deployment.up({ node: node.id, image: IMAGE });
  const edited = { ...FAKE, ...declaring("bios") };
  expect(await node.preview(edited)).toContain("at its next re-image");
  await node.up(edited);
  await node.refresh();
  expect([await capabilities(), await node.diff(edited)]).toEqual(["boot_mode:uefi", []]);

  await deployment.up({ node: node.id, image: IMAGE, rebuildTrigger: 1 });
  expect(await capabilities()).toBe("boot_mode:bios");

  await node.up({ ...FAKE, ...declaring("uefi") });
  await deployment.destroy();
  await node.refresh();
  await node.up({ ...FAKE, ...declaring("uefi") });
  expect(await capabilities()).toBe("boot_mode:uefi");
});

test("an operator's maintenance over an old fault is left, and Ironic's own is lifted", async () => {
  const { node: declare, byHand, api, verbs } = await site();
  const { uuid, name } = await byHand({}, "manageable");
  const reason = (text) => api.put(`/v1/nodes/${uuid}/maintenance`, { reason: text });
  await forceNode(lab.ironic, uuid, { provision_state: "clean failed", maintenance: 1, fault: "clean failure" });
  await reason("Failed to boot; the vendor comes on Monday");
  const [node, inputs] = [declare(name), { provisionState: "available", onDelete: "delete" }];
  await expect(node.up(inputs)).rejects.toThrow(/it is in maintenance \(Failed to boot/);
  await expect(node.destroy()).rejects.toThrow(/it is in maintenance/);
  expect(verbs()).not.toContain("provide");

  await reason(`Node ${uuid} failed step {'step': 'erase_devices'}: no such disk`);
  await node.up(inputs);
  expect(await api.node(uuid)).toMatchObject({ provision_state: "available", maintenance: false });
});
