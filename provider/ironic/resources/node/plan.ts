import { Refusal } from "../../../core/runtime/errors";
import type { Operation } from "../../../core/runtime/operation";
import { clientOf } from "../../client/client";
import { expectMaintenanceAllowed, planMaintenance } from "../../client/maintenance";
import { camelCase, toWire } from "../../client/spelling";
import type { Node } from "../../client/types";
import { countWipe } from "../../client/wipes";
import { agendaFor } from "./agenda";
import { guardedFieldEdits } from "./edits";
import { plainFields } from "./inputs";
import type { FoundNode, NodeChange } from "./observe";
import { assertPartsFree, declaredParts, guardedPartEdits } from "./ports";
import { powerActionFor } from "./power";

export function guardedEdits(change: NodeChange, found: FoundNode): string[] {
  return [...guardedFieldEdits(change, found.node), ...guardedPartEdits(change, found)];
}

/** From here `manage` leads, harmlessly, to a state that allows every edit. */
export function canStepBack(node: Node): boolean {
  return node.provision_state === "inspect failed";
}

async function assertPossible(change: NodeChange, operation: Operation): Promise<void> {
  const { inputs, found, unknown } = change;
  const version = await clientOf(operation).version(operation);
  version.requireFields("nodes", toWire(inputs, { ...plainFields, protected: true }), camelCase);
  for (const [collection, fields] of declaredParts(change)) {
    version.requireFields(
      collection,
      fields,
      (field) => `The ${camelCase(field)} of a ${collection === "ports" ? "port" : "port group"}`,
    );
  }
  if (!found) {
    if (inputs.driver || inputs.bmc || unknown.includes("driver") || unknown.includes("bmc")) return;
    throw new Refusal(`Node ${inputs.name} does not exist, and creating it takes \`bmc\` or \`driver\`.`);
  }
  if (inputs.uuid && inputs.uuid !== found.node.uuid) {
    throw new Refusal(
      `Node ${inputs.name} has the UUID ${found.node.uuid}, which cannot change. Correct \`uuid\`, or leave it out.`,
    );
  }
  await assertPartsFree(change, found, operation);
}

export async function planNode(change: NodeChange, operation: Operation): Promise<string[]> {
  await assertPossible(change, operation);
  const { inputs, found, unknown } = change;
  const node = found?.node;
  const title = `node ${inputs.name}`;
  const { inspect, configure, provides, skipped } = agendaFor(change, node);
  const erases = provides && (inputs.automatedClean ?? node?.automated_clean) !== false;
  const power = node && powerActionFor(change, node);
  if (operation.preview && (erases || configure.length > 0))
    await countWipe(node?.uuid ?? title, String(inputs.name), operation);
  if (node && inputs.maintenanceForUpdates) expectMaintenanceAllowed(node, operation);

  const unsure =
    change.kind === "update"
      ? unknown.filter((key) => ["rebootTrigger", "inspectTrigger", "raid", "bios"].includes(key))
      : [];
  return [
    ...(found && !canStepBack(found.node)
      ? planMaintenance(found.node, guardedEdits(change, found), inputs.maintenanceForUpdates)
      : []),
    ...(node?.maintenance && inputs.maintenance === false ? [`will take ${title} out of maintenance`] : []),
    ...(inspect ? [`will inspect ${title}`] : []),
    ...(configure.length > 0 ? [`will clean ${title} to apply ${configure.join(" and ")}`] : []),
    ...(erases ? [`will clean ${title}, erasing its disks, to make it available`] : []),
    ...(power ? [`will ${power === "rebooting" ? "reboot" : power} ${title}`] : []),
    ...unsure.map((key) => `may ${key === "rebootTrigger" ? "reboot" : "clean"} ${title}: ${key} is not known yet`),
    ...skipped.map((remark) => `${title}: ${remark}`),
  ];
}
