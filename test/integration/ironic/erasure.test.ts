// After a cleaning or an undeploy, the run says what became of the disks.
import { expect, test } from "vitest";
import { deployedByHand, FAKE, site } from "./support";

test("a cleaning and an undeploy name the steps that ran", async () => {
  const { node: declare } = await site();
  const node = declare();
  await node.up({ ...FAKE, bios: { LogicalProc: "Disabled" } });
  expect(node.messages.join("\n")).toMatch(
    /manual cleaning ran apply_configuration\n.*automated cleaning ran log_passthrough/,
  );
  const { deployment } = await deployedByHand();
  await deployment.destroy();
  expect(deployment.messages.join()).toMatch(/automated cleaning ran log_passthrough. No erase step is among these/);
});

test("an undeploy with automatedClean: false says that the data stays", async () => {
  const { api, node, deployment } = await deployedByHand();
  await api.patch(`/v1/nodes/${node.uuid}`, [{ op: "add", path: "/automated_clean", value: false }]);
  await deployment.destroy();
  expect(deployment.messages.join()).toContain(`node ${node.name}: no cleaning step ran, as automatedClean is false`);
});
