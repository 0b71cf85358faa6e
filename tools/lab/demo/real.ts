// examples/real-machine from an empty disk to an empty disk, with Ironic's real agent.
import { createExample, importMachine, nodeAlone } from "../agent/example";
import { startRealLab } from "../agent/lab";
import { markerUserData, watchMachine } from "../agent/machine";
import { createProject } from "../project";
import { cleanups, heading, visibly } from "./terminal";

export async function realDemo() {
  heading("Starting Ironic, a Redfish emulator and libvirtd");
  const lab = await startRealLab();
  cleanups.push(lab.stop);
  const machine = watchMachine(lab, "machine");
  const project = await createExample(lab, machine);
  const other = await createProject({ env: lab.env });
  cleanups.push(project.remove, other.remove);
  const pulumi = visibly(project);
  console.log(`Ironic's log:           ${lab.ironic.log}\nThe machine's console:  ${machine.consoleLog}`);

  async function showSystem(nth: number) {
    console.log("Waiting for the machine to boot from its disk.");
    const { greeting, marker } = await machine.system(nth);
    console.log(`Its user data says "${greeting}", and wrote the marker ${marker} to the disk.`);
    if (!(await machine.diskHolds(marker))) throw new Error("The marker is not on the disk");
    return marker;
  }

  heading("Inspecting, cleaning and deploying an empty machine; under emulation this takes minutes");
  await pulumi("up");
  console.log(`Boots of the agent: ${machine.agentBoots()}`);
  const first = await showSystem(1);

  heading("Importing it into another stack");
  await importMachine(other, machine.name, visibly(other));
  console.log(other.read("imported.ts"));
  await visibly(other)("preview", "--expect-no-changes");

  heading("Re-imaging it with other user data");
  project.setConfig({ userData: markerUserData("hello again") });
  await pulumi("up");
  const second = await showSystem(2);
  if (second === first) throw new Error("The old system is still there");

  heading("Destroying the deployment and the node");
  await pulumi("destroy", ...(await nodeAlone(project)));
  if (await machine.diskHolds(second)) throw new Error("The marker is still on the disk");
  console.log(`The marker ${second} is nowhere on the disk.`);

  heading("Destroying the emulated machine");
  await pulumi("destroy");
}
