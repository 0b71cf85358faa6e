// The MACs and BMC addresses that no machine has. Every format is checked here.
import { tryIp } from "../network/address";

/** Why no network card has this MAC, if that is so. */
export function whyNoCard(mac: string): string | undefined {
  if (mac === "00:00:00:00:00:00") return "a placeholder";
  if (mac === "ff:ff:ff:ff:ff:ff") return "the broadcast address";
  return /^(01:00:5e|01:80:c2|33:33)/.test(mac) ? "a multicast address" : undefined;
}

/** Other MACs with the multicast bit, such as 11:22:33:44:55:66, are made up. They work on fake hardware. */
export const hasMulticastBit = (mac: string) => /^.[13579bdf]/.test(mac);

/** Why no BMC is at this host, if that is so. Loopback is where virtual BMCs are. */
export function whyNoBmc(host: string): string | undefined {
  const range = tryIp(host)?.range();
  if (range === "unspecified") return "is a placeholder";
  if (range === "broadcast" || range === "multicast") return `is a ${range} address`;
  return !range && /^[\d.]*$|[\s,;]/.test(host.trim()) ? "is neither an IP address nor a DNS name" : undefined;
}
