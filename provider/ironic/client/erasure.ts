// The record of erasure: what a run says of a node's disks after a cleaning or an undeploy.

import type { Operation } from "../../core/runtime/operation";
import { flatten } from "../../core/runtime/text";
import { type Flow, readFlows } from "./history";
import { isHidden } from "./redaction";
import { isDeployed, type Verb } from "./states";
import { labelOf, type Node } from "./types";

type Cleaning = "automated cleaning" | "manual cleaning";

const seenSteps = new WeakMap<Operation, Set<string>>();

/** Ironic's history lacks the steps of a cleaning that had to boot the agent, so they are also noted while it runs. */
export function noteCleanSteps(node: Partial<Node>, operation: Operation): void {
  const planned = node.driver_internal_info?.clean_steps;
  const steps: Node["clean_step"][] = [...(Array.isArray(planned) ? planned : []), node.clean_step];
  const names = steps.flatMap((step) => /^\w+$/.exec(step?.step ?? "") ?? []);
  if (names.length > 0) seenSteps.set(operation, new Set([...(seenSteps.get(operation) ?? []), ...names]));
}

interface Erasure {
  text: string;
  /** The disks are known to be as they were. */
  kept?: boolean;
}

const STAYS = "so the data stays on its disks";
const skipped = (why: string): Erasure => ({ text: `no cleaning step ran, as ${why}, ${STAYS}`, kept: true });

/** Every cleaning leaves the key `clean_steps` behind, with the value null. */
const wasNeverCleaned = (node: Node) =>
  !isHidden(node, "driver_internal_info") && !("clean_steps" in node.driver_internal_info);

function ranSteps(kind: Cleaning, steps: string[]): Erasure {
  const ran = `${kind} ran ${flatten(steps.join(", "))}`;
  const erasing = steps.filter((step) => step.includes("erase"));
  if (kind === "manual cleaning" || erasing.some((step) => step !== "erase_devices_metadata")) return { text: ran };
  return erasing.length > 0
    ? { text: `${ran}. That erases partition tables and signatures, so the data itself can still be recovered` }
    : { text: `${ran}. No erase step is among these, so the data may still be on its disks`, kept: true };
}

/** `flows` is the node's history, newest first. The cleaning began after `since`, or was under way then. */
export function erasureOf(kind: Cleaning, flows: Flow[], since: string | null, seen: string[]): Erasure {
  const at = flows.findIndex((flow) => flow.kind === kind && flow.phase === "end");
  const [end, start] = at < 0 ? [] : flows.slice(at);
  const ended = end !== undefined && Date.parse(end.at) >= Date.parse(since ?? end.at);
  if (ended && start?.kind === kind && start.phase === "start")
    return start.steps.length > 0 ? ranSteps(kind, start.steps) : { text: `${kind} ran no step, ${STAYS}`, kept: true };
  if (seen.length > 0)
    return { text: `Ironic's history does not list the steps of its ${kind}. This run saw ${seen.join(", ")}` };
  if (ended) return { text: `${kind} finished, and Ironic does not tell which steps ran` };
  // The history has other steps, so Ironic would have recorded these too.
  if (flows.length > 0) return skipped("this site does not clean");
  return { text: "Ironic does not tell whether its disks were cleaned" };
}

/** The verb whose cleaning has just ended. An earlier run may have sent it. */
function cleaningVerb(before: Node, sent: Verb[]): Verb | undefined {
  const { provision_state: state, target_provision_state: target } = before;
  const joined = /^(deleting|cleaning|clean wait)$/.test(state) && target !== "manageable";
  const ours = sent.findLast((verb) => ["provide", "deleted", "clean"].includes(verb));
  return ours ?? (joined || state === "deploy hold" ? "deleted" : undefined);
}

/** Says what became of the disks of a node that these verbs have taken from `before` to a stable state, if it was due for cleaning. */
export async function reportErasure(before: Node, sent: Verb[], node: Node, operation: Operation): Promise<void> {
  const verb = cleaningVerb(before, sent);
  if (!verb || !["available", "manageable"].includes(node.provision_state)) return;
  if (sent.includes("abort") && !isDeployed(before)) return;
  const kind = verb === "clean" ? "manual cleaning" : "automated cleaning";
  const seen = [...(seenSteps.get(operation) ?? [])];
  seenSteps.delete(operation);
  const why =
    node.automated_clean === false ? "automatedClean is false" : wasNeverCleaned(node) && "this site does not clean";
  const { text, kept } =
    verb !== "clean" && why
      ? skipped(why)
      : erasureOf(kind, await readFlows(node, operation), before.provision_updated_at, seen);
  // Only after an undeploy is the data that stays known to be somebody's.
  operation[kept && verb === "deleted" ? "warn" : "info"](`node ${labelOf(node)}: ${text}`);
}
