// What `status` says of each node, and the table that shows it.
import { formatDuration } from "../core/runtime/duration";
import type { Operation } from "../core/runtime/operation";
import { child } from "../core/runtime/values";
import { scrub } from "../core/schema/secrets";
import { clientOf } from "../ironic/client/client";
import { isHidden } from "../ironic/client/redaction";
import { MARK_KEY } from "../ironic/client/spelling";
import { labelOf, type Node, type Step } from "../ironic/client/types";
import type { Invocation } from "./command";
import { listNodes } from "./nodes";
import { cell, table } from "./table";

const FIELDS = [
  ...["target_provision_state", "provision_updated_at", "clean_step", "deploy_step"],
  ...["power_state", "maintenance", "maintenance_reason", "fault", "last_error"],
  // An older Ironic judges from this field and `owner`, as listed, whether to hide `last_error`.
  "lessee",
];
const LATER_FIELDS = { service_step: 87, health: 109 };

function summarise(node: Node, secrets: Iterable<string>) {
  // Ironic quotes image URLs and the arguments of steps as they were given.
  const clean = (text: string | null) => text && scrub(text, secrets);
  const steps = [node.deploy_step, node.clean_step, node.service_step] as (Step | undefined)[];
  // A finished step may linger in its field.
  const step = node.target_provision_state ? steps.find((candidate) => candidate?.step) : undefined;
  return {
    name: labelOf(node),
    uuid: node.uuid,
    state: node.provision_state,
    targetState: node.target_provision_state,
    since: node.provision_updated_at ?? null,
    step: step ? `${step.interface}.${step.step}` : null,
    power: node.power_state,
    health: node.health ?? null,
    fault: node.fault ?? null,
    maintenance: node.maintenance ? (node.fault ?? clean(node.maintenance_reason) ?? "yes") : null,
    owner: child(child(node.extra, MARK_KEY), "owner") ?? null,
    project: node.owner ?? null,
    lastError: clean(node.last_error),
    lastErrorHidden: isHidden(node, "last_error"),
  };
}

export type Summary = ReturnType<typeof summarise>;

/** One listing, whatever the number of nodes. */
export async function readFleet(invocation: Invocation, operation: Operation): Promise<Summary[]> {
  const { minor } = await clientOf(operation).version(operation);
  const later = Object.entries(LATER_FIELDS).flatMap(([field, since]) => (minor >= since ? [field] : []));
  const nodes = await listNodes(invocation, [...FIELDS, ...later], operation);
  return nodes.map((node) => summarise(node, operation.session.concealed));
}

/** Whether something is wrong with it, or it waits for a person. */
export function needsAttention({ state, health, fault, lastError }: Summary): boolean {
  return /(failed|hold|^error)$/.test(state) || Boolean(fault || lastError || (health && health !== "OK"));
}

export const stateOf = ({ state, targetState }: Summary) => (targetState ? `${state} -> ${targetState}` : state);

/** The heading, the value, and whether the column is left out when no node has a value. */
type Column = [string, (node: Summary) => unknown, "optional"?];

export const DETAILS: Column[] = [
  ["STEP", (node) => node.step, "optional"],
  ["POWER", (node) => node.power?.replace("power ", "")],
  ["HEALTH", (node) => node.health, "optional"],
  ["FAULT", (node) => node.fault, "optional"],
  ["MAINTENANCE", (node) => (node.fault && node.maintenance ? "yes" : node.maintenance), "optional"],
  ["OWNER", (node) => node.owner],
  ["PROJECT", (node) => node.project, "optional"],
  ["LAST ERROR", (node) => (node.lastErrorHidden ? "(hidden from this login)" : node.lastError)],
];

const DAY_MS = 86_400_000;
// Ironic's clock may be ahead of ours.
const formatAge = (ms: number) => (ms > 2 * DAY_MS ? `${Math.floor(ms / DAY_MS)}d` : formatDuration(Math.max(0, ms)));

/** With `now`, it also shows how long each node has been in its state. */
export function fleetTable(nodes: Summary[], now?: number): string {
  const age = (node: Summary) => now && node.since && formatAge(now - Date.parse(node.since));
  const all: Column[] = [["NAME", (node) => node.name], ["STATE", stateOf], ["FOR", age, "optional"], ...DETAILS];
  const columns = all.filter(([, value, optional]) => !optional || nodes.some(value));
  const rows = nodes.map((node) => columns.map(([, value]) => cell(String(value(node) ?? "")) || "-"));
  return table([columns.map(([heading]) => heading), ...rows]);
}
