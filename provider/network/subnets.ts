import { compact } from "../core/runtime/values";
import { type Cidr, contains, type Family, type Ip, netmaskOf, parseCidr, parseIp } from "./address";
import type { Addressing, HostNetwork } from "./fields";

export interface Route {
  to: Cidr;
  via: Ip;
  metric?: number;
  /** Where the router is declared, within its link. */
  path: (string | number)[];
}

/** One way in which a link gets an address. Both output formats hang routes and DNS on these. */
export interface Subnet {
  method: "static" | "dhcp" | "slaac";
  family: Family;
  address?: Cidr;
  routes: Route[];
}

/** With the gateways, as default routes. */
export function routesOf({ gateway4, gateway6, routes = [] }: Addressing): Route[] {
  const declared = [
    ...(gateway4 ? [{ to: "0.0.0.0/0", via: gateway4, path: ["gateway4"] }] : []),
    ...(gateway6 ? [{ to: "::/0", via: gateway6, path: ["gateway6"] }] : []),
    ...routes.map((route, index) => ({ ...route, path: ["routes", index, "via"] })),
  ];
  return declared.map((route) => ({ ...route, to: parseCidr(route.to), via: parseIp(route.via) }));
}

/** The subnet from which a router is reached. What DHCP will give is not known, so any router may be on that. */
export function subnetTowards(router: Ip, subnets: Subnet[]): Subnet | undefined {
  const isLinkLocal = router.kind() === "ipv6" && router.range() === "linkLocal";
  return (
    subnets.find(({ address }) => address && contains(address, router)) ??
    subnets.find(({ address, family }) => family === router.kind() && (!address || isLinkLocal))
  );
}

export function subnetsOf(settings: Addressing): Subnet[] {
  const subnets = (settings.addresses ?? [])
    .map(parseCidr)
    .map((address): Subnet => ({ method: "static", family: address.ip.kind(), address, routes: [] }));
  if (settings.dhcp4) subnets.push({ method: "dhcp", family: "ipv4", routes: [] });
  if (settings.dhcp6) subnets.push({ method: "dhcp", family: "ipv6", routes: [] });
  if (settings.slaac) subnets.push({ method: "slaac", family: "ipv6", routes: [] });
  for (const route of routesOf(settings)) subnetTowards(route.via, subnets)?.routes.push(route);
  return subnets;
}

/** A route as both formats write it. */
export const routeKeys = ({ to, via, metric }: Route) =>
  compact({ network: to.ip.toString(), netmask: netmaskOf(to), gateway: via.toString(), metric });

/** Each link's first subnet carries DNS too, since some of cloud-init's renderers drop the machine-wide setting. */
export function dnsKeys({ dns }: HostNetwork, subnetIndex: number) {
  const listed = (items?: string[]) => (subnetIndex === 0 && items?.length ? items : undefined);
  return { dns_nameservers: listed(dns?.servers), dns_search: listed(dns?.search) };
}

/** The first static address, without its prefix length. */
export function firstAddress({ interfaces, bonds = [], vlans = [] }: HostNetwork): string | undefined {
  const links: Addressing[] = [...interfaces, ...bonds, ...vlans];
  return links.flatMap(({ addresses = [] }) => addresses)[0]?.split("/")[0];
}
