// The requests that can erase or interrupt. The client sends one only from inside a permit.
import type { Bag } from "../../core/runtime/values";
import type { Call } from "../../core/safety/permit";
import type { Request, Write } from "./client";
import { assertDisksSafe } from "./disk-choice";
import { effectOf, type PowerTarget } from "./effects";
import type { Machine } from "./machine";
import type { Verb } from "./states";
import type { Step } from "./types";

export type GuardedRequest = Omit<Write, "assess"> & Call;

export function provisionRequest(machine: Machine, verb: Verb, payload: Bag = {}): GuardedRequest {
  const steps = (payload.clean_steps ?? payload.service_steps) as Step[] | undefined;
  return {
    action: `send "${verb}" to ${machine.title}`,
    method: "PUT",
    path: ["nodes", machine.node.uuid, "states", "provision"],
    body: { ...payload, target: verb },
    async assess() {
      const effect = await machine.assess(verb, steps);
      assertDisksSafe(verb, machine.node, steps ?? (payload.deploy_steps as Step[] | undefined));
      return effect;
    },
  };
}

export function powerRequest(machine: Machine, target: PowerTarget, timeout?: number): GuardedRequest {
  return {
    action: `${effectOf(target, machine.node).action} ${machine.title}`,
    method: "PUT",
    path: ["nodes", machine.node.uuid, "states", "power"],
    body: { target, timeout },
    assess: () => machine.assess(target),
  };
}

export function secureBootRequest(machine: Machine, target: boolean): GuardedRequest {
  return {
    action: `turn secure boot ${target ? "on" : "off"} on ${machine.title}`,
    method: "PUT",
    path: ["nodes", machine.node.uuid, "states", "secure_boot"],
    body: { target },
    assess: () => machine.assess("rebooting"),
  };
}

/** A request that begins a re-image, and so needs that re-image's permit. */
export function partOfRebuild(machine: Machine, request: GuardedRequest): GuardedRequest {
  return { ...request, assess: () => machine.assess("rebuild") };
}

/** A VIF that Ironic has recorded, but failed to bind, carries no traffic. */
export function detachRequest(machine: Machine, vif: string, { bound = true } = {}): GuardedRequest {
  return {
    action: `detach the VIF ${vif} from ${machine.title}`,
    method: "DELETE",
    path: ["nodes", machine.node.uuid, "vifs", vif],
    assess: () => (bound ? machine.assess("detach") : undefined),
  };
}

/** Types cannot tell a harmful path from a harmless one, so a request that came without a permit is checked here. */
export function assertHarmless({ path: [collection, , part, kind = ""], method, action }: Request): void {
  const harmful =
    (part === "states" && method && ["provision", "power", "secure_boot"].includes(kind)) ||
    (part === "vifs" && method === "DELETE");
  if (collection === "nodes" && harmful) throw new Error(`The request to ${action} has no permit.`);
}
