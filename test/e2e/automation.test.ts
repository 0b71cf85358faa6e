// The package linked from a clone, which has a copy of @pulumi/pulumi of its own. slow/installs.test.ts has the whole API.
import { cpSync, mkdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { CHECKOUT } from "../../tools/lab/paths";
import { start } from "../../tools/lab/process";
import { createProject } from "../../tools/lab/project";
import { lab, unique } from "../../tools/lab/shared";

async function linked({ onTestFinished }, copyAt) {
  const project = await createProject({ env: lab.env });
  onTestFinished(project.remove);
  cpSync(join(CHECKOUT, "node_modules/@pulumi/pulumi"), join(project.dir, copyAt), { recursive: true });
  mkdirSync(join(project.dir, "node_modules"), { recursive: true });
  symlinkSync(join(CHECKOUT, "bin"), join(project.dir, "node_modules/.bin"));
  return project;
}

test("an inline program that another copy of Pulumi's SDK runs is refused, and deletes nothing", async (context) => {
  const project = await linked(context, "node_modules/other-pulumi");
  const name = unique("copies");
  context.onTestFinished(() => lab.ironic.api.removeNode(name));
  const script = `
    const { ironic } = require("pulumi-baremetal");
    const program = async () => void new ironic.Node("${name}", { driver: "fake-hardware" });
    require(process.argv[2]).automation.LocalWorkspace
      .createOrSelectStack({ projectName: "inline", stackName: "dev", program })
      .then((stack) => stack.up({ continueOnError: true }));`;
  project.write("service.cjs", script);
  const env = { ...project.env, PATH: `${join(CHECKOUT, "bin")}:${project.env.PATH}` };
  const runWith = (copy) => start("node", ["service.cjs", copy], { cwd: project.dir, env }).done;

  expect(await runWith("@pulumi/pulumi")).toMatchObject({ code: 0 });
  expect(await runWith("other-pulumi")).toMatchObject({ code: 1, output: expect.stringContaining("Two copies of") });
  expect((await lab.ironic.api.node(name)).provision_state).toBe("available");
});
