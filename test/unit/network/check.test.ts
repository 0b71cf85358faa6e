import fc from "fast-check";
import { expect, test } from "vitest";
import { describeFailures, validate } from "../../../provider/core/schema/validate";
import { firstAddress, hostNetwork, toNetworkConfig, toNetworkData } from "../../../provider/network";

const [A, B] = ["52:54:00:00:00:0a", "52:54:00:00:00:0b"];
const one = (settings) => ({ interfaces: [{ mac: A, ...settings }] });
const at = (address, more = {}) => one({ addresses: [address], ...more });
const bonded = (bond, more = {}) => ({
  interfaces: [{ mac: A }, { mac: B, name: "eth1" }],
  bonds: [{ name: "bond0", members: [A, "eth1"], ...bond }],
  ...more,
});
const faults = (network) => describeFailures(validate(hostNetwork, network));

test.each([
  [at("192.0.2.300/24"), /addresses\[0\]: .*is not an address/],
  [at("192.0.2.010/24"), /addresses\[0\]: .*is not an address/],
  [at("192.0.2.10"), /needs a prefix length, as in 192.0.2.10\/24/],
  [at("192.0.2.10/33"), /longer than 32 bits/],
  [at("192.0.2.0/24"), /the address of the network itself/],
  [at("192.0.2.255/24"), /broadcast address/],
  [at("ff02::5/64"), /reserved address/],
  [at("192.0.2.10/24", { gateway4: "192.0.3.1" }), /gateway4: 192.0.3.1 is outside 192.0.2.10\/24/],
  [at("192.0.2.10/24", { gateway4: "192.0.2.10" }), /the machine's own address/],
  [at("192.0.2.10/24", { gateway4: "192.0.2.255" }), /gateway4: .*broadcast/],
  [at("192.0.2.10/24", { gateway4: "2001:db8::1" }), /gateway4: must be an IPv4 address/],
  [at("192.0.2.10/24", { gateway6: "2001:db8::1" }), /needs an IPv6 address or DHCP/],
  [at("192.0.2.10/24", { routes: [{ to: "10.0.0.1/8", via: "192.0.2.1" }] }), /did you mean 10.0.0.0\/8/],
  [at("2001:db8::10/64", { mtu: 1000 }), /mtu: must be at least 1280/],
  [one({ name: "eth0\nup reboot" }), /name: must be at most 15/],
  [{ ...one({}), dns: { servers: ["dns.example"], search: ["a b"] } }, /not an IP address.*must be a domain name/s],
  [{ interfaces: [] }, /must not be empty/],
  [{ interfaces: [{ dhcp4: true }] }, /needs a mac/],
  [{ interfaces: [{ mac: A }, { mac: A.toUpperCase() }] }, /the MAC .* is used twice/],
  [one({ addresses: ["2001:db8::1/64", "2001:DB8:0::1/48"] }), /the address 2001:db8::1 is used twice/],
  [bonded({ members: [A, "eth9"] }), /members\[1\]: "eth9" is not the name or MAC of one of interfaces/],
  [bonded({ members: [B, "eth1"] }), /is already in bond0/],
  [bonded({ name: "eth1" }), /the name eth1 is used twice/],
  [bonded({ lacpRate: "fast" }), /needs mode "802.3ad"/],
  [{ ...one({ dhcp4: true }), bonds: [{ name: "b", members: [A] }] }, /give that to the bond/],
  [bonded({}, { vlans: [{ id: 5, link: "eth1" }] }), /put the VLAN on the bond/],
  [bonded({}, { vlans: [{ id: 5, link: "bond1" }] }), /link: "bond1" is not/],
  [bonded({}, { vlans: [{ id: 4095, link: "bond0" }] }), /vlans\[0\].id/],
  [bonded({}, { vlans: [{ id: 5, link: "bond0", mtu: 9000 }] }), /is above the 1500 of bond0/],
])("%j is refused", (network, message) => {
  expect(faults(network)).toMatch(message);
});

test.each([
  at("192.0.2.0/31", { gateway4: "192.0.2.1" }),
  at("2001:db8::10/64", { gateway6: "fe80::1" }),
  one({ dhcp4: true, routes: [{ to: "10.0.0.0/8", via: "192.0.2.1" }] }),
  bonded({ mtu: 9000 }, { vlans: [{ id: 5, link: "bond0", mtu: 9000, dhcp6: true }] }),
])("%j is accepted", (network) => {
  expect(validate(hostNetwork, network)).toEqual([]);
});

test("network data keeps its form, since deployments hold its fingerprint", () => {
  expect(
    toNetworkData({ ...at("192.0.2.10/24", { gateway4: "192.0.2.1" }), dns: { servers: ["192.0.2.53"] } }),
  ).toEqual({
    links: [{ id: "nic0", type: "phy", ethernet_mac_address: A, mtu: 1500 }],
    networks: [
      {
        id: "nic0-0",
        network_id: "nic0-0",
        link: "nic0",
        type: "ipv4",
        ip_address: "192.0.2.10",
        netmask: "255.255.255.0",
        routes: [{ network: "0.0.0.0", netmask: "0.0.0.0", gateway: "192.0.2.1" }],
        dns_nameservers: ["192.0.2.53"],
      },
    ],
    services: [{ type: "dns", address: "192.0.2.53" }],
  });
});

test("the spelling of a MAC or an address changes neither format", () => {
  const plain = at("2001:db8::10/64", { gateway6: "fe80::1" });
  const loud = at("2001:0DB8:0:0::10/64", { gateway6: "FE80::0001", mac: "5254.0000.000A" });
  for (const write of [toNetworkData, toNetworkConfig]) expect(write(loud)).toEqual(write(plain));
});

test("a gateway is accepted exactly if it is another host of the subnet, and then both formats have it", () => {
  const host = fc.integer({ min: 0, max: 255 });
  fc.assert(
    fc.property(host, host, fc.integer({ min: 24, max: 30 }), (own, router, prefix) => {
      const size = 2 ** (32 - prefix);
      const isHost = (last) => ![0, size - 1].includes(last % size);
      const isNeighbour = own !== router && Math.floor(own / size) === Math.floor(router / size);
      const network = at(`10.1.2.${own}/${prefix}`, { gateway4: `10.1.2.${router}` });
      const isValid = validate(hostNetwork, network).length === 0;
      expect(isValid).toBe(isHost(own) && isHost(router) && isNeighbour);
      if (!isValid) return;
      expect(firstAddress(network)).toBe(`10.1.2.${own}`);
      for (const text of [toNetworkConfig(network), JSON.stringify(toNetworkData(network))])
        expect(text).toContain(`"10.1.2.${router}"`);
    }),
    { seed: 1, numRuns: 500 },
  );
});
