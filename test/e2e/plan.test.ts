// `pulumi-baremetal plan`, and the runs that a saved plan binds, through the real CLI.
import { mkdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { CHECKOUT } from "../../tools/lab/paths";
import { start } from "../../tools/lab/process";
import { lab } from "../../tools/lab/shared";
import { fleet } from "./plan-fleet";
import { testPlanRules } from "./plan-rules";

const { api } = lab.ironic;

describe.concurrent("plan", () => {
  testPlanRules("pulumi-baremetal");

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
});
