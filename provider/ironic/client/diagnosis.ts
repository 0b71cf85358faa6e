// What a machine is doing and what may hold it up, from what Ironic shows. Nothing here sends a request.
import { formatAge } from "../../core/runtime/duration";
import { flatten } from "../../core/runtime/text";
import {
  bootCauses,
  type CauseId,
  describeCause,
  failureCauses,
  type LikelyCause,
  SILENT_AGENT,
} from "./likely-causes";
import { isHidden } from "./redaction";
import { hasFailed, isHeld, isMoving } from "./states";
import { labelOf, type Node, stepOf, timeOf } from "./types";

export interface Evidence {
  node: Node;
  /** By Ironic's clock. */
  now: number;
  /** The error of a failed node that has lost its `last_error`. */
  failure?: string | null;
  /** Whether the BMC has a CD in its virtual drive, if it was asked. */
  hasMedia?: boolean;
  /** The number of the node's ports, if they were listed. */
  ports?: number;
}

export interface Diagnosis {
  verdict: "idle" | "working" | "stuck" | "failed";
  /** Follows the node's name, such as "is being cleaned". */
  doing: string;
  /** When that began. For work under way it is the earliest time that Ironic still shows. */
  since: string | null;
  /** The agent's last call since the machine was switched on. */
  lastHeartbeat: string | null;
  /** What the signs show. It holds no age, so that a progress line changes only when the signs do. */
  finding: string | null;
  error: string | null;
  /** The likeliest first. */
  causes: LikelyCause[];
}

type Judgement = [verdict: Diagnosis["verdict"], finding: string | null, ...causes: CauseId[]];

/** A server's self-test alone can take minutes. */
const LONGEST_BOOT_MS = 600_000;
/** By default the agent calls every 90 to 180 s, and Ironic's `ramdisk_heartbeat_timeout` is this. */
const LONGEST_SILENCE_MS = 300_000;
/** No API tells the site's interval. Where it is short, as on fast track, this much silence is already a bad sign. */
const NOTABLE_SILENCE_MS = 30_000;
/** An agent that can be reached lists its steps within seconds. */
const LONGEST_CALL_MS = 30_000;

const DOING: [RegExp, string][] = [
  [/^enroll$/, "is enrolled, and Ironic has not verified its BMC"],
  [/^verifying$/, "is having its BMC verified"],
  [/^manageable$/, "is idle, and not offered for deployment"],
  [/^available$/, "is ready for a deployment"],
  [/^active$/, "is deployed"],
  [/^rescue$/, "runs the rescue system"],
  [/^error$/, "could not be undeployed"],
  [/failed$/, "has failed"],
  [/^inspect/, "is being inspected"],
  [/^clean/, "is being cleaned"],
  [/^(deploy|wait call-back)/, "is being deployed"],
  [/^delet/, "is being undeployed"],
  [/^servic/, "is being serviced"],
  [/^rescu/, "is starting the rescue system"],
  [/^unrescu/, "is leaving the rescue system"],
];

export const isWaiting = ({ provision_state }: Pick<Node, "provision_state">) => provision_state.includes("wait");

/** The word that Ironic has for this work's steps in `driver_internal_info`. */
function kindOfSteps({ provision_state: state }: Node): string | undefined {
  return state === "wait call-back"
    ? "deploy"
    : /^clean/.test(state)
      ? "clean"
      : /^servic/.test(state)
        ? "service"
        : undefined;
}

/** Ironic keeps the heartbeat of an earlier boot, and the agent's URL too if somebody else switched the machine off. */
export function heartbeatOf({ driver_internal_info: info }: Node): number | undefined {
  const heard = info.agent_url ? timeOf(info.agent_last_heartbeat) : undefined;
  return heard && heard >= (timeOf(info.last_power_state_change) ?? 0) ? heard : undefined;
}

/** Each heartbeat moves `provision_updated_at`, so work that has an agent is dated by an earlier event. */
function sinceOf(node: Node): number | undefined {
  const [info, kind] = [node.driver_internal_info, kindOfSteps(node)];
  const listed = isWaiting(node) && info[`agent_cached_${kind}_steps`] && info[`agent_cached_${kind}_steps_refreshed`];
  return timeOf(listed) ?? timeOf(node.provision_updated_at ?? node.created_at);
}

/** The agent has called, and Ironic holds the node's lock while it calls back for the list of steps. */
function isCallingAgent({ node, now }: Evidence): boolean {
  const [kind, heard] = [kindOfSteps(node), heartbeatOf(node)];
  if (!kind || !heard || !node.reservation || node.driver_internal_info[`agent_cached_${kind}_steps`]) return false;
  if (!isWaiting(node) && stepOf(node)) return false;
  return now - Math.max(heard, timeOf(node.provision_updated_at) ?? 0) > LONGEST_CALL_MS;
}

function judgeBoot({ node, hasMedia, ports }: Evidence, quietMs: number): Judgement {
  if (hasMedia === false)
    return ["stuck", "the agent has not called, and the BMC's virtual drive is empty", "no-media"];
  const finding = `the agent has not called since the machine was switched on${hasMedia ? ", though the BMC shows the boot ISO as inserted" : ""}`;
  const causes = bootCauses(node, ports);
  return quietMs > LONGEST_BOOT_MS ? ["stuck", finding, ...causes] : ["working", finding, "still-booting", ...causes];
}

/** For a login that sees only that `provision_updated_at` moves, or does not. */
function judgeBlind({ node, ports }: Evidence, quietMs: number): Judgement {
  if (quietMs <= LONGEST_BOOT_MS)
    return ["working", "this login may not see the agent's calls", "still-booting", "slow-step"];
  return [
    "stuck",
    "nothing has moved, and this login may not see whether the agent ever called",
    "agent-died",
    ...bootCauses(node, ports),
  ];
}

function judgeWait(evidence: Evidence, quietMs: number): Judgement {
  const { node } = evidence;
  const info = node.driver_internal_info;
  if (info.cleaning_polling || info.deployment_polling || info.servicing_polling) {
    return ["working", "Ironic is waiting for the BMC", "bmc-step"];
  }
  if (node.power_state === "power off") return ["stuck", "the machine is off, so no agent can call", "powered-off"];
  if (isHidden(node, "driver_internal_info")) return judgeBlind(evidence, quietMs);
  const heard = heartbeatOf(node);
  // An inspection ends with the agent's report, and has no heartbeat before that.
  if (!heard || node.provision_state === "inspect wait") return judgeBoot(evidence, quietMs);

  // Ironic drops the calls that come while it is itself at work on the node.
  const silenceMs = Math.min(quietMs, evidence.now - heard);
  if (silenceMs > LONGEST_SILENCE_MS) return ["stuck", "the agent has stopped calling", ...SILENT_AGENT];
  const usual = stepOf(node) ? "slow-step" : "next-heartbeat";
  if (silenceMs <= NOTABLE_SILENCE_MS) return ["working", "the agent is calling", usual];
  return [
    "working",
    "the agent has not called lately, which is normal for up to 3 minutes unless the site has shortened its interval",
    usual,
    ...SILENT_AGENT,
  ];
}

const isUnlocked = (node: Node) => node.reservation === null && !isHidden(node, "reservation");

function judgeWork(evidence: Evidence): Judgement {
  const { node, now } = evidence;
  const quietMs = now - (timeOf(node.provision_updated_at) ?? now);
  if (isHeld(node)) return ["stuck", null, "hold"];
  if (node.maintenance && isWaiting(node)) return ["stuck", maintenanceOf(node), "maintenance"];
  if (isCallingAgent(evidence))
    return ["stuck", "the agent has called, and Ironic's call back has had no answer", "agent-port", ...SILENT_AGENT];
  if (isWaiting(node)) return judgeWait(evidence, quietMs);
  if (node.provision_state.endsWith("ing") && isUnlocked(node) && quietMs > LONGEST_CALL_MS)
    return ["stuck", "no conductor holds the node's lock", "work-dropped"];
  const finding = "Ironic's conductor has the node, and waits for no agent";
  return quietMs > LONGEST_BOOT_MS
    ? ["stuck", finding, "conductor-busy", "bmc-unreachable", "conductor-down"]
    : ["working", finding, "conductor-busy"];
}

function maintenanceOf({ maintenance, maintenance_reason: reason, last_error }: Node): string | null {
  if (!maintenance) return null;
  return reason && reason !== last_error ? `the node is in maintenance (${reason})` : "the node is in maintenance";
}

function judgeRest(node: Node, error: string | null): Judgement {
  const unwell = node.health && node.health !== "OK" && `the BMC reports the machine's health as ${node.health}`;
  const off = node.provision_state === "active" && node.power_state === "power off" && "the machine is off";
  const finding = [maintenanceOf(node), unwell, off].filter(Boolean).join(", and ") || null;
  const ofError = failureCauses(error ?? (node.fault && node.maintenance_reason) ?? "", node);
  const ofFault: CauseId[] =
    node.fault === "power failure" && ofError.length === 0 ? ["bmc-unreachable", "bmc-login"] : [];
  const causes: CauseId[] = [...ofError, ...ofFault, ...(unwell ? (["hardware"] as const) : [])];
  if (node.target_power_state)
    return ["working", `the machine is going to ${node.target_power_state}`, "conductor-busy"];
  return [hasFailed(node) || error || node.fault ? "failed" : "idle", finding, ...causes];
}

const stamp = (time: number | undefined) => (time ? new Date(time).toISOString().replace(/\.\d+/, "") : null);

export function diagnoseNode(evidence: Evidence): Diagnosis {
  const { node } = evidence;
  const error = evidence.failure ?? node.last_error ?? null;
  const [verdict, finding, ...causes] = isMoving(node) ? judgeWork(evidence) : judgeRest(node, error);
  return {
    verdict,
    doing: DOING.find(([pattern]) => pattern.test(node.provision_state))?.[1] ?? "is at work",
    since: stamp(sinceOf(node)),
    lastHeartbeat: isMoving(node) ? stamp(heartbeatOf(node)) : null,
    finding,
    error,
    causes: causes.map((id) => describeCause(id, node)),
  };
}

const capitalised = (text: string) => text.charAt(0).toUpperCase() + text.slice(1);
const sentence = (text: string) => flatten(capitalised(text)).replace(/\.?$/, ".");

/** The causes with their checks, as lines of an error or of `explain`. */
export function causeLines({ causes }: Diagnosis): string[] {
  const texts = causes.map(({ cause, check }) => `${cause}. ${check}`);
  if (texts.length <= 1) return texts.map((text) => `Likely cause: ${text}`);
  return ["Possible causes, the likeliest first:", ...texts.map((text, at) => `  ${at + 1}. ${capitalised(text)}`)];
}

/** The whole diagnosis, a line for each sentence. */
export function diagnosisLines(diagnosis: Diagnosis, { node, now }: Evidence): string[] {
  const { doing, since, lastHeartbeat, finding, error } = diagnosis;
  const ago = (time: string) => `${formatAge(now - Date.parse(time))} ago`;
  const step = isMoving(node) && stepOf(node);
  const when = since ? ` since ${isMoving(node) ? "at least " : ""}${since}, ${ago(since)}` : "";
  return [
    ...[
      `node ${labelOf(node)} ${doing}: it has been in state "${node.provision_state}"${when}`,
      step && `its step is ${step}`,
      finding,
      lastHeartbeat && `the agent's last call was ${ago(lastHeartbeat)}`,
      error && `Ironic's last error: ${error}`,
    ].flatMap((text) => (text ? sentence(text) : [])),
    ...causeLines(diagnosis),
  ];
}

const CAUSES_ON_A_LINE = 3;

/** The diagnosis in brief, for a resource's line. */
export function diagnosisRemark({ finding, causes }: Diagnosis, node: Node): string {
  const likeliest = causes.slice(0, CAUSES_ON_A_LINE).map(({ cause }) => cause);
  const more = `See \`pulumi-baremetal explain ${labelOf(node)}\``;
  return [finding, likeliest.length > 0 && `Likely: ${likeliest.join("; or ")}`, more].filter(Boolean).join(". ");
}
