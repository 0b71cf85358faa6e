import { mkdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { devDependencies, version } from "../../package.json";
import { CHECKOUT } from "../../tools/lab/paths";
import { run, start } from "../../tools/lab/process";
import { installInto, npx, PROGRAM, pack, runMainJob, writeProgram } from "../../tools/release/installed";

let packed;
let site;

beforeAll(async () => {
  packed = await pack();
  site = await installInto([packed.tarball, `@pulumi/pulumi@${devDependencies["@pulumi/pulumi"]}`]);
});
afterAll(() => Promise.all([packed?.remove(), site?.stop()]));

test("the tarball holds what runs, its types and its licences, and nothing else", () => {
  const needed = [
    /^(package\.json|schema\.json|README\.md|CHANGELOG\.md|LICENSE|dist\/THIRD-PARTY-LICENSES\.txt)$/,
    /^bin\/pulumi-(baremetal|resource-(baremetal)?)$/,
    /^dist\/(provider|sdk|vendor)\/[\w-]+\.m?js$/,
    /^provider\/site\/python\/\w+\.(py|txt)$/,
    /^dist\/(sdk|provider)\/.*\.d\.ts$/,
  ];
  expect(packed.paths.filter((path) => !needed.some((pattern) => pattern.test(path)))).toEqual([]);
  expect(site.project.read("node_modules/pulumi-baremetal/dist/THIRD-PARTY-LICENSES.txt")).toContain("@grpc/grpc-js");
});

test("a project that skipped init is told to run it, unless it has the plugin some other way", async () => {
  const { project } = site;
  writeProgram(project, "commonjs");
  const { code, output } = await project.attempt("preview");
  expect(output).toContain("Run `npx pulumi-baremetal init`");
  expect(output).not.toMatch(/^\s+at .*:\d+/m);
  expect(code).not.toBe(0);

  // The SDK judges by its environment, so the program need only be started under the name of Pulumi's launcher.
  const program = `const { runtime } = require("@pulumi/pulumi");
    runtime.setMocks({ newResource: () => ({ id: "1", state: {} }) }).then(() => new (require("pulumi-baremetal").ironic.Node)("n"));`;
  for (const path of ["cmd/run/index.js", "unit-test.js"]) project.write(path, program);
  const stops = async (path, env = {}) =>
    (await start("node", [path], { cwd: project.dir, env: { ...project.env, ...env } }).done).code !== 0;
  const home = join(project.dir, "home");
  mkdirSync(join(home, `plugins/resource-baremetal-v${version}`), { recursive: true });
  const stopped = await Promise.all([
    stops("cmd/run/index.js"),
    stops("unit-test.js"),
    stops("cmd/run/index.js", { PATH: `${join(project.dir, "node_modules/.bin")}:${project.env.PATH}` }),
    stops("cmd/run/index.js", { PULUMI_HOME: home }),
    stops("cmd/run/index.js", { PULUMI_DEBUG_PROVIDERS: "other:1,baremetal:2" }),
  ]);
  expect(stopped).toEqual([true, false, false, false, false]);
  rmSync(join(project.dir, "cmd"), { recursive: true });
});

test.for(["commonjs", "module"])("it runs the main job as %s, trusting Ironic by a CA file", async (kind) => {
  writeProgram(site.project, kind);
  expect(await npx(site.project, "pulumi-baremetal", "init")).toContain("Pulumi.yaml");
  await runMainJob(site);
});

test("its types resolve from CommonJS and from an ES module", async () => {
  const { dir, write } = site.project;
  const files = ["checked.cts", "checked.mts"];
  for (const file of files)
    write(file, `${PROGRAM}\n// @ts-expect-error\nnew dynamic.ironic.Node("n", { drivr: "" });`);
  const flags = ["--noEmit", "--strict", "--skipLibCheck", "--module", "nodenext"];
  expect(await run(join(CHECKOUT, "node_modules/.bin/tsc"), [...flags, ...files], { cwd: dir })).toBe("");
  expect(await npx(site.project, "pulumi-baremetal", "--version")).toBe(`${version}\n`);
});
