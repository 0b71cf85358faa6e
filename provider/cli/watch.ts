// `status --watch`: a table that is redrawn on a terminal, and a line for each change anywhere else.
import { clearScreenDown, cursorTo } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { Interrupted, messageOf } from "../core/runtime/errors";
import type { Invocation } from "./command";
import { DETAILS, fleetTable, needsAttention, readFleet, type Summary, stateOf } from "./fleet";
import { cell, oneLine } from "./table";

const PAUSE_MS = 2000;
const LIST_TIMEOUT_MS = 60_000;

const rank = (node: Summary) => (needsAttention(node) ? 0 : node.targetState ? 1 : 2);
const byUrgency = (nodes: Summary[]) => nodes.toSorted((a, b) => rank(a) - rank(b));

/** The fleet as it fits a terminal: nodes that need attention first, then those at work. */
export function screen(nodes: Summary[], now: number, size: { rows: number; columns: number }, trouble = ""): string {
  const count = (wanted: number) => nodes.filter((node) => rank(node) === wanted).length;
  const heading = `Nodes: ${nodes.length}, in need of attention: ${count(0)}, at work: ${count(1)}`;
  const room = Math.max(1, size.rows - 5);
  const more = nodes.length > room ? [`and ${nodes.length - room} more`] : [];
  const rows = fleetTable(byUrgency(nodes).slice(0, room), now).split("\n");
  return [heading, trouble, ...rows, ...more].map((line) => line.slice(0, size.columns)).join("\n");
}

function describe(node: Summary): string {
  const details = DETAILS.flatMap(([heading, value]) =>
    value(node) ? `${heading.toLowerCase()}: ${cell(String(value(node)))}` : [],
  );
  return oneLine([stateOf(node), ...details].join("; "));
}

function printChanges(invocation: Invocation, before: Map<string, Summary>, nodes: Summary[]): void {
  const time = new Date().toISOString().replace(/\.\d+/, "");
  const say = (node: Summary, text: string, data: object) =>
    invocation.print(
      invocation.has("json") ? JSON.stringify({ time, ...data }) : `${time} ${oneLine(node.name)} ${text}`,
    );
  for (const node of byUrgency(nodes)) {
    const old = before.get(node.uuid);
    if (!old || old.name !== node.name || describe(old) !== describe(node)) say(node, describe(node), node);
  }
  const listed = new Set(nodes.map(({ uuid }) => uuid));
  for (const [uuid, node] of before) {
    if (!listed.has(uuid)) say(node, "is no longer listed", { name: node.name, uuid, listed: false });
  }
}

/** Runs until it is interrupted, or nobody reads it any more. It outlasts an outage of an Ironic that has answered. */
export async function watch(invocation: Invocation): Promise<void> {
  const { stdout } = process;
  const live = stdout.isTTY && !invocation.has("json");
  let known: Map<string, Summary> | undefined;
  let read = true;
  stdout.once("error", () => {
    read = false;
  });
  const draw = (trouble?: string) => {
    cursorTo(stdout, 0, 0);
    clearScreenDown(stdout);
    const size = { rows: stdout.rows || 24, columns: stdout.columns || 80 };
    invocation.print(screen([...(known?.values() ?? [])], Date.now(), size, trouble));
  };

  while (read) {
    const started = Date.now();
    try {
      const nodes = await invocation.operate(LIST_TIMEOUT_MS, (operation) => readFleet(invocation, operation));
      for (const node of nodes) {
        // Each heartbeat of the agent moves Ironic's own timestamp.
        const old = known?.get(node.uuid);
        if (old?.state === node.state && old.targetState && node.targetState) node.since = old.since;
      }
      if (!live) printChanges(invocation, known ?? new Map(), nodes);
      known = new Map(nodes.map((node) => [node.uuid, node]));
      if (live) draw();
    } catch (error) {
      if (!known || !(error instanceof Error && error.cause instanceof Interrupted)) throw error;
      const trouble = `Out of date. ${oneLine(messageOf(error))}`;
      if (live) draw(trouble);
      else invocation.note(trouble);
      continue;
    }
    // A slow Ironic is asked less often: the watch never takes more than half of its time.
    await sleep(Math.max(PAUSE_MS, Date.now() - started));
  }
}
