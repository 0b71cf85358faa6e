import { z } from "zod";
import type { Bag } from "../../../core/runtime/values";
import { type HarmRule, jsonMap, optional, required, text } from "../../../core/schema/fields";
import { mac } from "../../../core/schema/mac";
import { markedMap } from "../../client/marks";
import { name } from "../../client/names";

// The inputs of ports and port groups, whether a Node lists them or they are resources of their own.

/** For the inputs whose edit cuts a running machine off, if a VIF is bound to the port. */
export const disconnects: HarmRule[] = [{ may: ["disconnect"], when: "always" }];

const extra = optional(markedMap, "Free-form data. Only the keys given here are managed.");
const physicalNetwork = optional(text.max(64), "The physical network that the port or bond is cabled to.");
const category = optional(text.max(80), "A free-form class, which traits can select by.");

/** Ironic stores a switch's MAC or datapath id in lower case. */
function canonicalLink(link: Bag): Bag {
  return typeof link.switch_id === "string" ? { ...link, switch_id: link.switch_id.toLowerCase() } : link;
}

export const portFields = {
  address: required(mac, "The MAC address, in any common spelling.", { harm: disconnects }),
  name: optional(name, "A name, unique among all ports."),
  description: optional(text.max(255), "A description."),
  pxeEnabled: optional(z.boolean(), "Whether the node may boot from the network through this port.", { default: true }),
  localLinkConnection: optional(
    jsonMap,
    "The switch port that it is cabled to, in Ironic's keys: `switch_id`, `port_id`, `switch_info`.",
    { canonical: canonicalLink },
  ),
  physicalNetwork,
  isSmartnic: optional(z.boolean(), "Whether the port is a smart NIC.", { default: false }),
  vendor: optional(text.max(32), "The NIC's vendor."),
  category,
  extra,
};

export const portGroupFields = {
  address: optional(mac, "The bond's MAC address.", { harm: disconnects }),
  mode: optional(text, 'The bonding mode, such as "802.3ad". Ironic\'s default is "active-backup".'),
  properties: optional(jsonMap, "Bonding options, such as `miimon`. Only the keys given here are managed."),
  standalonePortsSupported: optional(z.boolean(), "Whether its ports also work on their own.", { default: true }),
  physicalNetwork,
  category,
  extra,
};
