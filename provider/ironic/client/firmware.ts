import type { Operation } from "../../core/runtime/operation";
import { clientOf } from "./client";
import { labelOf, type Node } from "./types";

// What Ironic last read from a BMC: at verifying, inspection, cleaning and servicing.

export const FIRMWARE_SINCE = 86;
export const SERVICING_SINCE = 87;
export const BIOS_SINCE = 40;
const BIOS_REGISTRY_SINCE = 74;

async function readList<Row>(
  node: Node,
  list: string,
  since: number,
  operation: Operation,
  query?: { detail: true },
): Promise<Row[]> {
  const client = clientOf(operation);
  if ((await client.version(operation)).minor < since) return [];
  const request = { action: `read the ${list} of node ${labelOf(node)}`, path: ["nodes", node.uuid, list], query };
  return (await client.callIfThere<Record<string, Row[]>>(request, operation))?.[list] ?? [];
}

export async function readFirmware(node: Node, operation: Operation): Promise<Record<string, string>> {
  type Row = { component: string; current_version: string | null };
  const rows = await readList<Row>(node, "firmware", FIRMWARE_SINCE, operation);
  return Object.fromEntries(rows.map((row) => [row.component, row.current_version ?? ""]));
}

export async function readBios(node: Node, operation: Operation): Promise<Record<string, string | null>> {
  const rows = await readList<{ name: string; value: string | null }>(node, "bios", BIOS_SINCE, operation);
  return Object.fromEntries(rows.map(({ name, value }) => [name, value]));
}

/** A BIOS setting, with what the BMC's registry says of it. Without a registry, only the name and the value are set. */
export interface BiosSetting {
  name: string;
  value: string | null;
  attribute_type?: string | null;
  allowable_values?: string[] | null;
  lower_bound?: number | null;
  upper_bound?: number | null;
  min_length?: number | null;
  max_length?: number | null;
  read_only?: boolean | null;
}

export const readBiosRegistry = (node: Node, operation: Operation) =>
  readList<BiosSetting>(node, "bios", BIOS_REGISTRY_SINCE, operation, { detail: true });
