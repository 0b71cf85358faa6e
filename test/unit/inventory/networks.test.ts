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
  expect(host.deployment).toEqual({ image: IMAGE, network: host.network });
});

const withNmstate = (...interfaces) =>
  stringify({ hosts: [{ name: "a", bmc: { address: "h" }, networkConfig: { interfaces } }] });

test("a setting of NMState that only tunes a link is reported", () => {
  const tuned = withNmstate({ name: "eth0", ethtool: { feature: { tso: false } } });
  expect(read(tuned)[0].network).toEqual({ interfaces: [{ name: "eth0" }] });
  expect(warningsOf(tuned)).toMatch(/not carried over: ethtool/);
});

test("bifrost's address is a network too", () => {
  const [{ network, deployment }] = read(sample("bifrost.yaml"));
  expect(network).toEqual({
    interfaces: [{ mac: "52:54:00:12:34:56", addresses: ["192.168.10.21/24"], gateway4: "192.168.10.1" }],
    dns: { servers: ["192.168.10.2"] },
  });
  expect([deployment.network, deployment.networkData]).toEqual([network, undefined]);
});

const sheet = (gateway, vlan = "") =>
  `Name,BMC IP,MAC,IP,Netmask,Gateway,VLAN\na,10.0.0.1,${mac(1)},192.168.0.9,255.255.254.0,${gateway},${vlan}`;
const STATIC = { addresses: ["192.168.0.9/23"], gateway4: "192.168.1.1" };

test("a sheet's address is a network, on a VLAN if that is mapped", () => {
  expect(read(sheet("192.168.1.1"))[0].network).toEqual({ interfaces: [{ mac: mac(1), ...STATIC }] });
  const [tagged] = read(sheet("192.168.1.1", "30"), { columns: { VLAN: "vlan" } });
  expect(tagged.network.vlans).toEqual([{ id: 30, link: mac(1), ...STATIC }]);
});

test("an address with no MAC goes on the NIC that has a link, which an inspection finds", () => {
  const match = { carrier: true };
  const [plain] = read(sheet("192.168.1.1").replace(mac(1), ""), { image: IMAGE });
  expect([plain.deployment.network, plain.node.inspect]).toEqual([{ interfaces: [{ match, ...STATIC }] }, true]);
  const [tagged] = read(sheet("192.168.1.1", "30").replace(mac(1), ""), { columns: { VLAN: "vlan" } });
  expect(tagged.network).toEqual({
    interfaces: [{ match, name: "nic0" }],
    vlans: [{ id: 30, link: "nic0", ...STATIC }],
  });
  const [running] = read("a: {driver: ipmi, provision_state: active, ipv4_address: 192.168.0.9}");
  expect([running.network.interfaces[0].match, running.node.inspect]).toEqual([match, undefined]);
  expect(read(sheet("192.168.1.1"))[0].node.inspect).toBeUndefined();
});
