// `pulumi package add` installs the generated SDK's dependencies, so these tests need the package registries.
import { join } from "node:path";
import { expect, test } from "vitest";
import { version } from "../../package.json";
import { CHECKOUT } from "../../tools/lab/paths";
import { run } from "../../tools/lab/process";
import { createProject } from "../../tools/lab/project";
import { ensurePulumiLanguage } from "../../tools/lab/pulumi";
import { lab, unique } from "../../tools/lab/shared";

const BIN = join(CHECKOUT, "bin");

/** Adds the package to a project that knows nothing of it, and takes a node through its life. */
async function addAndRun({ onTestFinished }, name, { manifest, executable = false, ...options }) {
  const project = await createProject({ ...options, env: lab.env, manifest: { plugins: undefined, ...manifest } });
  onTestFinished(project.remove);
  onTestFinished(() => lab.ironic.api.removeNode(name));
  await project.pulumi("package", "add", executable ? join(BIN, "pulumi-resource-baremetal") : BIN);
  // Pulumi notes the path of a folder, but of an executable only the name.
  if (executable) project.env.PATH = `${BIN}:${project.env.PATH}`;
  await project.up();
  const node = await lab.ironic.api.node(name);
  expect(node).toMatchObject({ provision_state: "available", resource_class: "small" });
  expect(await project.outputs()).toMatchObject({ uuid: node.uuid, sdk: expect.stringContaining(project.dir) });
  await project.preview("--refresh", "--expect-no-changes");

  // The SDK as a later version of ours would have it written.
  const files = (
    await run("grep", ["-rlF", "--exclude-dir=node_modules", version, "sdks"], { cwd: project.dir })
  ).trim();
  for (const file of files.split("\n")) project.write(file, project.read(file).replaceAll(version, "99.0.0"));
  await project.preview("--expect-no-changes");
  await project.destroy();
  expect(await lab.ironic.api.node(name)).toBeUndefined();
}

test.concurrent("pulumi package add writes a working SDK for TypeScript, given the plugin's folder", async (context) => {
  const name = unique("ts");
  await addAndRun(context, name, {
    tsNode: true,
    files: { "package.json": JSON.stringify({ name, dependencies: { "@pulumi/pulumi": "~3.248.0" } }) },
    program: `
      import { ironic } from "pulumi-baremetal";
      export const uuid = new ironic.Node("${name}", { driver: "fake-hardware", resourceClass: "small" }).id;
      export const sdk = require.resolve("pulumi-baremetal");`,
  });
});

test.concurrent("pulumi package add writes a working SDK for Python, given the plugin's executable", async (context) => {
  await ensurePulumiLanguage("python");
  const name = unique("py");
  const program = [
    "import pulumi, pulumi_baremetal",
    "from pulumi_baremetal import ironic",
    `pulumi.export("uuid", ironic.Node("${name}", driver="fake-hardware", resource_class="small").id)`,
    `pulumi.export("sdk", pulumi_baremetal.__file__)`,
  ];
  await addAndRun(context, name, {
    executable: true,
    manifest: { runtime: { name: "python", options: { virtualenv: "venv" } } },
    files: { "__main__.py": program.join("\n"), "requirements.txt": "pulumi\n" },
  });
});
