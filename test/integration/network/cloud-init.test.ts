import { describe, expect, test } from "vitest";
import { parse } from "yaml";
import { toConfigDrive } from "../../../provider/cloud-init";
import { validate } from "../../../provider/core/schema/validate";
import { hostNetwork, toDriveNetwork, toNetworkConfig } from "../../../provider/network";
import { convertNetwork, RENDERERS, readUserData } from "../../../tools/lab/cloud-init";

// YAML 1.1 would read the first MAC as a number.
const interfaces = {
  lan: "52:54:00:12:34:56",
  left: "52:54:00:00:00:0a",
  right: "52:54:00:00:00:0b",
  spare: "52:54:00:00:00:0c",
};

const NETWORK = {
  interfaces: [
    {
      name: "lan",
      mac: interfaces.lan,
      addresses: ["192.0.2.10/24", "2001:db8::10/64"],
      gateway4: "192.0.2.1",
      gateway6: "2001:db8::1",
    },
    { name: "left", mac: interfaces.left },
    { name: "right", mac: interfaces.right },
    { name: "spare", mac: interfaces.spare, dhcp4: true, dhcp6: true },
    { name: "eno9", slaac: true },
  ],
  bonds: [
    {
      name: "bond0",
      members: ["left", interfaces.right],
      mode: "802.3ad",
      hashPolicy: "layer3+4",
      lacpRate: "fast",
      mtu: 9000,
    },
  ],
  vlans: [
    {
      id: 40,
      link: "bond0",
      addresses: ["198.51.100.10/25"],
      routes: [{ to: "10.0.0.0/8", via: "198.51.100.1", metric: 50 }],
    },
  ],
  dns: { servers: ["192.0.2.53"], search: ["lab.example"] },
};

const FORMATS = {
  yaml: toNetworkConfig(NETWORK),
  "network_data.json": JSON.stringify(toDriveNetwork(NETWORK).networkData),
};

test("the network under test is valid", () => {
  expect(validate(hostNetwork, NETWORK)).toEqual([]);
});

describe.each(Object.keys(FORMATS))("cloud-init converts our %s", (kind) => {
  const convert = async (renderer) =>
    Object.values(await convertNetwork(FORMATS[kind], { kind, renderer, interfaces })).join("\n");

  test.each(RENDERERS.filter((renderer) => renderer !== "netplan"))("for %s", async (renderer) => {
    const text = await convert(renderer);
    const values = "192.0.2.10 2001:db8::10 2001:db8::1 198.51.100.10 198.51.100.1 10.0.0.0 192.0.2.53 lab.example";
    for (const value of [...values.split(" "), "bond0.40", "9000"]) expect(text).toContain(value);
    // Before 24.2, cloud-init loses a bond's options between network data and NetworkManager.
    if (kind === "yaml" || renderer !== "network-manager")
      expect(text).toMatch(/802\.3ad.*layer3\+4|layer3\+4.*802\.3ad/s);
  });

  test("for netplan, with each setting in its place", async () => {
    const { ethernets, bonds, vlans } = parse(await convert("netplan")).network;
    expect(ethernets).toMatchObject({
      lan: {
        match: { macaddress: interfaces.lan },
        addresses: ["192.0.2.10/24", "2001:db8::10/64"],
        routes: [{ via: "192.0.2.1" }, { via: "2001:db8::1" }],
        nameservers: { addresses: ["192.0.2.53"], search: ["lab.example"] },
      },
      left: { mtu: 9000 },
      spare: { dhcp4: true, dhcp6: true },
      eno9: {},
    });
    expect(bonds.bond0).toMatchObject({
      interfaces: ["left", "right"],
      mtu: 9000,
      parameters: {
        mode: "802.3ad",
        "lacp-rate": "fast",
        "transmit-hash-policy": "layer3+4",
        "mii-monitor-interval": 100,
      },
    });
    expect(vlans["bond0.40"]).toMatchObject({
      id: 40,
      link: "bond0",
      addresses: ["198.51.100.10/25"],
      routes: [{ to: "10.0.0.0/8", via: "198.51.100.1", metric: 50 }],
    });
  });
});

const LONG_NAMED = { enp175s0f0np0: interfaces.lan, enp175s0f1np1: interfaces.left };
const render = async (text, kind, renderer = "netplan") =>
  Object.values(await convertNetwork(text, { kind, renderer, interfaces: LONG_NAMED })).join("\n");
const onMetal = (network, renderer?) =>
  render(JSON.stringify(toConfigDrive({ network }).networkData), "network_data.json", renderer);

describe("routes and name servers beside DHCP", () => {
  const route = { to: "10.0.0.0/8", via: "192.0.2.1", metric: 50 };
  const network = {
    interfaces: [
      { mac: interfaces.lan, dhcp4: true, routes: [route], addresses: ["2001:db8::10/64"], gateway6: "2001:db8::1" },
      { mac: interfaces.left },
    ],
    bonds: [{ name: "uplink", members: [interfaces.left], mode: "802.3ad", lacpRate: "fast" }],
    vlans: [{ id: 40, link: "uplink", dhcp4: true, gateway4: "198.51.100.1" }],
    dns: NETWORK.dns,
  };
  const nameservers = { addresses: ["192.0.2.53"], search: ["lab.example"] };
  const vlan = { routes: [{ to: "0.0.0.0/0", via: "198.51.100.1" }], nameservers };

  test("reach netplan in a guest", async () => {
    expect(parse(await render(toNetworkConfig(network), "yaml")).network).toMatchObject({
      ethernets: { nic0: { match: { macaddress: interfaces.lan }, dhcp4: true, routes: [route], nameservers } },
      bonds: { uplink: { interfaces: ["nic1"], parameters: { mode: "802.3ad", "lacp-rate": "fast" } } },
      vlans: { "uplink.40": { id: 40, link: "uplink", dhcp4: true, ...vlan } },
    });
  });

  test.each(["eni", "sysconfig"])("still reach %s in a guest", async (renderer) => {
    const text = await render(toNetworkConfig(network), "yaml", renderer);
    for (const value of ["10.0.0.0", "198.51.100.1", "192.0.2.53", "lab.example", "802.3ad"])
      expect(text).toContain(value);
    expect(text).toMatch(/(gateway |IPV6_DEFAULTGW=)2001:db8::1\n/);
  });

  test("reach netplan on metal by a boot hook, under the names that cloud-init gives the links", async () => {
    const { vendorData } = toConfigDrive({ network, vendorData: { "cloud-init": "#!/bin/sh\ntrue\n" } });
    const [[theirs, hook]] = await readUserData([vendorData]);
    expect([theirs.type, hook.type]).toEqual(["text/x-shellscript", "text/cloud-boothook"]);
    expect(parse(/<<'END'\n(.*)\nEND/s.exec(hook.content)[1]).network).toEqual({
      version: 2,
      ethernets: { nic0: { routes: [route] } },
      vlans: { "bond0.40": vlan },
    });
    const { ethernets, vlans } = parse(await onMetal(network)).network;
    expect([ethernets.nic0.dhcp4, vlans["bond0.40"].dhcp4]).toEqual([true, true]);
  });

  test("need no boot hook where cloud-init drops nothing", () => {
    expect(toConfigDrive({ network: NETWORK }).vendorData).toBeUndefined();
  });
});

test("on metal, a VLAN's name fits though the system's name for its link is long", async () => {
  const network = { interfaces: [{ mac: interfaces.lan }], vlans: [{ id: 4094, link: interfaces.lan, dhcp4: true }] };
  expect(parse(await onMetal(network)).network).toMatchObject({
    ethernets: { nic0: { "set-name": "nic0", match: { macaddress: interfaces.lan } } },
    vlans: { "nic0.4094": { link: "nic0" } },
  });
});

test.each([
  ["netplan", /accept-ra: false/],
  ["eni", /accept_ra 0/],
  ["sysconfig", /IPV6INIT=yes\n(?!IPV6_AUTOCONF=yes)/],
  ["network-manager", /\[ipv6\]\nmethod=manual/],
])("on metal, slaac beside a static IPv6 address keeps router advertisements on for %s", async (renderer, off) => {
  const network = { interfaces: [{ mac: interfaces.lan, slaac: true, addresses: ["2001:db8::10/56"] }] };
  const text = await onMetal(network, renderer);
  expect(text).toContain("2001:db8::10/56");
  expect(text).not.toMatch(off);
});
