// What `status` says of each node, and the table that shows it.
import { formatAge } from "../core/runtime/duration";
import type { Operation } from "../core/runtime/operation";
import { child, isBag } from "../core/runtime/values";
import { scrub } from "../core/schema/secrets";
import { clientOf } from "../ironic/client/client";
import { isHidden } from "../ironic/client/redaction";
import { MARK_KEY } from "../ironic/client/spelling";
import { isDeployed } from "../ironic/client/states";
import { labelOf, type Node, stepOf } from "../ironic/client/types";
import { describeImage } from "../ironic/resources/deployment/image";
import { deploymentNotes, isRebuildUnsent } from "../ironic/resources/deployment/revision";
import { isBootModePending } from "../ironic/resources/node/boot-mode";
import { nodeNotes } from "../ironic/resources/node/notes";
import type { Invocation } from "./command";
import { listNodes } from "./nodes";
import { cell, table } from "./table";

const FIELDS = [
  ...["target_provision_state", "provision_updated_at", "clean_step", "deploy_step"],
  ...["power_state", "maintenance", "maintenance_reason", "fault", "last_error"],
  // An older Ironic judges from this field and `owner`, as listed, whether to hide `last_error`.
  "lessee",
];
const WIDE_FIELDS = ["instance_info", "properties"];
const LATER_FIELDS = { service_step: 87, health: 109 };

/** What `--wide` adds. Ironic lists no firmware and knows no program, so those come from the notes of the last update. */
function contentsOf(node: Node, secrets: Iterable<string>) {
  const { image, liveIso } = describeImage(node);
  const source = image?.source ?? liveIso;
  // A re-image that was prepared and never requested has left its image on the node, and not on the disk.
  const unsent = isRebuildUnsent(node);
  const deferred = isDeployed(node) ? (deploymentNotes(node).deferred ?? []) : [];
  const { firmwareVersions, pending = [] } = nodeNotes(node);
  return {
    image: source && isDeployed(node) && !unsent ? scrub(source, secrets) : null,
    firmware: isBag(firmwareVersions) ? firmwareVersions : {},
    pending: [unsent ? "re-image" : [], deferred, pending, isBootModePending(node) ? "bootMode" : []].flat(),
  };
}

function summarise(node: Node, secrets: Iterable<string>) {
  // Ironic quotes image URLs and the arguments of steps as they were given.
  const clean = (text: string | null) => text && scrub(text, secrets);
  return {
    name: labelOf(node),
    uuid: node.uuid,
    state: node.provision_state,
    targetState: node.target_provision_state,
    since: node.provision_updated_at ?? null,
    step: (node.target_provision_state && stepOf(node)) || null,
    power: node.power_state,
    health: node.health ?? null,
    fault: node.fault ?? null,
    maintenance: node.maintenance ? (node.fault ?? clean(node.maintenance_reason) ?? "yes") : null,
    owner: child(child(node.extra, MARK_KEY), "owner") ?? null,
    project: node.owner ?? null,
    lastError: clean(node.last_error),
    lastErrorHidden: isHidden(node, "last_error"),
    ...(node.instance_info && contentsOf(node, secrets)),
  };
}

export type Summary = ReturnType<typeof summarise>;

/** One listing, whatever the number of nodes. */
export async function readFleet(invocation: Invocation, operation: Operation): Promise<Summary[]> {
  const { minor } = await clientOf(operation).version(operation);
  const later = Object.entries(LATER_FIELDS).flatMap(([field, since]) => (minor >= since ? [field] : []));
  const nodes = await listNodes(
    invocation,
    [...FIELDS, ...later, ...(invocation.has("wide") ? WIDE_FIELDS : [])],
    operation,
  );
  return nodes.map((node) => summarise(node, operation.session.concealed));
}

/** Whether something is wrong with it, or it waits for a person. */
export function needsAttention({ state, health, fault, lastError }: Summary): boolean {
  return /(failed|hold|^error)$/.test(state) || Boolean(fault || lastError || (health && health !== "OK"));
}

export const stateOf = ({ state, targetState }: Summary) => (targetState ? `${state} -> ${targetState}` : state);

/** The heading, the value, and when the column is shown: if any node has a value, or with `--wide`. */
type Column = [string, (node: Summary) => unknown, ("optional" | "wide")?];

const versions = (firmware = {}) => Object.entries(firmware).map(([component, version]) => `${component} ${version}`);

export const DETAILS: Column[] = [
  ["STEP", (node) => node.step, "optional"],
  ["POWER", (node) => node.power?.replace("power ", "")],
  ["HEALTH", (node) => node.health, "optional"],
  ["FAULT", (node) => node.fault, "optional"],
  ["MAINTENANCE", (node) => (node.fault && node.maintenance ? "yes" : node.maintenance), "optional"],
  ["OWNER", (node) => node.owner],
  ["PROJECT", (node) => node.project, "optional"],
  ["IMAGE", (node) => node.image, "wide"],
  ["FIRMWARE", (node) => versions(node.firmware).join(", "), "wide"],
  ["PENDING", (node) => node.pending?.join(", "), "wide"],
  ["LAST ERROR", (node) => (node.lastErrorHidden ? "(hidden from this login)" : node.lastError)],
];

/** With `now`, it also shows how long each node has been in its state. */
export function fleetTable(nodes: Summary[], now?: number): string {
  const age = (node: Summary) => now && node.since && formatAge(now - Date.parse(node.since));
  const all: Column[] = [["NAME", (node) => node.name], ["STATE", stateOf], ["FOR", age, "optional"], ...DETAILS];
  const columns = all.filter(
    ([, value, when]) => !when || nodes.some(when === "wide" ? (node) => "image" in node : value),
  );
  const rows = nodes.map((node) => columns.map(([, value]) => cell(String(value(node) ?? "")) || "-"));
  return table([columns.map(([heading]) => heading), ...rows]);
}
