import type { Change } from "../../../core/resource/contract";
import { Refusal } from "../../../core/runtime/errors";
import type { Operation } from "../../../core/runtime/operation";
import { readBios, readFirmware } from "../../client/firmware";
import { type Hardware, readHardware } from "../../client/inventory";
import { portAt, portsOf, readNodeOfMany } from "../../client/objects";
import { labelOf, type Node, type Port, type PortGroup } from "../../client/types";
import type { NodeInputs } from "./inputs";
import type { Reported } from "./settings";

export interface FoundNode extends Reported {
  node: Node;
  ports: Port[];
  groups: PortGroup[];
  hardware?: Hardware;
}

export type NodeChange = Change<NodeInputs, FoundNode>;

/** Port groups, firmware and BIOS settings are rare, so they are read only where there is a sign of them. */
export async function withDetails(
  node: Node | undefined,
  known: NodeInputs,
  operation: Operation,
): Promise<FoundNode | undefined> {
  if (!node) return undefined;
  const ports = await portsOf("ports", node.uuid, operation);
  const bonded = known.portGroups?.length || ports.some((port) => port.portgroup_uuid);
  const groups = bonded ? await portsOf("portgroups", node.uuid, operation) : [];
  const firmware = known.firmware && (await readFirmware(node, operation));
  const hardware = await readHardware(node, operation);
  return { node, ports, groups, hardware, firmware, bios: known.bios && (await readBios(node, operation)) };
}

/** By UUID or name, and then by MAC. It refuses whenever those disagree. */
export async function findNode(inputs: NodeInputs, operation: Operation): Promise<FoundNode | undefined> {
  const read = (reference?: string) => (reference ? readNodeOfMany(reference, operation, true) : undefined);
  const [byUuid, byName, ...ports] = await Promise.all([
    read(inputs.uuid),
    read(inputs.name),
    ...(inputs.ports ?? []).map(({ address }) => portAt(address, operation)),
  ]);
  if (byUuid && byName && byUuid.uuid !== byName.uuid) {
    throw new Refusal(
      `The name ${inputs.name} belongs to node ${byName.uuid}, and the UUID ${inputs.uuid} to node ${labelOf(byUuid)}. Neither was changed.`,
    );
  }
  let node = byUuid ?? byName;
  for (const port of ports) {
    const holder = port && port.node_uuid !== node?.uuid ? await read(port.node_uuid) : undefined;
    if (!port || !holder) continue;
    if (node || holder.name) throw macConflict(port, holder, node ? labelOf(node) : inputs.name);
    node = holder;
  }
  return withDetails(node, inputs, operation);
}

export function macConflict(port: Port, holder: Node, declaredOn: string | undefined): Refusal {
  return new Refusal(
    `The MAC ${port.address} is declared on node ${declaredOn}, but is on node ${labelOf(holder)}. Neither was changed. ` +
      "If they are one machine, declare it under the name that it has; otherwise correct the MAC.",
  );
}
