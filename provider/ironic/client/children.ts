// A child node, such as a DPU, draws its power from its `parent_node`. Whenever Ironic powers the parent off, it
// powers the children off first, protected or not.
import type { Effect } from "../../core/resource/effect";
import type { Operation } from "../../core/runtime/operation";
import type { Action } from "../../core/schema/actions";
import { Denied } from "./answers";
import { clientOf } from "./client";
import { effectOf, mayRunUnknownSystem } from "./effects";
import { readObject } from "./objects";
import type { Node } from "./types";

/** Ironic powers a machine off to boot its agent, and again when the agent is done. */
const CUTS_POWER: Action[] = [
  ...(["power off", "reboot", "inspect", "clean", "deploy", "re-image"] as const),
  ...(["undeploy", "service", "rescue", "unrescue"] as const),
];

export const cutsPower = ({ action, object }: Effect) => CUTS_POWER.includes(action) && object.id !== undefined;

/** The children that share a node's power, and theirs, freshly read. */
export async function readChildren(parent: string, operation: Operation): Promise<Node[]> {
  const client = clientOf(operation);
  if (!(await client.version(operation)).has("nodes", "parent_node")) return [];
  // Most sites have no child nodes, so one shared list is cheaper than a request for each parent.
  const list = () => client.list("nodes", { query: { fields: "uuid,parent_node" } }, operation);
  const all = (await client.cache.share("parents", "", operation, list).catch(Denied.ignore)) ?? [];
  const family = new Map<string, Node | undefined>([[parent, undefined]]);
  for (const member of family.keys()) {
    for (const { uuid } of all.filter((node) => node.parent_node === member && !family.has(node.uuid))) {
      const child = await readObject("nodes", uuid, operation);
      if (child?.parent_node === member && !child.driver_info.has_dedicated_power_supply) family.set(uuid, child);
    }
  }
  return [...family.values()].filter((node) => node !== undefined);
}

/** What an effect that `cutsPower` does to those of the node's children that run something. */
export function effectsOnChildren(parent: Effect, children: Node[]): Effect[] {
  const { action, partOf = [], finishes = [], because, object, uncertainty, unverifiable } = parent;
  const certainty =
    uncertainty && !unverifiable
      ? { uncertainty }
      : action === "reboot" && {
          uncertainty: "that depends on how the BMC reboots the parent",
          unverifiable: true as const,
        };
  return children.flatMap((child) => {
    const effect = effectOf("power off", child);
    if (effect.harm === "none" && !mayRunUnknownSystem(child)) return [];
    return {
      ...effect,
      ...certainty,
      harm: "interrupt" as const,
      because,
      partOf: [action, ...partOf, ...finishes],
      purpose: `with its parent node ${object.name}`,
    };
  });
}
