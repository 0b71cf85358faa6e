import { chmodSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { startIronic } from "../../../tools/lab/ironic";
import { createProject } from "../../../tools/lab/project";

test("examples/drain drains and uncordons each worker in turn, for a re-image and for a reboot", async () => {
  const ironic = await startIronic();
  onTestFinished(() => ironic.stop());
  const files = { "bin/kubectl": '#!/bin/sh\necho "$1 $2" >> kubectl.log\n' };
  const env = { IRONIC_ENDPOINT: ironic.endpoint };
  const project = await createProject({ example: "drain", files, env, config: { release: 1 } });
  onTestFinished(project.remove);
  chmodSync(join(project.dir, "bin/kubectl"), 0o755);
  project.env.PATH = `${join(project.dir, "bin")}:${project.env.PATH}`;
  await project.up();

  for (const edit of [{ release: 2 }, { reboot: "today" }]) {
    project.write("kubectl.log", "");
    project.setConfig(edit);
    const plan = await project.cli("plan", "--out", "plan.json");
    expect([plan.code, project.read("kubectl.log")]).toEqual([0, ""]);
    project.env.BAREMETAL_PLAN = join(project.dir, "plan.json");
    await project.up();
    project.env.BAREMETAL_PLAN = undefined;
    const turns = project.read("kubectl.log").match(/drain (\S+)\nuncordon \1\n/g);
    expect(turns.join("")).toBe(project.read("kubectl.log"));
    expect(new Set(turns).size).toBe(3);
    expect(turns).toHaveLength(3);
  }
});
