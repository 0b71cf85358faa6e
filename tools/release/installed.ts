// The package as a user gets it: packed from a copy of the checkout, and installed into a project with nothing around it.
import { cpSync, mkdirSync, readdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { transformSync } from "esbuild";
import { expect } from "vitest";
import { parse, stringify } from "yaml";
import { withLabImages } from "../lab/images";
import { type Ironic, startIronic } from "../lab/ironic";
import { type Libvirt, startLibvirt } from "../lab/libvirt";
import { CHECKOUT } from "../lab/paths";
import { type Env, run, tempFolder } from "../lab/process";
import { createProject, type Project } from "../lab/project";

/** What a clone would hold, with the edits that are not committed yet. */
export function copyCheckout() {
  const copy = tempFolder("clone");
  const filter = (path: string) => !/^(\.git|dist|node_modules|venv)$/.test(basename(path));
  for (const name of readdirSync(CHECKOUT))
    cpSync(join(CHECKOUT, name), join(copy.path, name), { recursive: true, filter });
  return copy;
}

export async function pack() {
  const copy = copyCheckout();
  symlinkSync(join(CHECKOUT, "node_modules"), join(copy.path, "node_modules"));
  mkdirSync(join(copy.path, "dist"));
  writeFileSync(join(copy.path, "dist/left-over.js"), "");
  const [{ filename, files }] = JSON.parse(await run("npm", ["pack", "--json"], { cwd: copy.path }));
  const paths: string[] = files.map(({ path }: { path: string }) => path);
  return { tarball: join(copy.path, filename), paths, remove: copy.remove };
}

export interface Site {
  ironic: Ironic;
  libvirt: Libvirt;
  project: Project;
  stop(): Promise<unknown>;
}

/** An empty project with these packages installed, and servers of its own. Its Ironic can be trusted by a CA file alone. */
export async function installInto(packages: string[], env: Env = {}): Promise<Site> {
  const project = await createProject({ manifest: { plugins: undefined }, tsNode: true });
  Object.assign(project.env, env, env.PATH && { PATH: `${env.PATH}:${project.env.PATH}` });
  for (const path of ["../node_modules", "tsconfig.json"]) rmSync(join(project.dir, path), { recursive: true });
  const install = ["install", "--prefer-offline", "--no-audit", "--no-fund", ...packages];
  const [ironic, libvirt] = await Promise.all([
    startIronic({ tls: true }),
    startLibvirt(),
    run("npm", install, { cwd: project.dir, env: project.env }),
  ]);
  project.setConfig({
    "baremetal:ironicEndpoint": ironic.endpoint,
    "baremetal:ironicCaCert": ironic.caFile,
    "baremetal:libvirtUri": libvirt.uri,
    poolPath: join(libvirt.scratch, "pool"),
  });
  return { ironic, libvirt, project, stop: () => Promise.all([ironic.stop(), libvirt.stop(), project.remove()]) };
}

export const npx = ({ dir, env }: Project, ...args: string[]) => run("npx", ["--no", "--", ...args], { cwd: dir, env });

/** examples/cluster, and a node that takes the package's other two entry points. */
export const PROGRAM = `${withLabImages(readFileSync(join(CHECKOUT, "examples/cluster/index.ts"), "utf8"))}
import * as dynamic from "pulumi-baremetal/dynamic";
import { loadInventory } from "pulumi-baremetal/inventory";
for (const host of loadInventory("hosts.yaml")) new dynamic.ironic.Node(host.name, { ...host.node, extra: { pool: pool.id } });
`;

/** Gives the project its program. As CommonJS, Pulumi compiles and type-checks it with its default settings. */
export function writeProgram(project: Project, kind: "commonjs" | "module") {
  const typescript = kind === "commonjs";
  for (const name of ["index.ts", "index.js"]) rmSync(join(project.dir, name), { force: true });
  if (typescript) project.write("index.ts", PROGRAM);
  else project.write("index.js", transformSync(PROGRAM, { loader: "ts", format: "esm" }).code);
  project.write("hosts.yaml", "listed-0:\n  driver: fake-hardware\n");
  project.write("package.json", JSON.stringify({ ...JSON.parse(project.read("package.json")), type: kind }));
  const runtime = { name: "nodejs", options: { typescript } };
  project.write("Pulumi.yaml", stringify({ ...parse(project.read("Pulumi.yaml")), runtime }));
  project.env.PULUMI_NODEJS_TRANSPILE_ONLY = undefined;
}

export async function runMainJob({ ironic, libvirt, project }: Site) {
  const states = async () => (await ironic.api.nodes()).map((node) => node.provision_state).sort();
  await project.up();
  expect(await states()).toEqual(["active", "active", "active", "available"]);
  expect((await libvirt.virsh("list", "--name")).split("\n").sort()).toEqual(["vm-0", "vm-1", "vm-2"]);
  await project.destroy();
  expect(await states()).toEqual([]);
  expect(await libvirt.virsh("list --all --name; pool-list --all --name")).toBe("");
}
