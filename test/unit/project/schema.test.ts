import { readdirSync, readFileSync } from "node:fs";
import { join, relative } from "node:path";
import { describe, expect, test } from "vitest";
import schema from "../../../schema.json";
import { GENERATED_FOLDERS, generatedFiles } from "../../../tools/generate/files";
import { CHECKOUT } from "../../../tools/lab/paths";
import { readFixture, releases } from "../../../tools/release/fixtures";
import { breakingChanges, surfaceOf } from "../../../tools/release/surface";

test("no generated file is stale", () => {
  const wanted = generatedFiles();
  const present = GENERATED_FOLDERS.flatMap((folder) =>
    readdirSync(join(CHECKOUT, folder), { recursive: true, withFileTypes: true })
      .filter((entry) => entry.isFile())
      .map((entry) => relative(CHECKOUT, join(entry.parentPath, entry.name)))
      .filter((path) => /^.*Generated from the definitions/.test(readFileSync(join(CHECKOUT, path), "utf8"))),
  ).concat("schema.json");
  const stale = [...new Set([...present, ...Object.keys(wanted)])].filter(
    (path) => !present.includes(path) || readFileSync(join(CHECKOUT, path), "utf8") !== wanted[path],
  );
  expect(stale, "run `npm run generate`").toEqual([]);
});

test("every property has a description", () => {
  const functions = Object.values(schema.functions).flatMap(({ inputs, outputs }) => [inputs, outputs]);
  const holders = [schema.provider, ...Object.values(schema.resources), ...Object.values(schema.types), ...functions];
  const properties = holders.flatMap((holder) =>
    ["properties", "inputProperties"].flatMap((side) => Object.entries(holder[side] ?? {})),
  );
  expect(properties.length).toBeGreaterThan(300);
  expect(properties.filter(([, { description }]) => !/^[^ ].+[.]$/s.test(description ?? ""))).toEqual([]);
});

/** The names that were taken away on purpose. CHANGELOG.md has the upgrade step of each. */
const REMOVED = ["fromHostFile"];

describe("compatibility", () => {
  test.for(releases())("schema.json keeps every name of %s, and requires no further input", (release) => {
    const breaks = breakingChanges(JSON.parse(readFixture(release, "surface.json")), schema);
    expect(breaks.filter((text) => !REMOVED.some((name) => text.endsWith(`.${name} is gone`)))).toEqual([]);
  });

  test("the check notices both kinds of break, and allows a new resource", () => {
    const next = structuredClone(schema);
    Reflect.deleteProperty(next.resources["baremetal:ironic:Node"].properties, "extra");
    next.resources["baremetal:ironic:Port"].requiredInputs.push("name");
    next.types["baremetal:ironic:Bmc"].required.push("username");
    next.resources["baremetal:ironic:Chassis"] = schema.resources["baremetal:ironic:Port"];
    expect(breakingChanges(surfaceOf(schema), next)).toEqual([
      "baremetal:ironic:Node outputs.extra is gone",
      "baremetal:ironic:Bmc.username has become required",
      "baremetal:ironic:Port inputs.name has become required",
    ]);
  });
});
