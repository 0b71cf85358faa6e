// Snapshots and moves through the real engine.
import { expect, test } from "vitest";
import { run } from "../../../tools/lab/process";
import { createProject } from "../../../tools/lab/project";
import { useDaemon } from "../../integration/libvirt/support";

const [first, second] = [useDaemon(), useDaemon()];

async function projectOf({ onTestFinished }, config = {}) {
  const project = await createProject({ env: { LIBVIRT_DEFAULT_URI: first.daemon.uri }, config });
  onTestFinished(project.remove);
  return project;
}

test.for(["pulumi-baremetal", "pulumi-baremetal/dynamic"])(
  "with %s, a snapshot is taken, rolled back to under a plan, found as an orphan and deleted",
  async (module, context) => {
    const project = await projectOf(context);
    const path = first.scratch();
    const declare = (snapshot) =>
      project.setProgram(`
        import { libvirt } from "${module}";
        const pool = new libvirt.Pool("pool", { path: "${path}" });
        const disk = new libvirt.Volume("disk.qcow2", { pool: pool.name, size: "1MiB", format: "qcow2" });
        const vm = new libvirt.Domain("vm", { type: "qemu", memory: "64MiB", running: false, disks: [{ volume: disk.id }] });
        ${snapshot ? `new libvirt.Snapshot("clean", { domain: vm.name, ${snapshot} }, { retainOnDelete: true });` : ""}`);
    const io = (command) => run("qemu-io", ["-c", command, `${path}/disk.qcow2`]);

    declare("memory: true");
    await expect(project.preview()).rejects.toThrow("no memory to save");
    declare("revertTrigger: 1");
    await project.pulumi("up", "--yes");
    await io("write -P 7 0 512");
    declare("revertTrigger: 2");
    const applied = await project.cli("apply", "--yes");
    expect([applied.code, applied.output]).toEqual([0, expect.stringMatching(/erase +domain vm +roll back/)]);
    await io("read -P 0 0 512");

    declare("");
    await project.up();
    const id = `${await first.virsh("domuuid", "vm")}/clean`;
    expect((await project.cli("orphans")).output).toContain(id);
    expect((await project.cli("import-file", "libvirt", "--include-owned")).output).toContain(id);
    await project.destroy();
    expect(await first.virsh("list --all; secret-list")).toBe("");
  },
);

test("a guest's new provider is refused until the guest is migrated, and no refresh makes a twin", async (context) => {
  const project = await projectOf(context);
  const declare = (host) =>
    project.setProgram(`
      import { libvirt, Provider } from "pulumi-baremetal";
      const first = new Provider("first", { libvirtUri: "${first.daemon.uri}" });
      const second = new Provider("second", { libvirtUri: "${second.daemon.uri}" });
      new libvirt.Domain("moving", { type: "qemu", memory: "64MiB", shutdownTimeout: 0 }, { provider: ${host} });`);
  declare("first");
  await project.up();
  declare("second");
  await expect(project.preview()).rejects.toThrow("Pulumi moves no guest");

  const flags = ["--live", "--persistent", "--undefinesource", "--migrateuri", `unix://${first.scratch()}`];
  await first.virsh("migrate", "moving", second.daemon.uri, ...flags);
  declare("first");
  await expect(project.up("--refresh")).rejects.toThrow("Give the Domain that host's provider");
  expect(await first.virsh("list", "--all")).toBe("");

  declare("second");
  await project.up();
  await project.preview("--refresh", "--expect-no-changes");
  await project.destroy();
  expect(await second.virsh("list", "--all")).toBe("");
});
