import { readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { go, goBuild } from "../../tools/lab/install";
import { startIronic } from "../../tools/lab/ironic";
import { startLibvirt } from "../../tools/lab/libvirt";
import { CHECKOUT } from "../../tools/lab/paths";
import { run } from "../../tools/lab/process";
import { createProject } from "../../tools/lab/project";
import { ensureGoGenerator } from "../../tools/lab/pulumi";
import { uniqueMac } from "../../tools/lab/shared";
import { deployByHand } from "../../tools/release/imported-fleet";

/** The module path that Pulumi gives the Go SDK of a package that has no repository. */
const SDK = "example.com/pulumi-baremetal/sdk";

/** Makes the project a Go module with the generated SDK. It has the lab's versions, which Go's cache already holds. */
async function addSdk(project) {
  await project.pulumi("package", "gen-sdk", join(CHECKOUT, "schema.json"), "--language", "go");
  await go(join(project.dir, "sdk"), "mod", "init", SDK);
  for (const path of ["go.mod", "go.sum", "inline/inline.go"]) {
    project.write(path, readFileSync(join(CHECKOUT, "tools/lab/go/pulumi", path), "utf8"));
  }
  await go(project.dir, "mod", "edit", `-require=${SDK}@v0.0.0`, `-replace=${SDK}=./sdk`);
}

/** Compiles main.go. Returns a function that runs `up` with it, and gives what Pulumi printed. */
async function compile(project) {
  const source = project.read("main.go").replace("import (", 'import (\n"lab/pulumi/inline"');
  project.write("main.go", source.replace("pulumi.Run(", "inline.Up("));
  await goBuild({ module: project.dir, package: "." }, "program");
  return () => run(join(project.dir, "program"), [], { cwd: project.dir, env: project.env });
}

const CHANGE = /\d+ (created|updated|replaced|deleted)/;

test("the SDK that Pulumi generates for Go runs up, import and destroy", async () => {
  await ensureGoGenerator();
  const [ironic, libvirt] = await Promise.all([startIronic(), startLibvirt()]);
  onTestFinished(() => Promise.all([ironic.stop(), libvirt.stop()]));
  const project = await createProject({
    example: "go",
    env: { IRONIC_ENDPOINT: ironic.endpoint },
    config: { "baremetal:libvirtUri": libvirt.uri, poolPath: join(libvirt.scratch, "pool") },
  });
  onTestFinished(project.remove);
  const states = async () => (await ironic.api.nodes()).map((node) => `${node.name} ${node.provision_state}`);
  const guests = () => libvirt.virsh("list --all --name; pool-list --all --name");
  await addSdk(project);

  const up = await compile(project);
  expect(await up()).toMatch(CHANGE);
  expect(await states()).toEqual(["master-0 active"]);
  expect(await project.outputs()).toEqual({ state: "active", guestUuid: await libvirt.virsh("domuuid", "vm-0") });
  expect(await up()).not.toMatch(CHANGE);
  await project.destroy();
  expect([await states(), await guests()]).toEqual([[], ""]);

  await deployByHand(ironic.api, ["by-hand"], uniqueMac);
  const resources = ["Node", "Deployment"].map((name) => ({ type: `baremetal:ironic:${name}`, name, id: "by-hand" }));
  project.write("import.json", JSON.stringify({ resources }));
  rmSync(join(project.dir, "main.go"));
  await project.pulumi("import", "--file=import.json", "--yes", "--skip-preview", "--protect=false", "--out=main.go");
  const upImported = await compile(project);
  expect(await upImported()).not.toMatch(CHANGE);
  expect(await project.resources()).toHaveLength(2);
  expect(await states()).toEqual(["by-hand active"]);
  await project.destroy();
  expect([await states(), await ironic.api.ports()]).toEqual([[], []]);
});
