// The requests that can erase or interrupt. The client sends one only from inside a permit.
import type { Effect } from "../../core/resource/effect";
import type { Bag } from "../../core/runtime/values";
import type { GuardedRequest } from "./client";
import { assertDisksSafe } from "./disk-choice";
import { effectOf, type PowerTarget } from "./effects";
import type { Verb } from "./states";
import type { Node, Step } from "./types";

/** What a request needs of the `Machine` that it is sent to. */
interface Target {
  readonly node: Node;
  readonly title: string;
  assess(verb: Parameters<typeof effectOf>[0], steps?: Step[]): Promise<Effect[]>;
}

export function provisionRequest(machine: Target, verb: Verb, payload: Bag = {}): GuardedRequest {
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

export function powerRequest(machine: Target, target: PowerTarget, timeout?: number): GuardedRequest {
  return {
    action: `${effectOf(target, machine.node).action} ${machine.title}`,
    method: "PUT",
    path: ["nodes", machine.node.uuid, "states", "power"],
    body: { target, timeout },
    assess: () => machine.assess(target),
  };
}

export function secureBootRequest(machine: Target, target: boolean): GuardedRequest {
  return {
    action: `turn secure boot ${target ? "on" : "off"} on ${machine.title}`,
    method: "PUT",
    path: ["nodes", machine.node.uuid, "states", "secure_boot"],
    body: { target },
    assess: () => machine.assess("rebooting"),
  };
}

/** A request that begins a re-image, and so needs that re-image's permit. */
export function partOfRebuild(machine: Target, request: GuardedRequest): GuardedRequest {
  return { ...request, assess: () => machine.assess("rebuild") };
}

/** A VIF that Ironic has recorded, but failed to bind, carries no traffic. */
export function detachRequest(machine: Target, vif: string, { bound = true } = {}): GuardedRequest {
  return {
    action: `detach the VIF ${vif} from ${machine.title}`,
    method: "DELETE",
    path: ["nodes", machine.node.uuid, "vifs", vif],
    assess: () => (bound ? machine.assess("detach") : undefined),
  };
}
