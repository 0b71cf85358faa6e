import { hasUnknown } from "../core/runtime/values";
import type { Rule } from "../core/schema/fields";
import { formatCidr, whyNoHost } from "./address";
import type { networkFields } from "./fields";
import { ETHERNET_MTU, type Link, linksOf } from "./links";
import { routesOf, subnetsOf, subnetTowards } from "./subnets";

type Complain = (path: (string | number)[], message: string) => void;

const LEAST_IPV6_MTU = 1280;

function checkRoutes({ settings }: Link, complain: Complain): void {
  const subnets = subnetsOf(settings);
  for (const { to, via, path } of routesOf(settings)) {
    const family = to.ip.kind() === "ipv4" ? "IPv4" : "IPv6";
    const subnet = subnetTowards(via, subnets);
    const own = subnets.flatMap(({ address }) => (address?.ip.kind() === via.kind() ? address : []));
    if (via.kind() !== to.ip.kind()) complain(path, `must be an ${family} address`);
    else if (own.some(({ ip }) => ip.toString() === via.toString()))
      complain(path, `${via} is the machine's own address`);
    else if (!subnet) {
      const reason =
        own.length > 0
          ? `is outside ${own.map(formatCidr).join(" and ")}`
          : `needs an ${family} address or DHCP beside it`;
      complain(path, `${via} ${reason}`);
    } else {
      const fault = whyNoHost({ ip: via, prefix: subnet.address?.prefix ?? 32 });
      if (fault) complain(path, `${via} ${fault}`);
    }
  }
  if ((settings.mtu ?? ETHERNET_MTU) < LEAST_IPV6_MTU && subnets.some(({ family }) => family === "ipv6")) {
    complain(["mtu"], `must be at least ${LEAST_IPV6_MTU} for IPv6`);
  }
}

function checkStacking(link: Link, bondOf: Map<Link, Link>, complain: Complain): void {
  if (link.kind === "ethernet") {
    const { mac, match, name } = link.settings;
    if (!mac && !match && !name) complain([], "needs a mac, or the name that the system gives it");
    if (mac && match) complain(["match"], "cannot go with mac");
  } else if (link.kind === "bond") {
    link.members.forEach((member, index) => {
      const fail = (reason: string) => complain(["members", index], `"${link.settings.members[index]}" ${reason}`);
      if (!member) fail("is not the name or MAC of one of interfaces");
      else if (bondOf.has(member)) fail(`is already in ${bondOf.get(member)?.name}`);
      else if (subnetsOf(member.settings).length > 0) fail("has an address or DHCP; give that to the bond");
      else bondOf.set(member, link);
    });
    if (link.settings.lacpRate && link.settings.mode !== "802.3ad") complain(["lacpRate"], 'needs mode "802.3ad"');
  } else {
    const { parent, settings, name } = link;
    const limit = parent?.mtu ?? ETHERNET_MTU;
    if (!parent) complain(["link"], `"${settings.link}" is not the name or MAC of one of interfaces or bonds`);
    else if (bondOf.has(parent)) complain(["link"], `is in ${bondOf.get(parent)?.name}; put the VLAN on the bond`);
    else if (name.length > 15) complain(["link"], `makes the name ${name}, which is longer than Linux's 15 characters`);
    else if ((settings.mtu ?? 0) > limit) complain(["mtu"], `is above the ${limit} of ${parent.name}`);
  }
}

export const checkNetwork: Rule<typeof networkFields> = (network, complainAt) => {
  if (hasUnknown(network)) return;
  const seen = new Set<string>();
  const bondOf = new Map<Link, Link>();
  for (const link of linksOf(network)) {
    const complain: Complain = (path, message) => complainAt([...link.path, ...path], message);
    const once = (what: string, ...path: (string | number)[]) =>
      seen.has(what) ? complain(path, `${what} is used twice`) : seen.add(what);
    once(`the name ${link.name}`);
    if (link.kind === "ethernet" && link.mac) once(`the MAC ${link.mac}`, "mac");
    subnetsOf(link.settings).forEach(({ address }, index) => {
      if (address && address.ip.range() !== "linkLocal") once(`the address ${address.ip}`, "addresses", index);
    });
    checkStacking(link, bondOf, complain);
    checkRoutes(link, complain);
  }
};
