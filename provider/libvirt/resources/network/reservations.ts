// The DHCP entries that domains ask for. Each has a record of its own, since it outlives a domain that is undefined by hand.

import { randomUUID } from "node:crypto";
import { isDeepStrictEqual } from "node:util";
import { z } from "zod";
import type { Mark } from "../../../core/resource/mark";
import { ProviderError } from "../../../core/runtime/errors";
import { compact } from "../../../core/runtime/values";
import type { Host, WriteHost } from "../../client/host";
import { readMetadata } from "../../client/metadata";
import { ignore } from "../../client/rpc/errors";
import type { Xml } from "../../client/xml";
import { allDomains } from "../domain/all";
import { eraseRecords, RecordSlot } from "../storage/records";
import { type DhcpHost, dhcpHostXml, ipElementFor, readDhcpHost, readNetwork, requireIpElement } from "./definition";
import { updateEntry } from "./entries";
import { formatIp, parseIp } from "./ip";
import { editingNetwork, type FoundNetwork, loadNetwork, networkNamed } from "./load";

const ENTRIES = "ip/dhcp/host";
const KEYS = ["ip", "hostname"] as const;

interface Place {
  network: string;
  mac: string;
}

export interface Reservation extends Place {
  ip?: string;
  hostname?: string;
}

export interface Claimant {
  mark: Mark;
  /** The domain's UUID. */
  domain: string;
  /** Whether it gives up an address or name for the new one, and so may be trading with another guest of the stack. */
  trades(key: (typeof KEYS)[number]): boolean;
}

/** The part of a domain's notes that lists the entries made for it, which go when it does. */
export const reservedNotes = z.object({
  reserved: z.array(z.object({ network: z.string(), mac: z.string() })).default([]),
});

const recordNotes = z.object({ domain: z.string().optional() });

const slotOf = <H extends Host>(host: H, { network, mac }: Place) =>
  new RecordSlot(host, `address/${network}/${mac}`, recordNotes);

// A host that runs only domains need not have a secret driver.
const recordOf = (host: Host, place: Place) => slotOf(host, place).read().catch(ignore());

const viewsOf = ({ xml, live }: FoundNetwork) => (live ? [xml, live] : [xml]);

const entryIn = (view: Xml, mac: string) => view.all(ENTRIES).find((one) => readDhcpHost(one).mac === mac);

async function domainWith(host: Host, { network, mac }: Place) {
  const has = (one: Xml) => one.get("mac@address") === mac && one.get("source@network") === network;
  return (await allDomains(host, mac)).find(({ xml }) => xml.all("devices/interface").some(has));
}

/** Makes the network's entry for a MAC the wanted one. */
export function reserve(host: WriteHost, wanted: Reservation, claimant: Claimant): Promise<void> {
  const { network: name, mac, hostname } = wanted;
  return editingNetwork(host, name, async () => {
    const network = await loadNetwork(host, await networkNamed(host, name));
    if (!network)
      throw new ProviderError(
        `There is no network ${name} on which to reserve an address for ${mac}. Correct the interface's \`network\`.`,
      );
    const entry = compact({ ip: wanted.ip ?? (await chooseAddress(host, network, mac)), mac, hostname });
    requireIpElement(network.xml, entry.ip);

    const rivals = new Set<string>();
    for (const other of viewsOf(network).flatMap((view) => readNetwork(view).dhcpHosts)) {
      const shared = KEYS.filter((key) => other.mac !== mac && entry[key] && entry[key] === other[key]);
      // One name may have an address of each family.
      if (shared.length === 0 || parseIp(other.ip).family === 6 || rivals.has(other.mac ?? "")) continue;
      rivals.add(await assertYields(host, name, other, shared, claimant));
    }

    const record = await recordOf(host, wanted);
    if (record?.mark?.owner !== claimant.mark.owner || record.notes.domain !== claimant.domain) {
      const secret = record?.secret ?? randomUUID();
      await slotOf(host, wanted).write(claimant.mark, { domain: claimant.domain }, secret).catch(ignore());
    }
    for (const rival of rivals) await remove(host, network, rival);
    for (const view of viewsOf(network)) {
      const present = entryIn(view, mac);
      if (isDeepStrictEqual(present && readDhcpHost(present), entry)) continue;
      if (present) await updateEntry(host, network, view, "delete", ENTRIES, present);
      if (ipElementFor(view, entry.ip)) await updateEntry(host, network, view, "add", ENTRIES, dhcpHostXml(entry));
    }
  });
}

/** Refuses to take over a DHCP entry, unless it is this stack's and its guest is gone or is swapping addresses. Returns the entry's MAC. */
async function assertYields(
  host: Host,
  network: string,
  other: DhcpHost,
  shared: (typeof KEYS)[number][],
  { mark, trades }: Claimant,
): Promise<string> {
  const { mac } = other;
  const what = shared.map((key) => other[key]).join(" and ");
  const taken = `On network ${network}, ${what} is already reserved for ${mac ?? other.hostname ?? "another guest"}`;
  if (!mac) throw new ProviderError(`${taken}.`);
  const [record, holder] = await Promise.all([recordOf(host, { network, mac }), domainWith(host, { network, mac })]);
  if (!holder) {
    if (record?.mark?.owner === mark.owner) return mac;
    throw new ProviderError(
      `${taken}, which no domain has. If that entry is stale, remove it: virsh net-update NETWORK delete ip-dhcp-host "<host mac='${mac}'/>" --live --config`,
    );
  }
  const held = readMetadata(holder.xml, reservedNotes);
  const ours = held.mark?.owner === mark.owner && held.notes.reserved.some((one) => one.mac === mac);
  if (!ours || !shared.every(trades)) {
    const remedy = ours
      ? " To move the reservation, take it off that domain, or delete the domain, in a run of its own first."
      : "";
    throw new ProviderError(`${taken}, of domain ${holder.domain.name}.${remedy}`);
  }
  host.operation.warn(
    `Took ${what} from domain ${holder.domain.name}, which has no DHCP entry until its Domain is updated.`,
  );
  return mac;
}

async function remove(host: WriteHost, network: FoundNetwork, mac: string): Promise<void> {
  for (const view of viewsOf(network)) {
    const present = entryIn(view, mac);
    if (present) await updateEntry(host, network, view, "delete", ENTRIES, present);
  }
  await disown(host, { network: network.name, mac });
}

export function release(host: WriteHost, place: Place): Promise<void> {
  return editingNetwork(host, place.network, async () => {
    const network = await loadNetwork(host, await networkNamed(host, place.network));
    await (network ? remove(host, network, place.mac) : disown(host, place));
  });
}

/** Erases the record of a DHCP entry and keeps the entry, which then belongs to no stack. */
export async function disown(host: WriteHost, place: Place): Promise<void> {
  await slotOf(host, place).erase(await recordOf(host, place));
}

export const forgetReservations = (host: WriteHost, network: string) =>
  eraseRecords(host, `address/${network}/`, []).catch(ignore());

/** Whether a domain that is gone left this entry behind. `undefined` if it has no record to tell. */
export async function isLeftBy(host: Host, place: Place, domain: string): Promise<boolean | undefined> {
  if (await domainWith(host, place)) return false;
  const record = await recordOf(host, place);
  return record && record.notes.domain === domain;
}

/** libvirt ties a host name to an address: the one that the guest has, or else the highest that is free. */
async function chooseAddress(host: Host, network: FoundNetwork, mac: string): Promise<string> {
  const { dhcpHosts, dhcpRanges } = readNetwork(network.xml);
  const leases = await host.call("networkLeases", network, undefined, true, 0);
  const taken = [...dhcpHosts, ...leases.map(({ mac, address }) => ({ mac, ip: address }))];
  const own = taken.find((one) => one.mac === mac && parseIp(one.ip).family === 4);
  if (own) return own.ip;
  for (const { start, end } of dhcpRanges.filter((range) => parseIp(range.start).family === 4)) {
    for (let value = parseIp(end).value; value >= parseIp(start).value; value--) {
      if (!taken.some(({ ip }) => ip === formatIp(4, value))) return formatIp(4, value);
    }
  }
  throw new ProviderError(
    `The network ${network.name} has no free IPv4 address in a DHCP range for ${mac}. Give the interface an \`ip\`.`,
  );
}
