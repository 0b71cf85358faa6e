import { isIPv4 } from "node:net";
import ipaddr from "ipaddr.js";
import { ProviderError } from "../core/runtime/errors";

export type Ip = ipaddr.IPv4 | ipaddr.IPv6;
export type Family = "ipv4" | "ipv6";

/** An address with the length of its network's prefix. */
export interface Cidr {
  ip: Ip;
  prefix: number;
}

/** Only the usual spellings count: ipaddr.js would also take "10.1", and read "010" as octal. */
export function tryIp(text: string): Ip | undefined {
  if (isIPv4(text)) return new ipaddr.IPv4(text.split(".").map(Number));
  return ipaddr.IPv6.isValid(text) && !text.includes("%") ? ipaddr.IPv6.parse(text) : undefined;
}

export function parseIp(text: string): Ip {
  const ip = tryIp(text);
  if (!ip) throw new ProviderError(`${JSON.stringify(text)} is not an IP address, such as 192.0.2.1 or 2001:db8::1`);
  return ip;
}

const bitsOf = (ip: Ip) => ip.toByteArray().length * 8;
const classOf = (ip: Ip) => (ip.kind() === "ipv4" ? ipaddr.IPv4 : ipaddr.IPv6);

export function parseCidr(text: string): Cidr {
  const [, address, length] = /^(.*)\/(\d{1,3})$/.exec(text) ?? [];
  const ip = tryIp(address ?? text);
  if (!ip) throw new ProviderError(`${JSON.stringify(text)} is not an address with a prefix, such as 192.0.2.10/24`);
  if (!length) throw new ProviderError(`needs a prefix length, as in ${text}/${ip.kind() === "ipv4" ? 24 : 64}`);
  if (Number(length) > bitsOf(ip)) throw new ProviderError(`has a prefix longer than ${bitsOf(ip)} bits`);
  return { ip, prefix: Number(length) };
}

export const formatCidr = ({ ip, prefix }: Cidr) => `${ip}/${prefix}`;
export const netmaskOf = ({ ip, prefix }: Cidr) => classOf(ip).subnetMaskFromPrefixLength(prefix).toString();
const networkOf = (cidr: Cidr) => classOf(cidr.ip).networkAddressFromCIDR(formatCidr(cidr)).toString();

export const contains = ({ ip, prefix }: Cidr, other: Ip) => ip.kind() === other.kind() && other.match(ip, prefix);

/** The prefix length that "255.255.255.0", "24" or "/24" stands for. */
export function tryPrefix(mask: string): number | undefined {
  return /^\/?\d{1,3}$/.test(mask)
    ? Number(mask.replace("/", ""))
    : (tryIp(mask)?.prefixLengthFromSubnetMask() ?? undefined);
}

/** Why no machine can have this address, if that is so. */
export function whyNoHost({ ip, prefix }: Cidr): string | undefined {
  if (["unspecified", "broadcast", "multicast", "loopback"].includes(ip.range()))
    return `is a reserved address (${ip.range()})`;
  // Both addresses of a /31 are hosts.
  if (ip.kind() === "ipv6" || prefix > 30) return undefined;
  const size = 2 ** (32 - prefix);
  const position = ip.toByteArray().reduce((sum, byte) => sum * 256 + byte) % size;
  if (position === 0) return "is the address of the network itself";
  return position === size - 1 ? "is the network's broadcast address" : undefined;
}

export function parseHostAddress(text: string): Cidr {
  const cidr = parseCidr(text);
  const fault = cidr.prefix === 0 ? "has a prefix length of 0" : whyNoHost(cidr);
  if (fault) throw new ProviderError(`${text} ${fault}`);
  return cidr;
}

export function parseDestination(text: string): Cidr {
  const cidr = parseCidr(text);
  if (networkOf(cidr) !== cidr.ip.toString()) {
    throw new ProviderError(`${text} is not a network; did you mean ${networkOf(cidr)}/${cidr.prefix}?`);
  }
  return cidr;
}
