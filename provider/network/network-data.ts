import { type Bag, compact } from "../core/runtime/values";
import { netmaskOf } from "./address";
import type { HostNetwork } from "./fields";
import { bondOptions, ETHERNET_MTU, type Link, linksOf, namesOf } from "./links";
import { droppedKeys, toBootHook } from "./netplan";
import { dnsKeys, routeKeys, type Subnet, subnetsOf } from "./subnets";

function linkData(link: Link): Bag {
  // On a node with VIFs, Ironic throws away network data in which a link has no MTU.
  const common = { id: link.name, mtu: link.mtu ?? ETHERNET_MTU };
  switch (link.kind) {
    case "ethernet":
      // `name` is cloud-init's addition to the format. `match` is only for the digest: a machine gets the MAC.
      return compact({
        ...common,
        type: "phy",
        ethernet_mac_address: link.mac,
        name: link.settings.name,
        match: link.settings.match,
      });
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

/**
 * OpenStack's network_data.json. Deployments keep its digest, so a change to this output would ask for re-images.
 * Change what machines get in `toDriveNetwork`.
 */
export function toNetworkData(network: HostNetwork) {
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

/** cloud-init names bonds by their order, and a VLAN after its link. */
function nameOnMetal(link: Link): string {
  if (link.kind === "bond") return `bond${link.path[1]}`;
  return link.kind === "vlan" && link.parent ? `${nameOnMetal(link.parent)}.${link.settings.id}` : link.name;
}

/** The network data that a machine gets, and a boot hook for what cloud-init drops from it. */
export function toDriveNetwork(network: HostNetwork): { networkData: Bag; bootHook?: string } {
  const [data, links] = [toNetworkData(network), linksOf(network)];
  // The system's own name may be too long to take a VLAN's tag, and the boot hook cannot know it.
  const needsName = (link: Link) =>
    link.kind === "ethernet" &&
    (droppedKeys(network, link) || links.some((other) => other.kind === "vlan" && other.parent === link));
  const named = links.filter(needsName).map(({ name }) => name);
  // cloud-init turns router advertisements off for the type "ipv6", but not for its own type "static".
  const advertised = links.filter(({ settings }) => settings.slaac && !settings.dhcp6).map(({ name }) => name);
  const networkData = {
    ...data,
    links: data.links.map((link) => (named.includes(`${link.id}`) ? { ...link, name: link.id } : link)),
    networks: data.networks.map((one: Bag) =>
      one.type === "ipv6" && advertised.includes(`${one.link}`) ? { ...one, type: "static" } : one,
    ),
  };
  return { networkData, bootHook: toBootHook(network, nameOnMetal) };
}
