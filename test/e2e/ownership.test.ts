// What only the engine can show of ownership: it creates first, and then deletes "the old one".
import { expect, test } from "vitest";
import { IMAGES } from "../../tools/lab/images";
import { createProject } from "../../tools/lab/project";
import { lab, unique } from "../../tools/lab/shared";
import { KINDS } from "../integration/ownership-kinds";

const IMPORTS = 'import { ironic, libvirt } from "pulumi-baremetal";\n';

/** A node and a domain of one name, and a project that declares both. */
async function begin({ onTestFinished }) {
  const name = unique("cli");
  const project = await createProject({ env: lab.env });
  onTestFinished(async () => {
    await Promise.all(KINDS.map((kind) => kind.remove(name)));
    project.remove();
  });
  const declare = (as, { value = 1, options = (_) => ({}), more = "" } = {}) => {
    const lines = KINDS.map(({ type, inputs }, index) => {
      const args = [as, inputs(name, value), options(index)].map((arg) => JSON.stringify(arg));
      return `const r${index} = new ${type.replace(":", ".")}(${args});`;
    });
    project.setProgram(IMPORTS + lines.join("\n") + more);
  };
  const look = () => Promise.all(KINDS.map((kind) => kind.look(name)));
  const urns = async () => (await project.resources()).map(({ urn }) => urn);
  return { name, project, declare, look, urns };
}

test.concurrent("objects and a workload survive a rename, --replace, a stack rename and a state move", async (context) => {
  const { name, project, declare, look, urns } = await begin(context);
  const { api } = lab.ironic;
  const host = await api.createNode({ name: `${name}-host` }, "available");
  context.onTestFinished(() => api.removeNode(host.uuid));
  const deploying = (as, more = "", options = "{}") => ({
    more: `new ironic.Deployment("${as}", { node: "${host.uuid}", image: { source: "${IMAGES}/a" }, ${more} }, ${options});`,
  });
  const witness = async () => [
    ...(await look()).map((one) => one?.id),
    (await api.node(host.uuid)).provision_updated_at,
  ];
  const expectKeptFor = async (resource, stack) => {
    expect(await witness()).toEqual(before);
    for (const { mark } of await look()) expect(mark).toMatchObject({ resource, owner: `${project.name}/${stack}` });
  };

  declare("old", deploying("old"));
  await project.up();
  const before = await witness();

  const broken = `new ironic.Node("${name}-broken", { driver: "no-such-driver" })`;
  declare("new", deploying("new", "", `{ dependsOn: ${broken} }`));
  const refused = await project.attempt("up", "--yes", "--skip-preview", "--continue-on-error");
  expect(refused.output).toMatch(/"new" now declares it|nobody has named that removal/);
  expect(await witness()).toEqual(before);
  declare("new", deploying("new", 'userData: "a change that needs a re-image"'));
  expect((await project.up()).output).toContain("the change to userData waits for its next re-image");
  expect(await witness()).toEqual(before);
  declare("new", deploying("new"));
  await project.up();
  await expectKeptFor("new", "dev");

  await project.up(...(await urns()).flatMap((urn) => ["--replace", urn]));
  await expectKeptFor("new", "dev");

  await project.pulumi("stack", "rename", "prod");
  declare("new", { value: 2, ...deploying("new") });
  await project.up();
  await expectKeptFor("new", "prod");

  const moving = await urns();
  await project.initStack("other");
  await project.pulumi("state", "move", "--yes", "--source", "prod", "--dest", "other", ...moving);
  await project.destroy("--stack", "prod");
  declare("new", { value: 3, ...deploying("new") });
  await project.up();
  await expectKeptFor("new", "other");

  await project.destroy();
  expect(await look()).toEqual([undefined, undefined]);
  expect((await api.node(host.uuid)).provision_state).toBe("available");
});

test.concurrent("get only reads, and what the import option brought in survives a rename", async (context) => {
  const { name, project, declare, look } = await begin(context);
  await Promise.all(KINDS.map((kind) => kind.make(name, 1)));
  const before = await look();
  const ids = before.map(({ id }) => id);

  project.setProgram(
    `${IMPORTS} export const ids = [ironic.Node.get("n", "${name}").uuid, libvirt.Domain.get("d", "${name}").uuid];`,
  );
  await project.up();
  await project.refresh();
  expect(await project.outputs()).toEqual({ ids });
  await project.destroy();
  expect(await look()).toEqual(before);

  declare("old", { options: () => ({ import: name }) });
  expect((await project.up()).output).toContain("2 imported");
  await project.preview("--expect-no-changes");
  declare("new");
  await project.up();
  expect((await look()).map(({ id, mark }) => [id, mark.resource])).toEqual(ids.map((id) => [id, "new"]));
});

test.concurrent("what `pulumi import` brought in survives a rename, though it never had a mark", async (context) => {
  const { name, project, declare, look } = await begin(context);
  await Promise.all(KINDS.map((kind) => kind.make(name, 1)));
  const before = await look();
  for (const { type } of KINDS) await project.import(`baremetal:${type}`, "old", name, "--protect=false");
  expect(await look()).toEqual(before);

  declare("new");
  await project.up();
  expect((await look()).map(({ id }) => id)).toEqual(before.map(({ id }) => id));
  await project.preview("--expect-no-changes");
});
