// The two raw network inputs have formats of their own, and cloud-init configures no interface from any other.
import { type Bag, child } from "../core/runtime/values";
import { parseYaml } from "./yaml";

const NETWORK_TYPES = /^(ipv[46](_dhcp)?|ipv6_(slaac|dhcpv6-state(less|ful))|static6?|dhcp[46]?|manual)$/;

const listAt = (parent: unknown, key: string): unknown[] => [child(parent, key) ?? []].flat();

function linkFlaw(link: unknown, ids: unknown[]): string | undefined {
  const type = child(link, "type");
  const needed = { vlan: ["vlan_id", "vlan_link", "vlan_mac_address"], bond: ["bond_links"] };
  const missing = ["id", "type", ...listAt(needed, String(type))].find((key) => child(link, `${key}`) === undefined);
  if (missing) return `has no ${missing}`;
  if (type !== "vlan" && type !== "bond")
    return child(link, "ethernet_mac_address") || child(link, "name") ? undefined : "has no ethernet_mac_address";
  const key = type === "vlan" ? "vlan_link" : "bond_links";
  return listAt(link, key).every((id) => ids.includes(id)) ? undefined : `has a ${key} that is not the id of a link`;
}

function networkFlaw(network: unknown, ids: unknown[]): string | undefined {
  const type = String(child(network, "type"));
  if (!ids.includes(child(network, "link"))) return "has no link, or one that is not the id of a link";
  if (!NETWORK_TYPES.test(type)) return "needs a type such as ipv4, ipv4_dhcp, ipv6, ipv6_dhcp or ipv6_slaac";
  return /^(ipv[46]|static6?)$/.test(type) && !child(network, "ip_address") ? "has no ip_address" : undefined;
}

/** Why cloud-init cannot use this as OpenStack's network_data.json. */
export function networkDataFlaw(data: Bag): string | undefined {
  const lists = ["links", "networks", "services"].filter((key) => key in data);
  if (Object.keys(data).length > 0 && !(lists.length > 0 && lists.every((key) => Array.isArray(data[key]))))
    return "is not in OpenStack's network_data format, which has the lists `links` and `networks`. A config drive takes no other format, such as netplan's. Use the input `network`";
  const ids = listAt(data, "links").map((link) => child(link, "id"));
  const flaws = Object.entries({ links: linkFlaw, networks: networkFlaw }).flatMap(([list, flawOf]) =>
    listAt(data, list).flatMap((entry, index) => {
      const flaw = flawOf(entry, ids);
      return flaw ? `${list}[${index}] ${flaw}` : [];
    }),
  );
  return flaws.length > 0 ? `cannot be used by cloud-init: ${flaws.join("; ")}` : undefined;
}

function hasNumericMac(value: unknown): boolean {
  if (typeof value !== "object" || value === null) return false;
  return Object.entries(value).some(([key, member]) =>
    /^mac_?address$/.test(key) ? typeof member === "number" : hasNumericMac(member),
  );
}

/** Why cloud-init cannot use this as a seed's `network-config`. */
export function networkConfigFlaw(text: string): string | undefined {
  const { value, flaw } = parseYaml(text);
  if (value == null) return flaw;
  const config = child(value, "network") ?? value;
  const [version, entries] = [child(config, "version"), child(config, "config")];
  if (entries !== "disabled" && version !== 2 && !(version === 1 && Array.isArray(entries)))
    return "needs `version: 2` with netplan's keys, or `version: 1` with a `config` list. Or use the input `network`";
  return hasNumericMac(config)
    ? "has a MAC of digits alone, which YAML reads as a number. Put it in quotes"
    : undefined;
}
