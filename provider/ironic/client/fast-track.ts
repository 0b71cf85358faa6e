import { isHidden } from "./redaction";
import type { Verb } from "./states";
import { type Node, timeOf } from "./types";

/** The most that a site may set `[deploy]fast_track_timeout` to, and its default. */
const LONGEST_SILENCE_MS = 300_000;

/** For a while after a fast-track deploy, Ironic takes the agent for alive, and a re-image would fail to reach it. */
export function agentLingers(node: Node, now = Date.now()): boolean {
  const heard = node.provision_state === "active" && timeOf(lastHeartbeat(node));
  return !!heard && now - heard < LONGEST_SILENCE_MS && node.power_state !== "power off";
}

function lastHeartbeat(node: Node): unknown {
  const { agent_url, agent_last_heartbeat } = node.driver_internal_info;
  // A lessee cannot see whether the deploy was on the fast track, but no agent called after its end.
  if (isHidden(node, "driver_internal_info")) return node.deploy_interface !== "fake" && node.provision_updated_at;
  return agent_url && agent_last_heartbeat;
}

/** Ironic reboots in silence when it cannot use the agent that it left running. This says why, before the verb. */
export function whyNoFastTrack(node: Node, verb: Verb, now = Date.now()): string | undefined {
  const needsAgent =
    verb === "provide" ? node.automated_clean !== false : ["clean", "active", "inspect"].includes(verb);
  if (!needsAgent || !/^(true|1|yes|on)$/i.test(String(node.driver_info.fast_track))) return undefined;
  const stamps = [node.driver_internal_info.agent_last_heartbeat, node.inspection_finished_at].flatMap(
    (stamp) => timeOf(stamp) ?? [],
  );
  // No agent has run yet, so this is the one boot.
  if (stamps.length === 0) return undefined;
  if (verb === "inspect") return "an inspection always boots it";
  if (node.power_state === "power off") return "the machine was powered off";
  if (node.last_error) return "its last step failed";
  const silence = now - Math.max(...stamps);
  return silence > LONGEST_SILENCE_MS ? `it has not called for ${Math.round(silence / 60_000)} minutes` : undefined;
}
