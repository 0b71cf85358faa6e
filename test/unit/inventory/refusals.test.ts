import { expect, test } from "vitest";
import { readInventory } from "../../../provider/inventory";
import { read, refusal } from "./files";
import { readDamaged } from "./properties";

const csv = (...rows) => ["Fleet", "name,bmc,user,password,mac", ...rows].join("\n");
const yaml = (password) => `hosts:\n- name: a\n  bmc:\n    address: h\n    username: u\n    password: ${password}\n`;

test.each([
  ["a comma in a password", csv("a,h,u,hunter2,x,52:54:00:00:00:01"), /^hosts:3: this row has 6 values.*header has 5/],
  [
    "a comma in a password, before an empty last column",
    "name,bmc,user,password,notes\na,h,u,x,hunter2,\nb,h,u,p,",
    /^hosts:2: this row has 6 values/,
  ],
  ["a missing value", csv("a,h,hunter2,52:54:00:00:00:01"), /^hosts:3: "password" holds a MAC/],
  ["swapped columns", csv("", "a,h,u,x,hunter2"), /^hosts:4: "mac" is not a MAC/],
  ["an open quote", csv("a,h,u,p,", 'b,h,u,"hunter2,', "c,h,u,p,"), /^hosts:4: a quote is never closed/],
  ["a space after a password", csv("a,h,u,hunter2 ,"), /^hosts:3: "password" starts or ends with a space/],
  ["a MAC that became a number", csv("a,h,u,hunter2,5.254E+11"), /^hosts:3: "mac" was saved as a number/],
  ["a password that became a number", csv("a,h,u,1.23457E+15,"), /^hosts:3: "password" was saved as a number/],
  ["a login in the address", csv("a,ipmi://u:hunter2@h,,,"), /^hosts:3: "bmc" must not hold credentials/],
  ["a web address", csv("a,https://h,u,hunter2,"), /^hosts:3: "bmc" does not say how to drive the BMC/],
  ["a name alone", csv("a,,,,"), /^hosts:3: "bmc" is missing/],
  ["a user alone", csv("a,h,u"), /^hosts:3: "password" is missing/],
  ["two columns that mean the same", "name,BMC IP,IPMI address\na,h,h", /^hosts:1: .*"BMC IP" and "IPMI address"/],
  ["no header", "a,10.0.0.1,u,hunter2\n", /^hosts:1: these rows have no header/],
  [
    "no header, and what YAML cannot read",
    "# lab\na;10.0.0.1;u;hunter2\n@b;10.0.0.2;u;p: x\n",
    /^hosts:2: .*no header/,
  ],
  ["an unknown header", "Naam,Kaart,Wie\na,10.0.0.1,hunter2\n", /^hosts:1: this header is not understood/],
  ["an install-config without hosts", "baseDomain: example.com\nplatform: {none: {}}", /no platform.baremetal.hosts/],
  ["manifests without hosts", "kind: ConfigMap", /no BareMetalHost.*: ConfigMap/],
  ["a playbook", "- hosts: all\n  tasks: []", /an Ansible playbook/],
  ["other YAML", "colour: red", /^hosts:1: this is no known inventory/],
  ["a name twice", csv("a,h,,,", "b,h,,,", "A,h,,,"), /^hosts:5: the name "A" is used twice, on line 3 and line 5/],
  [
    "a MAC twice",
    csv('a,h,,,"52:54:00:00:00:0a\n52:54:00:00:00:0b"', "b,h,,,5254.0000.000A"),
    /^hosts:5: the MAC 52:54:00:00:00:0a is used twice, on line 3 and line 5/,
  ],
  ["a JSON key twice", '{\n"a": {"driver": "x"},\n"a": {"driver": "x"}}', /^hosts:3: a .* on line 2 and line 3/],
  ["a name in two documents", "a: {driver: x}\n---\na: {driver: x}", /^hosts:3: .* on line 1 and line 3/],
  ["a password like an alias", yaml("*hunter2"), /^hosts:6: password starts with \*/],
  ["a password like a tag", yaml("!hunter2"), /^hosts:6: password starts with !/],
  ["a password like an anchor", yaml("&hunter2"), /^hosts:6: password is empty/],
  ["a password like a comment", yaml("#hunter2"), /^hosts:6: password is empty/],
  ["a password like a list", yaml("[hunter2]"), /^hosts:6: password must be text/],
  ["a password with a reserved sign", yaml("@hunter2"), /^hosts:6: .*put it in quotes/],
  ["a password with a colon", yaml("hunter2: x"), /^hosts:6: .*needs quotes/],
  ["a password with a backslash", yaml('"\\qhunter2"'), /^hosts:6: .*backslash/],
  ["a password from a template", yaml('"{{ hunter2 }}"'), /^hosts:6: password is an Ansible template/],
  ["a password with a comma", "a: {driver: x, driver_info: {password: x,hunter2}}", /^hosts:1: .*holds a comma/],
  ["a misspelt hint", `${yaml("hunter2")}  rootDeviceHints:\n    serial: x`, /^hosts:8: serial is not a root device/],
  ["a host without a driver", "a: {driver: x}\nb: {nics: []}", /^hosts:2: b has no driver/],
  ["no hosts", "nodes: []", /^hosts: the file lists no hosts/],
  ["a binary file", Buffer.from([1, 2, 0, 3, 4, 5, 0, 0, 0, 6]), /^hosts:1: this is not text/],
  ["a workbook", Buffer.from("PK\x03\x04"), /^hosts: this is a workbook/],
  [
    "a password in another encoding than the rest",
    Buffer.concat([Buffer.from(csv("a,h,u,hunter2é,", "")), Buffer.from("b,i,u,café,", "latin1")]),
    /^hosts:\d: "password" has garbled characters/,
  ],
])("%s is refused with file, line and cause, and without the password", (_, content, message) => {
  expect(refusal(content)).toMatch(message);
  expect(refusal(content)).not.toContain("hunter2");
});

test("a missing file is named", () => {
  expect(() => readInventory("no-such.csv")).toThrow("no-such.csv: there is no such file");
});

const laughs = Array.from({ length: 30 }, (_, level) => `l${level + 1}: &l${level + 1} [*l${level}, *l${level}]`);
const chain = Array.from({ length: 100 }, (_, level) => `l${level + 1}: &l${level + 1} [*l${level}]`);

test.each([
  ["size", () => Buffer.alloc(33 << 20, "a"), /larger than the limit of 32 MiB/],
  ["nesting in JSON", () => "[".repeat(100_000), /nested deeper than the limit of 64/],
  ["nesting in YAML", () => "- ".repeat(100_000), /nested deeper than the limit of 64/],
  ["nesting through aliases", () => ["l0: &l0 x", ...chain].join("\n"), /nested deeper than the limit of 64/],
  ["alias expansion", () => ["l0: &l0 x", ...laughs].join("\n"), /aliases expand to more than the limit/],
  ["an alias of itself", () => "a: &a {driver: x, extra: *a}", /no anchor of that name ends before it/],
  ["rows", () => `name,bmc${"\n".repeat(300_000)}`, /limit of 200,000 rows/],
  ["row length", () => `name,bmc\n${",".repeat(100_000)}`, /^hosts:2: this row is longer than the limit/],
])("a file past the limit on %s is refused", (_, content, message) => {
  expect(refusal(content())).toMatch(message);
});

test("a key named __proto__ is only a key", () => {
  const [host] = read('{"a": {"driver": "x", "__proto__": {"polluted": 1}}}');
  expect(Object.keys(host.vars)).toEqual(["__proto__"]);
  expect(host.vars.polluted).toBeUndefined();
});

test("a damaged file gives hosts or an InventoryError", () => readDamaged(100));
