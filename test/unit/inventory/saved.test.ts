import { beforeAll, describe, expect, test } from "vitest";
import { read, SAMPLES, sample } from "./files";
import { readPasswords } from "./properties";

const utf16 = (text) => Buffer.from(text, "utf16le");
const respell = (spelling) => (text) => text.replace(/52:54(:[\da-f]{2}){4}/g, (mac) => spelling(mac.split(":")));

const SAVINGS = {
  "a byte order mark": (text) => `\ufeff${text}`,
  CRLF: (text) => text.replaceAll("\n", "\r\n"),
  "CR alone": (text) => text.replaceAll("\n", "\r"),
  "UTF-16": (text) => utf16(`\ufeff${text}`),
  "UTF-16 with no mark": utf16,
  "big-endian UTF-16": (text) => utf16(`\ufeff${text}`).swap16(),
  "Windows-1252": (text) => Buffer.from(text.replaceAll("€", "\x80"), "latin1"),
  "empty lines": (text) => `\n${text.replaceAll("\n", "\n\n")}`,
  "a code fence": (text) => `\`\`\`text\n${text}\`\`\`\n`,
  "MACs with dashes, in capitals": respell((bytes) => bytes.join("-").toUpperCase()),
  "MACs without separators": respell((bytes) => bytes.join("")),
  "MACs with dots": respell(([a, b, c, d, e, f]) => `${a}${b}.${c}${d}.${e}${f}`),
  "MACs without leading zeros": respell((bytes) => bytes.map((byte) => byte.replace(/^0/, "")).join(":")),
};

describe.each(SAMPLES)("%s gives the same hosts", (name) => {
  let clean;
  beforeAll(() => {
    clean = read(sample(name));
  });
  test.each(Object.keys(SAVINGS))("with %s", (saving) => {
    // `vars` keeps the file's own spelling.
    const compared = (hosts) => hosts.map((host) => (saving.startsWith("MACs") ? { ...host, vars: {} } : host));
    expect(compared(read(SAVINGS[saving](sample(name))))).toEqual(compared(clean));
  });
});

const CLEAN =
  "name,bmc,user,password,mac\nn0,10.0.0.1,admin,0123,52:54:00:00:00:01\nn1,10.0.0.2,admin,pw,52:54:00:00:00:02\n";

test.each(
  Object.entries({
    semicolons: CLEAN.replaceAll(",", ";"),
    tabs: CLEAN.replaceAll(",", "\t"),
    "Excel's separator line": `sep=;\n${CLEAN.replaceAll(",", ";")}`,
    "a title that looks like YAML": `Site: Hall B\nOrder "4711, delivered,,\n,,,,\n${CLEAN}`,
    "a title that names two columns": `Server, BMC\n${CLEAN}`,
    "a header in capitals": CLEAN.replace(/.*/, (header) => header.toUpperCase()),
    "a header behind a #": `# ${CLEAN}`,
    "padded cells": CLEAN.replaceAll(",", " , "),
    "quoted cells": CLEAN.replace(/[^,\n]+/g, '"$&"'),
    "an empty first and last column": CLEAN.replace(/.+/g, ",$&,"),
    "a separator after one row": CLEAN.replace(":01", ":01,"),
    "a text formula": CLEAN.replace("0123", '="0123"'),
    "a Markdown table": CLEAN.replace("\n", "\n---,---,---,---,---\n").replace(
      /.+/g,
      (row) => `| ${row.replaceAll(",", " | ")} |`,
    ),
    "sections, a repeated header and a total": `${CLEAN.replace("n1,", "Rack 2,,,,\n# spare\nname,bmc,user,password,mac\nn1,")}Total,2,,,\n`,
  }),
)("a spreadsheet gives the same hosts with %s", (_, text) => {
  expect(read(text)).toEqual(read(CLEAN));
});

test("keys and keywords may be in any letter case", () => {
  const text = sample("install-config.yaml");
  const shouted = text
    .replace(/\b(?!hardwareProfile)\w+:(?=\s)/g, (key) => key.toUpperCase())
    .replace(/ipmi:|UEFISecureBoot|master$/gm, (word) => word.toUpperCase());
  expect(read(shouted)).toEqual(read(text));
});

test("anchors and merge keys lend their values, and what only lends is no host", () => {
  const hosts = read(`
defaults: &defaults
  driver: ipmi
  driver_info: &login {ipmi_username: admin, ipmi_password: 0755}
a: &a
  <<: *defaults
  driver_info: {<<: *login, ipmi_address: 10.0.0.1}
b:
  driver: redfish
  <<: [*a, *defaults]
`);
  const driverInfo = { ipmi_address: "10.0.0.1", ipmi_username: "admin", ipmi_password: "0755" };
  expect(hosts.map((host) => host.node)).toEqual([
    { name: "a", driver: "ipmi", driverInfo },
    { name: "b", driver: "redfish", driverInfo },
  ]);
});

test("several documents add up, even in different formats", () => {
  const names = ["baremetal-create.yaml", "baremetalhosts.yaml", "install-config.yaml", "ironic_nodes.json"];
  const hosts = read(`---\n# none\n---\n${names.map(sample).join("---\n")}---\n`);
  expect(hosts).toHaveLength(7);
  expect(hosts).toEqual(expect.arrayContaining(names.flatMap((name) => read(sample(name)))));
});

test("JSON may have comments, tabs and trailing commas", () => {
  expect(read('// lab\n{\n\t"a": {"driver": "ipmi",}, /* more */\n}')[0].node).toEqual({ name: "a", driver: "ipmi" });
});

test.each([
  "0123",
  "0o17",
  "0x1F",
  "1e3",
  "1.50",
  "1_000",
  "12:34:56",
  "+1",
  ".inf",
  "no",
  "true",
  "2024-01-01",
  "123456",
])("the unquoted password %s stays as it is written", (password) => {
  expect(read(`a:\n  driver: ipmi\n  driver_info:\n    ipmi_password: ${password}`)[0].node.driverInfo).toEqual({
    ipmi_password: password,
  });
});

test("a MAC of digits alone keeps its leading zeros", () => {
  expect(read("a: {driver: ipmi, nics: [{mac: 001122334455}, {mac: 0011223344e5}]}")[0].node.ports).toEqual([
    { address: "00:11:22:33:44:55" },
    { address: "00:11:22:33:44:e5" },
  ]);
});

test("any quoted password comes back unchanged", () => readPasswords(30));
