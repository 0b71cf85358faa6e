// cloud-init finds each interface of the network data by its MAC, and configures nothing for one that is not there.
import type { Operation } from "../../../core/runtime/operation";
import { child } from "../../../core/runtime/values";
import { tryMac } from "../../../core/schema/mac";
import { Denied } from "../../client/answers";
import { readHardware } from "../../client/inventory";
import { cannot } from "../../client/machine";
import { portsOf } from "../../client/objects";
import { labelOf, type Node } from "../../client/types";
import { type DeploymentInputs, networkDataOf } from "./inputs";
import { deploymentNotes } from "./revision";

/** Which of the MACs in the declared network the node is known to have. */
export interface MacMatch {
  /** Those that its ports have. */
  present: string[];
  /** Those that neither its ports nor its inventory have. */
  missing: string[];
  /** The agent has listed every NIC, so a missing MAC is not that of a NIC without a port. */
  certain: boolean;
}

function declaredMacs(inputs: DeploymentInputs): string[] {
  const links = networkDataOf(inputs)?.links;
  // A bond or a VLAN may have any MAC.
  const physical = (Array.isArray(links) ? links : []).filter(
    (link) => !/^(bond|vlan)$/.test(String(child(link, "type"))),
  );
  return physical.flatMap((link) => tryMac(String(child(link, "ethernet_mac_address"))) ?? []);
}

/** Absent if there is nothing to compare. `expected` has the MACs that a previewed update of the Node leaves. */
export async function matchMacs(
  inputs: DeploymentInputs,
  node: Node,
  expected: string[] | undefined,
  operation: Operation,
): Promise<MacMatch | undefined> {
  const declared = declaredMacs(inputs);
  if (declared.length === 0 || !node.uuid) return undefined;
  const ports =
    expected ?? (await portsOf("ports", node.uuid, operation).catch(Denied.ignore))?.map(({ address }) => address);
  if (!ports?.length) return undefined;
  const portless = declared.filter((mac) => !ports.includes(mac));
  const hardware = portless.length > 0 ? await readHardware(node, operation) : undefined;
  const found = hardware?.nics.map(({ mac }) => mac) ?? [];
  // An inventory that lacks one of the ports is from before a repair.
  const current = ports.every((mac) => found.includes(mac));
  return {
    present: declared.filter((mac) => ports.includes(mac)),
    missing: portless.filter((mac) => !current || !found.includes(mac)),
    certain: current && hardware?.disks !== undefined,
  };
}

/**
 * Refuses a network with a MAC that the node has lost. Returns what else to say.
 * A node need not have a port for each of its NICs, so without an inventory a MAC that it never had is no proof of a mistake.
 */
export function checkMacs(match: MacMatch | undefined, node: Node, action: "deploy" | "rebuild"): string[] {
  if (!match || match.missing.length === 0) return [];
  const { macs: had } = deploymentNotes(node);
  const allGone = action === "rebuild" && match.present.length === 0 && had?.length !== 0;
  const lost = allGone || match.certain ? match.missing : match.missing.filter((mac) => had?.includes(mac));
  if (lost.length > 0) {
    throw cannot(
      action === "rebuild" ? "rebuilt" : "active",
      node,
      `its network has the MAC ${lost.join(", ")}, which none of the node's ports has, so that interface would stay down. ` +
        "After a new NIC or board, put the new MACs in the network: see docs/troubleshooting/repairs.md. If the machine has that NIC, add it to the Node's ports",
    );
  }
  if (match.present.length > 0) return [];
  return [
    `no port of node ${labelOf(node)} has a MAC of its network (${match.missing.join(", ")}); if the machine has no such NIC either, it boots with no network`,
  ];
}
