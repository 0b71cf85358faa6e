import { expect, test } from "vitest";
import { lab } from "../../tools/lab/shared";
import { fleet } from "./plan-fleet";

const { api } = lab.ironic;

/** The rules that both hosts keep. `module` is the SDK that the program imports. */
export function testPlanRules(module) {
  test("names edits and deletes, and binds the run to them", async (context) => {
    const { prefix, project, declare, plan, attempt, states } = await fleet(context, ["a", "b", "c"], module);
    const reimaged = (n) => `machine("a", { args: { image: image(${n}), onChange: "rebuild" } });`;
    declare(`${reimaged(2)} machine("b");`);
    expect(await plan()).toEqual(["re-image a", "undeploy c"]);
    expect(JSON.parse(project.read("plan.json"))).toMatchObject({
      format: 2,
      stack: "dev",
      effects: expect.arrayContaining([
        expect.objectContaining({ harm: "erase", because: ["image"], certain: true }),
        expect.objectContaining({ harm: "erase", because: ["removed from the program"], certain: true }),
      ]),
    });
    const shown = await project.cli("plan", "--fail-on", "erase");
    expect(shown.code).toBe(3);
    expect(shown.stdout).toMatch(/^ +image\.checksum: "1+" -> "2+"$/m);
    expect(shown.output).not.toContain("canary");
    expect(shown.stdout).toMatch(new RegExp(`^erase +node ${prefix}c +undeploy .* removed from the program$`, "m"));

    // After the plan was read, a row goes missing and the image is edited again.
    project.env.BAREMETAL_PLAN = "plan.json";
    declare(reimaged(3));
    const { output } = await attempt("up", "--continue-on-error");
    expect(output).toContain(`Refused to undeploy node ${prefix}b`);
    expect(output).toContain("image has changed since plan.json was saved");
    expect((await states()).slice(0, 2)).toEqual(["active", "active"]);
    declare(`${reimaged(2)} machine("b");`);
    await project.up();
    expect(await states()).toEqual(["active", "active", undefined]);

    // The plan is spent: it cannot harm the system that it brought about.
    declare(`${reimaged(3)} machine("b");`);
    expect((await attempt("up")).output).toMatch(/deployed.* since plan.json was saved/);
    expect((await api.node(`${prefix}a`)).instance_info.image_source).toMatch(/2$/);
  });

  test("a destroy obeys the guards that the stack's config has now", async (context) => {
    const { project, plan, attempt, states } = await fleet(context, ["a"], module);
    const guard = async () =>
      /^(\w+) +guard +(.*)/m.exec((await project.cli("doctor", "--stack", "dev")).stdout).slice(1);
    project.setConfig({ "baremetal:allowRemovals": true });
    expect(await guard()).toEqual(["warn", expect.stringMatching(/^allowRemovals is set.* 1 deployed machine /)]);
    project.setConfig({ "baremetal:maxWipesPerRun": 0 });
    expect((await attempt("destroy")).output).toContain("maxWipesPerRun is 0");
    expect(await project.cli("plan", "--destroy")).toMatchObject({
      code: 1,
      output: expect.stringContaining("maxWipesPerRun is 0"),
    });

    project.setConfig({ "baremetal:maxWipesPerRun": 1, "baremetal:requirePlan": true });
    expect(await guard()).toEqual(["ok", expect.stringContaining("requirePlan is set")]);
    expect((await attempt("destroy")).output).toContain("this run has no saved plan");
    expect(await states()).toEqual(["active"]);

    expect(await plan("--destroy")).toEqual(["undeploy a"]);
    project.env.BAREMETAL_PLAN = "plan.json";
    await project.destroy();
    expect(await states()).toEqual([undefined]);
  });

  test("another resource's failure erases nothing, until the delete is named", async (context) => {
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
  });
}
