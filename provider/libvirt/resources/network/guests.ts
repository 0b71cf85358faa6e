// The domains that depend on a network.
import type { Host } from "../../client/host";
import type { Xml } from "../../client/xml";
import { allDomains } from "../domain/all";
import type { FoundNetwork } from "./load";

/** The names of the running guests that lose their connection if it stops. */
export async function guestsOn(host: Host, { name, live }: FoundNetwork): Promise<string[]> {
  // A bridge or device of the host's own stays when the network stops.
  const bridge = live?.get("forward@mode") === "bridge" ? undefined : live?.get("bridge@name");
  if (!bridge) return [];
  const isOn = (source: Xml) => source.get("@network") === name || source.get("@bridge") === bridge;
  const guests = (await allDomains(host, name, bridge)).filter(
    ({ live, xml }) => live && xml.all("devices/interface/source").some(isOn),
  );
  return guests.map(({ domain }) => domain.name).sort();
}

/** The definitions that name it, and so cannot start without it. */
export async function domainsNaming(host: Host, { name }: FoundNetwork) {
  return (await allDomains(host, name)).filter(
    ({ live, xml }) => !live && xml.all("devices/interface/source").some((source) => source.get("@network") === name),
  );
}

export const titlesOf = (names: string[]) => names.map((name) => `domain ${name}`).join(", ");
