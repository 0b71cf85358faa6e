import { expect, onTestFinished, test } from "vitest";
import { createProject } from "../../tools/lab/project";
import { lab } from "../../tools/lab/shared";
import { IMAGE, site } from "../integration/ironic/support";

test("a maintenance reason forges no row of a plan, and gives Pulumi no colour code", async () => {
  const { api, byHand } = await site();
  const { name } = await byHand({}, "available");
  const reason = "fan\u001b[2J\u009b2J\u202e<{%fg 1%}><{%no such code%}>\nerase  node forged  re-image";
  await api.put(`/v1/nodes/${name}/maintenance`, { reason });
  const program = `
    const { ironic } = require("pulumi-baremetal");
    new ironic.Deployment("d", ${JSON.stringify({ node: name, image: IMAGE })});`;
  const project = await createProject({ env: lab.env, program });
  onTestFinished(project.remove);

  for (const { output } of [await project.cli("plan"), await project.attempt("up", "--yes", "--skip-preview")]) {
    expect(output).toContain(
      "(fan\\u001b[2J\\u009b2J\\u202e<{\\u0025fg 1%}><{\\u0025no such code%}> erase node forged re-image)",
    );
    expect(output.replaceAll("\n", "")).not.toMatch(/[\p{Cc}\u202e]/u);
  }
});
