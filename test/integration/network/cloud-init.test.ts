import { describe, expect, test } from "vitest";
import { parse } from "yaml";
import { validate } from "../../../provider/core/schema/validate";
import { hostNetwork, toNetworkConfig, toNetworkData } from "../../../provider/network";
import { convertNetwork, RENDERERS } from "../../../tools/lab/cloud-init";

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

const FORMATS = { yaml: toNetworkConfig(NETWORK), "network_data.json": JSON.stringify(toNetworkData(NETWORK)) };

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
