import { expect, onTestFinished, test } from "vitest";
import { startIronic } from "../../../tools/lab/ironic";
import { deployedByHand } from "../../integration/ironic/support";

test("an Ironic that records no steps gets a possible re-image reported, and no claim about erasure", async () => {
  const ironic = await startIronic({ config: { conductor: { record_step_flows_in_history: false } } });
  onTestFinished(() => ironic.stop());
  const { api, node, deployment, inputs, verbs } = await deployedByHand({ onChange: "rebuild" }, { ironic });
  await api.provision(node.uuid, "rebuild", { configdrive: { user_data: "theirs" } });
  await deployment.refresh();
  expect(deployment.messages.join()).toContain("was re-imaged, rescued or serviced outside this stack");
  expect([await deployment.up(inputs), await deployment.up(inputs), verbs()]).toEqual(["update", "same", ["active"]]);
  await deployment.destroy();
  expect(deployment.messages.join()).toMatch(/Ironic does not tell whether|history does not list the steps/);
});
