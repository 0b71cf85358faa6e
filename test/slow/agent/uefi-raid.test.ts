import { readFileSync } from "node:fs";
import { expect, onTestFinished, test } from "vitest";
import { startRealLab } from "../../../tools/lab/agent/lab";
import { markerUserData, watchMachine } from "../../../tools/lab/agent/machine";
import { machineProgram } from "../../../tools/lab/agent/program";
import { createProject } from "../../../tools/lab/project";

test("a UEFI machine boots from the software mirror that its root device hint names", async () => {
  const lab = await startRealLab();
  onTestFinished(async () => void (await lab.stop()));
  const machine = watchMachine(lab, "mirror");
  const program = machineProgram(lab, machine, {
    bootMode: "uefi",
    // The agent keeps 550 MiB of each for an EFI partition. Without the hint it would find no disk large enough.
    disks: ["1GiB", "1GiB"],
    node: {
      raid: { logicalDisks: [{ raidLevel: "1", sizeGb: "MAX", controller: "software" }] },
      rootDevice: { name: "/dev/md0" },
    },
    deployment: { userData: markerUserData("mirrored") },
  });
  const project = await createProject({ env: lab.env, program });
  onTestFinished(project.remove);

  await project.up();
  const { greeting, marker, root } = await machine.system();
  expect(greeting).toBe("mirrored");
  expect(root).toMatch(/^\/dev\/md/);
  for (const volume of ["mirror.qcow2", "mirror-1.qcow2"]) expect(await machine.diskHolds(marker, volume)).toBe(true);
  expect(await lab.ironic.api.node(machine.name)).toMatchObject({ boot_mode: "uefi", secure_boot: false });
  expect(readFileSync(lab.redfish.log, "utf8")).not.toMatch(/secure boot state/);
  await project.preview("--refresh", "--expect-no-changes");
});
