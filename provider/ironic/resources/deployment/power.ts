import type { Effect } from "../../../core/resource/effect";
import { ProviderError } from "../../../core/runtime/errors";
import { flatten } from "../../../core/runtime/text";
import { effectOf, fingerprintOf } from "../../client/effects";
import type { Machine } from "../../client/machine";
import { notesOf } from "../../client/marks";
import type { Node } from "../../client/types";

// Ironic ends a deploy by powering the machine on, long after its Node has had its say.

const declaredOff = (node: Node) => notesOf<{ power: "power off" | "soft power off" }>(node).power;

/** What follows a deploy, if the node's Node declares it off. */
export function powerOffEffect(node: Node): Effect | undefined {
  if (!declaredOff(node)) return undefined;
  const effect = effectOf("power off", { ...node, provision_state: "active", power_state: "power on" });
  const purpose = "once it is deployed, as its Node's powerState says";
  return { ...effect, fingerprint: fingerprintOf(node), purpose, partOf: ["deploy", "re-image"] };
}

export async function powerOff(machine: Machine): Promise<void> {
  const isSettled = (node: Node) => !node.target_power_state;
  const target = declaredOff(machine.node);
  if (!target) return;
  const outcome = await machine.power(target, (node) => !isSettled(node) || node.power_state === "power off");
  await machine.until(isSettled, outcome === "accepted" ? { target_power_state: "power off" } : undefined);
  const { power_state, last_error } = machine.node;
  if (power_state !== "power off")
    throw new ProviderError(
      `Could not power off ${machine.title}: ${flatten(last_error ?? `it is in ${power_state}`)}`,
    );
}
