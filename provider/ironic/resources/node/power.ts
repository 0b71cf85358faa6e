import { ProviderError, Refusal } from "../../../core/runtime/errors";
import { flatten } from "../../../core/runtime/text";
import { parseDuration } from "../../../core/schema/units";
import { Rejected } from "../../client/answers";
import type { PowerTarget } from "../../client/effects";
import { isHidden } from "../../client/redaction";
import type { Node } from "../../client/types";
import { restartNotes } from "../rollout/members";
import type { NodeChange } from "./find";
import type { NodeMachine } from "./notes";
import { nodeNotes } from "./notes";
import { triggerStatus } from "./provisioning";

const IRONIC_SOFT_POWER_TIMEOUT = "10m";

/** Ironic stamps this whenever it starts a power action. */
function stampOf(node: Node): string | null {
  return (node.driver_internal_info.last_power_state_change as string | undefined) ?? null;
}

export const rebootStatus = (change: NodeChange, node: Node) =>
  triggerStatus(
    change,
    "rebootTrigger",
    node,
    nodeNotes(node).rebooted,
    isHidden(node, "driver_internal_info") ? undefined : stampOf(node),
  );

export function powerTargetFor(change: NodeChange, node: Node): PowerTarget | undefined {
  const { powerState, softPower } = change.inputs;
  if (powerState !== "off" && rebootStatus(change, node) === "due")
    return softPower && node.power_state !== "power off" ? "soft rebooting" : "rebooting";
  const wanted = powerState === "on" ? "power on" : powerState && "power off";
  // A dead BMC must not fail an edit that is not about power.
  const unreachable = node.fault === "power failure" && !change.causes.isEdited("powerState");
  if (wanted === node.power_state || unreachable) return undefined;
  return wanted === "power off" && softPower && node.power_state === "power on" ? "soft power off" : wanted;
}

export async function applyPower(machine: NodeMachine, change: NodeChange): Promise<void> {
  const { powerState, rebootTrigger, softPowerTimeout } = change.inputs;
  if (powerState === undefined && rebootTrigger === undefined) return;
  const settled = (node: Node) => !node.target_power_state;
  await machine.until(settled);
  if (!powerTargetFor(change, machine.node)) return;
  await machine.untilStable();
  const target = powerTargetFor(change, machine.node);
  if (!target) return;

  const [reboots, soft] = [target.endsWith("rebooting"), target.startsWith("soft")];
  const ending = target.endsWith("off") ? "power off" : "power on";
  const before = stampOf(machine.node);
  const rebooted = reboots && { value: change.digests.of("rebootTrigger", machine.node.uuid, rebootTrigger), before };
  const timeoutMs = parseDuration(softPowerTimeout ?? IRONIC_SOFT_POWER_TIMEOUT);
  if (rebooted) await machine.note({ rebooted, ...(soft && restartNotes(machine.node, timeoutMs)) });
  const outcome = await machine
    .power(
      target,
      (node) => !settled(node) || stampOf(node) !== before || (!reboots && node.power_state === ending),
      soft && softPowerTimeout ? Math.ceil(timeoutMs / 1000) : undefined,
    )
    .catch(async (error) => {
      // Here the request is known not to have been carried out, so the reboot must stay due.
      if (rebooted && (error instanceof Rejected || error instanceof Refusal))
        await machine.note({ rebooted: undefined, restartsBy: undefined }).catch(() => {});
      throw error;
    });
  await machine.until(settled, outcome === "accepted" ? { target_power_state: ending } : undefined);
  if (outcome === "overtaken" && !reboots) return applyPower(machine, change);

  const { power_state, last_error } = machine.node;
  if (power_state === ending && !last_error) {
    if (rebooted && isHidden(machine.node, "driver_internal_info"))
      await machine.note({ rebooted: { ...rebooted, done: true } });
    return;
  }
  if (reboots) await machine.note({ rebooted: undefined, restartsBy: undefined });
  const reason = flatten(last_error ?? `its power state is ${power_state}`);
  const remedy = soft ? "\nNothing was forced. Take out softPower to cut the power." : "";
  throw new ProviderError(`Could not ${reboots ? "reboot" : ending} ${machine.title}: ${reason}${remedy}`);
}
