// The Automation API as a user's service drives it: several stacks at once, in one process.
import { readFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { expect } from "vitest";
import type { IronicApi } from "../../lab/ironic-api";
import { run } from "../../lab/process";
import type { Project } from "../../lab/project";

/** `project` has the package and @pulumi/pulumi installed. Its Ironic is named by `env`. */
export async function runAutomation(project: Project, api: IronicApi, env: Record<string, string>, prefix: string) {
  for (const name of ["service.cjs", "machines.cjs"]) project.write(name, readFileSync(join(__dirname, name), "utf8"));
  project.write("local/index.js", 'module.exports = require("../machines.cjs");');
  project.write("local/package.json", "{}");
  project.write("local/Pulumi.yaml", "name: local\nruntime: { name: nodejs, options: { typescript: false } }");
  // As `npx` and npm's scripts have it.
  const PATH = [join(project.dir, "node_modules/.bin"), project.env.PATH].join(delimiter);
  const output = await run("node", ["service.cjs", prefix], {
    cwd: project.dir,
    env: { ...project.env, ...env, PATH },
  });

  const life = (stack: string) => ({
    first: expect.arrayContaining([`clean ${stack}-0`, `clean ${stack}-1`]),
    states: ["active", "active"],
    rerun: { same: 5 },
    refreshed: { same: 5 },
    refusal: expect.stringContaining(`Refused to undeploy node ${stack}-1`),
    removal: [`undeploy ${stack}-1`],
    destroy: [`undeploy ${stack}-0`],
  });
  expect(JSON.parse(output)).toEqual(["inline-a", "inline-b", "local"].map((kind) => life(`${prefix}-${kind}`)));
  expect((await api.nodes()).filter(({ name }) => name?.startsWith(prefix))).toEqual([]);
}
