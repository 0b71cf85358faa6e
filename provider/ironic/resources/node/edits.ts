import { Refusal } from "../../../core/runtime/errors";
import type { WriteOperation } from "../../../core/runtime/operation";
import { type Bag, compact, filterValues } from "../../../core/runtime/values";
import type { Machine } from "../../client/machine";
import { markEntry, markOf, markPatch } from "../../client/marks";
import { mergeTraits } from "../../client/names";
import { createObject } from "../../client/objects";
import { fieldsOf, type PatchStep, patchFor } from "../../client/patch";
import { camelCase } from "../../client/spelling";
import { isDeployed } from "../../client/states";
import type { Node } from "../../client/types";
import { diskProperties } from "./disks";
import type { NodeChange } from "./find";
import { type IsEnabled, impliedInterfaces, learningInterfaces } from "./interfaces";
import { standingNotes } from "./standing-notes";
import { asDeclared, wantedFields } from "./wire";

// The edits that touch only Ironic's record of a node.

/** The fields of a node that is yet to be made. A lost one gets its old UUID. */
export function newFields(change: NodeChange, isEnabled: IsEnabled): Bag {
  const { inputs } = change;
  const declared = wantedFields(inputs, {}).now;
  return compact({ ...impliedInterfaces(change, undefined, isEnabled), ...declared, uuid: change.id ?? inputs.uuid });
}

export function enrol(
  change: NodeChange,
  planned: Node,
  isEnabled: IsEnabled,
  operation: WriteOperation,
): Promise<Node> {
  const { inputs, mark } = change;
  const body = () => ({
    // Ironic takes these flags only in a patch.
    ...filterValues(newFields(change, isEnabled), (_, field) => !/^(protected|retired)/.test(field)),
    extra: { ...inputs.extra, ...markEntry(mark, standingNotes(change, planned)) },
  });
  return learningInterfaces(inputs, undefined, operation, () =>
    createObject("nodes", `node ${inputs.name}`, body, operation),
  );
}

export function fieldPatch(change: NodeChange, node: Node, isEnabled: IsEnabled): PatchStep[] {
  const { inputs, written, unfinished } = change;
  const { now, before } = wantedFields(inputs, written, node);
  const implied = impliedInterfaces(change, node, isEnabled);
  const disks = diskProperties(change, node);
  return patchFor(asDeclared(node, { ...inputs, parentNode: written.parentNode }), {
    now: { ...implied, ...now, properties: { ...(now.properties as Bag), ...disks.now } },
    before: { ...before, properties: { ...(before.properties as Bag), ...disks.before } },
    distrust: unfinished,
  });
}

const OPEN_TO_EDITS = ["enroll", "manageable", "available"];

/** The edits that Ironic allows on this node only in maintenance. Refuses the one that it does not allow at all. */
export function guardedFieldEdits(patch: PatchStep[], node: Node): string[] {
  const fields = fieldsOf(patch);
  if (isDeployed(node) && node.resource_class && fields.includes("resource_class")) {
    throw new Refusal(
      `Node ${node.name} is deployed, and Ironic does not change the resourceClass of a deployed node. Remove its Deployment first, or undo the change.`,
    );
  }
  if (OPEN_TO_EDITS.includes(node.provision_state)) return [];
  return fields.filter((field) => field === "driver" || field.endsWith("_interface")).map(camelCase);
}

export function syncFields(machine: Machine, change: NodeChange, isEnabled: IsEnabled): Promise<void> {
  return learningInterfaces(change.inputs, machine.node, machine.operation, () =>
    machine.patch((node) => [
      ...fieldPatch(change, node, isEnabled),
      ...markPatch(node, markOf(node), standingNotes(change, node)),
    ]),
  );
}

export async function syncTraits(machine: Machine, { inputs, written }: NodeChange): Promise<void> {
  const changed = await machine.write(() => {
    const traits = mergeTraits(machine.node.traits, inputs.traits, written.traits);
    if (!traits) return undefined;
    const path = ["nodes", machine.node.uuid, "traits"];
    return { action: `set the traits of ${machine.title}`, method: "PUT", path, body: { traits } };
  });
  if (changed) await machine.look();
}
