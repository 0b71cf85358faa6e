// A re-image that somebody else made. Ironic never shows a config drive again, so only the node's history tells of it.
import type { Operation } from "../../../core/runtime/operation";
import { fingerprintOf } from "../../client/effects";
import { readFlows } from "../../client/history";
import { isRunning } from "../../client/states";
import { labelOf, type Node } from "../../client/types";
import { deploymentNotes, isRebuildUnsent } from "./revision";

export interface OutsideReimage {
  at: string;
  /** Otherwise Ironic shows only that the node left its state and came back, as a rescue or a servicing also does. */
  certain: boolean;
}

/** A re-image since the Deployment's last update, if there was or may have been one. */
export async function readOutsideReimage(node: Node, operation: Operation): Promise<OutsideReimage | undefined> {
  const { checkedAt, next } = deploymentNotes(node);
  const { provision_updated_at: stamp } = node;
  if (!checkedAt || !stamp || !isRunning(node) || (next && !isRebuildUnsent(node))) return undefined;
  if (fingerprintOf(node) === fingerprintOf({ ...node, provision_state: "active", provision_updated_at: checkedAt }))
    return undefined;
  const flows = await readFlows(node, operation);
  if (flows.length === 0) return node.provision_state === "active" ? { at: stamp, certain: false } : undefined;
  const began = flows.find(({ kind, phase }) => kind === "deployment" && phase === "start");
  return began && Date.parse(began.at) > Date.parse(checkedAt) ? { at: began.at, certain: true } : undefined;
}

export function describeOutsideReimage(node: Node, { at, certain }: OutsideReimage): string {
  const what = certain
    ? `was re-imaged outside this stack at ${at}`
    : `was re-imaged, rescued or serviced outside this stack at ${at} (Ironic does not tell which)`;
  return `node ${labelOf(node)} ${what}, so it may not have the declared image and config drive. It keeps running as it is; change rebuildTrigger to re-image it`;
}
