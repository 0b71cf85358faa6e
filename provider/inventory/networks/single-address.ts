import type { Bag } from "../../core/runtime/values";
import { tryPrefix } from "../../network/address";
import { given } from "../host";
import type { Item } from "../item";

interface Values {
  ip: Item;
  netmask: Item;
  gateway: Item;
  dns: Item[];
  vlan: Item;
}

const textOf = (item: Item) => (item.isScalar ? item.loose() : undefined);

/** Name servers, as a list or in one text. */
const serversOf = (dns: Item[]) =>
  dns
    .flatMap((item) => item.oneOrMany())
    .flatMap(
      (item) =>
        textOf(item)
          ?.split(/[\s,;|]+/)
          .filter(Boolean) ?? [],
    );

/** One static address with its router, as the keys of an interface. */
function addressing(ip: string, netmask: string | undefined, gateway: string | undefined): Bag {
  const address = ip.includes("/") || !netmask ? ip : `${ip}/${tryPrefix(netmask) ?? netmask}`;
  return given({ addresses: [address], [ip.includes(":") ? "gateway6" : "gateway4"]: gateway });
}

/** One static address on one NIC, or on a VLAN of it. With no MAC, that is the NIC with a link. The roster checks the result. */
export function singleAddress({ ip, netmask, gateway, dns, vlan }: Values, link: { mac?: string; mtu?: number }): Bag {
  const [id, keys] = [vlan.number(), addressing(textOf(ip) ?? "", textOf(netmask), textOf(gateway))];
  const rule = link.mac ? {} : { match: { carrier: true }, name: id ? "nic0" : undefined };
  return given({
    interfaces: [given({ ...link, ...rule, ...(id ? {} : keys) })],
    vlans: id ? [{ id, link: link.mac ?? rule.name, ...keys }] : [],
    dns: given({ servers: [...new Set(serversOf(dns))] }),
  });
}
