// DHCP leases outlive the boot, and even the guest, that took them.
import { isIPv4 } from "node:net";
import type { Caller, Host } from "../../client/host";
import { ignore } from "../../client/rpc/errors";
import { Xml } from "../../client/xml";
import { readNetwork } from "../network/definition";
import { allDomains } from "./all";
import type { DomainChange, DomainNotes, FoundDomain } from "./found";
import { attachmentOf, macOf } from "./xml/interfaces";

const QEMU_MAC = "52:54:00:";

// A network may not exist yet, or be stopped.
const networkNamed = (host: Caller, name: string) => host.call("networkByName", name).catch(ignore());

export async function definitionOf(host: Caller, name: string) {
  const network = await networkNamed(host, name);
  const text = network && (await host.call("networkXml", network, 0).catch(ignore()));
  return text ? readNetwork(Xml.parse(text)) : undefined;
}

async function leasesOn(host: Caller, name: string | undefined, mac?: string) {
  const network = name && (await networkNamed(host, name));
  return (network && (await host.call("networkLeases", network, mac, true, 0).catch(ignore()))) || [];
}

const networkOf = (xml: Xml, mac: string) =>
  xml.all("devices/interface").flatMap((one) => (macOf(one) === mac && attachmentOf(one).network) || [])[0];

/** The leases of these interfaces, as the notes hold them. A renewal changes `expires`, which is 0 for an endless lease. */
export async function leasesOf(host: Caller, xml: Xml, macs: string[]): Promise<NonNullable<DomainNotes["oldLeases"]>> {
  const read = async (mac: string) =>
    (await leasesOn(host, networkOf(xml, mac), mac)).map(({ address, expires }) => ({ mac, address, expires }));
  return (await Promise.all(macs.map(read))).flat();
}

/** The addresses that were leased before the guest last booted, and that it has not asked for since. */
export async function staleAddresses(host: Caller, xml: Xml, { oldLeases = [] }: DomainNotes): Promise<string[]> {
  const leases = await leasesOf(host, xml, [...new Set(oldLeases.map(({ mac }) => mac))]);
  return leases
    .filter(({ address, expires }) => oldLeases.some((old) => old.address === address && old.expires === expires))
    .map(({ address }) => address);
}

type Lease = Awaited<ReturnType<typeof leasesOn>>[number];

function whyHeld({ address, mac, expires }: Lease): string {
  const until = expires ? ` until ${new Date(expires * 1000).toISOString().replace(".000", "")}` : "";
  return `${address} is still leased to ${mac}${until}, and the DHCP server gives it to no other MAC meanwhile`;
}

/**
 * By "network address", the MAC that a new interface with a fixed `ip` takes over: that of the deleted guest which still
 * has the lease. Warns of a lease that cannot be taken over.
 */
export async function inheritedMacs(host: Host, { inputs, found }: DomainChange, nameOf: (network: string) => string) {
  const inherited = new Map<string, string>();
  const own = found?.xml.all("devices/interface").map(macOf) ?? [];
  for (const [index, { network, ip, mac }] of (inputs.interfaces ?? []).entries()) {
    if (!network || !ip || Object.values(found?.reservations ?? {}).some((entry) => entry.ip === ip)) continue;
    const lease = (await leasesOn(host, nameOf(network))).find(({ address }) => address === ip);
    const holder = lease?.mac;
    if (!holder || holder === mac || own.includes(holder)) continue;
    const [users, definition] = await Promise.all([allDomains(host, holder), definitionOf(host, nameOf(network))]);
    const isUsed = users.some(({ xml }) => xml.all("devices/interface").some((one) => macOf(one) === holder));
    // `reserve` deals with a DHCP entry that gives this address to that MAC: it takes the entry over, or refuses.
    if (definition?.dhcpHosts.some((entry) => entry.mac === holder && entry.ip === ip)) continue;
    const isFree = !isUsed && !definition?.dhcpHosts.some((entry) => entry.mac === holder);
    if (isFree && !mac && index >= own.length && holder.startsWith(QEMU_MAC)) inherited.set(`${network} ${ip}`, holder);
    else host.operation.warn(`domain ${inputs.name} cannot get its address yet: ${whyHeld(lease)}`);
  }
  return inherited;
}

/** Why an interface has been leased another address than the one reserved for it, if it has. */
export async function whyMisaddressed(host: Caller, found: FoundDomain, mac: string, addresses: string[]) {
  const ip = found.reservations[mac]?.ip;
  if (!ip || addresses.includes(ip)) return undefined;
  const leases = await leasesOn(host, networkOf(found.xml, mac));
  const given = leases.find((one) => one.mac === mac && isIPv4(one.address) && addresses.includes(one.address));
  if (!given) return undefined;
  const rival = leases.find(({ address }) => address === ip);
  const remedy = rival ? `${whyHeld(rival)}. Restart the guest after that, or choose another ip` : "Restart the guest";
  return `The domain ${found.name} was given ${given.address} in place of ${ip}. ${remedy}.`;
}
