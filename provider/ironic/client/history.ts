import type { Operation } from "../../core/runtime/operation";
import { Rejected } from "./answers";
import { clientOf } from "./client";
import { hiddenReason } from "./redaction";
import { hasFailed } from "./states";
import { labelOf, type Node } from "./types";

const HISTORY_SINCE = 78;
const PATIENCE_MS = 5000;

interface Entry {
  uuid: string;
  created_at: string;
  severity: string;
  event: string;
}

/** Why a node failed. Real drivers power it off afterwards, which erases `last_error`, so its history is asked too. */
export async function failureOf(node: Node, operation: Operation): Promise<string | null> {
  if (node.last_error || !hasFailed(node)) return node.last_error ?? hiddenReason(node) ?? null;
  return operation
    .aside(PATIENCE_MS, (aside) => latestError(node, aside))
    .catch(() => null)
    .then((error) => error ?? hiddenReason(node) ?? null);
}

export async function latestError(node: Node, operation: Operation): Promise<string | null> {
  // A site that records its step flows logs the end of a failed one as an error too, which gives no reason.
  const isReason = ({ severity, event }: Entry) => severity === "ERROR" && !/^\w+( \w+)? aborted at step/.test(event);
  return (await readHistory(node, operation)).find(isReason)?.event ?? null;
}

/** The node's latest events, newest first. Without `detail`, Ironic cuts a long one short. */
async function readHistory(node: Node, operation: Operation): Promise<Entry[]> {
  const client = clientOf(operation);
  if ((await client.version(operation)).minor < HISTORY_SINCE) return [];
  const [action, path] = [`read the history of node ${labelOf(node)}`, ["nodes", node.uuid, "history"]];
  const query = { sort_key: "id", sort_dir: "desc", limit: 20, detail: true };
  return (await client.call<{ history: Entry[] }>({ action, path, query }, operation)).history;
}

/** The start or the good end of a cleaning, a deployment or a servicing. */
export interface Flow {
  kind: string;
  phase: "start" | "end";
  at: string;
  /** Ironic lists them at the start, and leaves the list empty at the end. */
  steps: string[];
}

/** Newest first. Empty if this Ironic records none, or this login may not read them. */
export async function readFlows(node: Node, operation: Operation): Promise<Flow[]> {
  const entries = await readHistory(node, operation).catch((error) => {
    if (error instanceof Rejected) return [];
    throw error;
  });
  return entries.flatMap(({ event, created_at }) => {
    const [, started, ended] =
      /^(?:Starting ([a-z ]+)|([a-z ]+) completed successfully) with steps=/i.exec(event) ?? [];
    const kind = (started ?? ended)?.toLowerCase();
    const steps = [...event.matchAll(/'step': '(\w+)'/g)].map(([, step = ""]) => step);
    return kind ? { kind, phase: started ? "start" : "end", at: created_at, steps } : [];
  });
}
