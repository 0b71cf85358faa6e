import { gzipSync } from "node:zlib";
import { beforeAll, describe, expect, test } from "vitest";
import { mendUserData, reviewForCloudInit, toConfigDrive } from "../../../provider/cloud-init";
import { readUserData } from "../../../tools/lab/cloud-init";

const content = { hostname: "größe", packages: ["chrony"] };
const BODY = "hostname: größe\npackages: [chrony]\n";
const [CONFIG, SCRIPT] = [`#cloud-config\n${BODY}`, "#!/bin/sh\ntrue\n"];
const [asConfig, asScript] = [
  [{ type: "text/cloud-config", content }],
  [{ type: "text/x-shellscript", content: SCRIPT }],
];
const base64 = (data) => Buffer.from(data).toString("base64");
const MULTIPART = `Content-Type: multipart/mixed; boundary=b\n\n--b\nContent-Type: text/x-shellscript\n\n${SCRIPT}\n--b--\n`;

const MENDED = [
  ["a Buffer as Pulumi sends it", { ...Buffer.from(CONFIG) }, asConfig],
  ["a Buffer as JSON has it", Buffer.from(SCRIPT).toJSON(), asScript],
  ["a gzipped Buffer", { ...gzipSync(CONFIG) }, asConfig],
  ["an object", content, asConfig],
  ["JSON with no header", JSON.stringify(content), asConfig],
  ["YAML with no header", BODY, asConfig],
  ["a misspelt header", `# cloud-config\n${BODY}`, asConfig],
  ["a header after a comment", `---\n# ours\n${CONFIG}`, asConfig],
  ["gzip in base64", base64(gzipSync(CONFIG)), asConfig],
  ["base64 in lines", base64(SCRIPT).replace(/.{8}/g, "$&\r\n"), asScript],
  ["a byte order mark", `\uFEFF${CONFIG.replaceAll("\n", "\r\n")}`, asConfig],
  ["a byte order mark inside base64", base64(`\uFEFF${SCRIPT}`), asScript],
  ["a script after a blank line", `\n  ${SCRIPT}`, asScript],
  ["a multipart message with no MIME-Version", MULTIPART, asScript],
];

const REFUSED = [
  ["#cloud-config\npackages:\n\t- hunter2\n", /not valid YAML in line 3/],
  ["#cloud-config\nruncmd: a: hunter2\n", /not valid YAML in line 2/],
  ["#cloud-config\npassword: 'hunter2\n", /not valid YAML/],
  ["#cloud-config\npassword: !hunter2\n", /not valid YAML in line 2/],
  ["#cloud-config\npassword: *hunter2\n", /begins with \* needs quotes/],
  [`${CONFIG}---\n${CONFIG}`, /not valid YAML/],
  ["#cloud-config\n- hunter2\n", /not a mapping/],
  ["#cloud-config\\npassword: hunter2", /all in one line/],
  ["apt-get update\napt-get install hunter2\n", /no first line that cloud-init knows/],
  [`# ours\n${SCRIPT}`, /no first line that cloud-init knows/],
  ["./user-data.yaml", /is a path or a URL/],
  [base64(gzipSync(CONFIG)).slice(0, -12), /is damaged/],
  [Buffer.from(`\uFEFF${CONFIG}`, "utf16le").toString(), /not UTF-8/],
  [gzipSync(CONFIG).toString(), /not UTF-8/],
];

/** Our YAML library is stricter about each of these than cloud-init's. */
const TOLERATED = [
  "#cloud-config\nruncmd: [\na,\nb\n]\n",
  '#cloud-config\nfinal_message: "a\nb"\n',
  '#cloud-config\nhostname: "a"#b\n',
  "#cloud-config\nhostname: a\nhostname: b\n",
  "#cloud-config\nx: &x {a: 1}\ny: {<<: *x}\nz: !!str 5\n",
  "\n    #cloud-config\n    hostname: a\n",
];

const VENDOR = [content, { "cloud-init": content }, { "cloud-init": [`\uFEFF${CONFIG}`], other: 1 }];

const read = new Map();
beforeAll(async () => {
  const all = [
    ...MENDED.map(([name, given]) => [name, mendUserData(given)]),
    ...[...REFUSED.map(([text]) => text), ...TOLERATED].map((text) => [text, text]),
    ...VENDOR.map((vendorData) => [vendorData, toConfigDrive({ vendorData }).vendorData]),
  ];
  const parts = await readUserData(all.map(([, data]) => data));
  for (const [index, [key]] of all.entries()) read.set(key, parts[index]);
});

const review = (inputs) => reviewForCloudInit(inputs, []);

describe("user data", () => {
  test.each(MENDED)("as %s is mended, so that cloud-init reads it", (name, userData, parts) => {
    expect([review({ userData }), read.get(name)]).toEqual([[], parts]);
  });

  test.each(REFUSED)("%j, of which cloud-init reads nothing, is refused and not quoted", (userData, reason) => {
    expect(read.get(userData)).toEqual([]);
    expect(() => review({ userData })).toThrow(reason);
    expect(() => review({ vendorData: userData })).toThrow(/^vendorData (?!.*hunter2)/);
  });

  test.each(TOLERATED)("%j, which cloud-init reads, stays as it is", (userData) => {
    expect(read.get(userData)).toHaveLength(1);
    expect([review({ userData }), mendUserData(userData)]).toEqual([[], userData]);
  });

  test.each([
    [{ ignition: { version: "3.4.0" }, passwd: {} }, 0],
    ['{\n"ignition": {"version": "3.4.0"}\n}', 0],
    ["version: v1alpha1\nmachine: {type: worker}\n---\nkind: Other\n", 1],
    ["#ps1_sysnative\nGet-Date\n", 1],
    ["[settings]\nmotd = 'a'\n", 1],
    ["abcd", 1],
  ])("%j, which is for another program, stays as it is", (userData, notes) => {
    expect(mendUserData(userData)).toBe(userData);
    expect(review({ userData })).toHaveLength(notes);
  });
});

test.each(VENDOR)("a config drive's vendor data %j reaches cloud-init", (vendorData) => {
  expect(read.get(vendorData)).toEqual(asConfig);
});

const phy = { id: "a", type: "phy", ethernet_mac_address: "52:54:00:00:00:01" };

test.each([
  [{ userData: { ...Buffer.from("größe", "latin1") } }, /not UTF-8/],
  [{ userData: base64(gzipSync("#".repeat(2 ** 23 + 1))) }, /at most 8 MiB/],
  [{ userData: "#cloud-config\nnetwork: {version: 2}\n" }, /Move it to the input `network`/],
  [{ networkData: { version: 2, ethernets: {} } }, /not in OpenStack's network_data format/],
  [{ networkData: { network: { version: 1, config: [] } } }, /not in OpenStack's/],
  [{ networkData: { interfaces: [] } }, /not in OpenStack's/],
  [{ networkData: { links: [{ id: "a", type: "phy" }] } }, /links\[0\] has no ethernet_mac_address/],
  [{ networkData: { links: [phy, { id: "b", type: "bond", bond_links: ["c"] }] } }, /links\[1\] has a bond_links/],
  [{ networkData: { links: [{ id: "v", type: "vlan", vlan_id: 1, vlan_link: "a" }] } }, /no vlan_mac_address/],
  [{ networkData: { links: [phy], networks: [{ link: "b", type: "ipv4_dhcp" }] } }, /networks\[0\] has no link/],
  [{ networkData: { links: [phy], networks: [{ link: "a", type: "ipv4" }] } }, /no ip_address/],
  [{ networkConfig: "ethernets: {eth0: {dhcp4: true}}" }, /needs `version: 2`/],
  [{ networkConfig: "version: 2\nethernets:\n  a: {match: {macaddress: 52:54:00:12:34:56}}" }, /Put it in quotes/],
  [{ metaData: "instance-id=a" }, /metaData is not a mapping/],
])("mistake %# is refused", (inputs, reason) => {
  expect(() => review(inputs)).toThrow(reason);
  expect(reviewForCloudInit(inputs, Object.keys(inputs))).toEqual([]);
});

test.each(["", "network: {config: disabled}", "network:\n  version: 2\n", "version: 1\nconfig: []"])(
  "the network config %j is accepted",
  (networkConfig) => expect(review({ networkConfig })).toEqual([]),
);
