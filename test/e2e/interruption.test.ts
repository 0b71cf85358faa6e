// Each test types what docs/reference/guarantees.md says to type.
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { procedures } from "../../provider/libvirt/client/rpc/procedures";
import { startHttpProxy } from "../../tools/lab/http-proxy";
import { IMAGES } from "../../tools/lab/images";
import { startIronic } from "../../tools/lab/ironic";
import { startLibvirt } from "../../tools/lab/libvirt";
import { startLibvirtProxy } from "../../tools/lab/libvirt-proxy";
import { until } from "../../tools/lab/process";
import { createProject } from "../../tools/lab/project";
import { lab, unique } from "../../tools/lab/shared";

const UP = ["up", "--yes", "--skip-preview"];

function readProc(pid, file) {
  try {
    return readFileSync(`/proc/${pid}/${file}`, "utf8");
  } catch {
    return "";
  }
}

/** A process that has ended has no command line, even while it waits to be reaped. */
const isPlugin = (pid) => readProc(pid, "cmdline").includes("pulumi-resource-baremetal");

function pluginOf(cli): number {
  const isChild = (pid) => readProc(pid, "status").includes(`\nPPid:\t${cli.pid}\n`);
  const plugins = readdirSync("/proc").filter((pid) => isPlugin(pid) && isChild(pid));
  expect(plugins).toHaveLength(1);
  return Number(plugins[0]);
}

/** Starts an `up`, and returns once Ironic has accepted the deploy. The provider's polls then wait for `release`. */
async function midDeploy({ onTestFinished }, ironic = lab.slowIronic) {
  const name = unique("n");
  const proxy = await startHttpProxy(ironic.endpoint);
  const project = await createProject({
    env: { IRONIC_ENDPOINT: proxy.endpoint },
    program: `
      import { ironic } from "pulumi-baremetal";
      const node = new ironic.Node("${name}", { driver: "fake-hardware", automatedClean: false });
      new ironic.Deployment("os", { node: node.id, image: { source: "${IMAGES}/a" } });`,
  });
  onTestFinished(async () => {
    await proxy.stop();
    if (ironic === lab.slowIronic) await ironic.api.removeNode(name);
    project.remove();
  });
  const deploys = () => proxy.requests.filter(({ json, status }) => json?.target === "active" && status === 202).length;
  const held = proxy.inject({ at: deploys, times: Infinity, fault: "stall" });
  const cli = project.spawn(...UP);
  await Promise.race([held.reached, cli.done.then(({ output }) => Promise.reject(new Error(output)))]);
  const plugin = pluginOf(cli);

  async function ended() {
    const result = await cli.done;
    await until("the plugin to exit", () => !isPlugin(plugin));
    return result;
  }
  function release() {
    proxy.heal();
    proxy.dropConnections();
  }
  async function expectConverged(times = 1) {
    expect((await ironic.api.node(name)).provision_state).toBe("active");
    expect(deploys()).toBe(times);
    const { resources, pending_operations } = await project.state();
    expect(resources.filter(({ type }) => type.startsWith("baremetal:"))).toHaveLength(2);
    expect([pending_operations ?? [], resources.flatMap(({ initErrors }) => initErrors ?? [])]).toEqual([[], []]);
  }
  return { name, project, cli, plugin, ended, release, expectConverged };
}

test.concurrent("Ctrl-C leaves the deployment in state, and the next up joins it", async (context) => {
  const { project, cli, ended, release, expectConverged } = await midDeploy(context);
  cli.killGroup("SIGINT");
  expect((await ended()).output).toMatch(/Cancelled.*\n.*deployment is in state/);
  release();
  await project.up();
  await expectConverged();
});

test.concurrent("kill -9 of the CLI ends the plugin, and cancel and up finish the job", async (context) => {
  const { project, cli, ended, release, expectConverged } = await midDeploy(context);
  cli.kill("SIGKILL");
  await ended();
  release();
  expect((await project.attempt(...UP)).output).toContain("currently locked");
  await project.pulumi("cancel", "--yes");
  await project.refresh("--clear-pending-creates");
  expect((await project.up()).output).toContain("which this stack already owned");
  await expectConverged();
});

test.concurrent("kill -9 of the plugin fails the run, and the next up finishes the job", async (context) => {
  const { project, plugin, ended, release, expectConverged } = await midDeploy(context);
  process.kill(plugin, "SIGKILL");
  expect((await ended()).code).not.toBe(0);
  release();
  await project.up();
  await expectConverged();
});

test.concurrent("an Ironic that crashes in mid-deploy fails that deploy, and the next up deploys again", async (context) => {
  // Long enough to be cut short on any machine. Undeploying is not needed: the server goes with the test.
  const ironic = await startIronic({ delays: { deploy: 600 } });
  context.onTestFinished(() => ironic.stop());
  const { project, ended, release, expectConverged } = await midDeploy(context, ironic);
  await ironic.halt();
  release();
  const settings = join(ironic.log, "../ironic.conf");
  writeFileSync(settings, readFileSync(settings, "utf8").replace("deploy_delay = 600", ""));
  await ironic.resume();
  expect((await ended()).output).toMatch(/deploying failed: .*conductor.*deployment is in state/s);
  await project.up();
  await expectConverged(2);
});

test.concurrent("a libvirtd that crashes in mid-run is waited for", async ({ onTestFinished }) => {
  const libvirt = await startLibvirt();
  const proxy = await startLibvirtProxy(libvirt);
  const project = await createProject({
    env: { LIBVIRT_DEFAULT_URI: proxy.uri },
    program: `
      import { libvirt } from "pulumi-baremetal";
      const pool = new libvirt.Pool("lab", { path: "${libvirt.scratch}/lab" });
      const disk = new libvirt.Volume("vm.qcow2", { pool: pool.name, size: "1MiB" });
      new libvirt.Domain("vm", { memory: "32MiB", type: "qemu", shutdownTimeout: "1s", disks: [{ volume: disk.id }] });`,
  });
  onTestFinished(async () => void (await Promise.all([proxy.stop(), libvirt.stop(), project.remove()])));
  const restarts = [];
  let plugin;
  for (const name of ["volumeCreate", "domainStart"]) {
    async function after() {
      plugin = pluginOf(cli);
      await libvirt.halt();
      restarts.push(libvirt.resume());
    }
    proxy.inject({ at: ({ procedure }) => procedure === procedures[name].number, fault: "drop-reply", after });
  }
  const cli = project.spawn(...UP);
  const { code, output } = await cli.done;
  expect(code, output).toBe(0);
  expect(await Promise.all(restarts)).toHaveLength(2);
  await until("the plugin to exit", () => !isPlugin(plugin));
  expect(await libvirt.virsh("list", "--name")).toBe("vm");
  expect(readdirSync(join(libvirt.scratch, "lab"))).toEqual(["vm.qcow2"]);

  await project.destroy();
  expect(await libvirt.virsh("list --all; pool-list --all; secret-list")).toBe("");
});
