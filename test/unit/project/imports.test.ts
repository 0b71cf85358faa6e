import { readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { CHECKOUT } from "../../lab/paths";

const SERVICES = ["ironic resources", "ironic client", "libvirt resources", "libvirt client"];

/** The parts of the source, each with the others that it may import. A module belongs to the first that matches. */
const PARTS = [
  ["sdk", /^sdk\//, ["dynamic host", "inventory", "project", "core", "Pulumi"]],
  ["plugin", /^provider\/plugin\//, ["catalog", "core", "Pulumi", "gRPC"]],
  ["dynamic host", /^provider\/dynamic\//, ["catalog", "core", "Pulumi"]],
  ["cli", /^provider\/cli\//, ["catalog", ...SERVICES, "project", "core"]],
  ["catalog", /^provider\/catalog$/, ["ironic resources", "libvirt resources", "core"]],
  ["inventory", /^provider\/inventory\//, ["ironic client", "core"]],
  ["ironic resources", /^provider\/ironic\/(resources\/|functions$|index$)/, ["ironic client", "core"]],
  ["ironic client", /^provider\/ironic\//, ["core"]],
  ["libvirt resources", /^provider\/libvirt\/(resources\/|functions$|survey$|index$)/, ["libvirt client", "core"]],
  ["libvirt client", /^provider\/libvirt\//, ["core"]],
  ["project", /^provider\/project$/, ["core"]],
  ["core", /^provider\/core\//, []],
  ["Pulumi", /^@pulumi\//, []],
  ["gRPC", /^(@grpc|google-protobuf)\//, []],
  ["tools", /^(test|scripts)\//, []],
].map(([name, pattern, mayImport]) => ({ name, pattern, mayImport }));

const partOf = (path) => PARTS.find(({ pattern }) => pattern.test(path));

const modules = ["provider", "sdk"].flatMap((folder) =>
  readdirSync(join(CHECKOUT, folder), { recursive: true })
    .filter((path) => path.endsWith(".ts"))
    .map((path) => join(folder, path.slice(0, -3))),
);

/** What a module imports: other modules by their path in the repository, and packages by name. */
function importsOf(module) {
  const source = readFileSync(join(CHECKOUT, `${module}.ts`), "utf8");
  return [...source.matchAll(/(?:from |import |import\(|require\()"([^" ]+)"/g)].map(([, name]) => {
    const path = name.startsWith(".") ? join(dirname(module), name) : name;
    return modules.includes(`${path}/index`) ? `${path}/index` : path;
  });
}

test("every module belongs to a part", () => {
  expect(modules.filter((module) => !partOf(module))).toEqual([]);
});

test("imports point one way: from hosts to resources to clients to the core", () => {
  const wrong = modules.flatMap((module) => {
    const allowed = [undefined, partOf(module)?.name, ...(partOf(module)?.mayImport ?? [])];
    return importsOf(module)
      .filter((target) => !allowed.includes(partOf(target)?.name))
      .map((target) => `${module} imports ${target}`);
  });
  expect(wrong).toEqual([]);
});
