// `pulumi-baremetal plan`, and the runs that a saved plan binds, through the real CLI.
import { mkdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { startHttpProxy } from "../../tools/lab/http-proxy";
import { CHECKOUT } from "../../tools/lab/paths";
import { start } from "../../tools/lab/process";
import { createProject } from "../../tools/lab/project";
import { lab, unique } from "../../tools/lab/shared";

const { api } = lab.ironic;
const PRELUDE = `
  const image = (n) => ({ source: "http://me:canary@images.example/" + n, checksum: String(n).repeat(64) });
  const machine = (name, { as = name, node = {}, args = {}, options = {} } = {}) => {
    const { id } = new ironic.Node(as, { name: prefix + name, driver: "fake-hardware" }, node);
    return new ironic.Deployment(as, { node: id, image: image(1), userData: "canary", ...args }, options);
  };`;

/** A stack whose machines a, b and so on run already. */
async function fleet({ onTestFinished }, names, module = "pulumi-baremetal") {
  const prefix = `${unique("plan")}-`;
  const proxy = await startHttpProxy(lab.ironic.endpoint);
  const project = await createProject({
    env: { LIBVIRT_DEFAULT_URI: lab.libvirt.uri },
    config: { "baremetal:ironicEndpoint": proxy.endpoint },
  });
  onTestFinished(async () => {
    await proxy.stop();
    for (const name of names) await api.removeNode(prefix + name);
    project.remove();
  });
  const declare = (text) =>
    project.setProgram(`import { ironic, libvirt } from "${module}"; const prefix = "${prefix}"; ${PRELUDE} ${text}`);
  declare(names.map((name) => `machine("${name}");`).join(""));
  await project.up();

  /** Saves plan.json, and resolves to its harm. */
  async function plan(...flags) {
    const from = proxy.requests.length;
    const { code, stdout, output } = await project.cli("plan", "--json", "--out", "plan.json", ...flags);
    expect(code, output).toBe(0);
    expect(output + project.read("plan.json")).not.toContain("canary");
    expect(proxy.requests.slice(from).filter(({ method }) => method !== "GET")).toEqual([]);
    const harmful = JSON.parse(stdout).effects.filter(({ harm }) => harm !== "none");
    return harmful.map(({ action, object }) => `${action} ${object.name.replace(prefix, "")}`);
  }
  const attempt = (command, ...flags) => project.attempt(command, "--yes", "--skip-preview", ...flags);
  const states = async () =>
    (await Promise.all(names.map((name) => api.node(prefix + name)))).map((node) => node?.provision_state);
  const urn = (type, name) => `urn:pulumi:dev::${project.name}::baremetal:ironic:${type}::${name}`;
  return { prefix, project, proxy, declare, plan, attempt, states, urn };
}

describe.concurrent("plan", () => {
  test.for(["pulumi-baremetal", "pulumi-baremetal/dynamic"])(
    "names edits and deletes, and binds the run to them, with %s",
    async (module, context) => {
      const { prefix, project, declare, plan, attempt, states } = await fleet(context, ["a", "b", "c"], module);
      const reimaged = (n) => `machine("a", { args: { image: image(${n}), onChange: "rebuild" } });`;
      declare(`${reimaged(2)} machine("b");`);
      expect(await plan()).toEqual(["re-image a", "undeploy c"]);
      expect(JSON.parse(project.read("plan.json"))).toMatchObject({
        format: 1,
        stack: "dev",
        effects: expect.arrayContaining([
          expect.objectContaining({ harm: "erase", because: ["image"], certain: true }),
          expect.objectContaining({ harm: "erase", because: ["removed from the program"], certain: true }),
        ]),
      });
      const shown = await project.cli("plan", "--fail-on", "erase");
      expect(shown.code).toBe(3);
      expect(shown.stdout).toMatch(new RegExp(`^erase +node ${prefix}c +undeploy .* removed from the program$`, "m"));

      // A row goes missing after the plan was read.
      project.env.BAREMETAL_PLAN = "plan.json";
      declare(reimaged(2));
      expect((await attempt("up")).output).toContain(`Refused to undeploy node ${prefix}b`);
      expect((await states()).slice(0, 2)).toEqual(["active", "active"]);
      declare(`${reimaged(2)} machine("b");`);
      await project.up();
      expect(await states()).toEqual(["active", "active", undefined]);

      // The plan is spent: it cannot harm the system that it brought about.
      declare(`${reimaged(3)} machine("b");`);
      expect((await attempt("up")).output).toContain("lists that for what was there when it was made");
      expect((await api.node(`${prefix}a`)).instance_info.image_source).toMatch(/2$/);
    },
  );

  test("leaves out what is renamed, retained or only read, and follows the engine's flags", async (context) => {
    const { prefix, project, declare, plan, states, urn } = await fleet(context, ["a", "b", "c", "d"]);
    const kept = "{ retainOnDelete: true }";
    const first = "{ options: { deleteBeforeReplace: true } }";
    declare(`machine("a"); machine("b", { node: ${kept}, options: ${kept} }); machine("c"); machine("d", ${first});`);
    await project.up();
    expect(await plan("--destroy")).toEqual(["undeploy a", "undeploy c", "undeploy d"]);
    expect(await plan("--destroy", "--target", urn("Deployment", "c"))).toEqual(["undeploy c"]);
    const replace = ["a", "d"].flatMap((name) => ["--replace", urn("Deployment", name)]);
    const deployedAt = (await api.node(`${prefix}d`)).provision_updated_at;
    expect(await plan("--refresh", ...replace)).toEqual([]);
    await project.up(...replace);
    expect((await api.node(`${prefix}d`)).provision_updated_at).toBe(deployedAt);

    const read = `ironic.Node.get("c", "${prefix}c"); ironic.Deployment.get("c", "${prefix}c");`;
    declare(`machine("a", { as: "renamed" }); ${read} machine("d", ${first});`);
    expect(await plan()).toEqual([]);
    project.env.BAREMETAL_PLAN = "plan.json";
    await project.up();
    expect(await states()).toEqual(["active", "active", "active", "active"]);
  });

  test.for(["pulumi-baremetal", "pulumi-baremetal/dynamic"])(
    "a destroy obeys the guards that the stack's config has now, with %s",
    async (module, context) => {
      const { project, plan, attempt, states } = await fleet(context, ["a"], module);
      expect((await project.cli("doctor", "--stack", "dev")).stdout).toMatch(/^warn +guard +1 deployed machine/m);
      project.setConfig({ "baremetal:maxWipesPerRun": 0 });
      expect((await attempt("destroy")).output).toContain("maxWipesPerRun is 0");
      expect(await project.cli("plan", "--destroy")).toMatchObject({
        code: 1,
        output: expect.stringContaining("maxWipesPerRun is 0"),
      });

      project.setConfig({ "baremetal:maxWipesPerRun": undefined, "baremetal:requirePlan": true });
      expect((await project.cli("doctor", "--stack", "dev")).stdout).toMatch(/^ok +guard/m);
      expect((await attempt("destroy")).output).toContain("this run has no saved plan");
      expect(await states()).toEqual(["active"]);

      expect(await plan("--destroy")).toEqual(["undeploy a"]);
      project.env.BAREMETAL_PLAN = "plan.json";
      await project.destroy();
      expect(await states()).toEqual([undefined]);
    },
  );

  test("the example for CI prints a plan for a pull request, and runs bound to it", async (context) => {
    const { prefix, project, declare, states } = await fleet(context, ["a", "b"]);
    const script = (name) =>
      start(join(CHECKOUT, "examples/ci", name), ["dev", "plan.json"], { cwd: project.dir, env: project.env }).done;
    mkdirSync(join(project.dir, "node_modules/.bin"), { recursive: true });
    symlinkSync(join(CHECKOUT, "bin/pulumi-baremetal"), join(project.dir, "node_modules/.bin/pulumi-baremetal"));
    declare('machine("a");');
    expect((await script("review.sh")).stdout).toMatch(new RegExp(`^### .*\`\`\`text.*erase +node ${prefix}b `, "s"));
    declare("");
    expect((await script("apply.sh")).output).toContain(`Refused to undeploy node ${prefix}a`);
    expect(await states()).toEqual(["active", undefined]);
  });

  test("a plan that cannot be trusted is refused before any change", async (context) => {
    const { project, proxy, declare, attempt } = await fleet(context, []);
    declare('machine("a");');
    project.env.BAREMETAL_PLAN = "plan.json";
    expect((await attempt("up")).output).toContain("cannot be read");
    project.write("plan.json", JSON.stringify({ format: 1, stack: "prod", effects: [] }));
    expect((await attempt("up")).output).toContain("is a plan for the stack");
    expect(proxy.requests).toEqual([]);

    declare('machine("a", { args: { imge: 1 } });');
    expect(await project.cli("plan")).toMatchObject({ code: 1, stdout: "", output: expect.stringContaining("imge") });
  });

  test.for(["pulumi-baremetal", "pulumi-baremetal/dynamic"])(
    "another resource's failure erases nothing, until the delete is named, with %s",
    async (module, context) => {
      const { prefix, declare, attempt, states, project } = await fleet(context, ["a"], module);
      declare(`
        const broken = new ironic.Node("broken", { name: prefix + "broken", driver: "no-such-driver" });
        machine("a", { as: "renamed", node: { dependsOn: broken } });`);
      const { output } = await attempt("up", "--continue-on-error");
      expect(output).toContain(`Refused to undeploy node ${prefix}a`);
      expect(await states()).toEqual(["active"]);

      const { urn } = (await project.resources()).find(({ type }) => type.endsWith("Deployment"));
      await project.destroy("--target", urn);
      expect(await states()).toEqual(["available"]);
    },
  );
});
