// The helpers of `pulumi-baremetal/automation`, with an inline program.
import { join } from "node:path";
import { expect, test } from "vitest";
import { CHECKOUT } from "../../tools/lab/paths";
import { run } from "../../tools/lab/process";
import { createProject } from "../../tools/lab/project";
import { lab, unique } from "../../tools/lab/shared";

const SERVICE = `
  const pulumi = require("@pulumi/pulumi");
  const { ironic, Provider } = require("pulumi-baremetal");
  const { apply, orphans, plan } = require("pulumi-baremetal/automation");
  const [prefix, ironicEndpoint] = process.argv.slice(2);
  const image = { source: ironicEndpoint, checksum: "1".repeat(64) };
  let [names, unknown, timeout] = [["a", "b", "c"], false, "60s"];
  async function program() {
    const late = unknown && new ironic.Node("late", { driver: "fake-hardware" }).id.apply(() => ironicEndpoint);
    const provider = new Provider("site", { ironicEndpoint: late || pulumi.secret(ironicEndpoint), ironicRequestTimeout: timeout });
    for (const name of names) {
      const node = new ironic.Node(name, { name: prefix + name, driver: "fake-hardware" }, { provider });
      new ironic.Deployment(name, { node: node.id, image, verifyImage: false }, { provider });
    }
  }
  const erased = ({ effects }) => effects.filter((one) => one.certain && one.action === "undeploy").map(({ object }) => object.name.at(-1));
  const failure = (work) => work.then(() => "succeeded", ({ message }) => message);
  (async () => {
    const stack = await pulumi.automation.LocalWorkspace.createStack({ projectName: prefix, stackName: "dev", program });
    const said = { first: (await apply(stack)).applied };
    unknown = true;
    said.unknown = await failure(plan(stack));
    [names, unknown, timeout] = [["a"], false, "61s"];
    said.unnamed = await failure(apply(stack));
    said.declined = (await apply(stack, { confirm: () => false })).applied;
    const exclude = ["Node", "Deployment"].map((type) => "urn:pulumi:dev::" + prefix + "::baremetal:ironic:" + type + "::b");
    said.confirmed = erased(await apply(stack, { exclude, confirm: () => true }));
    said.orphans = await orphans(stack);
    said.destroyed = erased(await apply(stack, { destroy: true }));
    console.log(JSON.stringify(said));
  })();`;

test("apply names removals only through confirm, and takes the flags of the command", async ({ onTestFinished }) => {
  const project = await createProject({ env: lab.env, files: { "service.cjs": SERVICE } });
  onTestFinished(project.remove);
  const prefix = unique("auto");
  const env = { ...project.env, PATH: `${join(CHECKOUT, "bin")}:${project.env.PATH}` };
  const output = await run("node", ["service.cjs", prefix, lab.ironic.endpoint], { cwd: project.dir, env });
  expect(JSON.parse(output)).toEqual({
    first: true,
    unknown: expect.stringContaining("no known value for ironicEndpoint"),
    unnamed: expect.stringContaining(`undeploy node ${prefix}b`),
    declined: false,
    confirmed: ["c"],
    orphans: [],
    destroyed: ["a", "b"],
  });
  expect((await lab.ironic.api.nodes()).filter(({ name }) => name?.startsWith(prefix))).toEqual([]);
});
