const { resolve } = require("node:path");
const { LocalWorkspace } = require("@pulumi/pulumi/automation");
const { plan } = require("pulumi-baremetal/automation");
const program = require("./machines.cjs");

async function live(kind) {
  const stackName = `${process.argv[2]}-${kind}`;
  const where = kind === "local" ? { workDir: resolve("local") } : { projectName: "inline", program };
  const stack = await LocalWorkspace.createStack({ stackName, ...where });
  const declare = (count) => stack.setConfig("count", { value: String(count) });
  async function bind(options) {
    const out = resolve(`${stackName}.json`);
    const { effects } = await plan(stack, { ...options, out });
    stack.workspace.envVars.BAREMETAL_PLAN = out;
    return effects.filter(({ harm }) => harm === "erase").map(({ action, object }) => `${action} ${object.name}`);
  }

  await declare(2);
  const first = await bind();
  const states = (await stack.up({ continueOnError: true })).outputs.states.value;
  const rerun = (await stack.preview()).changeSummary;
  const refreshed = (await stack.refresh()).summary.resourceChanges;
  await declare(1);
  const refusal = await stack.up().catch(({ message }) => message);
  const removal = await bind();
  await stack.up();
  const destroy = await bind({ destroy: true });
  await stack.destroy();
  return { first, states, rerun, refreshed, refusal, removal, destroy };
}

Promise.all(["inline-a", "inline-b", "local"].map(live)).then((lives) => console.log(JSON.stringify(lives)));
