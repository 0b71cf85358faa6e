import type { Bag } from "../../core/runtime/values";
import { validate } from "../../core/schema/validate";
import { hostNetwork } from "../../network";
import { tryIp, tryPrefix } from "../../network/address";
import { given } from "../host";
import type { Item } from "../item";
import type { Roster } from "../roster";

interface Values {
  ip: Item;
  netmask: Item;
  gateway: Item;
  dns: Item;
  vlan: Item;
}

const textOf = (item: Item) => (item.isScalar ? item.loose() : undefined);

/** Name servers, as a list or in one text. */
export const serversOf = (dns: Item) =>
  dns.oneOrMany().flatMap(
    (item) =>
      textOf(item)
        ?.split(/[\s,;|]+/)
        .filter(Boolean) ?? [],
  );

/** One static address with its router, as the keys of an interface. */
export function addressing(ip: string, netmask: string | undefined, gateway: string | undefined): Bag {
  const address = ip.includes("/") || !netmask ? ip : `${ip}/${tryPrefix(netmask) ?? netmask}`;
  return given({ addresses: [address], [ip.includes(":") ? "gateway6" : "gateway4"]: gateway });
}

/** The network of a host whose row gives the system's address with a netmask or a gateway. An address alone may be DHCP's. */
export function singleAddress(
  { ip, netmask, gateway, dns, vlan }: Values,
  ports: { address: string }[],
  roster: Roster,
): Bag | undefined {
  const [address, mask, router] = [ip, netmask, gateway].map(textOf);
  if (!address || !tryIp(address.replace(/\/\d+$/, "")) || !(mask ?? router)) return undefined;
  const [port, another] = ports;
  if (!port || another || !(mask ?? address.includes("/"))) {
    roster.warn("the system's address is not carried over, since that takes a netmask and exactly one MAC");
    return undefined;
  }
  const [id, keys] = [vlan.number(), addressing(address, mask, router)];
  const network = given({
    interfaces: [{ mac: port.address, ...(id ? {} : keys) }],
    vlans: id ? [{ id, link: port.address, ...keys }] : [],
    dns: given({ servers: serversOf(dns) }),
  });
  // The netmask and the gateway may be the BMC's.
  const [fault] = validate(hostNetwork, network);
  if (fault) roster.warn(`the system's address is not carried over: ${fault.reason}`);
  return fault ? undefined : network;
}
