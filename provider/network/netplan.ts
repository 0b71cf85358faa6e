// From network data and from version 1 of its network config, cloud-init gives netplan only the routes and name servers
// that go with a static address. Those that go with DHCP or SLAAC must be written in netplan's own format.
import { type Bag, compact } from "../core/runtime/values";
import { formatCidr } from "./address";
import type { HostNetwork } from "./fields";
import { bondOptions, type Link, linksOf, namesOf } from "./links";
import { type Route, routesOf, subnetsOf } from "./subnets";

const SECTIONS = { ethernet: "ethernets", bond: "bonds", vlan: "vlans" };
const BOND_KEYS: Record<string, string> = {
  miimon: "mii-monitor-interval",
  lacp_rate: "lacp-rate",
  xmit_hash_policy: "transmit-hash-policy",
};

const nonEmpty = <Item>(items: Item[] | undefined) => (items?.length ? items : undefined);

const routeKeys = ({ to, via, metric }: Route) => compact({ to: formatCidr(to), via: via.toString(), metric });

function nameserversOf({ dns }: HostNetwork): Bag | undefined {
  const [addresses, search] = [nonEmpty(dns?.servers), nonEmpty(dns?.search)];
  return addresses || search ? compact({ addresses, search }) : undefined;
}

function toDocument(entries: [link: Link, id: string, keys: Bag][]): Bag {
  const sections: Record<string, Bag> = {};
  for (const [{ kind }, id, keys] of entries) sections[SECTIONS[kind]] = { ...sections[SECTIONS[kind]], [id]: keys };
  return { version: 2, ...sections };
}

/** The netplan keys of a link that cloud-init would drop, if there are any. */
export function droppedKeys(network: HostNetwork, { settings }: Link): Bag | undefined {
  const subnets = subnetsOf(settings);
  const routes = nonEmpty(subnets.flatMap(({ address, routes }) => (address ? [] : routes.map(routeKeys))));
  // A link with a static address keeps the name servers, and reaches them if it has an IPv4 gateway.
  const resolves = linksOf(network).some(({ settings }) => settings.addresses?.length && settings.gateway4);
  const isDynamic = subnets.length > 0 && subnets.every(({ address }) => !address);
  const nameservers = isDynamic && !resolves ? nameserversOf(network) : undefined;
  return routes || nameservers ? compact({ routes, nameservers }) : undefined;
}

function deviceKeys(link: Link): Bag {
  switch (link.kind) {
    case "ethernet":
      return link.mac ? { match: { macaddress: link.mac }, "set-name": link.name } : {};
    case "bond": {
      const options = bondOptions(link.settings).map(([key, value]) => [BOND_KEYS[key] ?? key, value]);
      return { interfaces: namesOf(link.members), macaddress: link.mac, parameters: Object.fromEntries(options) };
    }
    case "vlan":
      return { id: link.settings.id, link: link.parent?.name };
  }
}

/** The whole network in version 2 of cloud-init's network config, which netplan gets unchanged. */
export function toNetplan(network: HostNetwork): Bag {
  const keysOf = (link: Link) => {
    const { dhcp4, dhcp6, slaac, addresses } = link.settings;
    // For other renderers than netplan, cloud-init 22.4 turns a route to ::/0 into one to ::/64.
    const gateway6 = addresses?.some((address) => address.includes(":")) ? link.settings.gateway6 : undefined;
    const routes = routesOf(gateway6 ? { ...link.settings, gateway6: undefined } : link.settings);
    return compact({
      ...deviceKeys(link),
      mtu: link.mtu,
      dhcp4,
      dhcp6,
      "accept-ra": slaac || undefined,
      addresses: nonEmpty(addresses),
      gateway6,
      routes: nonEmpty(routes.map(routeKeys)),
      nameservers: subnetsOf(link.settings).length > 0 ? nameserversOf(network) : undefined,
    });
  };
  return toDocument(linksOf(network).map((link) => [link, link.name, keysOf(link)]));
}

/** A script for cloud-init that adds the dropped keys to netplan's config. On a system without netplan it does nothing. */
export function toBootHook(network: HostNetwork, idOf: (link: Link) => string): string | undefined {
  const entries = linksOf(network).flatMap((link): [Link, string, Bag][] => {
    const keys = droppedKeys(network, link);
    return keys ? [[link, idOf(link), keys]] : [];
  });
  if (entries.length === 0) return undefined;
  return `#cloud-boothook
#!/bin/sh
cd /etc/netplan 2>/dev/null && [ -e 50-cloud-init.yaml ] && [ ! -e 60-pulumi-baremetal.yaml ] || exit 0
(umask 077 && cat > 60-pulumi-baremetal.yaml) <<'END'
${JSON.stringify({ network: toDocument(entries) }, null, 2)}
END
netplan apply
`;
}
