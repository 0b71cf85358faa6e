import { z } from "zod";
import { flagged, object, optional, parsedBy, required } from "../core/schema/fields";
import { mac } from "../core/schema/mac";
import { formatCidr, parseDestination, parseHostAddress, parseIp } from "./address";

const spelt = (canonical: (text: string) => string) => flagged(parsedBy(canonical), { canonical });
const ip = spelt((text) => parseIp(text).toString());
const hostAddress = spelt((text) => formatCidr(parseHostAddress(text)));
const destination = spelt((text) => formatCidr(parseDestination(text)));

// Linux's limit. cloud-init writes the name into its files unquoted.
const linkName = z
  .string()
  .regex(/^\w[\w.-]{0,14}$/, "must be at most 15 letters, digits, dots, dashes or underscores");
const domainName = z.string().regex(/^[\w-]+(\.[\w-]+)*\.?$/, "must be a domain name");

const route = object("HostRoute", {
  to: required(destination, 'The network to reach, such as "10.0.0.0/8".'),
  via: required(ip, "The router."),
  metric: optional(z.int().min(0), "Of two routes to one network, the lower metric is used."),
});

const addressing = {
  dhcp4: optional(z.boolean(), "Whether to get an IPv4 address by DHCP."),
  dhcp6: optional(z.boolean(), "Whether to get an IPv6 address by DHCPv6."),
  slaac: optional(z.boolean(), "Whether to make an IPv6 address from router advertisements."),
  addresses: optional(z.array(hostAddress), 'Static IPv4 and IPv6 addresses, such as "192.0.2.10/24".'),
  gateway4: optional(ip, "The default IPv4 router."),
  gateway6: optional(ip, "The default IPv6 router."),
  routes: optional(z.array(route), "Further routes."),
  mtu: optional(
    z.int().min(68).max(65535),
    "The largest packet, in bytes. A bond, its members and its VLANs share one unless each gives its own.",
  ),
};

const nicRule = object(
  "NicRule",
  {
    carrier: optional(z.boolean(), "If true, matches a NIC that has a link."),
    fastest: optional(z.boolean(), "If true, matches the fastest NIC that has a link."),
    switchName: optional(z.string(), "Matches a NIC that is wired to this switch, according to LLDP."),
    switchPort: optional(
      z.string(),
      'Matches a NIC that is wired to this switch port, such as "Ethernet7", according to LLDP.',
    ),
  },
  (rule, complain) => {
    if (!Object.values(rule).some(Boolean)) complain([], "needs carrier, fastest, switchName or switchPort");
  },
);

const ethernet = object("HostInterface", {
  mac: optional(mac, "The MAC address by which the interface is found."),
  match: optional(nicRule, "On metal, finds the interface in the node's inventory, in place of `mac`."),
  name: optional(
    linkName,
    "The name to give the interface. Without `mac`, the name that the operating system gives it.",
  ),
  ...addressing,
});

export const BOND_MODES = [
  "balance-rr",
  "active-backup",
  "balance-xor",
  "broadcast",
  "802.3ad",
  "balance-tlb",
  "balance-alb",
] as const;

const bond = object("HostBond", {
  name: required(linkName, "The bond's name. On metal, cloud-init calls bonds bond0, bond1 and so on, in their order."),
  members: required(z.array(z.string()).min(1, "must not be empty"), "The names or MACs of some of `interfaces`."),
  mode: optional(z.enum(BOND_MODES), "How the members share the traffic.", { default: "active-backup" }),
  miimon: optional(z.int().min(0), "How often the members' links are checked, in milliseconds.", { default: 100 }),
  lacpRate: optional(z.enum(["slow", "fast"]), "How often the switch is asked for LACP packets, in mode 802.3ad."),
  hashPolicy: optional(
    z.enum(["layer2", "layer2+3", "layer3+4", "encap2+3", "encap3+4"]),
    "What picks the member that sends a packet.",
  ),
  ...addressing,
});

const vlan = object("HostVlan", {
  id: required(z.int().min(1).max(4094), "The VLAN's tag."),
  link: required(z.string(), "The name or MAC of the interface or bond that carries the VLAN."),
  ...addressing,
});

const dns = object("HostDns", {
  servers: optional(z.array(ip), "Name servers."),
  search: optional(z.array(domainName), "Domains to search."),
});

export const networkFields = {
  interfaces: required(
    z.array(ethernet).min(1, "must not be empty"),
    "Ethernet interfaces, including the members of bonds.",
  ),
  bonds: optional(z.array(bond), "Bonds of interfaces."),
  vlans: optional(z.array(vlan), "Tagged VLANs."),
  dns: optional(dns, "Name resolution."),
};

export type Addressing = z.output<z.ZodObject<typeof addressing>>;
export type Ethernet = z.output<typeof ethernet>;
export type Bond = z.output<typeof bond>;
export type Vlan = z.output<typeof vlan>;
export type HostNetwork = z.output<z.ZodObject<typeof networkFields>>;
