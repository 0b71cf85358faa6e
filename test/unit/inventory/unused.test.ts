import { expect, test } from "vitest";
import { stringify } from "yaml";
import { Unreadable, understand } from "../../../provider/inventory";
import { IMAGE, mac, read, refusal, warningsOf, write } from "./files";

const LOGIN = { username: "u", password: "p" };
const FLAT = { bmc_address: "10.0.0.1", bmc_user: "u", bmc_password: "p", mac: mac(1) };
const driverInfo = { ipmi_address: "10.0.0.1", ipmi_username: "u", ipmi_password: "p" };
const bmc = { address: "10.0.0.1", ...LOGIN };
const csv = (columns) => `${Object.keys(columns).join()}\n${Object.values(columns).join()}\n`;

/** One host with an IPMI BMC and a port, and with more keys. */
const FORMATS = {
  sheet: (more) => csv({ name: "a", ...FLAT, ...more }),
  list: (more) => stringify([{ name: "a", ...FLAT, ...more }]),
  ansible: (more) => stringify({ all: { hosts: { a: { ...FLAT, ...more } } } }),
  bifrost: (more) => stringify({ a: { driver: "ipmi", driver_info: driverInfo, nics: [{ mac: mac(1) }], ...more } }),
  create: (more) => stringify({ nodes: [{ driver: "ipmi", driver_info: driverInfo, ports: [mac(1)], ...more }] }),
  tripleo: (more) =>
    stringify({ nodes: [{ pm_addr: "10.0.0.1", pm_user: "u", pm_password: "p", mac: [mac(1)], ...more }] }),
  installConfig: (more) => stringify({ hosts: [{ name: "a", bmc, bootMACAddress: mac(1), ...more }] }),
  metal3: (more, annotations) =>
    [
      { kind: "Secret", metadata: { name: "login" }, stringData: LOGIN },
      {
        kind: "BareMetalHost",
        metadata: { name: "a", annotations },
        spec: { bmc: { address: "10.0.0.1", credentialsName: "login" }, bootMACAddress: mac(1), ...more },
      },
    ]
      .map((object) => stringify(object))
      .join("---\n"),
};
const { sheet, list, ansible, bifrost, create, tripleo, installConfig, metal3 } = FORMATS;

const nodeOf = (text, options = {}) => read(text, options)[0].node;

function refusedOf(text, options = {}) {
  const [{ node, deployment }] = read(text, { image: IMAGE, ...options });
  const refused = Object.entries({ ...node, ...deployment }).filter(([, value]) => value instanceof Unreadable);
  return Object.fromEntries(refused.map(([argument, { error }]) => [argument, error]));
}

const STATIC = { ip: "192.168.0.9", netmask: "255.255.255.0", gateway: "192.168.0.1" };
const NETWORK = { interfaces: [{ mac: mac(1), addresses: ["192.168.0.9/24"], gateway4: "192.168.0.1" }] };

test.for(Object.keys(FORMATS))("in %s, a key that is not used is named, until it is ignored", (name) => {
  expect(warningsOf(FORMATS[name]({}))).toBe("");
  const text = FORMATS[name]({ rack: "R1", notes: "" });
  expect(read(text)[0].warnings).toEqual(['these are not used: "rack"']);
  expect(warningsOf(text)).toMatch(/^these are not used: "rack"; .*"ignore" }$/);
  expect(warningsOf(text, { columns: { rack: "ignore" } })).toBe("");
});

test.for(Object.keys(FORMATS))("in %s, a key that decides something is carried over or fails the host", (name) => {
  const carried = { disable_power_off: true, automated_cleaning_mode: "disabled", ipmi_cipher_suite: "17" };
  expect(nodeOf(FORMATS[name](carried))).toMatchObject({
    disablePowerOff: true,
    automatedClean: false,
    driverInfo: { ipmi_cipher_suite: "17" },
  });
  for (const [argument, key, value] of [
    ["rootDevice", "root_disk_serial", "S3Z9"],
    ["rootDevice", "target_disk", "/dev/sdb"],
    ["raid", "raid_level", "RAID 10"],
    ["alreadyDeployed", "keep_disks", "yes"],
    ["network", "bond_mode", "802.3ad"],
    ["driverInfo", "bmc_cipher", "17"],
    ["driverInfo", "privilegelevel", "OPERATOR"],
  ]) {
    const text = FORMATS[name]({ [key]: value });
    expect(refusedOf(text)).toEqual({ [argument]: expect.stringContaining(`"${key}"`) });
    expect(refusedOf(text, { columns: { [key]: "ignore" } })).toEqual({});
  }
});

test.each([
  ["network", "ip", installConfig(STATIC)],
  ["network", "data_ip", sheet({ data_ip: STATIC.ip, netmask: 24, gateway: STATIC.gateway })],
  ["network", "network", list({ network: STATIC })],
  ["network", "interfaces", ansible({ interfaces: [{ name: "eno1", addresses: ["192.168.0.9/24"] }] })],
  ["network", "routes", list({ ...STATIC, routes: [{ to: "10.1.0.0/16", via: "192.168.0.2" }] })],
  ["network", "ipv6_address", bifrost({ ipv4_address: STATIC.ip, ipv6_address: "fd00::9" })],
  ["network", "mtu", sheet({ ...STATIC, mtu: "jumbo" })],
  ["rootDevice", "root_device", bifrost({ root_device: { serial: "S3Z9" } })],
  ["rootDevice", "hardwareProfile", metal3({ hardwareProfile: "hpe" })],
  ["raid", "target_raid_config", create({ target_raid_config: { logical_disks: [{ raid_level: "1" }] } })],
  ["deploySteps", "customDeploy", metal3({ customDeploy: { method: "install_coreos" } })],
  ["userData", "installer-args", metal3({}, { "bmac.agent-install.openshift.io/installer-args": "[]" })],
  ["driverInfo", "bmc_insecure", ansible({ bmc_address: "redfish://10.0.0.1", bmc_insecure: true })],
  ["driver", "pxe_ssh", create({ driver: "pxe_ssh" })],
])("the %s fails for %s", (argument, key, text) => {
  expect(refusedOf(text)).toEqual({ [argument]: expect.stringContaining(key) });
});

test.each([
  sheet({ RAID: "PERC H730", "System disk": "2 x 480 GB", Bond: "no", "BMC insecure": "yes" }),
  sheet({ Netmask: 24, Gateway: "10.0.0.254", "NTP IP": "10.0.0.2" }),
  ansible({ ip: STATIC.ip, data_disk: "/dev/sdb", url: "https://app.example", host_prefix: 23 }),
  list({ interfaces: [{ name: "ipmi", address: "10.0.0.1/24" }] }),
  create({ uuid: "3b9e1f60-2c4d-4e8a-9f01-5a6b7c8d9e01", provision_state: "available", protected: true }),
  metal3({ externallyProvisioned: true, customDeploy: { method: "install_coreos" } }),
])("what decides nothing is only named: %#", (text) => {
  expect(refusedOf(text)).toEqual({});
  expect(warningsOf(text)).toMatch(/these are not used/);
});

test("keys below a host's own are named too", () => {
  expect(warningsOf(create({ ports: [{ address: mac(1), speed: 25 }] }))).toContain('"ports.speed"');
  expect(warningsOf(metal3({ image: { url: IMAGE.source, flavour: "x" } }))).toContain('"image.flavour"');
});

test.each([
  ansible(STATIC),
  ansible({ ip: STATIC.ip, network_prefix: 24, default_gateway: STATIC.gateway }),
  ansible({ ansible_host: STATIC.ip, mask: 24, gateway: STATIC.gateway }),
  stringify({ netmask: 24, gateway: STATIC.gateway, hosts: [{ name: "a", ...FLAT, ip: STATIC.ip }] }),
])("a host's own address is its network: %#", (text) => {
  expect(read(text)[0].network).toEqual(NETWORK);
  expect(warningsOf(text)).toBe("");
});

test("a static address has its MTU and each name server", () => {
  expect(read(sheet({ ...STATIC, MTU: 9000, DNS1: "192.168.0.2", DNS2: "192.168.0.3" }))[0].network).toEqual({
    interfaces: [{ ...NETWORK.interfaces[0], mtu: 9000 }],
    dns: { servers: ["192.168.0.2", "192.168.0.3"] },
  });
});

test.each([
  [{ hardwareProfile: "openstack" }, { name: "s== /dev/vdb" }],
  [{ hardwareProfile: "default" }, { name: "s== /dev/sda" }],
  [{ hardwareProfile: "dell-raid" }, { hctl: "s== 0:2:0:0" }],
  [{ hardwareProfile: "empty" }, undefined],
  [{ hardwareProfile: "libvirt", rootDeviceHints: { serialNumber: "S3" } }, { serial: "s== S3" }],
])("%j names the root device %j", (more, expected) => {
  for (const format of [installConfig, metal3, ansible]) expect(nodeOf(format(more)).rootDevice).toEqual(expected);
});

test("a BareMetalHost's keys reach its Node and stay in vars, unless they are ignored", () => {
  const more = { architecture: "arm64", disablePowerOff: true, description: "Top", hardwareProfile: "dell" };
  expect(read(metal3(more))[0]).toMatchObject({
    node: { properties: { cpu_arch: "aarch64" }, disablePowerOff: true, description: "Top" },
    vars: more,
    warnings: undefined,
  });
  const columns = Object.fromEntries(Object.keys(more).map((key) => [key, "ignore"]));
  expect(nodeOf(metal3(more), { columns })).toEqual(nodeOf(metal3({})));
});

test("a BareMetalHost that is detached is spared", () => {
  expect(nodeOf(metal3({}, { "baremetalhost.metal3.io/detached": "" })).alreadyDeployed).toBe(true);
});

test.each([
  ["agent_ipmitool", "ipmi", "ipmi"],
  ["pxe_ipminative", "ipmi", "ipmi"],
  ["pxe_drac", "idrac", "idrac-redfish"],
  ["iscsi_ilo", "ilo", "ilo4"],
  ["agent_irmc", "irmc", "irmc"],
])("%s is the driver %s in every format", (old, driver, scheme) => {
  for (const format of [bifrost, create]) expect(nodeOf(format({ driver: old })).driver).toBe(driver);
  const bare = create({ driver: old, driver_info: bmc });
  for (const text of [sheet({ Driver: old }), tripleo({ pm_type: old }), bare])
    expect(nodeOf(text).bmc.address).toBe(`${scheme}://10.0.0.1`);
});

test("a driver may need no BMC, be a scheme, have WS-Man's keys or be a site's own", () => {
  for (const text of [sheet({ Driver: "fake_pxe" }), tripleo({ pm_type: "fake_pxe" }), create({ driver: "fake_pxe" })])
    expect(nodeOf(text).driver).toBe("manual-management");
  expect(refusal(sheet({ Driver: "pxe_ssh" }))).toMatch(/pxe_ssh, a driver that Ironic no longer has/);
  expect(nodeOf(create({ driver: "redfish-virtualmedia" }))).toMatchObject({
    driver: "redfish",
    bootInterface: "redfish-virtual-media",
  });
  const drac = create({ driver: "pxe_drac", driver_info: { drac_host: "10.0.0.1", drac_password: "p" } });
  expect(nodeOf(drac).driverInfo).toMatchObject({ redfish_address: "10.0.0.1", redfish_password: "p" });
  const own = create({ driver: "acme-ipmi", driver_info: { ipmi_address: "10.0.0.1" } });
  expect(nodeOf(own, { login: LOGIN })).toMatchObject({ driver: "acme-ipmi", driverInfo });
  expect(warningsOf(own)).toMatch(/acme-ipmi is not one of Ironic's own/);
});

test.for(Object.keys(FORMATS))("in %s, a MAC or a BMC address that no machine has is refused", (name) => {
  const text = FORMATS[name]({});
  for (const address of ["00:00:00:00:00:00", "FF:FF:FF:FF:FF:FF", "01:00:5e:00:00:01"])
    expect(refusal(text.replace(mac(1), address))).toMatch(/^hosts:\d+: .* which no network card has/);
  expect(warningsOf(text.replace(mac(1), "11:22:33:44:55:66"))).toMatch(/odd first byte/);
  for (const address of ["0.0.0.0", "255.255.255.255", "224.0.0.1", "10.0.0.300"])
    expect(refusal(text.replace("10.0.0.1", address))).toMatch(/^hosts:\d+: .*(BMC address of|no valid host)/);
});

test("BMC columns that are empty in every row are as if absent, and one gap is an error", () => {
  const row = (at, address = "") => `n${at},${address},,,${mac(at)},192.168.0.${at},24\n`;
  const header = "hostname,bmc_ip,bmc_username,bmc_password,mac,ip_address,netmask\n";
  const entries = [1, 2].map((at) => ({ name: `n${at}`, bmc_ip: null, mac: mac(at), ip: `192.168.0.${at}`, mask: 24 }));
  for (const text of [header + row(1) + row(2, "-"), stringify(entries)]) {
    const [, host] = read(text, { login: LOGIN, bmcScheme: "redfish" });
    expect(host.node).toEqual({ name: "n2", ports: [{ address: mac(2) }] });
    expect(host.network.interfaces[0].addresses).toEqual(["192.168.0.2/24"]);
    expect(host.warnings).toEqual([expect.stringMatching(/there is no BMC/)]);
  }
  expect(refusal(header + row(1) + row(2, "10.0.0.2"))).toMatch(/^hosts:2: "bmc_ip" is missing/);
});

test("a user that is a template is replaced by the option login, as its refusal says", () => {
  const user = "{{ vault_user }}";
  for (const text of [ansible({ bmc_user: user }), bifrost({ driver_info: { ...driverInfo, ipmi_username: user } })]) {
    expect(refusal(text)).toMatch(/option login with a username/);
    const node = JSON.stringify(nodeOf(text, { login: { username: "real", password: "other" } }));
    expect(node).toMatch(/username":"real",.*password":"p"/);
  }
});

test.each([
  [/is outside/, (at) => ({ ip: `192.168.${at}.9`, netmask: 24, gateway: `10.${at}.0.1` })],
  [/is not an address/, (at) => ({ ip: `host${"x".repeat(at)}`, netmask: 24 })],
  [/does not tell/, (at) => ({ status: `since ${"x".repeat(at)}` })],
  [/not used/, (at) => ({ [`note${at}`]: "x" })],
  [/same address/, (at) => ({ ip: `192.168.0.${at % 2 ? 8 : 9}`, netmask: 24 })],
])("one cause is one line in the log: %s", (cause, more) => {
  const entries = [1, 2, 3, 4, 5].map((at) => ({ ...FLAT, bmc_address: `10.0.0.${at}`, mac: mac(at), ...more(at) }));
  const { hosts, warnings } = understand(write(JSON.stringify(entries)));
  expect(warnings).toEqual([expect.stringMatching(cause)]);
  expect(hosts.at(-1).warnings).toEqual([expect.stringMatching(cause)]);
});
