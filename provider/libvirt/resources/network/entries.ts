// DHCP and DNS entries, which libvirt can change while the network runs.
import { isDeepStrictEqual } from "node:util";
import { ProviderError } from "../../../core/runtime/errors";
import { compact } from "../../../core/runtime/values";
import type { Caller, Host } from "../../client/host";
import type { Ref } from "../../client/rpc/procedures";
import { Xml } from "../../client/xml";
import { addressOf, dhcpHostXml, ipElementFor, readDhcpHost, readNetwork, requireIpElement } from "./definition";
import { formatIp, parseIp } from "./ip";
import { editingNetwork, type FoundNetwork, loadNetwork, lookUpNetwork } from "./networks";

const COMMAND = { delete: 2, add: 3 };
const SECTION = { "ip/dhcp/range": 5, "ip/dhcp/host": 4, "dns/host": 10 };
const VIEW = { live: 1, stored: 2 };
const FIXED_ARGUMENT_ORDER = 16;

type Section = keyof typeof SECTION;

const hasFixedOrder = (caller: Caller) => caller.call("supportsFeature", FIXED_ARGUMENT_ORDER);

/** Changes one entry in `view`, which is the network's stored or live XML. */
async function update(
  host: Host,
  network: FoundNetwork,
  view: Xml,
  command: keyof typeof COMMAND,
  section: Section,
  entry: Xml,
) {
  const parent = section === "dns/host" ? undefined : ipElementFor(view, addressOf(entry));
  const index = view.all("ip").findIndex((ip) => ip.is(parent));
  // Given names too, libvirt would match every entry that shares one.
  const sent = command === "delete" && section === "dns/host" ? Xml.of("host", { ip: addressOf(entry) }) : entry;
  // Daemons before libvirt 7.2 read these two the wrong way round.
  const [first, second] = (await host.remember(hasFixedOrder))
    ? [COMMAND[command], SECTION[section]]
    : [SECTION[section], COMMAND[command]];
  await host.call(
    "networkUpdate",
    network,
    first,
    second,
    index,
    String(sent),
    view === network.live ? VIEW.live : VIEW.stored,
  );
}

/**
 * Gives the running network the entries of its stored definition.
 * One that only the running network has is deleted if it is in the way, or if `dropped` has its address.
 */
export async function applyEntries(host: Host, network: FoundNetwork, dropped: string[]): Promise<void> {
  const { xml, live } = network;
  if (!live) return;
  const spelling = (entry: Xml) => String(entry).replace(/>\s+</g, "><");
  const lacking = (from: Xml[], others: Xml[]) =>
    from.filter((one) => !others.some((other) => spelling(other) === spelling(one)));
  const sameSubnets = isDeepStrictEqual(readNetwork(xml).cidrs, readNetwork(live).cidrs);

  for (const section of Object.keys(SECTION) as Section[]) {
    if (section !== "dns/host" && !sameSubnets) continue;
    const added = lacking(xml.all(section), live.all(section));
    const clashes = (entry: Xml) =>
      added.some((one) => ["@ip", "@mac", "@name"].some((key) => one.get(key) && one.get(key) === entry.get(key)));
    for (const entry of lacking(live.all(section), xml.all(section))) {
      if (section === "ip/dhcp/range" || dropped.includes(addressOf(entry)) || clashes(entry)) {
        await update(host, network, live, "delete", section, entry);
      }
    }
    for (const entry of added) await update(host, network, live, "add", section, entry);
  }
}

export interface Reservation {
  ip?: string;
  hostname?: string;
}

/** Makes the network's fixed address for a MAC the wanted one, or removes it. */
export function setReservation(host: Host, name: string, mac: string, wanted: Reservation | undefined): Promise<void> {
  return editingNetwork(host, name, async () => {
    const network = await loadNetwork(host, await lookUpNetwork(host, name));
    if (!network) {
      if (wanted) throw new ProviderError(`There is no network ${name} on which to reserve an address for ${mac}.`);
      return;
    }
    const entry =
      wanted && compact({ ip: wanted.ip ?? (await chooseAddress(host, network, mac)), mac, hostname: wanted.hostname });
    if (entry) requireIpElement(network.xml, entry.ip);
    for (const view of [network.xml, network.live]) {
      if (!view) continue;
      const present = view.all("ip/dhcp/host").find((one) => readDhcpHost(one).mac === mac);
      if (isDeepStrictEqual(present && readDhcpHost(present), entry)) continue;
      const holder = readNetwork(view).dhcpHosts.find((other) => other.ip === entry?.ip && other.mac !== mac);
      if (holder) {
        throw new ProviderError(
          `On network ${name}, ${holder.ip} is already reserved for ${holder.mac ?? holder.hostname}.`,
        );
      }
      if (present) await update(host, network, view, "delete", "ip/dhcp/host", present);
      if (entry && ipElementFor(view, entry.ip)) {
        await update(host, network, view, "add", "ip/dhcp/host", dhcpHostXml(entry));
      }
    }
  });
}

/** libvirt ties a host name to an address: the one that the guest has, or else the highest that is free. */
async function chooseAddress(host: Host, network: Ref & { xml: Xml }, mac: string): Promise<string> {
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
