import type { Effect } from "../../../core/resource/effect";
import { Refusal } from "../../../core/runtime/errors";
import { child } from "../../../core/runtime/values";
import { effectOf } from "../../client/effects";
import { fieldsOf, type PatchStep } from "../../client/patch";
import { camelCase } from "../../client/spelling";
import { labelOf, type Node, type Port, type PortGroup } from "../../client/types";

export type PortKind = "ports" | "portgroups";

export function portTitle(kind: PortKind, port: { address?: unknown; name?: unknown; uuid?: unknown }): string {
  return kind === "ports" ? `port ${port.address}` : `port group ${port.name ?? port.uuid}`;
}

const CONNECTIVITY = ["pxe_enabled", "local_link_connection", "physical_network", "portgroup_uuid"];

/** The edits in a patch that Ironic allows on this node only in maintenance. */
export function guardedPortEdits(kind: PortKind, port: Port | PortGroup, patch: PatchStep[], node: Node): string[] {
  const open = ["enroll", "verifying", "manageable", "inspecting", "inspect wait"].includes(node.provision_state);
  const guarded = (field: string) => {
    if (kind === "portgroups") return !open && ["node_uuid", "physical_network"].includes(field);
    if (field === "address") return node.provision_state === "active" || node.instance_uuid !== null;
    return !open && CONNECTIVITY.includes(field);
  };
  return fieldsOf(patch)
    .filter(guarded)
    .map((field) => `${camelCase(field.replace("portgroup_uuid", "port_group"))} of ${portTitle(kind, port)}`);
}

/** The tenant's network port that is bound to a port or port group, if any. */
export const vifOf = (port: Port | PortGroup) => child(port.internal_info, "tenant_vif_port_id");

/** Ironic's record of a port matters to a running machine only while a VIF is bound to it. */
export function disconnection(
  kind: PortKind,
  port: Port | PortGroup,
  node: Node,
  edit: PatchStep[] | "delete",
  because: string[] = [],
): Effect {
  const rebinds = edit === "delete" || fieldsOf(edit).some((field) => ["address", "node_uuid"].includes(field));
  const { harm, ...effect } = effectOf("detach", node);
  return {
    ...effect,
    harm: rebinds && vifOf(port) ? harm : "none",
    action: "disconnect",
    because,
    purpose: `from its network, to ${edit === "delete" ? "delete" : "change"} ${portTitle(kind, port)}`,
  };
}

export function assertDeletable(kind: PortKind, port: Port | PortGroup, node: Node): void {
  if (kind !== "ports" || !vifOf(port) || node.maintenance) return;
  throw new Refusal(
    `The ${portTitle(kind, port)} of node ${labelOf(node)} carries the VIF ${vifOf(port)}, so Ironic will not delete it. Detach the VIF first. For a new NIC, give the port a name, and then change its address under that name: see docs/troubleshooting/repairs.md.`,
  );
}
