import { describe, expect, test } from "vitest";
import { HOSTS, stackOf } from "../../e2e/machines";

const NO_PLAN = "this run has no saved plan";
const reimaged = (n, options = "{}") =>
  `machine("a", { args: { image: image(${n}), onChange: "rebuild" }, options: ${options} });`;

describe.concurrent.for(HOSTS)("under the %s host", (host) => {
  test("a guard from another config file stays on without that file, until it is set to false", async (context) => {
    const { project, declare, refused, states, verbs } = await stackOf(context, host, reimaged(1));
    project.write("guarded.yaml", `${project.read("Pulumi.dev.yaml")}  baremetal:requirePlan: true\n`);
    expect(await refused("destroy", "--config-file", "guarded.yaml")).toContain(NO_PLAN);
    await project.up("--config-file", "guarded.yaml");
    expect(await refused("destroy")).toContain(NO_PLAN);

    // Neither an `up` that changes nothing nor a refresh drops the record.
    expect((await project.up()).output).toContain("To turn the guard off or change it, set it to false");
    await project.refresh();
    declare(reimaged(2));
    expect(await refused("up")).toContain(NO_PLAN);
    expect(await refused("destroy")).toContain(NO_PLAN);
    expect(verbs()).toEqual([]);

    project.setConfig({ "baremetal:requirePlan": false });
    await project.destroy();
    expect(await states()).toEqual({});
  });

  test("maxWipesPerRun stays on, also for a new resource, until it is another number", async (context) => {
    const { project, declare, refused, states, verbs } = await stackOf(context, host, reimaged(1));
    project.setConfig({ "baremetal:maxWipesPerRun": 0 });
    await project.up();
    project.setConfig({ "baremetal:maxWipesPerRun": undefined });
    declare(`machine("b"); ${reimaged(2)}`);
    expect(await refused("preview")).toContain("maxWipesPerRun is 0");
    expect(await refused("up")).toContain("maxWipesPerRun is 0");
    expect(verbs().filter((verb) => verb !== "manage")).toEqual([]);

    project.setConfig({ "baremetal:maxWipesPerRun": 2 });
    await project.up();
    expect(await states()).toEqual({ a: "active", b: "active" });
  });

  test("a misspelt setting fails a preview, an up and a destroy, and is named", async (context) => {
    const { project, declare, refused, verbs } = await stackOf(context, host, reimaged(1));
    project.setConfig({ "baremetal:requirePlans": true });
    declare(reimaged(2));
    for (const command of ["preview", "up", "destroy"])
      expect(await refused(command)).toMatch(/requirePlans.*did you mean "requirePlan"/);
    expect(verbs()).toEqual([]);

    project.setConfig({ "baremetal:requirePlans": undefined });
    await project.destroy();
  });

  test("a preview says what is erased, fails where the run would be refused, and writes nothing", async (context) => {
    const { prefix, project, proxy, declare, refused } = await stackOf(context, host, reimaged(1));
    declare(`${reimaged(2)} machine("b");`);
    const { output } = await project.preview();
    expect(output).toMatch(new RegExp(`will re-image node ${prefix}a.*eras`, "i"));
    expect(output).toMatch(new RegExp(`will clean node ${prefix}b`, "i"));
    declare('machine("a", { args: { image: image(2) } });');
    expect(await refused("preview")).toContain("needs a re-image");
    expect(proxy.writes).toEqual([]);
  });
});

test("a guard of the dynamic host that no resource records, as before 0.3.0, stays on", async (context) => {
  const { project, declare, refused, verbs } = await stackOf(context, "dynamic", reimaged(1));
  project.setConfig({ "baremetal:requirePlan": true });
  await project.up();
  const unrecorded = (key, value) => (key === "__guards" ? undefined : value);
  project.write("state.json", JSON.stringify({ version: 3, deployment: await project.state() }, unrecorded));
  await project.pulumi("stack", "import", "--file", "state.json");

  project.setConfig({ "baremetal:requirePlan": undefined });
  declare(reimaged(2));
  expect(await refused("up")).toContain(NO_PLAN);
  expect(await refused("up")).toContain(NO_PLAN);
  expect(verbs()).toEqual([]);
});

describe.concurrent("a Provider that the program declares", () => {
  const provided = (name, args) =>
    reimaged(
      1,
      `{ provider: new plugin.Provider("${name}", { ironicEndpoint: new pulumi.Config("baremetal").get("ironicEndpoint"), ${args} }) }`,
    );

  test("cannot allow removals", async (context) => {
    const { declare, refused } = await stackOf(context, "plugin", "");
    declare(provided("east", "allowRemovals: true"));
    expect(await refused("preview")).toContain("counts only in the stack's config");
  });

  test.for(["default", "east"])('called "%s" keeps its guard until it says false', async (name, context) => {
    const { project, declare, refused, states } = await stackOf(context, "plugin", provided(name, ""));
    declare(provided(name, "requirePlan: true"));
    await project.up();
    expect(await refused("destroy")).toContain(NO_PLAN);

    declare(provided("renamed", ""));
    await project.up();
    expect(await refused("destroy")).toContain(NO_PLAN);
    expect(await states()).toEqual({ a: "active" });

    declare(provided("renamed", "requirePlan: false"));
    await project.up();
    await project.destroy();
    expect(await states()).toEqual({});
  });
});
