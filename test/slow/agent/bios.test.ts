// One machine's life, in order: each boot under emulation takes about a minute.
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { importMachine, nodeAlone } from "../../../tools/lab/agent/example";
import { type RealLab, startRealLab } from "../../../tools/lab/agent/lab";
import { type Machine, markerUserData, watchMachine } from "../../../tools/lab/agent/machine";
import { machineProgram } from "../../../tools/lab/agent/program";
import { until } from "../../../tools/lab/process";
import { createProject, type Project } from "../../../tools/lab/project";

let lab: RealLab;
let machine: Machine;
let project: Project;
let marker: string;

const node = () => lab.ironic.api.node(machine.name);
const declare = (deployment: object) =>
  project.setProgram(machineProgram(lab, machine, { deployment: { userData: markerUserData("one"), ...deployment } }));

beforeAll(async () => {
  lab = await startRealLab();
  machine = watchMachine(lab, "legacy");
  project = await createProject({ env: lab.env });
});
afterAll(async () => {
  project?.remove();
  await lab?.stop();
});

test("a wrong checksum fails the run and says so, after one boot for inspection and cleaning", async () => {
  declare({ image: { ...lab.image, checksum: "0".repeat(64) } });
  const { code, output } = await project.attempt("up", "--yes", "--skip-preview");
  expect(code).not.toBe(0);
  expect(output).toMatch(/error:[\s\S]*checksum/i);
  expect(await node()).toMatchObject({ provision_state: "deploy failed", properties: { cpu_arch: "x86_64" } });
  expect(machine.agentBoots()).toBe(1);
});

test("a run that is killed in wait call-back is finished by the next, without a second deploy", async () => {
  declare({});
  const run = project.spawn("up", "--yes", "--skip-preview");
  let ended = false;
  void run.done.then(() => (ended = true));
  const waiting = async () => {
    if (ended) throw new Error(`The run ended first:\n${run.output()}`);
    return (await node()).provision_state === "wait call-back";
  };
  await until("the deploy to wait for the agent", waiting, 20 * 60_000);
  run.killGroup("SIGKILL");
  await run.done;

  await project.pulumi("cancel", "--yes");
  await project.up();
  const system = await machine.system(1);
  marker = system.marker;
  expect(system.greeting).toBe("one");
  expect(await machine.diskHolds(marker)).toBe(true);
  expect(machine.agentBoots()).toBe(2);
});

test("a run whose state was lost finds the machine and leaves it running", async () => {
  const [before, guest] = [await node(), await lab.libvirt.virsh("domid", machine.name)];
  await project.forgetState();
  await project.up();
  await project.preview("--refresh", "--expect-no-changes");
  expect(await node()).toMatchObject({ uuid: before.uuid, provision_updated_at: before.provision_updated_at });
  expect(await lab.libvirt.virsh("domid", machine.name)).toBe(guest);
  expect(await machine.diskHolds(marker)).toBe(true);
});

test("another stack imports it, and the generated code shows no change", async () => {
  const other = await createProject({ env: lab.env });
  onTestFinished(other.remove);
  await importMachine(other, machine.name, (...args) => other.pulumi(...args, "--yes", "--skip-preview"));
  expect(other.read("imported.ts")).toContain(lab.image.source);
  await other.preview("--refresh", "--expect-no-changes");
});

test("a re-image gives a new system, from a list of checksums and through Ironic's own cache", async () => {
  const sums = lab.web.publish("SHA256SUMS", `${"1".repeat(64)}  other.qcow2\n${lab.image.checksum}  debian.qcow2\n`);
  declare({
    image: { source: lab.image.source, checksum: sums.source },
    instanceInfo: { image_download_source: "local" },
    userData: markerUserData("two"),
    onChange: "rebuild",
  });
  await project.up();
  const system = await machine.system(2);
  expect(system.greeting).toBe("two");
  expect(system.marker).not.toBe(marker);
  marker = system.marker;
  await project.preview("--refresh", "--expect-no-changes");
});

test("after a destroy the marker is nowhere on the disk", async () => {
  expect(await machine.diskHolds(marker)).toBe(true);
  await project.destroy(...(await nodeAlone(project)));
  expect(await node()).toBeUndefined();
  expect(await machine.diskHolds(marker)).toBe(false);
});
