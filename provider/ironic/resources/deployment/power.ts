import type { Effect } from "../../../core/resource/effect";
import { ProviderError } from "../../../core/runtime/errors";
import { flatten } from "../../../core/runtime/text";
import { effectOf, fingerprintOf } from "../../client/effects";
import type { Machine, Outcome } from "../../client/machine";
import { notesOf } from "../../client/marks";
import type { Node } from "../../client/types";
import { deploymentNotes, isRebuildUnsent } from "./revision";

// Ironic ends a deploy by powering the machine on, long after its Node has had its say.

const declaredOff = (node: Node) => notesOf<{ power: "power off" | "soft power off" }>(node).power;

/** What follows a deploy, if the node's Node declares it off. */
export function powerOffEffect(node: Node): Effect | undefined {
  if (!declaredOff(node)) return undefined;
  const effect = effectOf("power off", { ...node, provision_state: "active", power_state: "power on" });
  const purpose = "once it is deployed, as its Node's powerState says";
  return { ...effect, fingerprint: fingerprintOf(node), purpose, partOf: ["deploy", "re-image"] };
}

const isSettled = (node: Node) => !node.target_power_state;

/** Waits for the end of a power action that was just asked for. */
export async function awaitPower(machine: Machine, ending: "power on" | "power off", outcome: Outcome): Promise<void> {
  await machine.until(isSettled, outcome === "accepted" ? { target_power_state: ending } : undefined);
  const { power_state, last_error } = machine.node;
  if (power_state !== ending)
    throw new ProviderError(
      `Could not ${ending} ${machine.title}: ${flatten(last_error ?? `it is in ${power_state}`)}`,
    );
}

async function switchPower(machine: Machine, target: "power on" | "power off" | "soft power off"): Promise<void> {
  const ending = target === "power on" ? target : "power off";
  await awaitPower(
    machine,
    ending,
    await machine.power(target, (node) => !isSettled(node) || node.power_state === ending),
  );
}

export async function powerOff(machine: Machine): Promise<void> {
  const target = declaredOff(machine.node);
  if (target) await switchPower(machine, target);
}

/** Whether a run powered the machine off to begin a re-image, which Ironic then never got. */
export const isLeftOff = (node: Node) => deploymentNotes(node).next?.poweredOff === true && isRebuildUnsent(node);

export async function powerBackOn(machine: Machine): Promise<void> {
  if (!isLeftOff(machine.node)) return;
  await machine.until(isSettled);
  if (!declaredOff(machine.node)) await switchPower(machine, "power on");
}
