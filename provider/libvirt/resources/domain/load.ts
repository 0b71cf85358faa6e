import { isUuid } from "../../client/fields";
import type { Caller, Host } from "../../client/host";
import { readMetadata } from "../../client/metadata";
import { CODE, ignore } from "../../client/rpc/errors";
import type { Ref } from "../../client/rpc/procedures";
import { Xml } from "../../client/xml";
import { readNetwork } from "../network/definition";
import { currentAddresses } from "./addresses";
import { domainNotes, type FoundDomain, STATES, type State } from "./found";
import { readImages } from "./images";
import { attachmentOf, macOf } from "./xml/interfaces";

// Without its passwords, a definition that is sent back would lose them.
const STORED_WITH_PASSWORDS = 3;
const STORED_NETWORK = 1;

export const domainNamed = (host: Caller, name: string) => host.call("domainByName", name).catch(ignore(CODE.noDomain));

/** By name, or else by UUID. */
export async function lookUpDomain(host: Caller, reference: string): Promise<Ref | undefined> {
  const named = await domainNamed(host, reference);
  return named ?? (isUuid(reference) ? host.call("domainByUuid", reference).catch(ignore(CODE.noDomain)) : undefined);
}

export const stateOf = async (host: Caller, domain: Ref): Promise<State> =>
  STATES[await host.call("domainState", domain, 0)] ?? "unknown";

/** The mark in the stored definition, or `undefined` if the domain is gone. */
export async function storedMarkOf(host: Caller, domain: Ref) {
  const text = await host.call("domainXml", domain, STORED_WITH_PASSWORDS).catch(ignore(CODE.noDomain));
  return text === undefined ? undefined : readMetadata(Xml.parse(text), domainNotes);
}

export async function loadDomain(host: Host, domain: Ref | undefined): Promise<FoundDomain | undefined> {
  if (!domain) return undefined;
  try {
    const [stored, state, autostart, isSaved] = await Promise.all([
      host.call("domainXml", domain, STORED_WITH_PASSWORDS),
      stateOf(host, domain),
      host.call("domainAutostart", domain),
      host.call("domainHasSavedState", domain, 0),
    ]);
    const xml = Xml.parse(stored);
    const { mark, notes } = readMetadata(xml, domainNotes);
    const ref = { name: xml.get("name") ?? "", uuid: domain.uuid };
    const guest = async () => {
      if (state !== "shut off") return { live: Xml.parse(await host.call("domainXml", ref, 0)) };
      if (!isSaved) return {};
      return { saved: Xml.parse((await host.call("domainSavedXml", ref, 0).catch(ignore())) ?? stored) };
    };
    const [{ live, saved }, networks] = await Promise.all([guest(), networksOf(host, xml)]);
    const [addresses, images] = await Promise.all([
      live ? currentAddresses(host, { ...ref, notes }, live) : {},
      readImages(
        host,
        [xml, live ?? saved].filter((view) => view !== undefined),
        notes,
      ),
    ]);
    return { ...ref, xml, mark, notes, state, autostart, live, saved, addresses, ...images, ...networks };
  } catch (error) {
    return ignore(CODE.noDomain)(error);
  }
}

async function networksOf(host: Host, xml: Xml): Promise<Pick<FoundDomain, "networkIds" | "reservations">> {
  const networkIds: [string, string][] = [];
  const reservations: FoundDomain["reservations"] = {};
  const read = async (element: Xml) => {
    const { network: name } = attachmentOf(element);
    if (!name) return;
    const network = await host.call("networkByName", name);
    networkIds.push([name, network.uuid]);
    const { dhcpHosts } = readNetwork(Xml.parse(await host.call("networkXml", network, STORED_NETWORK)));
    const reserved = dhcpHosts.find(({ mac }) => mac === macOf(element));
    if (reserved) reservations[macOf(element)] = reserved;
  };
  // A domain may name a network that does not exist, or a daemon have no network driver.
  await Promise.all(xml.all("devices/interface").map((element) => read(element).catch(ignore())));
  return { networkIds: Object.fromEntries(networkIds), reservations };
}
