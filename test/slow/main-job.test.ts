import { expect, onTestFinished, test } from "vitest";
import { devDependencies } from "../../package.json";
import { uniqueMac } from "../../tools/lab/shared";
import { deployByHand, importFleet } from "../../tools/release/imported-fleet";
import { installInto, npx, pack, writeProgram } from "../../tools/release/installed";

const named = (prefix, length) => Array.from({ length }, (_, index) => `${prefix}-${index}`);

test("from the tarball: up, an import of 100 deployed nodes, and one destroy that leaves nothing", async () => {
  const packed = await pack();
  onTestFinished(packed.remove);
  const site = await installInto([packed.tarball, `@pulumi/pulumi@${devDependencies["@pulumi/pulumi"]}`]);
  onTestFinished(site.stop);
  const { ironic, libvirt, project } = site;
  const running = async () => (await ironic.api.nodes()).filter((node) => node.provision_state === "active").length;

  writeProgram(project, "commonjs");
  await npx(project, "pulumi-baremetal", "init");
  await project.up();
  const singly = named("single", 3);
  await deployByHand(ironic.api, [...named("fleet", 97), ...singly], uniqueMac);
  await npx(
    project,
    ...["pulumi-baremetal", "import-file", "--stack=dev", "ironic", "--name=fleet-*", "--out=fleet.json"],
  );
  await importFleet(project, "fleet.json", singly);
  expect(await running()).toBe(103);

  await project.destroy();
  expect([await ironic.api.nodes(), await ironic.api.ports(), await project.resources()]).toEqual([[], [], []]);
  expect(await libvirt.virsh("list --all --name; pool-list --all --name; secret-list")).toBe("");
});
