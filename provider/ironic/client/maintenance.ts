import { z } from "zod";
import { Refusal } from "../../core/runtime/errors";
import type { Operation } from "../../core/runtime/operation";
import { optional } from "../../core/schema/fields";
import { Machine } from "./machine";
import { notesOf } from "./marks";
import { labelOf, type Node } from "./types";

/** Set in the same request as the flag, so any later run can tell our maintenance from an operator's. */
export const EDIT_REASON = "pulumi-baremetal is editing this node; its next run ends this maintenance";

const CLEAN_UP_MS = 5000;

export const maintenanceForUpdates = optional(
  z.boolean(),
  "Whether the node may be put in maintenance for the length of an edit that Ironic allows only there: an interface of a deployed node, or how a port is connected. A Node's setting also covers its ports.",
  { local: true },
);

const aboutToAllow = () => new Set<string>();

/** Lets a port's preview know of a `maintenanceForUpdates` that its Node has yet to write. */
export function expectMaintenanceAllowed(node: Node, { session }: Operation): void {
  session.service(aboutToAllow).add(node.uuid);
}

export function allowsMaintenance(node: Node, { session }: Operation): boolean {
  return (
    notesOf<{ maintenanceForUpdates: true }>(node).maintenanceForUpdates ?? session.service(aboutToAllow).has(node.uuid)
  );
}

export function inOurMaintenance(node: Node): boolean {
  return node.maintenance && node.maintenance_reason === EDIT_REASON;
}

/** What to say of edits that Ironic allows only in maintenance. Refuses them unless the program allows that. */
export function planMaintenance(node: Node, edits: string[], allowed: boolean | undefined): string[] {
  if (edits.length === 0 || node.maintenance) return [];
  if (allowed) return [`will put node ${labelOf(node)} in maintenance while changing ${edits.join(", ")}`];
  throw new Refusal(
    `Ironic changes ${edits.join(", ")} of node ${labelOf(node)}, which is "${node.provision_state}", only in maintenance. ` +
      "Set maintenanceForUpdates: true to have the node put in maintenance for the length of the edit.",
  );
}

/** Runs `edit`, in maintenance if `needed`. Ends our maintenance afterwards, also one that an earlier run left. */
export async function withMaintenance(
  machine: Machine,
  needed: boolean,
  edit: () => Promise<void> = async () => {},
): Promise<void> {
  if (!needed && !inOurMaintenance(machine.node)) return edit();
  return machine.exclusively("maintenance", async () => {
    await machine.look();
    try {
      if (needed && !machine.node.maintenance) {
        // Maintenance would stall a deployment or cleaning that is under way.
        await machine.untilStable();
        await machine.setMaintenance(EDIT_REASON);
      }
      await edit();
    } catch (error) {
      await machine.operation.aside(CLEAN_UP_MS, (aside) => endOurs(new Machine(machine.node, aside))).catch(() => {});
      await machine.look().catch(() => {});
      throw error;
    }
    await endOurs(machine);
  });
}

async function endOurs(machine: Machine): Promise<void> {
  await machine.look();
  if (inOurMaintenance(machine.node)) await machine.setMaintenance(false);
}
