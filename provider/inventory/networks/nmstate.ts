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
  /^(description|identifier|profile-name|controller|copy-mac-from|mac-address|protocol|auto-.*=true|.*=$)/i;

/** NMState's desired state, in the terms of the typed network. */
class Converter {
  private readonly interfaces: Bag[] = [];
  private readonly bonds: Bag[] = [];
  private readonly vlans: Bag[] = [];
  private readonly byName = new Map<string, Bag>();
  readonly dropped = new Set<string>();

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
    for (const item of [aggregation, options]) this.dropRest(item);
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
    if (v4 && methods.dhcp4) this.dropRest(v4);
    if (v6 && (methods.dhcp6 || methods.slaac)) this.dropRest(v6);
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

  private dropRest(item: Item): void {
    for (const [key, value] of item.left()) {
      if (!IMMATERIAL.test(`${key}=${value.isScalar ? value.loose() : value.present ? "…" : ""}`))
        this.dropped.add(key);
    }
  }
}

/** The MACs in a list of `name` and `macAddress`, which OpenShift's formats give beside NMState. */
export function macsByName(interfaces: Item): Map<string, string> {
  return new Map(interfaces.list().map((nic) => [nic.get("name").text() ?? "", nic.get("macAddress").mac()]));
}

/** A network that cannot be declared whole is left out, since a part of it would be a guess. The host loads anyway. */
export function readNmstate(config: Item, roster: Roster, macs = new Map<string, string>()): Bag | undefined {
  if (!config.present) return undefined;
  try {
    const converter = new Converter(macs);
    const network = converter.convert(config.isScalar ? parseEmbedded(config) : config);
    if (converter.dropped.size > 0)
      roster.warn(`of ${config.label}, this is not carried over: ${[...converter.dropped].join(", ")}`);
    return Object.keys(network).length > 0 ? network : undefined;
  } catch (error) {
    if (!(error instanceof InventoryError)) throw error;
    roster.warn(`${config.label} is not carried over: ${error.reason}`);
    return undefined;
  }
}
