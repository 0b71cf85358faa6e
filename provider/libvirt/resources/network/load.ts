import { isDeepStrictEqual } from "node:util";
import { z } from "zod";
import { child } from "../../../core/runtime/values";
import { isUuid } from "../../client/fields";
import { appliedFragment } from "../../client/fragment/applied";
import type { Caller, Host } from "../../client/host";
import { type Marked, readMetadata } from "../../client/metadata";
import { CODE, ignore } from "../../client/rpc/errors";
import type { Ref } from "../../client/rpc/procedures";
import { Xml } from "../../client/xml";
import { readNetwork } from "./definition";
import { COLD } from "./inputs";

const INACTIVE_XML = 1;

export const networkNotes = z.object({
  /** A digest of the last `extraXml` that changed the definition. The running network keeps the one it started with. */
  extra: z.string().optional(),
  /** The `extraXml` that has been merged. */
  fragment: appliedFragment.optional(),
  /** The run that made the network has not finished with it. */
  creating: z.boolean().optional(),
});

export interface FoundNetwork extends Ref, Marked<z.output<typeof networkNotes>> {
  /** The stored definition. */
  xml: Xml;
  /** What is running, if it is. */
  live?: Xml;
  autostart: boolean;
}

export const networkNamed = (host: Caller, name: string) =>
  host.call("networkByName", name).catch(ignore(CODE.noNetwork));

/** By name, or else by UUID. */
export async function lookUpNetwork(host: Caller, reference: string): Promise<Ref | undefined> {
  const named = await networkNamed(host, reference);
  return named ?? (isUuid(reference) ? host.call("networkByUuid", reference).catch(ignore(CODE.noNetwork)) : undefined);
}

export async function loadNetwork(host: Caller, network: Ref | undefined): Promise<FoundNetwork | undefined> {
  if (!network) return undefined;
  try {
    const [stored, active, autostart] = await Promise.all([
      host.call("networkXml", network, INACTIVE_XML),
      host.call("networkActive", network),
      host.call("networkAutostart", network),
    ]);
    const xml = Xml.parse(stored);
    const live = active ? Xml.parse(await host.call("networkXml", network, 0)) : undefined;
    return {
      name: xml.get("name") ?? "",
      uuid: network.uuid,
      xml,
      live,
      autostart,
      ...readMetadata(xml, networkNotes),
    };
  } catch (error) {
    return ignore(CODE.noNetwork)(error);
  }
}

/** A network and the domains on it all write to its definition, so each reads and writes in its own turn. */
export function editingNetwork<T>(host: Host, name: string, work: () => Promise<T>): Promise<T> {
  return host.inTurn("alone", `network ${name}`, work);
}

/** The stored definition as inputs, less any entry that the running network lacks and could be given live. */
export function readInEffect(xml: Xml, live: Xml | undefined) {
  const stored = readNetwork(xml);
  const running = live ? readNetwork(live) : stored;
  if (!isDeepStrictEqual(stored.cidrs, running.cidrs)) return stored;
  const inBoth = <T>(entries: T[], others: T[]) =>
    entries.filter((one) => others.some((other) => isDeepStrictEqual(one, other)));
  return {
    ...stored,
    dhcpHosts: inBoth(stored.dhcpHosts, running.dhcpHosts),
    dnsHosts: inBoth(stored.dnsHosts, running.dnsHosts),
  };
}

/** The inputs in which a definition differs from what is running, of those that only a restart applies. */
export function awaitingRestart(xml: Xml, live: Xml | undefined): string[] {
  if (!live) return [];
  const [stored, running] = [xml, live].map((one) => ({
    ...readNetwork(one),
    extraXml: readMetadata(one, networkNotes).notes.extra,
  }));
  return COLD.filter((key) => !isDeepStrictEqual(child(stored, key), child(running, key)));
}
