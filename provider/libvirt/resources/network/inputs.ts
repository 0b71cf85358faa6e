import { z } from "zod";
import type { Values } from "../../../core/resource/contract";
import type { HarmRule } from "../../../core/schema/fields";
import { flagged, object, optional, type Rule, required } from "../../../core/schema/fields";
import { mac } from "../../../core/schema/mac";
import { fragmentOf } from "../../client/extra-xml";
import { harmfulInputs, line, objectName } from "../../client/fields";
import { canonicalIp, contains, hostname, ipAddress, parseIp, parseSubnet, subnet } from "./ip";

export const deviceName = z
  .string()
  .regex(/^[\w.-]{1,15}$/, "must be a network device's name, of at most 15 letters, digits, _ . or -");

const dhcpRange = object(
  "DhcpRange",
  { start: required(ipAddress, "The first address."), end: required(ipAddress, "The last address.") },
  ({ start, end }, complain) => {
    if (parseIp(start).value > parseIp(end).value) complain("end", "comes before start");
  },
);

const dhcpHost = object(
  "DhcpHost",
  {
    ip: required(ipAddress, "The address to hand out."),
    mac: optional(mac, "The guest's MAC address. IPv4 only."),
    hostname: optional(hostname, "The guest's host name. Without a MAC, the guest is known by this."),
  },
  ({ ip, mac, hostname }, complain) => {
    if (!mac && !hostname) complain("mac", "or hostname is required");
    if (mac && parseIp(ip).family === 6) complain("mac", "cannot identify a guest in DHCPv6; give only hostname");
  },
);

const dnsHost = object(
  "DnsHost",
  {
    ip: required(ipAddress, "The address that the names resolve to."),
    hostnames: optional(z.array(hostname).min(1), "The names."),
    hostname: optional(hostname, "One name, in place of `hostnames`."),
  },
  ({ hostname, hostnames }, complain) => {
    if (!hostname && !hostnames) complain("hostnames", "is required");
  },
);

/** libvirt keeps one entry for each address. */
export function groupByAddress(hosts: z.output<typeof dnsHost>[]) {
  const names = new Map<string, string[]>();
  for (const { ip, hostname, hostnames = [] } of hosts) {
    names.set(ip, [...new Set([...(names.get(ip) ?? []), ...(hostname ? [hostname] : []), ...hostnames])]);
  }
  return [...names].map(([ip, hostnames]) => ({ ip, hostnames }));
}

const RESTARTS: HarmRule[] = [{ may: ["restart"], when: { policy: "restartOnChange", allows: true } }];

export const networkInputs = {
  name: required(objectName, "The network's name.", { replaces: true }),
  mode: optional(
    flagged(z.enum(["nat", "route", "isolated", "open", "bridge", "none"]), {
      canonical: (mode) => (mode === "none" ? "isolated" : mode),
    }),
    'How guests reach the outside: "nat" (the default for a new network), "route", "open" (routed, with no firewall rules), "isolated" (not at all; also spelt "none"), or "bridge" (through a bridge that the host already has).',
    { harm: RESTARTS },
  ),
  cidrs: optional(
    z.array(subnet),
    'IPv4 and IPv6 subnets, such as "10.0.0.0/24". The host takes the first address, or the one written.',
    { harm: RESTARTS },
  ),
  bridge: optional(deviceName, 'The bridge device. libvirt chooses one, except in mode "bridge".', { harm: RESTARTS }),
  openvswitch: optional(z.boolean(), 'In mode "bridge", whether `bridge` is an Open vSwitch bridge.', {
    default: false,
    harm: RESTARTS,
  }),
  forwardDevice: optional(
    deviceName,
    'In modes "nat" and "route", the only host device through which traffic may leave. In mode "bridge", a device to share through macvtap, in place of `bridge`.',
    { harm: RESTARTS },
  ),
  natIpv6: optional(
    z.boolean(),
    'In mode "nat", whether IPv6 is masqueraded too, rather than routed. It is turned on for a network that gains a private IPv6 subnet (fc00::/7).',
    { harm: RESTARTS },
  ),
  mtu: optional(z.int().min(68).max(65535), "The bridge's MTU.", { harm: RESTARTS }),
  dhcp: optional(
    z.boolean(),
    "Whether addresses are handed out from a range, in the first subnet of each family. True for a new network.",
  ),
  dhcpRanges: optional(z.array(dhcpRange), "The ranges to hand out. Defaults to the rest of the subnet."),
  dhcpHosts: optional(z.array(dhcpHost), "Fixed addresses. Entries that others add are left alone.", {
    key: ({ ip }) => ip,
  }),
  dnsDomain: optional(hostname, "The DNS domain of its guests.", { harm: RESTARTS }),
  dnsHosts: optional(z.array(dnsHost), "Names that its DNS server resolves. Entries that others add are left alone.", {
    key: ({ ip }) => ip,
    canonical: groupByAddress,
  }),
  dnsmasqOptions: optional(z.array(line), 'Lines for dnsmasq\'s configuration, such as "address=/apps.lab/10.0.0.5".', {
    harm: RESTARTS,
  }),
  autostart: optional(z.boolean(), "Whether the network starts with the host. True for a new network."),
  extraXml: optional(
    fragmentOf("network"),
    "XML to merge into the definition, such as `<route>` or `<dns><forwarder>`.",
    { harm: RESTARTS },
  ),
  restartOnChange: optional(
    z.boolean(),
    "Whether to restart the network for an edit that needs it, even though that cuts its running guests off until they restart.",
    { local: true, default: false },
  ),
};

/** The inputs that only a restart applies. */
export const COLD = harmfulInputs(networkInputs);

export type NetworkInputs = Values<typeof networkInputs>;

export const checkNetwork: Rule<typeof networkInputs> = (inputs, complain) => {
  const { mode, cidrs, dhcpRanges = [], dhcpHosts = [] } = inputs;
  if (mode === "bridge") {
    if (!inputs.bridge && !inputs.forwardDevice)
      complain("bridge", 'is required in mode "bridge", or else forwardDevice');
    for (const key of ["cidrs", "dhcpRanges", "dhcpHosts", "dnsDomain", "dnsHosts", "dnsmasqOptions", "mtu"] as const) {
      if (String(inputs[key] ?? "") !== "") {
        complain(key, 'cannot be set in mode "bridge", where libvirt runs no services');
      }
    }
  }
  if (inputs.openvswitch && (mode !== "bridge" || !inputs.bridge))
    complain("openvswitch", 'needs mode "bridge" and a bridge');
  if (inputs.natIpv6 && mode && mode !== "nat") complain("natIpv6", 'needs mode "nat"');
  if (inputs.dhcp === false && dhcpRanges.length > 0) complain("dhcpRanges", "cannot be given while dhcp is false");
  if (inputs.dhcp === true && inputs.dhcpRanges?.length === 0) {
    complain("dhcpRanges", "must not be empty while dhcp is true");
  }

  const subnets = cidrs?.map(parseSubnet);
  subnets?.forEach(({ family, first, last }, index) => {
    const clash = subnets.findIndex((other) => other.family === family && other.first <= last && first <= other.last);
    if (clash < index) complain(["cidrs", index], `overlaps ${cidrs?.[clash]}`);
  });
  const inside = (path: (string | number)[], ...addresses: string[]) => {
    if (subnets?.some((one) => addresses.every((address) => contains(one, address))) !== false) return;
    complain(path, `is outside the network's subnets (${cidrs?.join(", ")})`);
  };
  for (const [index, { start, end }] of dhcpRanges.entries()) inside(["dhcpRanges", index], start, end);
  for (const [index, { ip }] of dhcpHosts.entries()) {
    inside(["dhcpHosts", index, "ip"], ip);
    if (dhcpHosts.findIndex((other) => canonicalIp(other.ip) === canonicalIp(ip)) < index) {
      complain(["dhcpHosts", index, "ip"], "is listed twice");
    }
  }
};
