import type { Bag } from "../../core/runtime/values";
import { contains, parseCidr, tryIp } from "../../network/address";
import { BOND_MODES } from "../../network/fields";
import { InventoryError } from "../errors";
import { given } from "../host";
import type { Item } from "../item";
import type { Roster } from "../roster";
import { parseEmbedded } from "../syntax/yaml";

const MAIN_TABLES = [undefined, 0, 254];
/** What makes no difference to a machine's first boot, or is the default of cloud-init too. */
const IMMATERIAL =
  /^(description|identifier|profile-name|controller|copy-mac-from|mac-address|protocol=802\.1q|auto-.*=true|.*=$)/i;

/** What tunes a link, and decides no address or route. */
const TUNING =
  /^(ethtool|ethernet|lldp|mptcp|wait-ip|accept-all-mac-addresses|m(in|ax)-mtu|permanent-mac-address|driver|addr-gen-mode|dhcp-[\w-]+|reorder-headers|loose-binding|registration-protocol)$/i;

/** NMState's desired state, in the terms of the typed network. */
class Converter {
  private readonly interfaces: Bag[] = [];
  private readonly bonds: Bag[] = [];
  private readonly vlans: Bag[] = [];
  private readonly byName = new Map<string, Bag>();
  /** What the machine's network would be wrong without. */
  readonly dropped = new Set<string>();
  readonly untuned = new Set<string>();

  constructor(private readonly macs: Map<string, string>) {}

  convert(state: Item): Bag {
    for (const link of state.get("interfaces").list()) this.addLink(link);
    // NMState lets a bond or VLAN name an interface that it says no more about.
    const named = [
      ...this.bonds.flatMap(({ members }) => members as string[]),
      ...this.vlans.map(({ link }) => String(link)),
    ];
    for (const name of named)
      if (!this.byName.has(name)) this.add(this.interfaces, name, { name, mac: this.macs.get(name) });
    for (const route of state.get("routes").get("config").list()) this.addRoute(route);
    const resolver = state.get("dns-resolver").get("config");
    const texts = (key: string) =>
      resolver
        .get(key)
        .oneOrMany()
        .map((item) => item.required());
    const dns = given({ servers: texts("server"), search: texts("search") });
    for (const item of [state, resolver]) this.dropRest(item);
    return given({ interfaces: this.interfaces, bonds: this.bonds, vlans: this.vlans, dns });
  }

  private add(list: Bag[], name: string, fields: Bag): void {
    const link = given(fields);
    list.push(link);
    this.byName.set(name, link);
  }

  private addLink(link: Item): void {
    const name = link.get("name").required();
    const type = link.get("type").text()?.toLowerCase() ?? "ethernet";
    if (/^(absent|down|ignore)$/i.test(link.get("state").text() ?? "")) return;
    const common = { ...this.addressing(link), mtu: link.get("mtu").number() };
    if (type === "ethernet") {
      const mac = link.get("mac-address");
      this.add(this.interfaces, name, { name, mac: mac.text() ? mac.mac() : this.macs.get(name), ...common });
    } else if (type === "bond")
      this.add(this.bonds, name, { name, ...this.bond(link.get("link-aggregation")), ...common });
    else if (type === "vlan") {
      const vlan = link.get("vlan");
      this.add(this.vlans, name, { id: vlan.get("id").number(), link: vlan.get("base-iface").required(), ...common });
      this.dropRest(vlan);
    } else link.get("type").fail(`is ${type}, and only ethernet, bond and vlan can be declared`);
    this.dropRest(link);
  }

  private bond(aggregation: Item): Bag {
    const mode = aggregation.get("mode").text();
    const options = aggregation.get("options");
    const rate = options.get("lacp_rate").text();
    const members = aggregation.get("port", "ports", "slaves").list();
    const chosen = BOND_MODES[Number(mode)] ?? mode;
    const bond = {
      members: members.map((member) => member.required()),
      mode: chosen,
      miimon: options.get("miimon").number(),
      lacpRate: chosen === "802.3ad" ? (["slow", "fast"][Number(rate)] ?? rate) : undefined,
      hashPolicy: options.get("xmit_hash_policy").text(),
    };
    this.dropRest(aggregation);
    this.dropRest(options, this.untuned);
    return bond;
  }

  private addressing(link: Item): Bag {
    const [v4, v6] = [link.get("ipv4"), link.get("ipv6")].map((ip) =>
      ip.get("enabled").boolean() === false ? undefined : ip,
    );
    const addresses = [v4, v6]
      .flatMap((ip) => ip?.get("address").list() ?? [])
      .map((entry) => {
        const [ip, length] = [entry.get("ip").required(), entry.get("prefix-length").text()];
        return length && !ip.includes("/") ? `${ip}/${length}` : ip;
      });
    const isOn = (ip: Item | undefined, key: string) => ip?.get(key).boolean() || undefined;
    const methods = { dhcp4: isOn(v4, "dhcp"), dhcp6: isOn(v6, "dhcp"), slaac: isOn(v6, "autoconf") };
    const automatic = [methods.dhcp4, methods.dhcp6 || methods.slaac];
    for (const [index, ip] of [v4, v6].entries()) {
      // These say what to take from DHCP, and mean nothing without it.
      for (const [key] of ip?.left() ?? []) if (!automatic[index] && /^auto-/i.test(key)) ip?.get(key);
      if (ip) this.dropRest(ip);
    }
    return { ...methods, addresses };
  }

  private addRoute(route: Item): void {
    if (route.get("state").text() === "absent") return;
    const [to, via] = [route.get("destination").required(), route.get("next-hop-address").text()];
    if (!via || tryIp(via)?.range() === "unspecified" || !MAIN_TABLES.includes(route.get("table-id").number())) {
      this.dropped.add(`the route to ${to}`);
      return;
    }
    const name: Item = route.get("next-hop-interface");
    const link = name.present ? this.byName.get(name.required()) : this.linkTowards(via);
    if (!link) name.fail("is not one of the interfaces");
    const metric = route.get("metric").number();
    const gateway = to === "0.0.0.0/0" ? "gateway4" : to === "::/0" ? "gateway6" : undefined;
    if (gateway && metric === undefined && !link[gateway]) link[gateway] = via;
    else {
      link.routes ??= [];
      (link.routes as Bag[]).push(given({ to, via, metric }));
    }
    this.dropRest(route);
  }

  private linkTowards(router: string): Bag | undefined {
    const ip = tryIp(router);
    const reaches = (address: string) => {
      try {
        return ip && contains(parseCidr(address), ip);
      } catch {
        // The network's own check names it.
        return false;
      }
    };
    return [...this.byName.values()].find(({ addresses = [] }) => (addresses as string[]).some(reaches));
  }

  private dropRest(item: Item, into = this.dropped): void {
    for (const [key, value] of item.left()) {
      if (!IMMATERIAL.test(`${key}=${value.isScalar ? value.loose() : value.present ? "…" : ""}`))
        (TUNING.test(key) ? this.untuned : into).add(key);
    }
  }
}

/** The MACs in a list of `name` and `macAddress`, which OpenShift's formats give beside NMState. */
export function macsByName(interfaces: Item): Map<string, string> {
  return new Map(interfaces.list().map((nic) => [nic.get("name").text() ?? "", nic.get("macAddress").mac()]));
}

/** A network that cannot be declared whole is refused, since a part of it would be a guess. The host loads anyway. */
export function readNmstate(config: Item, roster: Roster, macs = new Map<string, string>()): Bag | undefined {
  if (!config.present) return undefined;
  try {
    const converter = new Converter(macs);
    const network = converter.convert(config.isScalar ? parseEmbedded(config) : config);
    const { dropped, untuned } = converter;
    const list = (keys: Iterable<string>) => `of ${config.label}, this is not carried over: ${[...keys].join(", ")}`;
    for (const key of untuned) roster.warn(list([key]));
    if (dropped.size > 0) roster.refuse("network", config, list(dropped));
    return Object.keys(network).length > 0 ? network : undefined;
  } catch (error) {
    if (!(error instanceof InventoryError)) throw error;
    roster.refuse("network", config, `in ${config.label}, ${error.reason}`);
    return undefined;
  }
}
