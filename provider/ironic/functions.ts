import { z } from "zod";
import { defineFunction, type Values } from "../core/resource/contract";
import { ProviderError } from "../core/runtime/errors";
import { jsonMap, object, optional, required, text } from "../core/schema/fields";
import { mac } from "../core/schema/mac";
import { clientOf } from "./client/client";
import { expectedNode } from "./client/expected";
import { INVENTORY_SINCE, readHardware, readInventory } from "./client/inventory";
import { markOf } from "./client/marks";
import { reference, trait } from "./client/names";
import { portAt, portsOf } from "./client/objects";
import { camelCase, fromWire, toWire } from "./client/spelling";
import { labelOf, type Node } from "./client/types";
import { hardwareFilter, hasHardware } from "./hardware-filter";
import { nodeFor } from "./resources/common";

const reported = {
  uuid: required(z.string(), "The node's UUID."),
  name: optional(z.string(), "Its name."),
  driver: required(z.string(), "Its hardware type."),
  provisionState: required(z.string(), "Its provision state."),
  powerState: optional(z.string(), '"power on" or "power off", if known.'),
  maintenance: required(z.boolean(), "Whether the node is in maintenance."),
  maintenanceReason: optional(z.string(), "Why the node is in maintenance."),
  fault: optional(z.string(), "Why Ironic itself put the node in maintenance."),
  lastError: optional(z.string(), "The node's last error in Ironic."),
  resourceClass: optional(z.string(), "Its resource class."),
  conductorGroup: optional(z.string(), "Its conductor group."),
  owner: optional(z.string(), "The project that owns the node in Ironic."),
  traits: required(z.array(z.string()), "Its traits."),
  properties: required(jsonMap, "Its hardware properties."),
  extra: required(jsonMap, "Its free-form data."),
};
const summary = { ...reported, managedBy: optional(z.string(), "The stack whose ownership mark the node carries.") };

function summarise(node: Node): Values<typeof summary> {
  return { ...(fromWire(node, reported) as Values<typeof reported>), managedBy: markOf(node)?.owner };
}

const getNode = defineFunction({
  token: "baremetal:ironic:getNode",
  description: "Looks up one node by name, UUID or MAC address.",
  inputs: {
    name: optional(reference, "The node's name."),
    uuid: optional(reference, "The node's UUID."),
    mac: optional(mac, "The MAC address of one of its ports."),
  },
  outputs: { ...summary, macs: required(z.array(z.string()), "The MAC addresses of its ports.") },
  async invoke(inputs, operation) {
    if (Object.keys(inputs).length !== 1) throw new ProviderError("getNode takes exactly one of name, uuid and mac.");
    const id = inputs.mac ? (await portAt(inputs.mac, operation))?.node_uuid : (inputs.uuid ?? inputs.name);
    if (!id)
      throw new ProviderError(
        `No node has a port with the MAC ${inputs.mac}. \`baremetal port list\` shows the MACs that Ironic knows.`,
      );
    const node = await nodeFor(id, operation);
    return { ...summarise(node), macs: (await portsOf("ports", node.uuid, operation)).map(({ address }) => address) };
  },
});

const filters = {
  provisionState: optional(text, "Only nodes in this provision state."),
  driver: optional(text, "Only nodes of this hardware type."),
  resourceClass: optional(text, "Only nodes of this resource class."),
  conductorGroup: optional(text, "Only nodes in this conductor group."),
  owner: optional(text, "Only nodes that this project owns."),
  shard: optional(text, "Only nodes in this shard."),
  maintenance: optional(z.boolean(), "Only nodes that are in maintenance, or only those that are not."),
  retired: optional(z.boolean(), "Only nodes that are retired, or only those that are not."),
  fault: optional(text, "Only nodes with this fault."),
};

const getNodes = defineFunction({
  token: "baremetal:ironic:getNodes",
  description: "Lists the nodes that match all the given filters, however many pages that takes, in order of name.",
  inputs: {
    ...filters,
    traits: optional(z.array(trait), "Only nodes that have all these traits."),
    namePrefix: optional(text, "Only nodes whose name starts with this."),
    hardware: optional(hardwareFilter, "Only nodes that have this hardware, by their last inspection."),
  },
  outputs: { nodes: required(z.array(object("NodeSummary", summary)), "The nodes.") },
  async invoke(inputs, operation) {
    const client = clientOf(operation);
    const query = toWire(inputs, filters) as Record<string, string | boolean>;
    (await client.version(operation)).requireFields("nodes", query, camelCase);
    const nodes = (await client.list("nodes", { query }, operation))
      .filter(
        ({ name, traits }) =>
          (name ?? "").startsWith(inputs.namePrefix ?? "") &&
          (inputs.traits ?? []).every((one) => traits?.includes(one)),
      )
      .sort((a, b) => labelOf(a).localeCompare(labelOf(b), "en", { numeric: true }));
    const { hardware: wanted } = inputs;
    const found = wanted ? await Promise.all(nodes.map((node) => readHardware(node, operation))) : [];
    return { nodes: nodes.filter((node, at) => !wanted || hasHardware(wanted, node, found[at])).map(summarise) };
  },
});

const getInventory = defineFunction({
  token: "baremetal:ironic:getInventory",
  description: "Returns what inspection found in a node.",
  inputs: { node: required(reference, "The node's UUID or name.") },
  outputs: {
    inventory: required(jsonMap, "Its CPUs, memory, disks and interfaces, in Ironic's inventory format."),
    pluginData: required(jsonMap, "What the inspection's plugins added."),
    pending: optional(
      z.boolean(),
      "True in a preview whose run will first inspect the node. `inventory` and `pluginData` are then empty, and TypeScript's `getInventoryOutput` is unknown.",
    ),
  },
  async invoke(inputs, operation) {
    (await clientOf(operation).version(operation)).require(INVENTORY_SINCE, "getInventory");
    const node = await nodeFor(inputs.node, operation);
    if (expectedNode(node.uuid, operation)?.node.awaitsInspection)
      return { inventory: {}, pluginData: {}, pending: true };
    const found = await readInventory(node, operation);
    if (!found)
      throw new ProviderError(
        `Ironic holds no inventory of node ${labelOf(node)}. Inspect it first, with inspect: true, and pass its Node's \`id\` to getInventoryOutput.`,
      );
    return { inventory: found.inventory, pluginData: found.plugin_data };
  },
});

export const functions = [getNode, getNodes, getInventory];
