// The domains that depend on a network.
import type { Host } from "../../client/host";
import type { Xml } from "../../client/xml";
import { allDomains, type DomainView } from "../domain/all";
import type { FoundNetwork } from "./load";

/** A bridge or device of the host's own stays when the network stops. */
const ownBridgeOf = ({ live }: FoundNetwork) =>
  live?.get("forward@mode") === "bridge" ? undefined : live?.get("bridge@name");

/** Whether a domain's XML has an interface on the network, or on the bridge that the network makes. */
export function isOn(network: FoundNetwork, domain: Xml): boolean {
  const bridge = ownBridgeOf(network);
  return domain
    .all("devices/interface/source")
    .some((source) => source.get("@network") === network.name || (bridge && source.get("@bridge") === bridge));
}

/** The running guests that lose their connection if it stops. */
export async function runningOn(host: Host, network: FoundNetwork): Promise<DomainView[]> {
  const bridge = ownBridgeOf(network);
  if (!bridge) return [];
  return (await allDomains(host, network.name, bridge)).filter(({ live, xml }) => live && isOn(network, xml));
}

export const namesOf = (views: DomainView[]) => views.map(({ domain }) => domain.name).sort();

export const guestsOn = (host: Host, network: FoundNetwork) => runningOn(host, network).then(namesOf);

/** The definitions that name it, and so cannot start without it. */
export async function domainsNaming(host: Host, { name }: FoundNetwork) {
  return (await allDomains(host, name)).filter(
    ({ live, xml }) => !live && xml.all("devices/interface/source").some((source) => source.get("@network") === name),
  );
}

export const titlesOf = (names: string[]) => names.map((name) => `domain ${name}`).join(", ");
