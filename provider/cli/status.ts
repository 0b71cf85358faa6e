import { child } from "../core/runtime/values";
import { MARK_KEY } from "../ironic/client/spelling";
import { labelOf, type Node } from "../ironic/client/types";
import type { Command } from "./command";
import { listNodes, NODE_FILTERS } from "./nodes";
import { oneLine, table } from "./table";

const FIELDS = ["target_provision_state", "power_state", "maintenance", "maintenance_reason", "fault", "last_error"];

function summarise(node: Node) {
  return {
    name: labelOf(node),
    uuid: node.uuid,
    state: node.provision_state,
    targetState: node.target_provision_state,
    power: node.power_state,
    maintenance: node.maintenance ? (node.fault ?? node.maintenance_reason ?? "yes") : null,
    owner: child(child(node.extra, MARK_KEY), "owner") ?? null,
    project: node.owner ?? null,
    lastError: node.last_error,
  };
}

type Summary = ReturnType<typeof summarise>;

/** The heading, the value, and whether the column is left out when no node has a value. */
const COLUMNS: [string, (node: Summary) => unknown, "optional"?][] = [
  ["NAME", (node) => node.name],
  ["STATE", ({ state, targetState }) => (targetState ? `${state} -> ${targetState}` : state)],
  ["POWER", (node) => node.power?.replace("power ", "")],
  ["MAINTENANCE", (node) => node.maintenance, "optional"],
  ["OWNER", (node) => node.owner],
  ["PROJECT", (node) => node.project, "optional"],
  ["LAST ERROR", (node) => node.lastError],
];

function render(nodes: Summary[]): string {
  const columns = COLUMNS.filter(([, value, optional]) => !optional || nodes.some(value));
  const rows = nodes.map((node) => columns.map(([, value]) => oneLine(String(value(node) ?? "")) || "-"));
  return table([columns.map(([heading]) => heading), ...rows]);
}

export const status: Command = {
  summary: "list Ironic's nodes with their state, owner and last error",
  description: "Lists Ironic's nodes. OWNER is the stack that manages a node, and PROJECT its owner in Ironic.",
  options: { ...NODE_FILTERS, json: { help: "print JSON instead of a table" } },
  connects: true,
  async run(invocation) {
    const nodes = (await invocation.operate(60_000, (operation) => listNodes(invocation, FIELDS, operation))).map(
      summarise,
    );
    invocation.print(invocation.has("json") ? JSON.stringify(nodes, null, 2) : render(nodes));
    return 0;
  },
};
