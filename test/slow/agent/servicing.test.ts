// One running machine is looked after, in order: each boot under emulation takes about a minute.
import { afterAll, beforeAll, expect, test } from "vitest";
import { type RealLab, startRealLab } from "../../../tools/lab/agent/lab";
import { type Machine, markerUserData, watchMachine } from "../../../tools/lab/agent/machine";
import { machineProgram } from "../../../tools/lab/agent/program";
import { createProject, type Project } from "../../../tools/lab/project";

let lab: RealLab;
let machine: Machine;
let project: Project;
let marker: string;
let settings = {};
let boots = 0;

async function up(node: object, deployment: object = {}) {
  settings = { ...settings, ...node };
  const spec = {
    node: { inspect: false, rescueInterface: "agent", serviceOnChange: "service", ...settings },
    deployment: { userData: markerUserData("kept"), ...deployment },
  };
  // Ironic tells the emulator which system to flash only if it has several.
  const spare = 'new libvirt.Domain("spare", { memory: "128MiB", running: false });';
  project.setProgram(`${machineProgram(lab, machine, spec)}\n${spare}`);
  await project.up();
}

async function expectSameDisk() {
  expect((await machine.system(++boots)).marker).toBe(marker);
  await project.preview("--refresh", "--expect-no-changes");
}

const read = async (list: string) => (await lab.ironic.api.get(`/v1/nodes/${machine.name}/${list}`))[list];

beforeAll(async () => {
  lab = await startRealLab();
  machine = watchMachine(lab, "serviced");
  project = await createProject({ env: lab.env });
});
afterAll(async () => {
  project?.remove();
  await lab?.stop();
});

test("a machine is deployed, and writes a file", async () => {
  await up({});
  ({ marker } = await machine.system(++boots));
  expect(await machine.diskHolds(marker)).toBe(true);
});

test("the file survives a BIOS change, which boots no agent", async () => {
  const agentBoots = machine.agentBoots();
  await up({ bios: { ProcTurboMode: "Disabled" } });
  expect(await read("bios")).toContainEqual(expect.objectContaining({ name: "ProcTurboMode", value: "Disabled" }));
  await expectSameDisk();
  expect(machine.agentBoots()).toBe(agentBoots);
});

test("the file survives a firmware update", async () => {
  const { source: url, checksum } = lab.web.publish("bios-1.1.0.bin", "firmware");
  await up({ firmware: [{ component: "bios", url, checksum, version: "1.1.0" }] });
  expect(await read("firmware")).toContainEqual(
    expect.objectContaining({ component: "bios", current_version: "1.1.0" }),
  );
  await expectSameDisk();
});

test("the file survives a rescue", async () => {
  const agentBoots = machine.agentBoots();
  await up({}, { rescue: { password: "for-the-rescue" } });
  expect((await lab.ironic.api.node(machine.name)).provision_state).toBe("rescue");
  expect(machine.agentBoots()).toBe(agentBoots + 1);
  await up({});
  await expectSameDisk();
});
