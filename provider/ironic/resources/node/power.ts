import { ProviderError } from "../../../core/runtime/errors";
import { fingerprint } from "../../client/marks";
import type { Node } from "../../client/types";
import { isEdited, isPulled } from "./agenda";
import type { NodeMachine } from "./node-machine";
import { nodeNotes } from "./notes";
import type { NodeChange } from "./observe";

export type PowerAction = "power on" | "power off" | "rebooting";

/** Ironic stamps this whenever it starts a power action. */
function stampOf(node: Node): string | null {
  return (node.driver_internal_info.last_power_state_change as string | undefined) ?? null;
}

export function powerActionFor(change: NodeChange, node: Node): PowerAction | undefined {
  const { powerState } = change.inputs;
  if (powerState !== "off" && isPulled(change, "rebootTrigger", node, nodeNotes(node).rebooted, stampOf(node)))
    return "rebooting";
  const wanted = powerState === "on" ? "power on" : powerState && "power off";
  // A dead BMC must not fail an edit that is not about power.
  const unreachable = node.fault === "power failure" && !isEdited(change, "powerState");
  return wanted === node.power_state || unreachable ? undefined : wanted;
}

export async function applyPower(machine: NodeMachine, change: NodeChange): Promise<void> {
  const { powerState, rebootTrigger } = change.inputs;
  if (powerState === undefined && rebootTrigger === undefined) return;
  const settled = (node: Node) => !node.target_power_state;
  await machine.until(settled);
  if (!powerActionFor(change, machine.node)) return;
  await machine.rest();
  const target = powerActionFor(change, machine.node);
  if (!target) return;

  const { uuid } = machine.node;
  const before = stampOf(machine.node);
  if (target === "rebooting") await machine.note({ rebooted: { value: fingerprint(uuid, rebootTrigger), before } });
  const action = `${target === "rebooting" ? "reboot" : target} ${machine.title}`;
  const outcome = await machine.power(
    target,
    (node) => !settled(node) || stampOf(node) !== before || node.power_state === target,
  );
  const ending = target === "rebooting" ? "power on" : target;
  await machine.until(settled, outcome === "accepted" ? { target_power_state: ending } : undefined);
  if (outcome === "overtaken" && target !== "rebooting") return applyPower(machine, change);

  const { power_state, last_error } = machine.node;
  if (power_state === ending && !last_error) return;
  if (target === "rebooting") await machine.note({ rebooted: undefined });
  throw new ProviderError(`Could not ${action}: ${last_error ?? `its power state is ${power_state}`}`);
}
