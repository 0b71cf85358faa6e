import { expect, test } from "vitest";
import { parse, stringify } from "yaml";
import { IMAGE, mac, macsOf, read, refusal, sample, warningsOf } from "./files";

const UUID = "3b9e1f60-2c4d-4e8a-9f01-5a6b7c8d9e01";

test("TripleO's nodes give today's drivers, and their profile as the role", () => {
  const [first, second] = read(sample("undercloud.json"));
  expect(first).toMatchObject({
    role: "control",
    node: {
      bmc: { address: "ipmi://10.0.0.61:6230", username: "admin", password: "s3cret" },
      ports: [{ address: "52:54:00:aa:bb:61" }],
      properties: { cpus: 32, memory_mb: 131072, local_gb: 900, cpu_arch: "aarch64" },
    },
  });
  expect(second.node).toMatchObject({
    name: "node-525400aabb62",
    bmc: { address: "redfish+https://10.0.0.62:8443/redfish/v1/Systems/2", disableCertificateVerification: true },
    ports: [{ physicalNetwork: "provisioning" }],
    properties: { root_device: { wwn: "0x5000c500a1b2c3d4" } },
  });
  expect(refusal("nodes: [{pm_type: pxe_ssh, pm_addr: h}]")).toMatch(/pxe_ssh, a driver that Ironic no longer has/);
});

test("Ironic's long list gives no mask for a password, and spares what runs", () => {
  const hosts = read(sample("ironic-export.json"));
  expect(hosts[0].node).toEqual({
    name: "busy",
    uuid: UUID,
    driver: "redfish",
    driverInfo: { redfish_address: "https://10.0.0.101", redfish_username: "admin" },
    resourceClass: "large",
    alreadyDeployed: true,
  });
  expect(hosts[0].deployment).toEqual({ image: { source: "http://images.example/old.qcow2" }, alreadyDeployed: true });
  expect(hosts[1].node.alreadyDeployed).toBeUndefined();
  expect(read(stringify(parse(sample("ironic-export.json"))))).toEqual(hosts);
  const [withLogin] = read(sample("ironic-export.json"), { login: { password: "p" } });
  expect(withLogin.node.driverInfo.redfish_password).toBe("p");
});

const COLUMNS = ["UUID", "Name", "Instance UUID", "Power State", "Provisioning State", "Maintenance"];
const boxed = (...rows) =>
  ["$ baremetal node list", "+--+", ...rows.map((row) => `| ${row.join(" | ")} |\n+--+`)].join("\n");
const quoted = (...rows) => rows.map((row) => row.map((cell) => `"${cell}"`).join(",")).join("\n");

test.each([
  ["table", boxed],
  ["CSV", quoted],
])("Ironic's short list as a %s gives nodes to adopt", (_, format) => {
  const nodes = (name, state) => read(format(COLUMNS, [UUID, name, "None", "power on", state, "False"]))[0].node;
  expect(nodes("a", "deploy failed")).toEqual({ name: "a", uuid: UUID, alreadyDeployed: true });
  expect(nodes("None", "available")).toEqual({ name: `node-${UUID}`, uuid: UUID });
});

test.each([
  ["table", boxed],
  ["CSV", quoted],
])("Ironic's long list as a %s gives their BMCs too", (_, format) => {
  const info = "{'ipmi_address': '10.0.0.1', 'ipmi_password': '******', 'ipmi_port': None}";
  const text = format(
    [...COLUMNS, "Driver", "Driver Info"],
    [UUID, "a", "", "power on", "active", "False", "ipmi", info],
  );
  expect(read(text)[0].node).toEqual({
    name: "a",
    uuid: UUID,
    driver: "ipmi",
    driverInfo: { ipmi_address: "10.0.0.1" },
    alreadyDeployed: true,
  });
});

test("NetBox's export gives the servers that have an out-of-band address, and spares the active ones", () => {
  expect(read(sample("devices.csv"), { bmcScheme: "redfish" }).map(({ node }) => node)).toEqual([
    { name: "web-0", bmc: { address: "redfish://10.0.0.111" }, alreadyDeployed: true },
    { name: "web-1", bmc: { address: "redfish://10.0.0.112" } },
  ]);
  expect(warningsOf(sample("devices.csv"))).toMatch(/tor-4, a device without a name: skipped/);
});

const device = (name, more) => ({
  id: 1,
  url: "https://netbox.example/api/dcim/devices/1/",
  name,
  device_type: { id: 2, model: "R2", slug: "r2", manufacturer: { id: 3, name: "Acme" } },
  role: { id: 4, name: "Compute", slug: "compute" },
  site: { id: 5, name: "Dock", slug: "dock" },
  status: { value: "active", label: "Active" },
  primary_ip: { id: 6, address: "192.168.3.10/24" },
  primary_ip4: { id: 6, address: "192.168.3.10/24" },
  oob_ip: null,
  config_context: {},
  custom_fields: {},
  ...more,
});

test("NetBox's API gives the same, from its own field or a custom one, but not from one page of many", () => {
  const results = [
    device("a", { oob_ip: { id: 7, address: "10.0.0.1/22" } }),
    device("b", { custom_fields: { ipmi_ip: "10.0.0.2" } }),
    device("c", {}),
  ];
  expect(read(JSON.stringify({ count: 3, next: null, results }), { image: IMAGE })).toMatchObject([
    { role: "compute", node: { bmc: { address: "ipmi://10.0.0.1" }, alreadyDeployed: true } },
    { node: { bmc: { address: "ipmi://10.0.0.2" } }, deployment: { alreadyDeployed: true } },
  ]);
  expect(refusal(JSON.stringify({ next: "https://netbox.example/?offset=3", results }))).toMatch(/only one page/);
});

test.each([
  `- {hostname: a, ilo_ip: 10.0.0.1, ilo_user: u, ilo_pass: p, mac: "${mac(1)}"}`,
  `servers:\n  a: {ipmi: {address: 10.0.0.1, user: u, password: p}, interfaces: {eth0: "${mac(1)}"}}`,
  `ipmiUser: u\nhosts:\n- {name: a, ipmiIp: 10.0.0.1, ipmiPass: p, nics: ["${mac(1)}"]}`,
  `- {name: a, power: {type: ipmi, address: 10.0.0.1, user: u, pass: p}, nics: [{mac: ["${mac(1)}"]}]}`,
  `nodes:\n- {name: a, ipmi_driver_info: {address: 10.0.0.1, username: u, password: p}, boot_mac: "${mac(1)}"}`,
])("a site's own list is read by its keys: %j", (text) => {
  const [host] = read(text);
  expect([host.name, host.node.bmc, macsOf(host)]).toEqual([
    "a",
    { address: "ipmi://10.0.0.1", username: "u", password: "p" },
    [mac(1)],
  ]);
});
