import { isIPv4 } from "node:net";
import { ProviderError } from "../../../core/runtime/errors";
import type { Caller, Host } from "../../client/host";
import { hasCode, ignore, type LibvirtError } from "../../client/rpc/errors";
import type { Ref } from "../../client/rpc/procedures";
import { Xml } from "../../client/xml";
import { isLinkLocal } from "../network/ip";
import { agentChannelOf } from "./cloud-init";
import { type DomainNotes, type FoundDomain, STATES } from "./found";
import { ADDRESS_SOURCES } from "./interface-inputs";
import { staleAddresses, whyMisaddressed } from "./leases";
import { macOf } from "./xml/interfaces";

// On a network with both families, an IPv6 address often comes first.
const IPV4_PATIENCE_MS = 10_000;
/** libvirt's reason for a running domain that was booted, and not restored from saved memory. */
const BOOTED = 1;

const HINTS = {
  lease: "a DHCP lease",
  agent: "the guest agent",
  arp: "the host's ARP table",
  any: "a DHCP lease, the guest agent or the host's ARP table",
};

/** By MAC, the addresses from the first source that knows any. Link-local ones are of no use to a program. */
export async function readAddresses(
  host: Caller,
  domain: Ref,
  live: Xml,
  sources: DomainNotes["interfaces"],
  onRefusal?: (error: LibvirtError) => void,
  /** Addresses that count only if the guest's agent reports them. */
  stale: string[] = [],
) {
  const addresses = Object.fromEntries(
    live.all("devices/interface").map((element) => [macOf(element), [] as string[]]),
  );
  const agentIsUp = live.all("devices/channel/target").some((target) => target.get("@state") === "connected");
  for (const [number, source] of ADDRESS_SOURCES.entries()) {
    const lacking = Object.keys(addresses).filter(
      (mac) => !addresses[mac]?.length && [source, "any"].includes(sources[mac] ?? "any"),
    );
    if (lacking.length === 0 || (source === "agent" && !agentIsUp)) continue;
    // An agent that is late, or a guest that has just stopped, is no failure.
    const answer = await host.call("domainAddresses", domain, number, 0).catch((error) => {
      if (!hasCode(error)) throw error;
      if (lacking.some((mac) => sources[mac] === source)) onRefusal?.(error);
    });
    for (const reported of answer ?? []) {
      const mac = reported.mac?.toLowerCase() ?? "";
      const usable = reported.addresses
        .map(({ address }) => address)
        .filter((address) => !isLinkLocal(address) && (source === "agent" || !stale.includes(address)));
      if (lacking.includes(mac)) addresses[mac] = [...new Set([...(addresses[mac] ?? []), ...usable])];
    }
  }
  return addresses;
}

export function firstAddresses(addresses: string[]) {
  return { ipv4: addresses.find((one) => isIPv4(one)), ipv6: addresses.find((one) => !isIPv4(one)) };
}

/** The guest's addresses, without those that are known only from a lease older than its last boot. */
export async function currentAddresses(
  host: Caller,
  domain: Ref & { notes: DomainNotes },
  live: Xml,
  onRefusal?: (error: LibvirtError) => void,
) {
  const stale = await staleAddresses(host, live, domain.notes);
  return readAddresses(host, domain, live, domain.notes.interfaces, onRefusal, stale);
}

/** The XML of a guest that is being waited for. Throws if it has stopped or crashed before `goal`. */
export async function runningGuest(host: Caller, domain: Ref, goal: string): Promise<Xml> {
  const [text, state] = await Promise.all([host.call("domainXml", domain, 0), host.call("domainState", domain, 0)]);
  const ended = { "shut off": "stopped", crashed: "crashed" }[STATES[state] as string];
  if (ended)
    throw new ProviderError(
      `The domain ${domain.name} ${ended} before ${goal}. Look at its log on the libvirt host, then run \`pulumi up\` again.`,
    );
  return Xml.parse(text);
}

/** Whether the interface has sent nothing since QEMU booted the guest. Its leases and ARP entries are then older than that. */
async function isSilent(host: Caller, domain: Ref, mac: string): Promise<boolean> {
  const [{ reason }, counters] = await Promise.all([
    host.call("domainStateReason", domain, 0),
    host.call("domainTraffic", domain, mac).catch(ignore()),
  ]);
  return reason === BOOTED && counters?.sentPackets === 0;
}

/** `booted` says that the guest has just started, so that another address than a reserved one is a failure. */
export async function waitForAddresses(host: Host, domain: FoundDomain, macs: string[], booted: boolean) {
  const sources = domain.notes.interfaces;
  let onlyIpv6Since: number | undefined;
  for (let pause = 100; ; pause = Math.min(pause * 1.5, 500)) {
    const live = await runningGuest(host, domain, "it had an address");
    let refusal = "";
    const addresses = await currentAddresses(host, domain, live, ({ reason }) => {
      refusal = ` (libvirt says: ${reason})`;
    });
    const unplugged = macs.find((mac) => !addresses[mac]);
    if (unplugged) {
      return host.operation.warn(
        `Not waiting for an address on ${unplugged}, which ${domain.name} gets only when it restarts.`,
      );
    }
    const agentIsUp = agentChannelOf(live)?.get("@state") === "connected";
    for (const mac of macs) {
      if (addresses[mac]?.length && !agentIsUp && (await isSilent(host, domain, mac))) addresses[mac] = [];
      const wrong = booted && addresses[mac]?.length && (await whyMisaddressed(host, domain, mac, addresses[mac]));
      if (wrong) throw new ProviderError(wrong);
    }
    const lacking = macs.find((mac) => !addresses[mac]?.length);
    if (lacking) {
      host.operation.progress(
        `waiting for an IP address on ${lacking} of domain ${domain.name}, from ${HINTS[sources[lacking] ?? "any"]}${refusal}`,
      );
    } else {
      onlyIpv6Since ??= Date.now();
      const complete = macs.every((mac) => firstAddresses(addresses[mac] ?? []).ipv4);
      if (complete || Date.now() - onlyIpv6Since > IPV4_PATIENCE_MS) return;
    }
    await host.operation.sleep(pause);
  }
}
