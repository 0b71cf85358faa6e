// Starts a guest, and waits for its addresses and its `readyWhen`. The mark says what to wait for, so a volume that
// re-images the guest can wait too.
import { awaitReady, probeFor, READY_TIMEOUT, whyNotReady } from "../../../core/resource/readiness";
import { Interrupted, ProviderError, TimedOut, Transient } from "../../../core/runtime/errors";
import { parseDuration } from "../../../core/schema/units";
import type { WriteHost } from "../../client/host";
import { currentAddresses, firstAddresses, runningGuest, waitForAddresses } from "./addresses";
import { agentChannelOf, cloudInitCheck } from "./cloud-init";
import { endOfConsoleLog } from "./console-log";
import { type DomainNotes, type FoundDomain, isRunning } from "./found";
import type { GuestReadyWhen } from "./inputs";
import { leasesOf, staleAddresses } from "./leases";
import { loadDomain } from "./load";
import { writeNotes } from "./mark";
import { start } from "./power";
import { macOf } from "./xml/interfaces";

export class GuestNotReady extends ProviderError {}

/** Starts the guest, and first notes its leases, since only their renewal is a sign of life. Returns the new notes. */
export async function boot(host: WriteHost, found: FoundDomain): Promise<DomainNotes> {
  const notes = { ...found.notes };
  const { awaited = [], readyWhen } = found.notes;
  if ((!found.live && !found.saved) || found.state === "crashed") {
    const macs = readyWhen ? found.xml.all("devices/interface").map(macOf) : awaited;
    const oldLeases = (await leasesOf(host, found.xml, macs)).filter(({ expires }) => expires > 0);
    if (oldLeases.length > 0) {
      notes.oldLeases = oldLeases;
      await writeNotes(host, found, notes);
    }
  }
  await start(host, found, found.state);
  return notes;
}

async function awaitReadiness(host: WriteHost, found: FoundDomain, readyWhen: GuestReadyWhen): Promise<void> {
  const { operation } = host;
  const { cloudInit, tcpPort, timeout = READY_TIMEOUT } = readyWhen;
  const whyNotInitialised = cloudInit ? cloudInitCheck(host, found) : undefined;

  async function whyNot(): Promise<string | undefined> {
    const live = await runningGuest(host, found, "it was ready");
    if (cloudInit && !agentChannelOf(live)) {
      throw new ProviderError(
        `The domain ${found.name} gets the guest agent's channel only when it restarts. readyWhen.cloudInit needs that channel, so shut the guest down and start it again.`,
      );
    }
    const why = await whyNotInitialised?.(live);
    if (why) return why;
    let address = readyWhen.host;
    if (tcpPort && !address) {
      const { ipv4, ipv6 } = firstAddresses(Object.values(await currentAddresses(host, found, live)).flat());
      address = ipv4 ?? ipv6;
      if (!address) return "it has no address yet";
    }
    const probe = probeFor(readyWhen, address ?? "");
    return probe && whyNotReady(probe, operation);
  }
  await awaitReady(whyNot, parseDuration(timeout), `domain ${found.name} is running`, operation);
}

/**
 * Waits for a running guest, and returns it reloaded. `booted` says that the guest has just started, and so must have
 * been given its fixed addresses. A secret `readyWhen` is not in the mark, so the Domain passes its own.
 */
export async function awaitGuest(
  host: WriteHost,
  found: FoundDomain,
  booted: boolean,
  readyWhen = found.notes.readyWhen,
): Promise<FoundDomain> {
  const { awaited = [] } = found.notes;
  if (!isRunning(found.state) || (awaited.length === 0 && !readyWhen)) return found;
  try {
    if (awaited.length > 0) await waitForAddresses(host, found, awaited, booted);
    if (readyWhen) await awaitReadiness(host, found, readyWhen);
  } catch (error) {
    const passes = error instanceof Transient || (error instanceof Interrupted && !(error instanceof TimedOut));
    if (passes || !(error instanceof ProviderError)) throw error;
    throw new GuestNotReady(`${error.message}\n${await endOfConsoleLog(host.operation, found.live ?? found.xml)}`);
  }
  const ready = (await loadDomain(host, found)) ?? found;
  if (!ready.notes.oldLeases) return ready;
  // A system with a new DHCP client id gets a new address, and its old lease must stay out of the outputs until it ends.
  const stale = await staleAddresses(host, ready.xml, ready.notes);
  const kept = ready.notes.oldLeases.filter(({ address }) => stale.includes(address));
  const notes = { ...ready.notes, oldLeases: kept.length > 0 ? kept : undefined };
  if (kept.length < ready.notes.oldLeases.length) await writeNotes(host, ready, notes);
  return { ...ready, notes };
}
