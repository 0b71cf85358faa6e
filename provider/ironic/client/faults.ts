import type { Node } from "./types";

export type Faulty = Pick<Node, "fault" | "maintenance_reason" | "last_error"> & { uuid?: string };

/** Ironic's reasons that do not name the node. */
const STOCK_REASONS = new RegExp(
  `^(${[
    "During sync_power_state",
    "Timeout reached while (cleaning|servicing)",
    "By request, the \\w+ operation was aborted",
    "Operation was aborted due to conductor take over",
    "(Cleaning|Service) aborted as node is in maintenance mode",
    "Cleaning a node in maintenance mode",
    "Node failed to (check|start the first) (cleaning|service)",
    "Failed checking if (cleaning|service) is done",
    "Failed to (tear down|clean up) \\w+ after aborting",
    "Asynchronous exception",
    "Redfish BIOS \\S+ step failed",
    "(clean|service) step .* failed on node",
  ].join("|")})`,
  "i",
);

/**
 * The fault for which Ironic itself holds the node in maintenance. An operator who sets a reason of their own
 * leaves Ironic's `fault` in place, and only the reason's words then show that the maintenance is theirs.
 */
export function faultOf({ fault, maintenance_reason: reason, last_error, uuid }: Faulty): string | undefined {
  if (!fault || !reason || reason === last_error || STOCK_REASONS.test(reason)) return fault ?? undefined;
  const blamesNode = new RegExp(`\\bnode ${uuid}`, "i").test(reason);
  return blamesNode && /fail|error|cannot|could not|exceeded|invalid|unknown/i.test(reason) ? fault : undefined;
}
