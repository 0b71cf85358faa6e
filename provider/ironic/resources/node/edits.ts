import type { Operation } from "../../../core/runtime/operation";
import { type Bag, compact, filterValues } from "../../../core/runtime/values";
import { bmcSettings } from "../../client/bmc";
import { clientOf } from "../../client/client";
import type { Machine } from "../../client/machine";
import { markEntry, markOf, markPatch } from "../../client/marks";
import { createObject } from "../../client/objects";
import { fieldsOf, type PatchStep, patchFor } from "../../client/patch";
import { camelCase } from "../../client/spelling";
import type { Node } from "../../client/types";
import type { NodeInputs } from "./inputs";
import type { NodeNotes } from "./notes";
import type { NodeChange } from "./observe";
import { wantedFields } from "./wire";

// The edits that touch only Ironic's record of a node.

const driverDetails = () => new Map<string, Promise<Bag | undefined>>();

/** The interfaces that the BMC's scheme implies, less those that this Ironic has not enabled. */
async function impliedInterfaces({ bmc, driver: chosen }: NodeInputs, operation: Operation): Promise<Bag> {
  if (!bmc) return {};
  const { driver, interfaces } = bmcSettings(bmc);
  if (chosen && chosen !== driver) return {};
  const cache = operation.session.service(driverDetails);
  const read = () =>
    clientOf(operation).callIfThere<Bag>({ action: `read driver ${driver}`, path: ["drivers", driver] }, operation);
  const details = (await cache.get(driver)?.catch(() => undefined)) ?? (await cache.set(driver, read()).get(driver));
  // Virtual media is the point of a scheme that names it, so Ironic gets to refuse that one.
  const usable = (name: string, kind: string) =>
    !details ||
    (kind === "boot" && !name.endsWith("ipxe")) ||
    (details[`enabled_${kind}_interfaces`] as string[] | undefined)?.includes(name) === true;
  return Object.fromEntries(
    Object.entries(filterValues(interfaces, usable)).map(([kind, name]) => [`${kind}_interface`, name]),
  );
}

/** The notes that follow from the program alone. */
function standingNotes(inputs: NodeInputs): Partial<NodeNotes> {
  return {
    protect: inputs.protected ? compact({ reason: inputs.protectedReason }) : undefined,
    ...(inputs.alreadyDeployed !== undefined && { spared: inputs.alreadyDeployed ? "declared" : undefined }),
    maintenanceForUpdates: inputs.maintenanceForUpdates || undefined,
    ...(inputs.inspectTrigger === undefined && { inspected: undefined }),
    ...(inputs.rebootTrigger === undefined && { rebooted: undefined }),
  };
}

export function enrol({ inputs, mark }: NodeChange, operation: Operation): Promise<Node> {
  // Ironic takes these flags only in a patch.
  const fields = filterValues(wantedFields(inputs, {}).now, (_, field) => !/^(protected|retired)/.test(field));
  const extra = { ...inputs.extra, ...markEntry(mark, standingNotes(inputs)) };
  const body = async () =>
    compact({ ...(await impliedInterfaces(inputs, operation)), ...fields, extra, uuid: inputs.uuid });
  return createObject("nodes", `node ${inputs.name}`, body, operation);
}

export function fieldPatch({ inputs, written, unfinished }: NodeChange, node: Node): PatchStep[] {
  return patchFor(node, { ...wantedFields(inputs, written, node), distrust: unfinished });
}

/** The edits that Ironic allows on this node only in maintenance. */
export function guardedFieldEdits(change: NodeChange, node: Node): string[] {
  if (
    ["enroll", "verifying", "manageable", "available", "inspecting", "inspect wait", "cleaning", "clean wait"].includes(
      node.provision_state,
    )
  )
    return [];
  return fieldsOf(fieldPatch(change, node))
    .filter((field) => field === "driver" || field.endsWith("_interface"))
    .map(camelCase);
}

export async function syncFields(machine: Machine, change: NodeChange): Promise<void> {
  const { inputs } = change;
  const newDriver = fieldsOf(fieldPatch(change, machine.node)).includes("driver");
  await machine.patch((node) => [...fieldPatch(change, node), ...markPatch(node, markOf(node), standingNotes(inputs))]);
  if (!newDriver) return;
  // A new driver starts from its default interfaces, as a new node does.
  const declared = filterValues(wantedFields(inputs, {}).now, (_, field) => field.endsWith("_interface"));
  const now = { ...(await impliedInterfaces(inputs, machine.operation)), ...declared };
  await machine.patch((node) => patchFor(node, { now }));
}

export async function syncTraits(machine: Machine, { inputs, written }: NodeChange): Promise<void> {
  const declared = inputs.traits ?? [];
  const changed = await machine.write(() => {
    const held = machine.node.traits ?? [];
    const traits = [
      ...new Set([
        ...held.filter((trait) => declared.includes(trait) || !written.traits?.includes(trait)),
        ...declared,
      ]),
    ];
    if (String(traits) === String(held)) return undefined;
    return {
      action: `set the traits of ${machine.title}`,
      method: "PUT",
      path: ["nodes", machine.node.uuid, "traits"],
      body: { traits },
    };
  });
  if (changed) await machine.look();
}
