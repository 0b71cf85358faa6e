import { type Input, log, RunError, secret } from "@pulumi/pulumi";
import { InventoryError, type InventoryOptions as Options, understand, withSecrets } from "../provider/inventory";
import type { HostNetwork } from "../provider/network";
import type { DeploymentArgs, NodeArgs } from "./generated/ironic";

export type InventoryOptions = Options<Input<string>>;

/** One machine of an inventory. */
export interface InventoryHost {
  name: string;
  /** In lower case, such as "master" or "worker", where the file gives one. */
  role: string | undefined;
  /** The arguments of its `ironic.Node`. */
  node: NodeArgs;
  /** The arguments of its `ironic.Deployment`, all but `node`. Absent unless the file or the options name an image. */
  deployment: Omit<DeploymentArgs, "node"> | undefined;
  /** The `network` of a `Deployment` or a `CloudInitDisk`, where the file gives addresses. */
  network?: HostNetwork;
  /** Whatever else the file says of it. */
  vars: Record<string, unknown>;
  /** What the file says of it that was not carried over, and what the file lacks. These are logged too. */
  warnings?: string[];
}

/**
 * Reads the hosts of a sheet, a workbook, an Ansible or bifrost inventory, a list of Ironic's, TripleO's or NetBox's,
 * or OpenShift's and Metal3's manifests. The content tells which it is. Passwords come back as secrets.
 */
export function loadInventory(path: string, options: InventoryOptions = {}): InventoryHost[] {
  try {
    const { hosts, warnings } = understand(path, options);
    for (const warning of warnings) void log.warn(`${path}: ${warning}`);
    return hosts.map((host) => withSecrets(host, secret) as InventoryHost);
  } catch (error) {
    // Pulumi prints a RunError without a stack trace.
    throw error instanceof InventoryError ? new RunError(error.message) : error;
  }
}
