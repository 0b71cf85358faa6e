import { expect, test } from "vitest";
import { IMAGE, mac, macsOf, read, refusal, warningsOf } from "./files";

const sheet = (headings, values) => `Name,BMC IP,${headings}\na,10.0.0.1,${values}`;
const bmcOf = (text, options = {}) => read(text, options)[0].node.bmc;

test.each([
  ["a MAC", `Name,BMC IP,Karte\na,10.0.0.1,${mac(1)}`, "Karte", "mac"],
  ["a BMC", "Name,IP,Lights,User,Password\na,192.168.0.1,10.0.0.1,u,hunter2", "Lights", "bmcAddress"],
  ["a password", sheet("User,Wachtwoord", "u,hunter2"), "Wachtwoord", "password"],
  ["a user", sheet("Gebruiker,Password", "u,hunter2"), "Gebruiker", "username"],
  ["a port", sheet("BMC listens on port", "6230"), "BMC listens on port", "bmcPort"],
  ["an Ansible variable", "[g]\na bmc_lan_ip=10.0.0.1", "bmc_lan_ip", "bmcAddress"],
  ["a key", `- {name: a, bmc_ip: 10.0.0.1, card: "${mac(1)}"}`, "card", "mac"],
])("%s that is not understood is refused by name, and loads once it is mapped", (_, text, heading, meaning) => {
  expect(refusal(text)).toContain(`columns: { "${heading}": "${meaning}"`);
  expect(refusal(text)).not.toContain("hunter2");
  const [{ node }] = read(text, { columns: { [heading]: meaning } });
  expect(node.bmc.address).toMatch(/^ipmi:\/\/10\.0\.0\.1/);
  expect(JSON.stringify(node)).toContain({ mac: mac(1), password: "hunter2", bmcPort: "6230" }[meaning] ?? "");
});

test.each([
  ["a netmask", "Name,IP,Netmask,User,Password\na,192.168.0.1,24,u,p", {}],
  ["the user of a cloud image", "Name,IP,User,Password\na,192.168.0.1,ubuntu,p", {}],
  ["the port of SSH", "Name,IP,Port,User,Password\na,192.168.0.1,22,u,p", {}],
  ["only the option login", `Name,IP,MAC\na,192.168.0.1,${mac(1)}`, { login: { username: "u", password: "p" } }],
  ["NetBox's columns", "Name,Status,Site,IP Address\na,Active,Dock,192.168.0.1/24", { bmcScheme: "redfish" }],
])("a bare address beside %s is not taken for the BMC's", (_, text, options) => {
  expect(refusal(text, options)).toMatch(/"IP( Address)?" may be the operating system's/);
});

test("a bare address beside a login is the BMC's, with a warning", () => {
  const text = "Name,IP,User,Password\na,10.0.0.1,admin,p";
  expect(bmcOf(text).address).toBe("ipmi://10.0.0.1");
  expect(warningsOf(text)).toMatch(/"IP" is taken for the BMC address/);
  expect(warningsOf(text, { columns: { IP: "bmcAddress" } })).toBe("");
});

test("harmless columns change no node, and are named in one warning", () => {
  const plain = sheet("User,Password,MAC", `u,p,${mac(1)}`);
  const more = sheet(
    "User,Password,MAC,Owner,Switch port,Switch MAC,BMC MAC,BMC firmware,Power type,Power,Disk,Status,OS password",
    `u,p,${mac(1)},Ops,Gi1/0/4,${mac(2)},${mac(3)},2.10.4.1,AC,750,2x960G,ordered,x`,
  );
  const [host] = read(more, { image: IMAGE });
  expect({ ...host, vars: {}, warnings: undefined }).toEqual(read(plain, { image: IMAGE })[0]);
  expect(warningsOf(more)).toMatch(/^these are not used: "Owner", .*"OS password"; [^\n]*$/);
});

test.each([
  ["BMC port", "6231", "ipmi://10.0.0.1:6231"],
  ["BMC port", "623", "ipmi://10.0.0.1"],
  ["BMC port", "443", "ipmi://10.0.0.1"],
  ["BMC port", "Gi1/0/7", "ipmi://10.0.0.1"],
  ["Port", "101", "ipmi://10.0.0.1"],
])("the column %s with %s gives %s", (heading, value, address) => {
  expect(bmcOf(sheet(heading, value)).address).toBe(address);
});

test.each([
  ["10.0.0.1", "ipmi://10.0.0.1:623"],
  ["ipmi://[fd00::1]", "fd00:0::1"],
  ["redfish://BMC.example/redfish/v1/Systems/1", "redfish-virtualmedia://bmc.example:443/redfish/v1/Systems/1/"],
])("%s and %s are one BMC", (first, second) => {
  expect(refusal(`Name,BMC\na,${first}\nb,${second}`)).toMatch(/^hosts:3: the BMC .* is used twice/);
});

test("hosts may share an address if their ports or systems differ", () => {
  const rows = ["a,h:6231", "b,h:6232", "c,redfish://h/redfish/v1/Systems/1", "d,redfish://h/redfish/v1/Systems/2"];
  expect(read(["Name,BMC", ...rows].join("\n"))).toHaveLength(4);
});

test.each(["$BMC_PASS", "{{ vault }}", "<password>", "XXXXXXXX", "********", "REDACTED", "#N/A"])(
  "the password %s is refused, unless the option login replaces it",
  (password) => {
    const text = sheet("User,Password", `u,${password}`);
    expect(refusal(text)).toMatch(/^hosts:2: "Password" .*option login/);
    expect(bmcOf(text, { login: { password: "real" } })).toMatchObject({ username: "u", password: "real" });
  },
);

test.each([
  ["a formula error", "Name,BMC IP\na,#VALUE!", /^hosts:2: "BMC IP" holds the formula error #VALUE!/],
  ["a second table", "Name,BMC IP\na,10.0.0.1\n\nBMC IP,Hostname\n10.0.0.2,b", /^hosts:4: a second table/],
  ["a table above the header", `Host,MAC\nb,${mac(1)}\n\n${sheet("User,Password", "u,p")}`, /second table/],
  ["a row with other separators", "Name,BMC IP\na,10.0.0.1\nb; 10.0.0.2; hunter2", /^hosts:3: .*not separated as/],
  ["a wrong meaning", sheet("X", "1"), /"X" must be mapped to one of/, { columns: { X: "serial" } }],
])("%s is refused by name", (_, text, message, options = {}) => {
  expect(refusal(text, options)).toMatch(message);
  expect(refusal(text, options)).not.toContain("hunter2");
});

test("a sheet without names is named by its MACs or BMCs, unless a column might hold the names", () => {
  const hosts = read(`BMC IP,MAC\n10.0.0.1,${mac(1)}\n10.0.0.2,`);
  expect(hosts.map(({ name }) => name)).toEqual(["node-525400000001", "node-10.0.0.2"]);
  expect(refusal(`Naam,BMC IP,MAC\na,10.0.0.1,${mac(1)}`)).toMatch(/no column "Name"/);
});

test.each(["Active", "In production", "in-use", "ONLINE", "aktiv", "deploy failed"])(
  "a machine whose status is %s is spared",
  (status) => {
    const [host] = read(sheet("Status", status), { image: IMAGE });
    expect([host.node.alreadyDeployed, host.deployment.alreadyDeployed]).toEqual([true, true]);
  },
);

test("a sheet's disk is the root device, its Redfish heading names the driver, and options undo both", () => {
  const text = "Name,Redfish IP,Disk\na,10.0.0.1,/dev/sdb";
  expect(read(text)[0].node).toMatchObject({
    bmc: { address: "redfish://10.0.0.1" },
    rootDevice: { name: "s== /dev/sdb" },
  });
  const [asBefore] = read(text, { bmcScheme: "ipmi", columns: { Disk: "ignore" } });
  expect(asBefore.node).toEqual({ name: "a", bmc: { address: "ipmi://10.0.0.1" } });
});

test("a key that a format does not have is a port if it is plainly a MAC, and refused if it may be a BMC", () => {
  const host = "hosts:\n- name: a\n  bmc: {address: 10.0.0.1}\n";
  expect(macsOf(read(`${host}  mac: "${mac(1)}"`)[0])).toEqual([mac(1)]);
  expect(refusal("a: {driver: ipmi, ipmi_address: 10.0.0.1}")).toMatch(/ipmi_address looks like a BMC address/);
});
