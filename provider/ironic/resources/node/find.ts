import type { Change } from "../../../core/resource/contract";
import { Refusal } from "../../../core/runtime/errors";
import type { Operation } from "../../../core/runtime/operation";
import { readBios, readFirmware } from "../../client/firmware";
import { type Hardware, readHardware } from "../../client/inventory";
import { portAt, portsOf, readNodeOfMany } from "../../client/objects";
import { labelOf, type Node, type Port, type PortGroup } from "../../client/types";
import type { NodeInputs } from "./inputs";
import { isTaken, nodeNotes, whyPreserved } from "./notes";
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

/** The node that `spare` names, once it is known to be free to take the name. `named` has that name now. */
async function findSpare({ name, spare = "" }: NodeInputs, named: Node | undefined, operation: Operation) {
  const node = await readNodeOfMany(spare, operation, true);
  if (named && named.uuid !== node?.uuid) {
    throw new Refusal(
      `The spare ${spare} cannot take the name ${name}: node ${named.uuid} has it, and this run does not delete that node. ` +
        "If that node is the spare, take `spare` out. Otherwise add its UUID to baremetal:writeOff, or give its Node and Deployment " +
        'onDelete: "delete" and run `pulumi up` before you set `spare`: see docs/troubleshooting/repairs.md.',
    );
  }
  if (node && !named && (isTaken(node) || whyPreserved(node)))
    throw new Refusal(
      `Node ${labelOf(node)} cannot be the spare for ${name}, since it may run something. Choose an idle node.`,
    );
  return node;
}

/**
 * By UUID or name, and then by MAC. It refuses whenever those disagree.
 * `leaving` is the UUID of the node that a spare replaces, in a preview, where that node is still there.
 */
export async function findNode(
  inputs: NodeInputs,
  operation: Operation,
  leaving?: string,
): Promise<FoundNode | undefined> {
  const read = (reference?: string) => (reference ? readNodeOfMany(reference, operation, true) : undefined);
  const [byUuid, holderOfName, ...ports] = await Promise.all([
    read(inputs.uuid),
    read(inputs.name),
    ...(inputs.ports ?? []).map(({ address }) => portAt(address, operation)),
  ]);
  const named = holderOfName?.uuid === leaving ? undefined : holderOfName;
  const awaitsSpare = inputs.spare && !(named && nodeNotes(named).spare === inputs.spare);
  const byName = awaitsSpare ? await findSpare(inputs, named, operation) : named;
  if (leaving && [byUuid?.uuid, byName?.uuid, ...ports.map((port) => port?.node_uuid)].includes(leaving)) {
    throw new Refusal(
      `Node ${inputs.name} still describes the machine that its spare replaces. Give it the spare's bmc, ports and uuid, and name the spare in \`spare\`.`,
    );
  }
  if (byUuid && byName && byUuid.uuid !== byName.uuid) {
    throw new Refusal(
      `The name ${inputs.name} belongs to node ${byName.uuid}, and the UUID ${inputs.uuid} to node ${labelOf(byUuid)}. Neither was changed. Correct \`name\` or \`uuid\`.`,
    );
  }
  let node = byUuid ?? byName;
  for (const port of ports) {
    const holder = port && port.node_uuid !== node?.uuid ? await read(port.node_uuid) : undefined;
    if (!port || !holder) continue;
    if (node || holder.name) throw macConflict(port, holder, node, inputs);
    node = holder;
  }
  return withDetails(node, inputs, operation);
}

/** The repair that may be meant where a Node is declared with `other`'s MAC or BMC. `own` is the node that it has. */
export function repairFor(other: Node, own: Node | undefined, { spare }: NodeInputs): string {
  if (!own)
    return `If they are one machine, declare it under the name that it has in Ironic. To rename the node, with no reboot, also give its Node uuid: "${other.uuid}". A sheet needs a column for that, and the option columns: { UUID: "uuid" } (see docs/troubleshooting/repairs.md).`;
  const reference = other.name && other.name !== spare ? other.name : other.uuid;
  return `If that node is a spare that is to replace this machine, set spare: "${reference}" (see docs/troubleshooting/repairs.md).`;
}

export function macConflict(port: Port, holder: Node, own: Node | undefined, inputs: NodeInputs): Refusal {
  return new Refusal(
    `The MAC ${port.address} is declared on node ${own ? labelOf(own) : inputs.name}, but is on node ${labelOf(holder)}. Neither was changed. ` +
      `${repairFor(holder, own, inputs)} Otherwise correct the MAC.`,
  );
}
