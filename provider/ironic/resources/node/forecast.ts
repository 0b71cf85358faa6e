import { type Bag, compact, isBag } from "../../../core/runtime/values";
import { futureNode, settled } from "../../client/effects";
import { markEntry } from "../../client/marks";
import { isMoving } from "../../client/states";
import type { Node } from "../../client/types";
import { fieldPatch, newFields } from "./edits";
import type { NodeChange } from "./find";
import type { IsEnabled } from "./interfaces";
import { nodeNotes } from "./notes";
import { claimNotes, standingNotes } from "./standing-notes";

/** The node once its state is stable and the program's edits are written, which is what a plan starts from. */
export function edited(change: NodeChange, isEnabled: IsEnabled): Node {
  const { found, inputs, mark, kind } = change;
  const node = found?.node ?? futureNode({ name: String(inputs.name), ...newFields(change, isEnabled) });
  const notes = { ...nodeNotes(node), ...(kind === "adopt" && claimNotes(node, mark)), ...standingNotes(change, node) };
  const patch = found ? fieldPatch(change, node, isEnabled) : [];
  const fields: Bag = {};
  for (const { path, value } of patch) {
    const [, field = "", key] = path.split("/");
    const map = fields[field] ?? node[field];
    fields[field] = key && isBag(map) ? compact({ ...map, [key]: value }) : value;
  }
  return {
    ...settled(node),
    ...fields,
    ...(isMoving(node) && { last_error: null }),
    ...(inputs.maintenance === false && { maintenance: false, fault: null }),
    ...compact({ power_state: node.target_power_state } as Bag),
    extra: { ...node.extra, ...markEntry(mark, notes) },
  };
}
