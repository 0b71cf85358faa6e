import { expect, test } from "vitest";
import { stringify } from "yaml";
import { IMAGE, mac, read, sample, warningsOf } from "./files";

test("NMState becomes the typed network, of the host and of its deployment", () => {
  const [host] = read(sample("site.yaml"), { image: IMAGE });
  expect(host.network).toEqual({
    interfaces: [
      { name: "ens1f0", mac: "52:54:00:aa:bb:91" },
      { name: "ens1f1", mac: "52:54:00:aa:bb:92" },
    ],
    bonds: [{ name: "bond0", members: ["ens1f0", "ens1f1"], mode: "802.3ad", lacpRate: "fast", mtu: 9000 }],
    vlans: [{ id: 40, link: "bond0", addresses: ["fd00:40::10/64"], gateway6: "fd00:40::1" }],
    dns: { servers: ["fd00:40::53"], search: ["tower.example"] },
  });
  expect(host.deployment).toEqual({ image: IMAGE, network: host.network, fromHostFile: ["network"] });
});

const withNmstate = (...interfaces) =>
  stringify({ hosts: [{ name: "a", bmc: { address: "h" }, networkConfig: { interfaces } }] });

test("NMState that cannot be declared whole is left out, and a lesser setting is reported", () => {
  const bridged = withNmstate({ name: "eth0" }, { name: "br0", type: "linux-bridge" });
  expect(read(bridged)[0].network).toBeUndefined();
  expect(warningsOf(bridged)).toMatch(/networkConfig is not carried over: type is linux-bridge/);
  const tuned = withNmstate({ name: "eth0", ethtool: { feature: { tso: false } } });
  expect(read(tuned)[0].network).toEqual({ interfaces: [{ name: "eth0" }] });
  expect(warningsOf(tuned)).toMatch(/not carried over: ethtool/);
});

test("bifrost's address is a network too, while the deployment keeps its network data", () => {
  const [{ network, deployment }] = read(sample("bifrost.yaml"));
  expect(network).toEqual({
    interfaces: [{ mac: "52:54:00:12:34:56", addresses: ["192.168.10.21/24"], gateway4: "192.168.10.1" }],
    dns: { servers: ["192.168.10.2"] },
  });
  expect(deployment).not.toHaveProperty("network");
});

const sheet = (gateway, vlan = "") =>
  `Name,BMC IP,MAC,IP,Netmask,Gateway,VLAN\na,10.0.0.1,${mac(1)},192.168.0.9,255.255.254.0,${gateway},${vlan}`;
const STATIC = { addresses: ["192.168.0.9/23"], gateway4: "192.168.1.1" };

test("a sheet's address is a network, unless its gateway is another network's or its VLAN may be tagged", () => {
  expect(read(sheet("192.168.1.1"))[0].network).toEqual({ interfaces: [{ mac: mac(1), ...STATIC }] });
  for (const text of [sheet("10.0.0.254"), sheet("192.168.1.1", "30")]) {
    expect(read(text)[0].network).toBeUndefined();
    expect(warningsOf(text)).toMatch(/address is not carried over/);
  }
  const [tagged] = read(sheet("192.168.1.1", "30"), { columns: { VLAN: "vlan" } });
  expect(tagged.network.vlans).toEqual([{ id: 30, link: mac(1), ...STATIC }]);
});
