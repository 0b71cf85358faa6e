import { expect, test } from "vitest";
import { read, sample } from "./files";

test("a spreadsheet gives a BMC and a port for each row, and its other columns as vars", () => {
  const [first, second, third] = read(sample("hosts.csv"));
  expect(first).toEqual({
    name: "cp-0",
    role: "master",
    node: {
      name: "cp-0",
      bmc: {
        address: "redfish-virtualmedia://bmc-0.example/redfish/v1/Systems/1",
        username: "admin",
        password: 's3cret,"quoted"',
      },
      ports: [{ address: "52:54:00:aa:bb:01" }],
    },
    vars: { rack: "R1", serial_number: "00417" },
    warnings: ['these are not used: "Rack", "Serial Number"'],
  });
  expect(second.node.bmc).toEqual({ address: "ipmi://10.0.0.11", username: "ADMIN", password: "007123" });
  expect(third.node.bmc.address).toBe("ipmi://[fd00::12]:6230");
});

test.each([
  "Hostname,iDRAC IP,iDRAC Username,iDRAC Password,PXE MAC Address",
  "SERVER NAME,IPMI_ADDRESS,LOGIN,PWD,NIC1 MAC",
  "node,oob-ip,user id,Password (default),mac_address",
  "Device,IP Address,Account,Pass,MAC (eth0)",
  '"Host\nname","BMC\naddress",User,Password,MAC',
])("a spreadsheet's columns may be called %j", (header) => {
  expect(read(`${header}\nn0,10.0.0.1,admin,pw,52:54:00:00:00:01`)[0].node).toEqual({
    name: "n0",
    bmc: { address: "ipmi://10.0.0.1", username: "admin", password: "pw" },
    ports: [{ address: "52:54:00:00:00:01" }],
  });
});

test("the host's own address and the BMC's own MAC are not taken for the BMC's address and a port", () => {
  const [host] = read(
    "Name,IP,BMC IP,BMC MAC,MAC (iLO),NIC2 MAC,Boot MAC\n" +
      "n0,192.168.0.9,10.0.0.1,aa:00:00:00:00:01,aa:00:00:00:00:01,52:54:00:00:00:02 52:54:00:00:00:01,52:54:00:00:00:01",
  );
  expect(host.node.bmc.address).toBe("ipmi://10.0.0.1");
  expect(host.node.ports).toEqual([{ address: "52:54:00:00:00:01" }, { address: "52:54:00:00:00:02" }]);
  expect(host.vars).toMatchObject({ ip: "192.168.0.9", bmc_mac: "aa:00:00:00:00:01" });
});

test.each([
  ["10.0.0.1", "", {}, "ipmi://10.0.0.1"],
  ["fd00::1", "Redfish", {}, "redfish://[fd00::1]"],
  ["bmc.example:8443", "iDRAC 9", {}, "idrac-redfish://bmc.example:8443"],
  ["https://10.0.0.1/redfish/v1/Systems/1", "", {}, "redfish+https://10.0.0.1/redfish/v1/Systems/1"],
  ["https://10.0.0.1/", "", { bmcScheme: "redfish-virtualmedia" }, "redfish-virtualmedia+https://10.0.0.1/"],
  ["IPMI://10.0.0.1", "", { bmcScheme: "redfish" }, "ipmi://10.0.0.1"],
])("the BMC %s of type %j with options %j is %s", (address, type, options, expected) => {
  expect(read(`name,bmc,bmc type\nn0,${address},${type}`, options)[0].node.bmc.address).toBe(expected);
});

test("a bifrost inventory gives Ironic's own terms, and a deployment with the static address", () => {
  const [db, web] = read(sample("bifrost.yaml"));
  expect(db.role).toBe("database");
  expect(db.node).toEqual({
    name: "db-0",
    uuid: "7f0c4a52-3b1e-4c57-9a55-0d6f1f4f2a10",
    driver: "ipmi",
    driverInfo: { ipmi_address: "10.0.0.21", ipmi_port: 623, ipmi_username: "admin", ipmi_password: "007123" },
    properties: { cpu_arch: "x86_64", cpus: 8, memory_mb: 16384, local_gb: 200 },
    ports: [{ address: "52:54:00:12:34:56", localLinkConnection: { switch_id: "0a:1b:2c:3d:4e:5f", port_id: "12" } }],
  });
  expect(db.deployment).toMatchObject({
    image: { source: "http://images.example/debian.qcow2" },
    metaData: { hostname: "db-0.example" },
    network: { interfaces: [{ mac: "52:54:00:12:34:56", addresses: ["192.168.10.21/24"] }] },
  });
  expect(db.vars).toMatchObject({ ipv4_address: "192.168.10.21", host_groups: ["baremetal", "database"] });
  expect(web).toMatchObject({
    name: "web-0",
    node: { bootInterface: "redfish-virtual-media", deployKernel: "http://images.example/ipa.kernel" },
    deployment: undefined,
  });
});

test("the image option gives a deployment to the hosts that have no image of their own", () => {
  const hosts = read(sample("bifrost.yaml"), { image: { source: "http://images.example/other.qcow2" } });
  expect(hosts.map((host) => host.deployment.image.source.split("/").pop())).toEqual(["debian.qcow2", "other.qcow2"]);
});

test("a `baremetal create` file gives nodes from chassis, and ports from port groups", () => {
  const [blade, storage] = read(sample("baremetal-create.yaml"));
  expect(blade.node.chassisUuid).toBe("1c9d7f52-6a43-4b0c-8d11-52a7e3b6c001");
  expect(storage.node).toEqual({
    name: "storage-0",
    driver: "ipmi",
    driverInfo: { ipmi_address: "10.0.0.31", ipmi_username: "admin", ipmi_password: "1e10" },
    raidInterface: "no-raid",
    resourceClass: "storage",
    conductorGroup: "hall-b",
    automatedClean: false,
    traits: ["CUSTOM_NVME"],
    properties: { cpus: 16 },
    extra: { rack: "r7" },
    ports: [
      { address: "52:54:00:aa:bb:11", pxeEnabled: true },
      { address: "52:54:00:aa:bb:12", pxeEnabled: false, portGroup: "storage-0-bond" },
    ],
    portGroups: [{ name: "storage-0-bond", mode: "802.3ad" }],
  });
});

test("a node without a name is named after its MAC", () => {
  expect(read("nodes: [{driver: ipmi, ports: [{address: 52-54-00-00-00-0A}]}]")[0].name).toBe("node-52540000000a");
});

test("an install-config.yaml gives roles, boot modes and root device hints with their operators", () => {
  const [master, worker] = read(sample("install-config.yaml"));
  expect(master.role).toBe("master");
  expect(master.node).toMatchObject({
    bmc: { password: "0x1F", disableCertificateVerification: true },
    bootMode: "uefi-secure",
    rootDevice: {
      byPath: "s== /dev/disk/by-path/pci-0000:00:1f.2-ata-1",
      model: "<in> MZ7LH",
      size: ">= 200",
      rotational: false,
    },
  });
  expect(worker).toMatchObject({ role: "worker", node: { bootMode: "uefi" }, vars: { hardwareProfile: "default" } });
});

test("an ironic_nodes.json gives a BMC, whether the list is bare or not", () => {
  const hosts = read(sample("ironic_nodes.json"));
  expect(hosts[0].node).toEqual({
    name: "lab-master-0",
    bmc: {
      address: "redfish+https://192.168.111.1:8000/redfish/v1/Systems/1",
      username: "admin",
      password: "s3cret",
      disableCertificateVerification: true,
    },
    bootMode: "uefi",
    resourceClass: "baremetal",
    deployKernel: "http://images.example/ipa.kernel",
    deployRamdisk: "http://images.example/ipa.initramfs",
    properties: { local_gb: 50, cpu_arch: "x86_64" },
    ports: [{ address: "52:54:00:aa:bb:31", pxeEnabled: true }],
  });
  expect(hosts[1].node).toMatchObject({
    bmc: { address: "ipmi://192.168.111.1:6231", password: "12345678901234567890" },
    bootMode: "bios",
  });
  expect(read(sample("ironic_nodes.json").replace(/^\{\s*"nodes":|\}\s*$/g, ""))).toEqual(hosts);
});

test("a BareMetalHost gets its login from its Secret", () => {
  expect(read(sample("baremetalhosts.yaml")).map((host) => host.node.bmc)).toEqual([
    { address: "redfish://10.0.0.51/redfish/v1/Systems/1", username: "admin", password: "s3cret" },
  ]);
});
