// The ways in which the engine itself asks for the delete of a machine that the program still wants.
import { expect, test } from "vitest";
import { startHttpProxy } from "../../../tools/lab/http-proxy";
import { IMAGES } from "../../../tools/lab/images";
import { createProject } from "../../../tools/lab/project";
import { lab, unique } from "../../../tools/lab/shared";

const { api } = lab.ironic;
const deployment = (name, node, options = "{}") =>
  `new ironic.Deployment("${name}", { node: "${node}", image: { source: "${IMAGES}/a" } }, ${options});`;

async function begin({ onTestFinished }, count = 1) {
  const proxy = await startHttpProxy(lab.ironic.endpoint);
  const project = await createProject({ env: { IRONIC_ENDPOINT: proxy.endpoint } });
  const nodes = Array.from({ length: count }, () => unique("n"));
  for (const name of nodes) await api.createNode({ name }, "available");
  onTestFinished(async () => {
    await Promise.all([proxy.stop(), ...nodes.map(api.removeNode)]);
    project.remove();
  });
  const declare = (...lines) => project.setProgram(['import { ironic } from "pulumi-baremetal";', ...lines].join("\n"));
  const verbs = () => proxy.writes.flatMap(({ json, status }) => (status === 202 ? json.target : []));
  return { project, nodes, declare, verbs };
}

test.concurrent("--replace with deleteBeforeReplace spares the machine", async (context) => {
  const { project, nodes, declare, verbs } = await begin(context);
  declare(deployment("m", nodes[0], "{ deleteBeforeReplace: true }"));
  await project.up();
  const [{ urn }] = await project.resources();
  expect((await project.preview("--replace", urn)).output).toMatch(/will adopt/);
  await project.up("--replace", urn);
  expect(verbs()).toEqual(["active"]);
  await project.destroy();
  expect(verbs()).toEqual(["active", "deleted"]);
});

test.concurrent("a Deployment that turns into a get is only read", async (context) => {
  const { project, nodes, declare, verbs } = await begin(context);
  declare(deployment("m", nodes[0]));
  await project.up();
  declare(`ironic.Deployment.get("m", "${nodes[0]}");`);
  await project.up();
  await project.destroy();
  expect(verbs()).toEqual(["active"]);
});

test.concurrent("a swap of nodes with one half skipped erases neither, and the next up converges", async (context) => {
  const { project, nodes, declare, verbs } = await begin(context, 2);
  const [one, two] = nodes;
  declare(deployment("a", one), deployment("b", two));
  await project.up();
  const broken = 'const broken = new ironic.Deployment("broken", { node: "no-such-node", liveIso: "file:///a" });';
  declare(broken, deployment("a", two), deployment("b", one, "{ dependsOn: [broken] }"));
  expect((await project.attempt("up", "--yes", "--skip-preview", "--continue-on-error")).code).not.toBe(0);
  declare(deployment("a", two), deployment("b", one));
  await project.up();
  await project.preview("--expect-no-changes");
  expect(verbs()).toEqual(["active", "active"]);
});
