import { expect, test } from "vitest";
import { stringify } from "yaml";
import { Unreadable } from "../../../provider/inventory";
import { loadInventory } from "../../../sdk/inventory";
import { IMAGE, mac, read, refusal, write } from "./files";

/** A sheet of one host, with these further columns. */
const sheet = (more) => {
  const columns = { Name: "a", "BMC IP": "10.0.0.1", MAC: mac(1), ...more };
  return `${Object.keys(columns).join()}\n${Object.values(columns).join()}\n`;
};
const STATIC = { "OS IP": "192.168.0.9", Netmask: "255.255.255.0", Gateway: "192.168.0.1" };
const addressed = (more) => sheet({ ...STATIC, ...more });
const openShift = (more) => stringify({ hosts: [{ name: "a", bmc: { address: "h" }, ...more }] });
const nmstate = (link, more) => openShift({ networkConfig: { interfaces: [{ name: "eth0", ...link }], ...more } });
const metal3 = (spec) => stringify({ kind: "BareMetalHost", metadata: { name: "a" }, spec });
const bifrost = (more) => stringify({ a: { driver: "fake-hardware", ipv4_address: "192.168.0.9", ...more } });

function refusedOf(text) {
  const [{ node, deployment }] = read(text, { image: IMAGE });
  const refused = Object.entries({ ...node, ...deployment }).filter(([, value]) => value instanceof Unreadable);
  return Object.fromEntries(refused.map(([argument, { error }]) => [argument, error]));
}

test.each([
  ["network", /hosts:2: the network of a .*192.186.0.1 is outside/, addressed({ Gateway: "192.186.0.1" })],
  ["network", /gateway4/, addressed({ Gateway: "192.168.0.l" })],
  ["network", /addresses/, addressed({ "OS IP": "192.168.0.300" })],
  ["network", /addresses/, addressed({ Netmask: "255.225.255.0" })],
  ["network", /dns.servers/, addressed({ DNS: "192.168.0" })],
  ["network", /has no netmask/, addressed({ Netmask: "" })],
  ["network", /exactly one MAC/, addressed({ "NIC2 MAC": mac(2) })],
  ["network", /tagged or not/, addressed({ VLAN: "30" })],
  ["network", /"Gateway" and "GW" mean the same/, addressed({ GW: "192.168.0.2" })],
  ["network", /linux-bridge/, nmstate({ type: "linux-bridge" })],
  ["network", /adress/, nmstate({ ipv4: { adress: [{ ip: "192.168.0.9", "prefix-length": 24 }] } })],
  ["network", /auto-gateway/, nmstate({ ipv4: { dhcp: true, "auto-gateway": false } })],
  ["network", /the route to 10.0.0.0/, nmstate({}, { routes: { config: [{ destination: "10.0.0.0/8" }] } })],
  ["network", /is outside/, bifrost({ nics: [{ mac: mac(1) }], ipv4_gateway: "192.186.0.1" })],
  ["network", /names no Secret/, metal3({ preprovisioningNetworkDataName: "lost" })],
  ["networkData", /its Secret/, metal3({ networkData: { name: "lost" } })],
  ["userData", /its Secret/, metal3({ userData: { name: "lost" } })],
  ["raid", /not carried over/, metal3({ raid: { hardwareRAIDVolumes: [] } })],
  ["powerState", /online: false/, metal3({ online: false, image: { url: IMAGE.source } })],
  ["rootDevice", /is not a path/, sheet({ Disk: "/dve/sdb" })],
  ["rootDevice", /is not a path/, sheet({ "Install disk": "the second one" })],
  ["rootDevice", /mean the same/, sheet({ "Install disk": "/dev/sda", "Root device": "/dev/sdb" })],
  ["alreadyDeployed", /"actve" does not tell.*the Node and the Deployment/, sheet({ Status: "Actve" })],
  ["alreadyDeployed", /"offline" does not tell/, sheet({ "Provision state": "Offline" })],
])("a %s that cannot be declared is never left out: %s", (argument, error, text) => {
  expect(refusedOf(text)).toEqual({ [argument]: expect.stringMatching(error) });
});

test.each([
  addressed({}),
  addressed({ "OS IP": "DHCP" }),
  sheet({ "OS IP": "192.168.0.9", VLAN: "30" }),
  sheet({ Disk: "2 x 960 GB", "Boot device": "PXE", Status: "Planned" }),
  nmstate({ ipv4: { dhcp: false, "auto-dns": false, address: [{ ip: "192.168.0.9", "prefix-length": 24 }] } }),
  openShift({ ip_address: "x", ipv6_address: "y" }),
])("what decides nothing is not refused: %#", (text) => {
  expect(refusedOf(text)).toEqual({});
});

test("of two status columns, one that says in use spares the machine", () => {
  expect(read(sheet({ State: "Ready", Status: "Active" }))[0].node.alreadyDeployed).toBe(true);
});

test.each([
  [sheet({ "OS IP": "192.168.0.9", Netmask: "24", Gatway: "192.168.0.1" }), /"Gatway" may be a misspelt "Gateway"/],
  [sheet({ Stauts: "Active" }), /misspelt "Status"/],
  [openShift({ rootDeviceHint: { deviceName: "/dev/sdb" } }), /misspelt rootDeviceHints/],
  [metal3({ externalyProvisioned: true }), /misspelt externallyProvisioned/],
])("a misspelt key that decides a network, a disk or a status is refused: %#", (text, expected) => {
  expect(refusal(text)).toMatch(expected);
});

test("only the input of the host with the mistake fails", async () => {
  const text = `${addressed({})}b,10.0.0.2,${mac(2)},192.168.0.10,24,192.186.0.1\n`;
  const [good, bad] = loadInventory(write(text), { image: IMAGE });
  expect(good.deployment.network).toEqual(good.network);
  await expect(bad.deployment.network).rejects.toThrow(/hosts:3: the network of b/);
  expect(() => bad.network).toThrow(/hosts:3: the network of b/);
});

test("a sheet that is cut off inside a row is refused, or shows the cut in its last value", () => {
  const rows = [1, 2].map((at) => `R${at},m${at},10.0.0.${at},${mac(at)},/dev/sdb,Active`);
  const whole = `Rack,Name,BMC IP,MAC,Disk,Status\n${rows.join("\n")}`;
  expect(read(whole)).toHaveLength(2);
  const lastValue = whole.lastIndexOf(",") + 1;
  for (let end = whole.lastIndexOf("\n") + 2; end <= lastValue; end++)
    expect(refusal(whole.slice(0, end))).toMatch(/^hosts:3: /);
  for (let end = lastValue + 1; end < whole.length - 1; end++)
    expect(read(whole.slice(0, end))[1].node.alreadyDeployed).toBeInstanceOf(Unreadable);
  expect(read(`${whole.slice(0, lastValue)}\n`)).toHaveLength(2);
  expect(read(`${whole}\nR3,m3,10.0.0.3,${mac(3)},,`)).toHaveLength(3);
  expect(read(`${whole}\nChecked by the night shift`)).toHaveLength(2);
});
