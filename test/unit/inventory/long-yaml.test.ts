// A long document is read in batches while it is parsed.
import { expect, test } from "vitest";
import { parse } from "yaml";
import { parseYaml } from "../../../provider/inventory/syntax/yaml";

const entries = (write) => Array.from({ length: 150 }, (_, at) => write(at)).join("");
const HOSTS = entries(
  (at) => `  # Host ${at}\n  - name: n${at}\n    <<: *base\n    nics: [a,\n      b]\n    note: |\n      x\n\n`,
);
const KEYS = entries((at) => `  key${at}: &key${at} ${"x".repeat(40)}\n  same${at}: *key${at}\n`);
const LONG = `base: &base {rack: r1, name: none}\nhosts:\n${HOSTS}map: &map\n  <<: *base\n${KEYS}  rack: r2\ncopy: *map\n`;

test("it gives what the whole would, with anchors and merge keys across batches", () => {
  const documents = parseYaml("hosts", `${LONG}---\n${LONG.replace("r1", "r9")}`);
  expect(documents.map((item) => item.data())).toEqual(
    [LONG, LONG.replace("r1", "r9")].map((text) => parse(text, { merge: true, maxAliasCount: -1 })),
  );
  const host = documents[0].get("hosts").list()[75];
  expect([host.line, host.label]).toEqual([LONG.split("\n").indexOf("  - name: n75") + 1, "an entry of hosts"]);
});

test.each([
  ["name: n75", "name: n: 75", /not valid YAML/],
  ["  key149:", "  key0:", /key0 is given twice/],
  ["name: n75", "name: *key0", /no anchor of that name/],
])("%s changed to %s is refused at its line", (before, after, cause) => {
  const line = LONG.slice(0, LONG.indexOf(before)).split("\n").length;
  expect(() => parseYaml("hosts", LONG.replace(before, after))).toThrow(
    new RegExp(`^hosts:${line}: .*${cause.source}`),
  );
});

test("an anchor does not reach into the next document", () => {
  expect(() => parseYaml("hosts", `${LONG}---\nhosts:\n${HOSTS}`)).toThrow(/no anchor of that name/);
});

test("an entry that is indented wrongly is refused at its line, wherever a batch ends", () => {
  const lines = Array.from({ length: 12 }, (_, at) => `  key${at}: {a: ${"x".repeat(1000)}}`);
  for (let at = 1; at < lines.length; at++) {
    const text = ["map:", ...lines.with(at, ` ${lines[at]}`)].join("\n");
    expect(() => parseYaml("hosts", text)).toThrow(new RegExp(`^hosts:${at + 2}: `));
  }
});

test("a long map that is not indented keeps all its entries and its line", () => {
  const [root] = parseYaml("hosts", `# Hosts\n${entries((at) => `n${at}:\n  driver: ${"x".repeat(80)}\n`)}`);
  expect([root.line, root.fields().size, root.get("n149").line]).toEqual([2, 150, 300]);
});
