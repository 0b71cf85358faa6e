import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { createExample } from "../../tools/lab/agent/example";
import { type RealLab, startRealLab } from "../../tools/lab/agent/lab";
import { watchMachine } from "../../tools/lab/agent/machine";

let lab: RealLab;
beforeAll(async () => {
  lab = await startRealLab();
});
afterAll(() => lab?.stop());

test("one boot of the real agent inspects, cleans and deploys an empty machine, which runs its user data", async () => {
  const machine = watchMachine(lab, "machine");
  const project = await createExample(lab, machine);
  onTestFinished(project.remove);

  await project.up();
  expect(await lab.ironic.api.node(machine.name)).toMatchObject({
    provision_state: "active",
    deploy_interface: "direct",
    properties: { cpu_arch: "x86_64" },
  });
  expect(machine.serial()).toContain("erase_devices");
  expect(machine.agentBoots()).toBe(1);

  // What inspection, the agent and the emulator wrote is no drift.
  await project.preview("--refresh", "--expect-no-changes");
  expect(await machine.system()).toMatchObject({ greeting: "hello" });
}, 1_200_000);
