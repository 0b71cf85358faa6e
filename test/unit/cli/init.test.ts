import { mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { parse } from "yaml";
import { init } from "../../../provider/cli/init";
import { CHECKOUT } from "../../../tools/lab/paths";
import { tempFolder } from "../../../tools/lab/process";

const ENTRY = { name: "baremetal", path: "node_modules/pulumi-baremetal/bin" };

function project(text, { file = "Pulumi.yaml", within = "." } = {}) {
  const { path, remove } = tempFolder("init");
  onTestFinished(remove);
  for (const folder of ["node_modules", within]) mkdirSync(join(path, folder), { recursive: true });
  symlinkSync(CHECKOUT, join(path, "node_modules/pulumi-baremetal"));
  writeFileSync(join(path, within, file), text);
  const said = [];
  const run = (folder = within) => init.run({ words: [join(path, folder)], print: (line) => said.push(line) });
  return { run, said, read: () => readFileSync(join(path, within, file), "utf8") };
}

test.for([
  "# Ours\nname:    p   # aligned\nruntime: nodejs\n\n# The end\n",
  "name: baremetal\nruntime: nodejs",
  "name: p\r\nruntime: nodejs\r\n",
])("appends to %j, leaving every byte, and only once", async (text) => {
  const { run, read, said } = project(text);
  await run();
  const once = read();
  expect(once.startsWith(text)).toBe(true);
  expect(parse(once)).toEqual({ ...parse(text), plugins: { providers: [ENTRY] } });
  await run();
  expect(read()).toBe(once);
  expect(said[1]).toContain("has the plugin already");
});

const OTHER = { name: "other", path: "x" };

test.for([
  ["plugins:\n  providers:\n    - name: other # kept\n      path: x\nname: p\n", [OTHER, ENTRY]],
  ["name: p # kept\nplugins:\n", [ENTRY]],
  ["name: p # kept\nplugins: { providers: [] }\n", [ENTRY]],
  ["name: p # kept\nplugins:\n  analyzers: []\n", [ENTRY]],
  ["name: p # kept\n...\n", [ENTRY]],
  ["name: p\nplugins:\n  providers:\n    - name: baremetal # kept\n      path: moved/away\n", [ENTRY]],
])("edits %j, keeping its comments", async ([text, providers]) => {
  const { run, read } = project(text);
  await run();
  expect(parse(read())).toEqual({ name: "p", plugins: { ...parse(text).plugins, providers } });
  expect(read()).toContain("# kept");
});

test("keeps Pulumi.json JSON, and finds a package that a workspace hoisted", async () => {
  const { run, read } = project('{"name": "p"}', { file: "Pulumi.json", within: "infra" });
  await run();
  expect(JSON.parse(read()).plugins.providers).toEqual([{ ...ENTRY, path: `../${ENTRY.path}` }]);
});

test.for([
  ["name: [p\n", "cannot be read"],
  ["", "does not describe a project"],
  ["name: p\nplugins: yes\n", "plugins must be a map"],
  ["name: p\nplugins: { providers: x }\n", "plugins.providers must be a list"],
])("refuses %j and leaves it alone", async ([text, message]) => {
  const { run, read } = project(text);
  await expect(run()).rejects.toThrow(message);
  expect(read()).toBe(text);
});

test("says so when there is no project", async () => {
  await expect(project("name: p", { within: "infra" }).run(".")).rejects.toThrow("There is no Pulumi.yaml");
});
