// `pulumi destroy` needs no setting, however it is started.
import { describe, expect, test } from "vitest";
import { IMAGES } from "../../../tools/lab/images";
import { CHECKOUT } from "../../../tools/lab/paths";
import { run } from "../../../tools/lab/process";
import { createProject } from "../../../tools/lab/project";
import { ensurePulumiLanguage } from "../../../tools/lab/pulumi";
import { lab, unique, uniqueMac } from "../../../tools/lab/shared";
import { deployByHand, importFleet } from "../../../tools/release/imported-fleet";
import { HOSTS, stackOf } from "../../e2e/machines";

describe.for(HOSTS)("under the %s host, a destroy is known", (host) => {
  test.concurrent.for([
    ["down --yes", {}],
    ["-C . -s dev -v=1 --logflow --logtostderr dn -yf", {}],
    ["destroy --run-program --refresh", { PULUMI_OPTION_YES: "true", PULUMI_OPTION_STACK: "dev" }],
  ])("as `pulumi %s` with %j", async ([line, env], context) => {
    const { project, states } = await stackOf(context, host, 'machine("a");');
    Object.assign(project.env, env);
    await project.pulumi(...line.split(" "));
    expect(await states()).toEqual({});
  });

  test.concurrent("behind a shell", async (context) => {
    const { project, launchThrough, states } = await stackOf(context, host, 'machine("a");');
    launchThrough((provider) => `${provider}; exit $?`);
    await project.destroy();
    expect(await states()).toEqual({});
  });

  test.concurrent("and drains a machine only if it has a target, here from a variable", async (context) => {
    const { project, declare, urn, states } = await stackOf(context, host, "");
    project.write("drained", "");
    const drained = (name) => `machine("${name}", { args: { rollout: { group: prefix, skipReadyCheck: true,
      before: { command: ["sh", "-c", "echo ${name} >> ${project.dir}/drained"] } } } });`;
    declare(drained("a") + drained("b"));
    await project.up();
    project.write("drained", "");

    project.env.PULUMI_OPTION_TARGET = urn("ironic:Deployment", "a");
    await project.destroy();
    expect(await states()).toEqual({ a: "available", b: "active" });
    project.env.PULUMI_OPTION_TARGET = undefined;
    await project.destroy();
    expect([await states(), project.read("drained")]).toEqual([{}, "a\n"]);
  });

  test.concurrent("through the Automation API, where an inline program that ends early is not", async (context) => {
    const { prefix, project, proxy, states } = await stackOf(context, host, "");
    project.write(
      "service.js",
      `const { LocalWorkspace } = require("@pulumi/pulumi/automation");
      const { ironic } = require("pulumi-baremetal${host === "dynamic" ? "/dynamic" : ""}");
      let declares = true;
      async function program() {
        if (!declares) return;
        const { id } = new ironic.Node("${prefix}a", { driver: "fake-hardware" });
        new ironic.Deployment("a", { node: id, image: { source: "${IMAGES}/1" } });
      }
      (async () => {
        const args = { projectName: "${project.name}", stackName: "inline", program };
        const stack = await LocalWorkspace.createStack(args, { workDir: "." });
        await stack.up();
        declares = false;
        console.log(await stack.up().catch(({ message }) => message));
        await stack.destroy();
      })();`,
    );
    const env = { ...project.env, IRONIC_ENDPOINT: proxy.endpoint };
    expect(await run("node", ["service.js"], { cwd: project.dir, env })).toContain("nobody has named that removal");
    expect(await states()).toEqual({});
  });
});

describe.concurrent("an imported fleet", () => {
  async function imported(context, names) {
    const stack = await stackOf(context, "plugin", "");
    const { project, prefix } = stack;
    await deployByHand(
      lab.ironic.api,
      names.map((name) => prefix + name),
      uniqueMac,
    );
    await project.cli("import-file", "--stack=dev", "ironic", `--name=${prefix}*`, "--out=fleet.json");
    await importFleet(project, "fleet.json", []);
    return stack;
  }

  test("is destroyed although the provider lacks the passphrase, as after a prompt", async (context) => {
    const { project, launchThrough, states } = await imported(context, ["a", "b", "c"]);
    launchThrough((provider) => `unset PULUMI_CONFIG_PASSPHRASE; exec ${provider}`);
    await project.destroy("--parallel", "1");
    expect(await states()).toEqual({});
  });

  test("loses only what a destroy targets, and keeps a deployment that it leaves out", async (context) => {
    const { prefix, project, refused, urn, states } = await imported(context, ["a", "b", "c"]);
    await project.destroy("--parallel", "1", "--target", `**::${prefix}a*`);
    expect(await states()).toEqual({ b: "active", c: "active" });
    await refused("destroy", "--target", urn("ironic:Node", `${prefix}b`));
    expect(await states()).toEqual({ b: "active", c: "active" });

    await project.pulumi("state", "protect", "--yes", urn("ironic:Deployment", `${prefix}b`));
    await refused("destroy", "--exclude-protected", "--continue-on-error");
    expect(await states()).toEqual({ b: "active" });
  });
});

test("a destroy is known in a YAML project whose plugin is found on PATH", async ({ onTestFinished }) => {
  const { uuid } = await lab.ironic.api.createNode({ name: unique("yaml") }, "available");
  const os = { type: "baremetal:ironic:Deployment", properties: { node: uuid, image: { source: `${IMAGES}/1` } } };
  const manifest = { runtime: await ensurePulumiLanguage("yaml"), plugins: undefined, resources: { os } };
  const project = await createProject({ manifest, env: lab.env });
  onTestFinished(async () => void (await Promise.all([lab.ironic.api.removeNode(uuid), project.remove()])));
  project.env.PATH = `${CHECKOUT}/bin:${project.env.PATH}`;
  await project.up();
  expect((await lab.ironic.api.node(uuid)).provision_state).toBe("active");
  await project.destroy();
  expect((await lab.ironic.api.node(uuid)).provision_state).toBe("available");
});
