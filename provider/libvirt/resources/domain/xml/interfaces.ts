import { compact } from "../../../../core/runtime/values";
import { isFromFragment } from "../../../client/fragment/pairs";
import type { Xml } from "../../../client/xml";
import type { Definition, FoundDomain } from "../found";
import { asDirect, direct, type Interface } from "../interface-inputs";
import { heldBy } from "./extra";

export const macOf = (element: Xml) => element.get("mac@address") ?? "";

/** A running guest on a network in mode "bridge" shows as type "bridge" or "direct", and names both. */
export function attachmentOf(element: Xml): Pick<Interface, "network" | "bridge" | "direct" | "user"> {
  const [type, network] = [element.get("@type"), element.get("source@network")];
  if (network) return { network };
  if (type === "user") return { user: true };
  if (type !== "direct") return compact({ bridge: element.get("source@bridge") });
  const mode = direct.shape.mode.safeParse(element.get("source@mode")).data;
  return { direct: compact({ device: element.get("source@dev") ?? "", mode }) };
}

export function isOn({ networkIds }: Definition, element: Xml, wanted: Interface): boolean {
  const actual = attachmentOf(element);
  if (wanted.network) return [actual.network, networkIds[actual.network ?? ""]].includes(wanted.network);
  if (wanted.direct) return asDirect(wanted.direct).device === asDirect(actual.direct ?? "").device;
  return wanted.user ? actual.user === true : wanted.bridge === actual.bridge;
}

export function vlanOf(element: Xml): Interface["vlan"] {
  const tags = element.all("vlan/tag");
  const trunk = tags.map((tag) => tag.number("@id") ?? 0);
  if (trunk.length < 2 && element.get("vlan@trunk") !== "yes") return trunk[0];
  return compact({ trunk, native: tags.find((tag) => tag.get("@nativeMode") === "untagged")?.number("@id") });
}

export const settingsOf = (element: Xml) => ({
  model: element.get("model@type"),
  vlan: vlanOf(element),
  openvswitch: (element.get("@type") === "bridge" && element.get("virtualport@type") === "openvswitch") || undefined,
});

/**
 * The element that each declared interface stands for: by MAC, else by network, else one of the stack's that is left
 * over. So an interface keeps its MAC when others come and go, and when it moves to another network.
 */
export function matchInterfaces(definition: Definition, declared: Interface[]): (Xml | undefined)[] {
  const isOurs = (element: Xml) => macOf(element) in definition.notes.interfaces;
  const rules = [
    (element: Xml, one: Interface) => macOf(element) === one.mac,
    (element: Xml, one: Interface) => !one.mac && isOurs(element) && isOn(definition, element, one),
    (element: Xml, one: Interface) => !one.mac && isOurs(element),
    (element: Xml, one: Interface) => !one.mac && !isFromFragment(element) && isOn(definition, element, one),
  ];
  const elements = definition.xml.all("devices/interface");
  const matches = declared.map((): Xml | undefined => undefined);
  for (const rule of rules) {
    for (const [index, one] of declared.entries()) {
      matches[index] ??= elements.find((element) => !matches.includes(element) && rule(element, one));
    }
  }
  return matches;
}

export function readInterfaces(found: FoundDomain, known: Interface[] | undefined): Interface[] {
  const elements = known ? matchInterfaces(found, known) : found.xml.all("devices/interface");
  return elements.flatMap((element, index) => {
    const attachment = element ? attachmentOf(element) : {};
    if (!element || Object.keys(attachment).length === 0) return [];
    const [as, mac] = [known?.[index], macOf(element)];
    const { ip, hostname } = found.reservations[mac] ?? {};
    const network = as?.network && isOn(found, element, as) ? as.network : attachment.network;
    const extraXml = heldBy(element, found.notes, mac, as?.extraXml);
    return compact({ ...attachment, ...settingsOf(element), network, mac, ip, hostname, extraXml });
  });
}
