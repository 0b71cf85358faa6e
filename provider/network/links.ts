import { tryMac } from "../core/schema/mac";
import type { Bond, Ethernet, HostNetwork, Vlan } from "./fields";

/** An interface, bond or VLAN, with the others that it names looked up. */
export type Link = {
  /** The declared name, or one made up for it. */
  name: string;
  mac: string | undefined;
  /** The declared MTU, or that of the bond or link that it goes with. */
  mtu: number | undefined;
  path: [list: string, index: number];
} & (
  | { kind: "ethernet"; settings: Ethernet }
  | { kind: "bond"; settings: Bond; members: (Link | undefined)[] }
  | { kind: "vlan"; settings: Vlan; parent: Link | undefined }
);

export const ETHERNET_MTU = 1500;

function find(links: Link[], reference: string): Link | undefined {
  const mac = tryMac(reference);
  return links.find((link) => link.name === reference) ?? links.find((link) => mac && link.mac === mac);
}

/** Each link comes after those that it is built on. */
export function linksOf({ interfaces, bonds = [], vlans = [] }: HostNetwork): Link[] {
  const ethernets = interfaces.map(
    (settings, index): Link => ({
      kind: "ethernet",
      path: ["interfaces", index],
      name: settings.name ?? `nic${index}`,
      mac: settings.mac && tryMac(settings.mac),
      mtu: settings.mtu,
      settings,
    }),
  );
  const bonded = bonds.map((settings, index): Link => {
    const members = settings.members.map((member) => find(ethernets, member));
    const mtu = settings.mtu ?? members.find((member) => member?.mtu)?.mtu;
    for (const member of members) if (member) member.mtu ??= mtu;
    return { kind: "bond", path: ["bonds", index], name: settings.name, mac: members[0]?.mac, mtu, settings, members };
  });
  const tagged = vlans.map((settings, index): Link => {
    const parent = find([...ethernets, ...bonded], settings.link);
    const name = `${parent?.name ?? settings.link}.${settings.id}`;
    return {
      kind: "vlan",
      path: ["vlans", index],
      name,
      mac: parent?.mac,
      mtu: settings.mtu ?? parent?.mtu,
      settings,
      parent,
    };
  });
  return [...ethernets, ...bonded, ...tagged];
}

export const namesOf = (links: (Link | undefined)[]) => links.map((link) => link?.name);

/** A bond's options, under the kernel's names. */
export function bondOptions({ mode = "active-backup", miimon = 100, lacpRate, hashPolicy }: Bond) {
  const options = { mode, miimon, lacp_rate: lacpRate, xmit_hash_policy: hashPolicy };
  return Object.entries(options).filter(([, value]) => value !== undefined);
}
