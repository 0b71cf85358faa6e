// What `kill -9` of the real CLI leaves, and that `apply --destroy` removes it with no `up` between.
import { randomBytes } from "node:crypto";
import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { procedures } from "../../provider/libvirt/client/rpc/procedures";
import { startLibvirt } from "../../tools/lab/libvirt";
import { startLibvirtProxy } from "../../tools/lab/libvirt-proxy";
import { run } from "../../tools/lab/process";
import { createProject } from "../../tools/lab/project";
import { lab } from "../../tools/lab/shared";
import { fleet } from "../e2e/plan-fleet";

const { api } = lab.ironic;
const [PLUGIN, DYNAMIC] = ["pulumi-baremetal", "pulumi-baremetal/dynamic"];
const enrolment = ({ method, path }) => method === "POST" && path === "/v1/nodes";

/** Starts an `up`, and kills it with its plugins once the server has acted on a request. */
async function killAt(project, proxy, at, fault = "stall-reply") {
  const running = project.spawn("up", "--yes", "--skip-preview");
  const kill = () => running.killGroup("SIGKILL");
  proxy.inject({ at, fault, ...(fault === "stall" ? { before: kill } : { after: kill }) });
  const { code, output } = await running.done;
  expect(code, output).toBe(null);
  proxy.heal();
  proxy.dropConnections();
}

async function succeed(project, ...args) {
  const { code, output, stdout } = await project.cli(...args);
  expect(code, output).toBe(0);
  return stdout;
}
const orphansOf = async (project) => JSON.parse(await succeed(project, "orphans", "--json"));
const cleanUp = (project) => succeed(project, "apply", "--destroy", "--yes");

/** A project that uploads an image into a pool of its own, on a new libvirtd behind a proxy. */
async function poolWithImage({ onTestFinished }, module, mebibytes) {
  const libvirt = await startLibvirt();
  const proxy = await startLibvirtProxy(libvirt);
  const [folder, source] = [join(libvirt.scratch, "pool"), join(libvirt.scratch, "image.raw")];
  writeFileSync(source, randomBytes(mebibytes << 20));
  const project = await createProject({
    config: { "baremetal:libvirtUri": proxy.uri },
    program: `
      import { libvirt } from "${module}";
      const pool = new libvirt.Pool("lab", { path: "${folder}" });
      new libvirt.Volume("disk.raw", { pool: pool.name, source: "${source}" });`,
  });
  onTestFinished(async () => void (await Promise.all([proxy.stop(), libvirt.stop(), project.remove()])));
  return { libvirt, proxy, folder, project };
}

describe.concurrent.for([PLUGIN, DYNAMIC])("after a killed run, with %s", (module) => {
  test("apply --destroy undeploys a node that the stack does not declare, also after a plain destroy", async (context) => {
    const { prefix, project, proxy, declare } = await fleet(context, [], module);
    const { name, uuid } = await api.createNode({ name: `${prefix}theirs` }, "available");
    context.onTestFinished(() => api.removeNode(uuid));
    declare(`new ironic.Deployment("os", { node: "${name}", image: image(1) });`);
    await killAt(project, proxy, ({ json }) => json?.target === "active");
    await api.waitFor(uuid, "active");

    // As long as the lock is held, the run may be alive.
    expect(await project.cli("apply", "--destroy", "--yes")).toMatchObject({
      code: 1,
      stderr: expect.stringContaining("pulumi cancel"),
    });
    await project.pulumi("cancel", "--yes");
    await project.destroy();
    expect((await api.node(uuid)).provision_state).toBe("active");

    project.setConfig({ "baremetal:requirePlan": true });
    expect(await cleanUp(project)).toMatch(new RegExp(`^erase +node ${name} +undeploy .*left by a killed run`, "m"));
    expect(await api.node(uuid)).toMatchObject({ provision_state: "available", instance_info: {} });
  });

  test("apply --destroy removes the nodes that were being enrolled, and none that was retained", async (context) => {
    const { prefix, project, proxy, declare, states } = await fleet(context, ["kept", "dropped"], module);
    context.onTestFinished(() => api.removeNode(`${prefix}new`));
    const retained = "{ retainOnDelete: true }";
    const kept = `machine("kept", { node: ${retained}, options: ${retained} });`;
    for (const { urn } of (await project.resources()).filter(({ urn }) => urn.endsWith("::dropped")).reverse()) {
      await project.pulumi("state", "delete", urn, "--yes");
    }
    declare(kept);
    await project.up();
    declare(`${kept} machine("new");`);
    await killAt(project, proxy, enrolment);
    await project.pulumi("cancel", "--yes");
    await project.refresh();

    await cleanUp(project);
    expect(await api.node(`${prefix}new`)).toBeUndefined();
    expect((await orphansOf(project)).map(({ cleanup }) => cleanup)).toEqual(["keep", "keep", "keep", "keep"]);
    await cleanUp(project);
    expect(await states()).toEqual(["active", "active"]);
  });

  test("apply --destroy removes half an image, its mark and its pool", async (context) => {
    const { libvirt, proxy, folder, project } = await poolWithImage(context, module, 8);
    let packets = 0;
    await killAt(
      project,
      proxy,
      ({ procedure }) => procedure === procedures.volumeUpload.number && ++packets > 3,
      "stall",
    );
    await project.pulumi("cancel", "--yes");

    expect(await orphansOf(project)).toMatchObject([{ id: "lab/disk.raw", cleanup: "delete" }]);
    // One host also shows that a plain destroy strands nothing.
    if (module === DYNAMIC) await project.destroy();
    await cleanUp(project);
    expect(await libvirt.virsh("pool-list --all; secret-list")).toBe("");
    expect(existsSync(folder)).toBe(false);
  });

  test("a plain destroy keeps the pool of a finished volume that is in no state, for apply to remove", async (context) => {
    const { libvirt, proxy, folder, project } = await poolWithImage(context, module, 1);
    const uploaded = () => proxy.requests.some(({ procedure }) => procedure === procedures.volumeUpload.number);
    await killAt(project, proxy, ({ procedure }) => procedure === procedures.secretDefine.number && uploaded());
    await project.pulumi("cancel", "--yes");

    await expect(project.destroy()).rejects.toThrow(/a killed run left disk.raw in it.*apply --destroy/s);
    await cleanUp(project);
    expect(await libvirt.virsh("pool-list --all; secret-list")).toBe("");
    expect(existsSync(folder)).toBe(false);
  });
});

describe.concurrent("after a killed run", () => {
  test("a create that a later run finished is no orphan to remove, though Pulumi keeps it pending", async (context) => {
    const { prefix, project, proxy, declare } = await fleet(context, []);
    context.onTestFinished(() => api.removeNode(`${prefix}a`));
    declare('machine("a");');
    await killAt(project, proxy, ({ json }) => json?.target === "active");
    await project.pulumi("cancel", "--yes");
    declare('machine("a", { node: { retainOnDelete: true }, options: { retainOnDelete: true } });');
    await project.up();
    await project.destroy();
    expect((await project.state()).pending_operations).toHaveLength(1);

    await cleanUp(project);
    expect((await api.node(`${prefix}a`)).provision_state).toBe("active");
    for (const orphan of await orphansOf(project)) {
      await run("sh", ["-c", `${orphan.import} --yes --skip-preview`], { cwd: project.dir, env: project.env });
    }
    expect(await project.resources()).toHaveLength(2);
    expect(await orphansOf(project)).toEqual([]);
  });

  test("apply --destroy reaches the server of a Provider that a destroy has taken out of state", async (context) => {
    const { prefix, project, proxy, declare } = await fleet(context, []);
    context.onTestFinished(() => api.removeNode(`${prefix}a`));
    project.setConfig({ "baremetal:ironicEndpoint": undefined });
    declare(`
      const provider = new (require("pulumi-baremetal").Provider)("site", { ironicEndpoint: "${proxy.endpoint}" });
      machine("a", { node: { provider }, options: { provider } });`);
    await killAt(project, proxy, enrolment);
    await project.pulumi("cancel", "--yes");
    await project.destroy();
    await cleanUp(project);
    expect(await api.node(`${prefix}a`)).toBeUndefined();
  });
});
