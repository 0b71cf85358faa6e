import { createHash } from "node:crypto";
import { isDeepStrictEqual } from "node:util";
import { filterValues } from "../../../../core/runtime/values";
import { parseMac } from "../../../../core/schema/mac";
import { Xml } from "../../../client/xml";
import type { Edit, Resolved } from "../found";
import { asDirect, type Interface } from "../interface-inputs";
import type { Drafting } from "./drafting";
import { attachmentOf, isOn, macOf, matchInterfaces, settingsOf, vlanOf } from "./interfaces";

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

function connect(element: Xml, { network, bridge, direct }: Interface, resolved: Resolved): void {
  const type = network ? "network" : bridge ? "bridge" : direct ? "direct" : "user";
  // These mean nothing to another type, or something else.
  if (type !== element.get("@type")) element.drop("virtualport", "backend", "portForward", "ip");
  element.set({ type }).drop("source");
  if (network) element.ensure("source").set({ network: resolved.networkName(network) });
  else if (bridge) element.ensure("source").set({ bridge });
  else if (direct) element.ensure("source").set({ dev: asDirect(direct).device, mode: "bridge" });
}

function setSwitchPort(element: Xml, { vlan, openvswitch }: Interface, before: Interface | undefined): void {
  const isOpenVswitch = element.get("virtualport@type") === "openvswitch";
  if (openvswitch && !isOpenVswitch) element.drop("virtualport").append(Xml.of("virtualport", { type: "openvswitch" }));
  if (isOpenVswitch && !(openvswitch ?? !before?.openvswitch)) element.drop("virtualport");
  if (!(vlan ?? before?.vlan) || isDeepStrictEqual(vlan, vlanOf(element))) return;
  element.drop("vlan");
  if (typeof vlan === "number") element.ensure("vlan/tag").set({ id: vlan });
  else if (vlan) {
    const tag = (id: number) => Xml.of("tag", { id, nativeMode: id === vlan.native ? "untagged" : undefined });
    element.append(Xml.of("vlan", { trunk: "yes" }, ...vlan.trunk.map(tag)));
  }
}

/** Returns the MAC of each declared interface. */
export function editInterfaces(drafting: Drafting, { inputs, written }: Edit): string[] {
  const { xml, notes, resolved } = drafting;
  if (!inputs.interfaces && !written.interfaces) return [];
  const { interfaces: wanted = [] } = inputs;
  const { interfaces: earlier = [] } = written;
  const matches = matchInterfaces(drafting, wanted);
  const earlierMacs = matchInterfaces(drafting, earlier).map((element) => element && macOf(element));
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
    const inherited = one.network && one.ip ? resolved.macFor?.(one.network, one.ip) : undefined;
    const mac = existing ? macOf(existing) : (one.mac ?? inherited ?? newMac(xml, one, taken));
    taken.push(mac);
    const before = earlier[earlierMacs.indexOf(mac)];
    const element = existing ?? xml.ensure("devices").append(Xml.of("interface", {}, Xml.of("mac", { address: mac })));
    const fragment = {
      key: mac,
      input: `interfaces[${index}].extraXml`,
      text: one.extraXml,
      written: before?.extraXml,
    };
    drafting.coldFor(existing, ["interfaces"], () => drafting.fragments.retract(element, fragment));

    if (!existing || !isOn(drafting, existing, one)) connect(element, one, resolved);
    const [mode, modeBefore] = [one, before].map((some) => some?.direct && asDirect(some.direct).mode);
    if (one.direct && (mode || modeBefore)) element.ensure("source").set({ mode: mode || "bridge" });
    const model = one.model ?? (existing && !before?.model ? undefined : "virtio");
    if (model) element.ensure("model").set({ type: model });
    const typed = () => ({
      ...filterValues<unknown>(settingsOf(element), (_, key) => key in one),
      network: attachmentOf(element),
      mac: macOf(element),
    });
    drafting.coldFor(existing, ["interfaces"], () => {
      setSwitchPort(element, one, before);
      drafting.fragments.merge(element, fragment, typed);
    });
    notes.interfaces[mac] = typeof one.waitForIp === "string" ? one.waitForIp : "any";
    return mac;
  });
}
