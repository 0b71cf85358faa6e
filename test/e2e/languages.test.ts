import { join } from "node:path";
import { beforeAll, describe, expect, test } from "vitest";
import { installPythonPackage } from "../../tools/lab/install";
import { CHECKOUT } from "../../tools/lab/paths";
import { createProject } from "../../tools/lab/project";
import { ensurePulumiLanguage } from "../../tools/lab/pulumi";
import { lab, unique } from "../../tools/lab/shared";

const SCHEMA = join(CHECKOUT, "schema.json");
const runtimes = {};

beforeAll(async () => {
  for (const language of ["yaml", "python"]) runtimes[language] = await ensurePulumiLanguage(language);
});

/** Brings an example up and down again. Returns its node as Ironic had it. */
async function run(example, manifest, prepare = async (_project) => {}) {
  const nodeName = unique(example);
  const project = await createProject({ example, manifest, env: lab.env, config: { nodeName } });
  try {
    await prepare(project);
    await project.up();
    const node = await lab.ironic.api.node(nodeName);
    expect(await project.outputs()).toEqual({ uuid: node.uuid, state: node.provision_state });
    await project.destroy();
    expect(await lab.ironic.api.node(nodeName)).toBeUndefined();
    return node;
  } finally {
    project.remove();
  }
}

describe.concurrent("other ways to write a program", () => {
  test("Pulumi's binder accepts schema.json without a warning", async () => {
    const project = await createProject();
    expect((await project.pulumi("schema", "check", SCHEMA).finally(project.remove)).output).toBe("");
  });

  test("examples/yaml creates a node", async () => {
    const node = await run("yaml", { runtime: runtimes.yaml });
    expect(node).toMatchObject({ provision_state: "available", properties: { root_device: { size: ">= 100" } } });
  });

  test("examples/python creates a node with a generated SDK", async () => {
    const node = await run("python", { runtime: runtimes.python }, async (project) => {
      await project.pulumi("package", "gen-sdk", SCHEMA, "--language", "python");
      await installPythonPackage(join(project.dir, "sdk/python"), join(project.dir, "site"));
      project.env.PYTHONPATH = "site";
    });
    expect(node.provision_state).toBe("available");
    expect(node.properties.root_device).toHaveProperty("by_path");
  });

  test("examples/dynamic deploys a node with no plugin", async () => {
    expect((await run("dynamic", { plugins: undefined })).provision_state).toBe("active");
  });
});
