// Finds the NICs that a typed `network` names by rule, in the node's inventory.
import { isDeepStrictEqual } from "node:util";
import { Refusal } from "../../../core/runtime/errors";
import { tryMac } from "../../../core/schema/mac";
import { contains, parseCidr, tryIp } from "../../../network/address";
import type { Ethernet, HostNetwork } from "../../../network/fields";
import { labelOfNic, type Nic } from "../../client/inventory";
import { labelOf, type Node } from "../../client/types";

type NicRule = NonNullable<Ethernet["match"]>;

const isNamed = (wanted?: string, held?: string) => !wanted || wanted.toLowerCase() === held?.toLowerCase();

function matching(nics: Nic[], { carrier, fastest, switchName, switchPort }: NicRule): Nic[] {
  const found = nics.filter(
    (nic) =>
      // A NIC with no cable may still report a speed.
      (!(carrier || fastest) || nic.carrier) &&
      isNamed(switchName, nic.switchName) &&
      isNamed(switchPort, nic.switchPort),
  );
  const top = Math.max(...found.map(({ speed = 0 }) => speed));
  return fastest ? found.filter(({ speed = 0 }) => speed === top) : found;
}

/** The agent had an address on this NIC in a subnet that the interface is given. */
const isOnSubnet = ({ addresses: seen = [] }: Nic, { addresses = [] }: Ethernet) =>
  seen.some((text) => {
    const ip = tryIp(text);
    return ip && addresses.some((address) => contains(parseCidr(address), ip));
  });

/** The network with a MAC in place of each rule. Interfaces with the same rule share its NICs, in the order of their MACs. */
export function withMacs(network: HostNetwork, node: Node, nics: Nic[] | undefined): HostNetwork {
  const refuse = (why: string) => new Refusal(`Node ${labelOf(node)} was not deployed: ${why}.`);
  if (!nics) {
    throw refuse(
      "its network names a NIC by rule, and Ironic has no inventory of it. Give its Node inspect: true, or give the NIC's MAC",
    );
  }
  const interfaces = [...network.interfaces];
  // The rules that name a switch's port are the narrowest, so they choose first.
  const order = [...interfaces.entries()].sort(
    ([, a], [, b]) => Number(!a.match?.switchPort) - Number(!b.match?.switchPort),
  );
  for (const [at, { match, ...settings }] of order) {
    if (!match) continue;
    const free = nics.filter(({ mac }) => !interfaces.some((one) => one.mac && tryMac(one.mac) === mac));
    const found = matching(free, match).sort((a, b) => a.mac.localeCompare(b.mac));
    const wanted = interfaces.filter((one) => isDeepStrictEqual(one.match, match)).length;
    const nic = found.find((one) => isOnSubnet(one, settings)) ?? (found.length === wanted ? found[0] : undefined);
    if (!nic) {
      const count = found.length > wanted ? `${found.length} NICs` : found.length > 0 ? "too few NICs" : "no NIC";
      throw refuse(
        `network.interfaces[${at}].match fits ${count}. Its last inspection found ${nics.map(labelOfNic).join(", ") || "none"}. Change the rule, or give the NIC's MAC`,
      );
    }
    interfaces[at] = { ...settings, mac: nic.mac };
  }
  return { ...network, interfaces };
}
