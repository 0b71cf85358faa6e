import { z } from "zod";
import type { Bag } from "../../core/runtime/values";
import { jsonMap, optional, required, text } from "../../core/schema/fields";
import { mac } from "../../core/schema/mac";
import { type Machine, Vanished } from "../client/machine";
import { markedMap } from "../client/marks";
import { name } from "../client/names";
import { createObject, readObject } from "../client/objects";
import { fieldsOf, type PatchStep } from "../client/patch";
import { camelCase } from "../client/spelling";
import type { Collections, Node, Port, PortGroup } from "../client/types";

// What ports and port groups have in common, whether a Node lists them or they are resources of their own.

export type Part = "ports" | "portgroups";

const extra = optional(markedMap, "Free-form data. Only the keys given here are managed.");
const physicalNetwork = optional(text.max(64), "The physical network that it is cabled to.");
const category = optional(text.max(80), "A free-form class, which traits can select by.");

export const portFields = {
  address: required(mac, "The MAC address, in any common spelling."),
  name: optional(name, "A name, unique among all ports."),
  description: optional(text.max(255), "A description."),
  pxeEnabled: optional(z.boolean(), "Whether the node may boot from the network through this port.", { default: true }),
  localLinkConnection: optional(
    jsonMap,
    "Where it is cabled to, in Ironic's keys: `switch_id`, `port_id`, `switch_info`.",
  ),
  physicalNetwork,
  isSmartnic: optional(z.boolean(), "Whether the port is a smart NIC.", { default: false }),
  vendor: optional(text.max(32), "The NIC's vendor."),
  category,
  extra,
};

export const portGroupFields = {
  address: optional(mac, "The bond's MAC address."),
  mode: optional(text, 'The bonding mode, such as "802.3ad". Ironic\'s default is "active-backup".'),
  properties: optional(jsonMap, "Bonding options, such as `miimon`. Only the keys given here are managed."),
  standalonePortsSupported: optional(z.boolean(), "Whether its ports also work on their own.", { default: true }),
  physicalNetwork,
  category,
  extra,
};

export function partTitle(collection: Part, part: { address?: unknown; name?: unknown; uuid?: unknown }): string {
  return collection === "ports" ? `port ${part.address}` : `port group ${part.name ?? part.uuid}`;
}

const CONNECTIVITY = ["pxe_enabled", "local_link_connection", "physical_network", "portgroup_uuid"];

/** The edits in a patch that Ironic allows on this node only in maintenance. */
export function guardedEdits(collection: Part, part: Port | PortGroup, patch: PatchStep[], node: Node): string[] {
  const open = ["enroll", "verifying", "manageable", "inspecting", "inspect wait"].includes(node.provision_state);
  const guarded = (field: string) => {
    if (collection === "portgroups") return !open && ["node_uuid", "physical_network"].includes(field);
    if (field === "address") return node.provision_state === "active" || node.instance_uuid !== null;
    return !open && CONNECTIVITY.includes(field);
  };
  return fieldsOf(patch)
    .filter(guarded)
    .map((field) => `${camelCase(field.replace("portgroup_uuid", "port_group"))} of ${partTitle(collection, part)}`);
}

export function createPart<C extends Part>(machine: Machine, collection: C, fields: Bag): Promise<Collections[C]> {
  const title = `${partTitle(collection, fields)} on ${machine.title}`;
  return createObject(collection, title, () => ({ ...fields, node_uuid: machine.node.uuid }), machine.operation);
}

/** Writes to a part take its node's lock, so they go through the node's machine. */
export async function patchPart<C extends Part>(
  machine: Machine,
  collection: C,
  part: Collections[C],
  decide: (latest: Collections[C]) => PatchStep[],
): Promise<Collections[C]> {
  const title = partTitle(collection, part);
  let latest = part;
  const patched = await machine.write<Collections[C]>(async (again) => {
    const read = again ? await readObject(collection, part.uuid, machine.operation) : part;
    if (!read)
      throw new Vanished(`The ${title} was deleted while this run was at work on it. Run \`pulumi up --refresh\`.`);
    latest = read;
    // Ironic notices a change of group only in a patch's first step.
    const body = decide(latest).sort(
      (a, b) => Number(b.path === "/portgroup_uuid") - Number(a.path === "/portgroup_uuid"),
    );
    return body.length > 0
      ? { action: `update ${title}`, method: "PATCH", path: [collection, part.uuid], body }
      : undefined;
  });
  return patched ?? latest;
}

export async function deletePart(machine: Machine, collection: Part, part: Port | PortGroup): Promise<void> {
  await machine.write(async (again) => {
    if (again && !(await readObject(collection, part.uuid, machine.operation))) return undefined;
    return { action: `delete ${partTitle(collection, part)}`, method: "DELETE", path: [collection, part.uuid] };
  });
}
