import { type Bag, compact } from "../core/runtime/values";
import { netmaskOf } from "./address";
import type { HostNetwork } from "./fields";
import { bondOptions, ETHERNET_MTU, type Link, linksOf, namesOf } from "./links";
import { dnsKeys, routeKeys, type Subnet, subnetsOf } from "./subnets";

function linkData(link: Link): Bag {
  // On a node with VIFs, Ironic throws away network data in which a link has no MTU.
  const common = { id: link.name, mtu: link.mtu ?? ETHERNET_MTU };
  switch (link.kind) {
    case "ethernet":
      // `name` is cloud-init's addition to the format.
      return compact({ ...common, type: "phy", ethernet_mac_address: link.mac, name: link.settings.name });
    case "bond": {
      const options = Object.fromEntries(bondOptions(link.settings).map(([key, value]) => [`bond_${key}`, value]));
      const members = namesOf(link.members);
      return compact({ ...common, type: "bond", ethernet_mac_address: link.mac, bond_links: members, ...options });
    }
    case "vlan": {
      const vlan = compact({ ...common, type: "vlan", vlan_id: link.settings.id, vlan_link: link.parent?.name });
      // cloud-init needs this key, even where the MAC is not known.
      return { ...vlan, vlan_mac_address: link.mac ?? null };
    }
  }
}

function subnetData({ method, family, address, routes }: Subnet): Bag {
  return {
    type: method === "static" ? family : `${family}_${method}`,
    ip_address: address?.ip.toString(),
    netmask: address && netmaskOf(address),
    routes: routes.map(routeKeys),
  };
}

/** OpenStack's network_data.json. Deployments keep its fingerprint, so a change to this output asks for re-images. */
export function toNetworkData(network: HostNetwork): Bag {
  const links = linksOf(network);
  const networks = links.flatMap((link) =>
    subnetsOf(link.settings).map((subnet, index) => {
      const id = `${link.name}-${index}`;
      return compact({ id, network_id: id, link: link.name, ...subnetData(subnet), ...dnsKeys(network, index) });
    }),
  );
  const services = (network.dns?.servers ?? []).map((address) => ({ type: "dns", address }));
  return { links: links.map(linkData), networks, services };
}
