// A network's XML as inputs, and inputs as edits to its XML.
import { isDeepStrictEqual } from "node:util";
import type { Change } from "../../../core/resource/contract";
import { Refusal } from "../../../core/runtime/errors";
import { compact } from "../../../core/runtime/values";
import { tryMac } from "../../../core/schema/mac";
import { goal } from "../../client/fields";
import { Xml } from "../../client/xml";
import { groupByAddress, type NetworkInputs, networkInputs } from "./inputs";
import { canonicalIp, contains, defaultRange, formatIp, formatSubnet, parseIp, parseSubnet, type Subnet } from "./ip";

const DNSMASQ = "http://libvirt.org/schemas/network/dnsmasq/1.0";

type Edit = Pick<Change<NetworkInputs, unknown>, "inputs" | "written" | "kind">;
export type DhcpHost = NonNullable<NetworkInputs["dhcpHosts"]>[number];

/** The subnet of an `<ip>` element, unless it is too small to hold a guest. */
export function subnetOf(ip: Xml): Subnet | undefined {
  const netmask = ip.get("@netmask");
  const bits = netmask && parseIp(netmask).value.toString(2).replaceAll("0", "").length;
  try {
    return parseSubnet(
      `${ip.get("@address")}/${ip.get("@prefix") ?? bits ?? (ip.get("@family") === "ipv6" ? 64 : 24)}`,
    );
  } catch {
    return undefined;
  }
}

/** The `<ip>` element whose subnet holds the address. */
export function ipElementFor(network: Xml, address: string): Xml | undefined {
  return network.all("ip").find((ip) => {
    const subnet = subnetOf(ip);
    return subnet && contains(subnet, address);
  });
}

export function requireIpElement(network: Xml, address: string): Xml {
  const ip = ipElementFor(network, address);
  if (ip) return ip;
  const subnets = readNetwork(network).cidrs.join(", ") || "it has none";
  throw new Refusal(
    `The address ${address} is outside the subnets of network ${network.get("name")} (${subnets}). Correct the address, or the network's \`cidrs\`.`,
  );
}

export const addressOf = (entry: Xml) => canonicalIp(entry.get("@ip") ?? entry.get("@start") ?? "");

export const readDhcpHost = (host: Xml): DhcpHost =>
  compact({ ip: addressOf(host), mac: tryMac(host.get("@mac") ?? ""), hostname: host.get("@name") });

export const dhcpHostXml = ({ ip, mac, hostname }: DhcpHost) => Xml.of("host", { mac, name: hostname, ip });

const dnsmasqOptionsOf = (network: Xml) => network.children.find(({ namespace }) => namespace === DNSMASQ);

type Settings = ReturnType<typeof readNetwork>;

export function readNetwork(network: Xml) {
  const forward = network.find("forward");
  const ranges = network.all("ip/dhcp/range");
  return {
    mode: networkInputs.mode.safeParse(forward ? (forward.get("@mode") ?? "nat") : "isolated").data,
    cidrs: network
      .all("ip")
      .flatMap((ip) => subnetOf(ip) ?? [])
      .map(formatSubnet),
    bridge: network.get("bridge@name"),
    openvswitch: network.get("virtualport@type") === "openvswitch",
    forwardDevice: forward?.get("@dev"),
    natIpv6: forward?.get("nat@ipv6") === "yes",
    mtu: network.number("mtu@size"),
    dhcp: ranges.length > 0,
    dhcpRanges: ranges.map((range) => ({ start: addressOf(range), end: canonicalIp(range.get("@end") ?? "") })),
    dhcpHosts: network.all("ip/dhcp/host").map(readDhcpHost),
    dnsDomain: network.get("domain@name"),
    dnsHosts: network
      .all("dns/host")
      .map((host) => ({ ip: addressOf(host), hostnames: host.all("hostname").map(({ text }) => text) })),
    dnsmasqOptions: dnsmasqOptionsOf(network)?.children.map((option) => option.get("@value") ?? "") ?? [],
  };
}

/** Makes the definition match what is declared, and touches nothing that already does. */
export function editNetwork(network: Xml, edit: Edit): void {
  const before = readNetwork(network);
  function set<Key extends keyof typeof before, Fallback>(
    key: Key,
    fallback: Fallback,
    write: (value: NonNullable<NetworkInputs[Key]> | Fallback) => unknown,
  ) {
    const wanted = goal(edit, key, fallback);
    if (wanted !== undefined && !isDeepStrictEqual(wanted ?? undefined, readNetwork(network)[key])) write(wanted);
  }

  set("mode", "nat", (mode) => {
    // The host's own bridge is not one that libvirt may create, and the other way round.
    if ([mode, before.mode].includes("bridge"))
      network.drop("bridge", "mac", "ip", "dns", "domain", "mtu", "virtualport");
    network.drop("forward");
    if (mode !== "isolated") network.ensure("forward").set({ mode });
  });
  set("bridge", undefined, (name) => network.ensure("bridge").set({ name }));
  const { inputs, written } = edit;
  if (inputs.mode === "bridge" && written.bridge && !inputs.bridge) network.drop("bridge");
  set("openvswitch", false, (present) => {
    network.drop("virtualport");
    if (present) network.ensure("virtualport").set({ type: "openvswitch" });
  });
  set("forwardDevice", null, (dev) =>
    network
      .drop("forward/interface")
      .find("forward")
      ?.set({ dev: dev ?? undefined }),
  );
  set("mtu", null, (size) => (size ? network.ensure("mtu").set({ size }) : network.drop("mtu")));
  set("dnsDomain", null, (name) =>
    name ? network.ensure("domain").set({ name, localOnly: "yes" }) : network.drop("domain"),
  );
  set("dnsmasqOptions", [], (lines) => {
    dnsmasqOptionsOf(network)?.remove();
    const options = lines.map((value) => Xml.namespaced(DNSMASQ, "dnsmasq:option").set({ value }));
    if (options.length > 0) network.append(Xml.namespaced(DNSMASQ, "dnsmasq:options", ...options));
  });
  set("cidrs", [], (cidrs) => setSubnets(network, cidrs));
  setNatIpv6(network, edit, before);

  const moved = !isDeepStrictEqual(before.cidrs, readNetwork(network).cidrs);
  const wantsDhcp = goal(edit, "dhcp", true) ?? (before.dhcp || before.cidrs.length === 0);
  if (edit.inputs.dhcpRanges) setRanges(network, edit.inputs.dhcpRanges);
  else if (!wantsDhcp || edit.written.dhcpRanges) network.drop("ip/dhcp/range");
  if (!edit.inputs.dhcpRanges && wantsDhcp && (moved || !readNetwork(network).dhcp)) addDefaultRanges(network);
  setHosts(network, edit);
}

/** Whether it does NAT and has an IPv6 subnet to which no router on the way would send replies. */
export const needsNatIpv6 = ({ mode, cidrs }: Pick<Settings, "mode" | "cidrs">) =>
  mode === "nat" && cidrs.some((cidr) => /^f[cd][\da-f]{2}:/.test(cidr));

function setNatIpv6(network: Xml, edit: Edit, before: Settings): void {
  const now = readNetwork(network);
  const gained = needsNatIpv6(now) && !needsNatIpv6(before);
  const wanted = goal(edit, "natIpv6", needsNatIpv6(now)) ?? (gained || now.natIpv6);
  if (wanted === now.natIpv6) return;
  if (now.mode !== "nat")
    throw new Refusal(
      `The network ${network.get("name")} needs mode "nat" for natIpv6. Change \`mode\`, or take natIpv6 out.`,
    );
  network.ensure("forward/nat").set({ ipv6: wanted ? "yes" : undefined });
}

function setSubnets(network: Xml, cidrs: string[]): void {
  const old = network.all("ip");
  const hosts = network.all("ip/dhcp/host");
  network.drop("ip");
  for (const wanted of cidrs.map(parseSubnet)) {
    const { family, gateway, prefix } = wanted;
    const kept = old.find((ip) => isDeepStrictEqual(subnetOf(ip), wanted));
    network.append(kept ?? Xml.of("ip", { family: `ipv${family}`, address: formatIp(family, gateway), prefix }));
  }
  for (const host of hosts) ipElementFor(network, addressOf(host))?.ensure("dhcp").append(host);
}

function setRanges(network: Xml, ranges: NonNullable<NetworkInputs["dhcpRanges"]>): void {
  if (sameRanges(ranges, readNetwork(network).dhcpRanges)) return;
  network.drop("ip/dhcp/range");
  for (const { start, end } of ranges) {
    requireIpElement(network, start).ensure("dhcp").append(Xml.of("range", { start, end }));
  }
}

/** libvirt lists ranges by subnet, whatever order they were given in. */
export function sameRanges(...lists: NetworkInputs["dhcpRanges"][]): boolean {
  const [one, other] = lists.map((ranges) => ranges?.map(({ start, end }) => `${start} ${end}`).sort());
  return isDeepStrictEqual(one, other);
}

/** libvirt serves DHCP on one subnet of each family. */
function addDefaultRanges(network: Xml): void {
  for (const family of [4, 6]) {
    const candidates = network.all("ip").filter((ip) => subnetOf(ip)?.family === family);
    const ip = candidates.find((one) => one.find("dhcp")?.children.length) ?? candidates[0];
    const subnet = ip && subnetOf(ip);
    if (subnet && !ip.find("dhcp/range")) ip.ensure("dhcp").append(Xml.of("range", defaultRange(subnet)));
  }
}

function setHosts(network: Xml, { inputs, written }: Edit): void {
  const { dhcpHosts = [], dnsHosts = [] } = inputs;
  const listed = (ip: string, ...lists: ({ ip: string }[] | undefined)[]) =>
    lists.flat().some((entry) => entry?.ip === ip);
  const has = (list: unknown[], entry: unknown) => list.some((one) => isDeepStrictEqual(one, entry));

  const before = readNetwork(network);
  const missing = dhcpHosts.filter((host) => !has(before.dhcpHosts, host));
  const dropped = written.dhcpHosts?.filter(({ ip }) => !listed(ip, dhcpHosts));
  for (const element of network.all("ip/dhcp/host")) {
    const host = readDhcpHost(element);
    const inTheWay = listed(host.ip, missing, dropped) || missing.some(({ mac }) => mac && mac === host.mac);
    if (inTheWay && !has(dhcpHosts, host)) element.remove();
  }
  for (const host of missing) requireIpElement(network, host.ip).ensure("dhcp").append(dhcpHostXml(host));

  const seen = groupByAddress(before.dnsHosts);
  const held = dnsHosts.filter((host) => has(seen, host));
  for (const element of network.all("dns/host")) {
    const ip = addressOf(element);
    if (listed(ip, dnsHosts, written.dnsHosts) && !listed(ip, held)) element.remove();
  }
  for (const { ip, hostnames = [] } of dnsHosts.filter((host) => !held.includes(host))) {
    network.ensure("dns").append(Xml.of("host", { ip }, ...hostnames.map((name) => Xml.of("hostname", {}, name))));
  }
}
