import { isIP } from "node:net";
import ipaddr from "ipaddr.js";
import { ProviderError } from "../../../core/runtime/errors";
import { flagged, parsedBy } from "../../../core/schema/fields";

export interface Ip {
  family: 4 | 6;
  value: bigint;
}

export interface Subnet {
  family: 4 | 6;
  prefix: number;
  first: bigint;
  last: bigint;
  /** The host's own address on it. */
  gateway: bigint;
}

export function parseIp(text: string): Ip {
  // The library also takes octal and short forms, which libvirt does not.
  const family = text.includes("%") ? 0 : isIP(text);
  if (family !== 4 && family !== 6) throw new ProviderError(`${JSON.stringify(text)} is not an IP address`);
  return { family, value: BigInt(`0x${Buffer.from(ipaddr.parse(text).toByteArray()).toString("hex")}`) };
}

export function formatIp(family: 4 | 6, value: bigint): string {
  const bytes = Buffer.from(value.toString(16).padStart(family === 4 ? 8 : 32, "0"), "hex");
  return ipaddr.fromByteArray([...bytes]).toString();
}

export function canonicalIp(text: string): string {
  const { family, value } = parseIp(text);
  return formatIp(family, value);
}

/** "10.0.0.0/24" gives the host the first address. "10.0.0.254/24" gives it that one. */
export function parseSubnet(text: string): Subnet {
  const [, address = "", digits] = /^([^/]+)\/(\d{1,3})$/.exec(text) ?? [];
  if (!isIP(address)) throw new ProviderError(`${JSON.stringify(text)} is not a subnet; write it like "10.0.0.0/24"`);
  const { family, value } = parseIp(address);
  const [prefix, bits] = [Number(digits), family === 4 ? 32 : 128];
  if (prefix < 1 || prefix > bits - 2) {
    throw new ProviderError(`needs a prefix from 1 to ${bits - 2}, to leave room for guests`);
  }
  const size = 1n << BigInt(bits - prefix);
  const first = value - (value % size);
  return { family, prefix, first, last: first + size - 1n, gateway: value === first ? first + 1n : value };
}

export function formatSubnet({ family, prefix, first, gateway }: Subnet): string {
  return `${formatIp(family, gateway === first + 1n ? first : gateway)}/${prefix}`;
}

export function contains({ family, first, last }: Subnet, address: string): boolean {
  const ip = parseIp(address);
  return ip.family === family && ip.value > first && ip.value < last;
}

/** The larger side of the host's address, up to the most that libvirt accepts. */
export function defaultRange({ family, first, last, gateway }: Subnet): { start: string; end: string } {
  const [start, end] = last - gateway >= gateway - first ? [gateway + 1n, last - 1n] : [first + 1n, gateway - 1n];
  // libvirt wants both ends to agree in all but their last 16 bits.
  const limit = start | 0xffffn;
  return { start: formatIp(family, start), end: formatIp(family, end <= limit ? end : limit - 1n) };
}

export const isLinkLocal = (address: string) => /^(169\.254\.|127\.|fe[89ab].:|::1$)/i.test(address);

export const ipAddress = flagged(parsedBy(parseIp), { canonical: canonicalIp });
export const subnet = flagged(parsedBy(parseSubnet), { canonical: (text) => formatSubnet(parseSubnet(text)) });

// These end up in dnsmasq's files, where a comma or a space would begin another field.
export const hostname = parsedBy((text) => {
  if (!/^(?=.{1,253}$)\w[\w-]*(\.\w[\w-]*)*$/.test(text)) {
    throw new ProviderError(`${JSON.stringify(text)} is not a host name; use letters, digits, "-" and "."`);
  }
});
