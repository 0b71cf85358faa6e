import type { Operation } from "../../../core/runtime/operation";
import { withMaintenance } from "../../client/maintenance";
import { fingerprint } from "../../client/marks";
import { isDeployed } from "../../client/states";
import { agendaFor, isEdited } from "./agenda";
import { configure, recordFinishedCleaning } from "./configuration";
import { verifyCredentials } from "./credentials";
import { enrol, syncFields, syncTraits } from "./edits";
import { NodeMachine } from "./node-machine";
import { goesOn } from "./notes";
import { type FoundNode, type NodeChange, withParts } from "./observe";
import { canStepBack, guardedEdits } from "./plan";
import { syncParts } from "./ports";
import { applyPower } from "./power";

/** Edits come first, so that a node gets new credentials before it is asked to use them, and a dead BMC blocks none. */
export async function convergeNode(change: NodeChange, operation: Operation): Promise<FoundNode> {
  const { inputs } = change;
  const found: FoundNode = change.found ?? { node: await enrol(change, operation), ports: [], groups: [] };
  change.saw(found);
  const machine = new NodeMachine(found.node, operation, (node) => {
    change.saw({ ...found, node });
    found.node = node;
  });
  // Once the fields are written, masked values need not be written again.
  const synced = { ...change, written: inputs, unfinished: false };
  const edit = (what: NodeChange) =>
    withMaintenance(machine, guardedEdits(what, found).length > 0, async () => {
      await syncFields(machine, what);
      await syncParts(machine, what, found);
    });

  if (inputs.maintenance === false) await machine.setMaintenance(false);
  if (inputs.retired && !machine.node.retired && !isDeployed(machine.node)) {
    await machine.rest();
    if (machine.node.provision_state === "available") await machine.reach("manageable");
  }
  if (inputs.portGroups?.length && change.found) Object.assign(found, await withParts(machine.node, inputs, operation));
  if (canStepBack(machine.node) && guardedEdits(change, found).length > 0) await machine.reach("manageable");
  await edit(change.found ? change : synced);
  await syncTraits(machine, change);
  await verifyCredentials(machine, change);

  await provision(machine, change, async () => {
    // Inspection overwrites properties, and may add and remove ports.
    Object.assign(found, await withParts(machine.node, inputs, operation));
    await edit(synced);
  });
  await applyPower(machine, change);
  if (inputs.maintenance && (inputs.maintenanceReason || !machine.node.maintenance)) {
    if (!machine.node.maintenance) await machine.rest();
    await machine.setMaintenance(inputs.maintenanceReason ?? null);
  }
  return found;
}

async function provision(
  machine: NodeMachine,
  change: NodeChange,
  afterInspection: () => Promise<void>,
): Promise<void> {
  const { inputs } = change;
  const foreseen = agendaFor(change, machine.node);
  if (!foreseen.rest && !foreseen.inspect && foreseen.configure.length === 0) {
    for (const remark of foreseen.skipped) machine.operation.warn(`${machine.title}: ${remark}`);
    return;
  }
  // What an earlier run set going may be the very thing that is wanted.
  const joined = machine.node.provision_state.startsWith("inspect");
  await machine.rest();
  await recordFinishedCleaning(machine);
  const agenda = agendaFor(change, machine.node);
  for (const remark of agenda.skipped) machine.operation.warn(`${machine.title}: ${remark}`);

  if (agenda.provides && !inputs.provisionState && !goesOn(machine.node)) await machine.note({ goesOn: true });
  if (agenda.configure.length > 0) await configure(machine, inputs, agenda.configure);
  if (agenda.inspect) {
    if (inputs.inspectTrigger !== undefined && isEdited(change, "inspectTrigger")) {
      const { uuid, inspection_finished_at: before } = machine.node;
      await machine.note({ inspected: { value: fingerprint(uuid, inputs.inspectTrigger), before } });
    }
    await machine.reach("inspected");
  }
  if (agenda.inspect || joined) await afterInspection();
  if (agenda.rest) await machine.reach(agenda.rest);
}
