// DHCP and DNS entries, which libvirt can change while the network runs.

import { isDeepStrictEqual } from "node:util";
import type { Caller, WriteHost } from "../../client/host";
import { Xml } from "../../client/xml";
import { addressOf, ipElementFor, readNetwork } from "./definition";
import type { FoundNetwork } from "./load";

const COMMAND = { delete: 2, add: 3 };
const SECTION = { "ip/dhcp/range": 5, "ip/dhcp/host": 4, "dns/host": 10 };
const VIEW = { live: 1, stored: 2 };
const FIXED_ARGUMENT_ORDER = 16;

type Section = keyof typeof SECTION;

const hasFixedOrder = (caller: Caller) => caller.call("supportsFeature", FIXED_ARGUMENT_ORDER);

/** Changes one entry in `view`, which is the network's stored or live XML. */
export async function updateEntry(
  host: WriteHost,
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
export async function applyEntries(host: WriteHost, network: FoundNetwork, dropped: string[]): Promise<void> {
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
        await updateEntry(host, network, live, "delete", section, entry);
      }
    }
    for (const entry of added) await updateEntry(host, network, live, "add", section, entry);
  }
}
