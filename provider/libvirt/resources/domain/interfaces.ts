import { createHash } from "node:crypto";
import { compact } from "../../../core/runtime/values";
import { parseMac } from "../../../core/schema/mac";
import { Xml } from "../../client/xml";
import type { Definition, Edit, FoundDomain, Resolved } from "./found";
import type { Interface } from "./parts";

export const macOf = (element: Xml) => element.get("mac@address") ?? "";

/** A running guest on a network in mode "bridge" shows as type "bridge", and names both. */
export function attachmentOf(element: Xml): Pick<Interface, "network" | "bridge"> {
  const network = element.get("source@network");
  return network ? { network } : compact({ bridge: element.get("source@bridge") });
}

function isOn({ networkIds }: Definition, element: Xml, { network, bridge }: Interface): boolean {
  const actual = attachmentOf(element);
  return network ? [actual.network, networkIds[actual.network ?? ""]].includes(network) : bridge === actual.bridge;
}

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
    (element: Xml, one: Interface) => !one.mac && isOn(definition, element, one),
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
    const { network, bridge } = element ? attachmentOf(element) : ({} as Interface);
    if (!element || !(network ?? bridge)) return [];
    const as = known?.[index];
    const { ip, hostname } = found.reservations[macOf(element)] ?? {};
    const spelt = as?.network && isOn(found, element, as) ? as.network : network;
    return compact({ network: spelt, bridge, mac: macOf(element), model: element.get("model@type"), ip, hostname });
  });
}

/**
 * The same for the same domain, so that a definition sent twice is one definition. With a fixed address it outlasts
 * the UUID, since the DHCP server would not give a guest that is made anew an address still leased to its old MAC.
 */
function newMac(xml: Xml, { ip }: Interface, taken: string[]): string {
  const seed = ip ? `${xml.get("name")} ${ip}` : xml.get("uuid");
  for (let attempt = 0; ; attempt++) {
    const mac = parseMac(`525400${createHash("sha256").update(`${seed} ${attempt}`).digest("hex").slice(0, 6)}`);
    if (!taken.includes(mac)) return mac;
  }
}

/** Returns the MAC of each declared interface. */
export function editInterfaces(definition: Definition, { inputs, written }: Edit, resolved: Resolved): string[] {
  const { xml, notes } = definition;
  if (!inputs.interfaces && !written.interfaces) return [];
  const { interfaces: wanted = [] } = inputs;
  const { interfaces: earlier = [] } = written;
  const matches = matchInterfaces(definition, wanted);
  const earlierMacs = matchInterfaces(definition, earlier).map((element) => element && macOf(element));
  const taken = [
    ...xml.all("devices/interface").map(macOf),
    ...Object.keys(notes.interfaces),
    ...wanted.map(({ mac }) => mac ?? ""),
  ];

  for (const element of xml.all("devices/interface")) {
    const ours = macOf(element) in notes.interfaces || earlier.some(({ mac }) => mac === macOf(element));
    if (ours && !matches.some((match) => element.is(match))) element.remove();
  }
  return wanted.map((one, index) => {
    const existing = matches[index];
    const mac = existing ? macOf(existing) : (one.mac ?? newMac(xml, one, taken));
    taken.push(mac);
    const element = existing ?? xml.ensure("devices").append(Xml.of("interface", {}, Xml.of("mac", { address: mac })));
    if (!existing || !isOn(definition, existing, one)) {
      const source = one.network ? { network: resolved.networkName(one.network) } : { bridge: one.bridge };
      element
        .set({ type: one.network ? "network" : "bridge" })
        .drop("source")
        .append(Xml.of("source", source));
    }
    const model = one.model ?? (existing && !earlier[earlierMacs.indexOf(mac)]?.model ? undefined : "virtio");
    if (model) element.ensure("model").set({ type: model });
    notes.interfaces[mac] = typeof one.waitForIp === "string" ? one.waitForIp : "any";
    return mac;
  });
}
