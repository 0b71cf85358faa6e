import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { version } from "../../package.json";
import { ensureMade } from "../../tools/lab/install";
import { CACHE, CHECKOUT } from "../../tools/lab/paths";
import { run, tempFolder } from "../../tools/lab/process";
import { createProject } from "../../tools/lab/project";
import { ensurePulumiLanguage } from "../../tools/lab/pulumi";
import { lab, unique } from "../../tools/lab/shared";
import { runAutomation } from "../../tools/release/automation";
import { copyCheckout, installInto, npx, pack, runMainJob, writeProgram } from "../../tools/release/installed";

const LTS = 26;

/** The folder that holds that Node's executable. */
async function ensureNode() {
  const folder = join(CACHE, "node-lts");
  await ensureMade(folder, String(LTS), async () => {
    mkdirSync(folder, { recursive: true });
    writeFileSync(join(folder, "package.json"), "{}");
    await run("npm", ["install", "--no-audit", "--no-fund", `node-linux-${process.arch}@${LTS}`], { cwd: folder });
  });
  return join(folder, `node_modules/node-linux-${process.arch}/bin`);
}

async function clone() {
  const { path, remove } = copyCheckout();
  onTestFinished(remove);
  const git = (...args) => run("git", ["-c", "user.name=Lab", "-c", "user.email=lab@lab.test", ...args], { cwd: path });
  await git("init");
  await git("add", ".");
  await git("commit", "--no-gpg-sign", "--no-verify", "-m", "Copy");
  return path;
}

async function runBothWays(site) {
  onTestFinished(site.stop);
  await npx(site.project, "pulumi-baremetal", "init");
  for (const kind of ["commonjs", "module"]) {
    writeProgram(site.project, kind);
    await runMainJob(site);
  }
}

test("installed from a git URL, it runs the main job", async () => {
  await runBothWays(await installInto([`git+file://${await clone()}`, "@pulumi/pulumi"]));
});

const ironicEnv = ({ ironic }) => ({ IRONIC_ENDPOINT: ironic.endpoint, NODE_EXTRA_CA_CERTS: ironic.caFile });

test("installed from the tarball, it serves the Automation API", async () => {
  const packed = await pack();
  onTestFinished(packed.remove);
  const site = await installInto([packed.tarball, "@pulumi/pulumi"]);
  onTestFinished(site.stop);
  await runAutomation(site.project, site.ironic.api, ironicEnv(site), "packed");
});

test("installed from its plugin archive, it serves a project that has no npm package", async () => {
  const [packed, out] = [await pack(), tempFolder("archives")];
  const nodeName = unique("archive");
  const manifest = { runtime: await ensurePulumiLanguage("yaml"), plugins: undefined };
  const project = await createProject({ example: "yaml", manifest, env: lab.env, config: { nodeName } });
  for (const { remove } of [packed, out, project]) onTestFinished(remove);
  onTestFinished(() => lab.ironic.api.removeNode(nodeName));
  rmSync(join(project.dir, "../node_modules"), { recursive: true });

  await run("npm", ["run", "archives", "--", packed.tarball, out.path], { cwd: CHECKOUT });
  const archive = join(out.path, `pulumi-resource-baremetal-v${version}-linux-amd64.tar.gz`);
  await project.pulumi("plugin", "install", "resource", "baremetal", version, "--file", archive);
  await project.up();
  expect((await lab.ironic.api.node(nodeName)).provision_state).toBe("available");
  await project.destroy();
  expect(await lab.ironic.api.node(nodeName)).toBeUndefined();
});

// A path is installed as a link, so the clone's @pulumi/pulumi runs beside the project's newer one.
test("installed by the path of a fresh clone, it runs on the current LTS with the newest @pulumi/pulumi", async () => {
  const packages = [await clone(), "@pulumi/pulumi@latest", "typescript@5"];
  const site = await installInto(packages, { PATH: await ensureNode() });
  expect(await run("node", ["--version"], { env: site.project.env })).toMatch(`v${LTS}.`);
  await runBothWays(site);
  await runAutomation(site.project, site.ironic.api, ironicEnv(site), "linked");
});
