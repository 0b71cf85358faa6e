import { type Bag, compact } from "../core/runtime/values";
import { formatCidr } from "./address";
import type { HostNetwork } from "./fields";
import { bondOptions, type Link, linksOf, namesOf } from "./links";
import { droppedKeys, toNetplan } from "./netplan";
import { dnsKeys, routeKeys, type Subnet, subnetsOf } from "./subnets";

const SUBNET_TYPES = {
  ipv4: { static: "static", dhcp: "dhcp4", slaac: undefined },
  ipv6: { static: "static6", dhcp: "dhcp6", slaac: "ipv6_slaac" },
};

function linkConfig(link: Link): Bag {
  switch (link.kind) {
    case "ethernet":
      return { type: "physical", mac_address: link.mac };
    case "bond": {
      const options = bondOptions(link.settings).map(([key, value]) => [`bond-${key.replaceAll("_", "-")}`, value]);
      const params = Object.fromEntries(options);
      return { type: "bond", mac_address: link.mac, bond_interfaces: namesOf(link.members), params };
    }
    case "vlan":
      return { type: "vlan", vlan_id: link.settings.id, vlan_link: link.parent?.name };
  }
}

function subnetConfig({ method, family, address, routes }: Subnet): Bag {
  return {
    type: SUBNET_TYPES[family][method],
    address: address && formatCidr(address),
    routes: routes.length > 0 ? routes.map(routeKeys) : undefined,
  };
}

function toVersion1(network: HostNetwork): Bag {
  const config: Bag[] = linksOf(network).map((link) => {
    const subnets = subnetsOf(link.settings).map((subnet, index) =>
      compact({ ...subnetConfig(subnet), ...dnsKeys(network, index) }),
    );
    return compact({ name: link.name, ...linkConfig(link), mtu: link.mtu, subnets });
  });
  const { servers = [], search = [] } = network.dns ?? {};
  if (servers.length + search.length > 0) config.push({ type: "nameserver", address: servers, search });
  return { version: 1, config };
}

/**
 * cloud-init's `network-config`. Its renderers take version 1 best, so version 2 is only for what netplan would lose.
 * It is written as JSON, in which YAML 1.1 cannot take a MAC for a number.
 */
export function toNetworkConfig(network: HostNetwork): string {
  const needsNetplan = linksOf(network).some((link) => droppedKeys(network, link));
  return `${JSON.stringify(needsNetplan ? toNetplan(network) : toVersion1(network), null, 2)}\n`;
}
