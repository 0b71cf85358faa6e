import type { Operation } from "../../core/runtime/operation";
import { clientOf } from "./client";
import { hiddenReason } from "./redaction";
import { hasFailed } from "./states";
import { labelOf, type Node } from "./types";

const HISTORY_SINCE = 78;
const PATIENCE_MS = 5000;

interface Entry {
  uuid: string;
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
  const client = clientOf(operation);
  if ((await client.version(operation)).minor < HISTORY_SINCE) return null;
  const [action, path] = [`read the history of node ${labelOf(node)}`, ["nodes", node.uuid, "history"]];
  const query = { sort_key: "created_at", sort_dir: "desc", limit: 20 };
  const { history } = await client.call<{ history: Entry[] }>({ action, path, query }, operation);
  // A site that records its step flows logs the end of a failed one as an error too, which gives no reason.
  const entry = history.find(
    ({ severity, event }) => severity === "ERROR" && !/^\w+( \w+)? aborted at step/.test(event),
  );
  // The list cuts a long event short.
  return entry ? (await client.call<Entry>({ action, path: [...path, entry.uuid] }, operation)).event : null;
}
