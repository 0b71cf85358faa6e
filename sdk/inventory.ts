import { RunError, secret } from "@pulumi/pulumi";
import { InventoryError, type InventoryOptions, readInventory, wrapSecrets } from "../provider/inventory";
import type { DeploymentArgs, NodeArgs } from "./generated/ironic";

export type { InventoryOptions };

/** One machine of an inventory. */
export interface InventoryHost {
  name: string;
  /** In lower case, such as "master" or "worker", where the file gives one. */
  role: string | undefined;
  /** The arguments of its `ironic.Node`. */
  node: NodeArgs;
  /** The arguments of its `ironic.Deployment`, all but `node`. Absent unless the file or the options name an image. */
  deployment: Omit<DeploymentArgs, "node"> | undefined;
  /** Whatever else the file says of it. */
  vars: Record<string, unknown>;
}

/**
 * Reads the hosts of a bifrost inventory, a `baremetal create` file, an install-config.yaml, an ironic_nodes.json,
 * BareMetalHost manifests or a CSV spreadsheet. The content tells which it is. Passwords come back as secrets.
 */
export function loadInventory(path: string, options: InventoryOptions = {}): InventoryHost[] {
  try {
    return readInventory(path, options).map((host) => wrapSecrets(host, secret) as InventoryHost);
  } catch (error) {
    // Pulumi prints a RunError without a stack trace.
    throw error instanceof InventoryError ? new RunError(error.message) : error;
  }
}
