import { type Input, log, RunError, secret } from "@pulumi/pulumi";
import {
  type Host,
  InventoryError,
  type InventoryOptions as Options,
  Unreadable,
  understand,
  withSecrets,
} from "../provider/inventory";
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
  /** The `network` of a `Deployment` or a `CloudInitDisk`, where the file gives addresses. Reading it throws if they are wrong. */
  network?: HostNetwork;
  /** Whatever else the file says of it. */
  vars: Record<string, unknown>;
  /** What the file says of it that was not carried over, and what the file lacks. These are logged too. */
  warnings?: string[];
}

/** An input that fails the resource that is given it, and nothing else. */
function failing({ error }: Unreadable): Promise<never> {
  // For an input, Pulumi prints the stack even of a RunError.
  const input = Promise.reject(Object.assign(new RunError(error), { stack: error }));
  input.catch(() => {});
  return input;
}

function forProgram(host: Host): InventoryHost {
  const converted = withSecrets(host, secret, failing) as InventoryHost;
  const { network } = host;
  if (!(network instanceof Unreadable)) return converted;
  const get = () => {
    throw new RunError(network.error);
  };
  return Object.defineProperty(converted, "network", { get, enumerable: false });
}

/**
 * Reads the hosts of a sheet, a workbook, an Ansible or bifrost inventory, a list of Ironic's, TripleO's or NetBox's,
 * or OpenShift's and Metal3's manifests. The content tells which it is. Passwords come back as secrets.
 * A network, disk, driver or status that cannot be declared fails the resource that is given it.
 */
export function loadInventory(path: string, options: InventoryOptions = {}): InventoryHost[] {
  try {
    const { hosts, warnings } = understand(path, options);
    for (const warning of warnings) void log.warn(`${path}: ${warning}`);
    return hosts.map(forProgram);
  } catch (error) {
    // Pulumi prints a RunError without a stack trace.
    throw error instanceof InventoryError ? new RunError(error.message) : error;
  }
}
