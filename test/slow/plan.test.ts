// What only the engine can do to a plan. Pulumi's dynamic provider stands for another package's.
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { startLibvirt } from "../../tools/lab/libvirt";
import { createProject } from "../../tools/lab/project";
import { fleet } from "../e2e/plan-fleet";

const OTHER = `
  const pulumi = require("@pulumi/pulumi");
  const other = (version, value = "") => new pulumi.dynamic.Resource(
    {
      diff: async (_, olds, news) => ({ replaces: olds.version === news.version ? [] : ["version"], deleteBeforeReplace: true }),
      create: async (inputs) => ({ id: "other", outs: { ...inputs, value: inputs.given } }),
    },
    "other",
    { version, given: value, value: undefined },
  );`;

async function host({ onTestFinished }, module = "pulumi-baremetal") {
  const libvirt = await startLibvirt();
  const project = await createProject({ config: { "baremetal:libvirtUri": libvirt.uri } });
  onTestFinished(async () => void (await Promise.all([libvirt.stop(), project.remove()])));
  const declare = (text) => project.setProgram(`const { libvirt, Provider } = require("${module}"); ${OTHER} ${text}`);
  return { libvirt, project, declare };
}

async function apply(project) {
  const { code, stdout, output } = await project.cli("apply", "--yes", "--allow-removals");
  expect(code, output).toBe(0);
  return stdout;
}

describe.concurrent("plan", () => {
  test("lists the delete of a volume that replaceWith ties to another provider's resource", async (context) => {
    const { libvirt, project, declare } = await host(context);
    const program = (version) => `
      const pool = new libvirt.Pool("lab", { path: "${libvirt.scratch}/lab" });
      new libvirt.Volume("db.raw", { pool: pool.name, size: "1MiB", format: "raw" }, { replaceWith: [other(${version})] });`;
    declare(program(1));
    await project.up();
    const file = join(libvirt.scratch, "lab/db.raw");
    writeFileSync(file, "data", { flag: "r+" });
    declare(program(2));
    expect(await project.cli("apply", "--yes")).toMatchObject({
      code: 1,
      stdout: expect.stringMatching(/^erase +volume lab\/db.raw +delete .*replaced$/m),
    });
    expect(readFileSync(file, "latin1")).toMatch(/^data/);
    await apply(project);
    expect(readFileSync(file, "latin1")).not.toMatch(/^data/);
  });

  test("lists the undeploy and the new deploy of a machine that replaceWith deletes first", async (context) => {
    const { project, declare, plan, states } = await fleet(context, ["a"]);
    const program = (version) => `${OTHER} machine("a", { options: { replaceWith: [other(${version})] } });`;
    declare(program(1));
    await project.up();
    declare(program(2));
    expect(await plan()).toContain("undeploy a");
    expect(await apply(project)).toMatch(/ node \S+-a +deploy /);
    expect(await states()).toEqual(["active"]);
  });

  test.for([
    ["deleted first", "pulumi-baremetal"],
    ["deleted first", "pulumi-baremetal/dynamic"],
    ["deleted last", "pulumi-baremetal"],
  ])(
    "lets a Domain with replaceOnChanges follow its network to a new name: %s, with %s",
    async ([order, module], context) => {
      const first = order === "deleted first";
      const { libvirt, project, declare } = await host(context, module);
      const program = (name) => `
        const net = new libvirt.Network("net", { name: "${name}", mode: "isolated", cidrs: ["10.78.${first ? 0 : name.length}.0/24"] }, { deleteBeforeReplace: ${first} });
        const guest = { type: "qemu", memory: "64MiB", shutdownTimeout: 0, interfaces: [{ network: net.name }] };
        new libvirt.Domain("vm", guest, { replaceOnChanges: ["*"] });`;
      declare(program("old"));
      await project.up();
      declare(program("newer"));
      await apply(project);
      expect(await libvirt.virsh("net-list", "--all", "--name")).toBe("newer");
      expect(await libvirt.virsh("domiflist", "vm")).toMatch(/network +newer /);
      await project.preview("--expect-no-changes");
    },
  );

  test("fails if the engine previewed nothing through a Provider whose setting is unknown", async (context) => {
    const { libvirt, project, declare } = await host(context);
    const program = (version) => `
      const provider = new Provider("host", { libvirtUri: pulumi.secret(other(${version}, "${libvirt.uri}").value) });
      const pool = new libvirt.Pool("lab", { path: "${libvirt.scratch}/lab" }, { provider });
      new libvirt.Volume("db.raw", { pool: pool.name, size: "1MiB", rebuildTrigger: "${version}" }, { provider });`;
    declare(program(1));
    await project.up();
    declare(program(2));
    expect(await project.cli("plan", "--fail-on", "erase")).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('the Provider "host" has no known value for libvirtUri'),
    });
  });

  test("follows --exclude, --exclude-protected, --target-dependents and --config-file", async (context) => {
    const { project, declare, plan, urn } = await fleet(context, ["a", "b"]);
    declare('machine("a", { options: { protect: true } }); machine("b");');
    await project.up();
    expect(await plan("--destroy", "--exclude-protected")).toEqual(["undeploy b"]);
    expect(await plan("--destroy", "--ignore-protect")).toEqual(["undeploy a", "undeploy b"]);
    expect(await plan("--destroy", "--target", urn("Node", "b"), "--target-dependents")).toEqual(["undeploy b"]);

    const args = 'args: { image: image(new (require("@pulumi/pulumi").Config)().get("n") ?? 1), onChange: "rebuild" }';
    declare(`machine("a", { ${args} }); machine("b", { ${args} });`);
    project.write("other.yaml", project.read("Pulumi.dev.yaml"));
    const other = ["--config-file", "other.yaml"];
    expect(await plan(...other, "--config", "n=2", "--exclude", urn("Deployment", "a"))).toEqual(["re-image b"]);
    expect(await plan()).toEqual([]);
  });

  test("permits one reboot and no second, and no other rollout than it shows", async (context) => {
    const { prefix, project, proxy, declare, attempt } = await fleet(context, ["a"]);
    const program = (trigger, limit = 1) => `
      const rollout = { group: prefix, maxUnavailable: ${limit}, skipReadyCheck: true };
      new ironic.Deployment("a", {
        node: new ironic.Node("a", { name: prefix + "a", driver: "fake-hardware", rebootTrigger: "${trigger}", rollout }).id,
        image: image(1), userData: "canary", rollout });`;
    const reboots = () => proxy.requests.filter(({ json, status }) => /reboot/.test(json?.target) && status === 202);
    declare(program(1));
    await project.up();
    proxy.reset();
    declare(program(2));
    const { stdout } = await project.cli("plan", "--out", "plan.json");
    expect(stdout).toContain('rebootTrigger: "1" -> "2"');
    expect(stdout).toContain(`group "${prefix}", at most 1 down at a time`);

    project.env.BAREMETAL_PLAN = "plan.json";
    declare(program(2, 5));
    expect((await attempt("up")).output).toMatch(/Refused to reboot.*rollout/);
    declare(program(2));
    await project.up();
    declare(program(3));
    expect((await attempt("up")).output).toMatch(/Refused to reboot.*rebootTrigger has changed/);
    expect(reboots()).toHaveLength(1);
  });
});
