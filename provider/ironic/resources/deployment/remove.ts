import type { Remover } from "../../../core/resource/contract";
import type { Effect } from "../../../core/resource/effect";
import type { Mark } from "../../../core/resource/mark";
import { messageOf } from "../../../core/runtime/errors";
import type { Operation } from "../../../core/runtime/operation";
import { effectOf, effectsToReach, futureNode } from "../../client/effects";
import { cannot, Machine, Vanished } from "../../client/machine";
import { inOurMaintenance, withMaintenance } from "../../client/maintenance";
import { markOf, markPatch } from "../../client/marks";
import { type PatchStep, patchFor } from "../../client/patch";
import { mayBeHidden } from "../../client/scope";
import { isDeployed, isRecoverable, obstacle } from "../../client/states";
import type { Node } from "../../client/types";
import { readNode } from "../common";
import { runHook } from "../rollout/hooks";
import { isDrained } from "../rollout/members";
import type { DeploymentInputs } from "./inputs";
import { deploymentNotes } from "./revision";
import { detachVif, listVifs } from "./vifs";
import { patchReserving } from "./writer";

/** Tearing down wipes the mark. In these states, a node without one may still be in our unfinished undeploy. */
export function isTearingDown({ provision_state }: Node): boolean {
  return ["deleting", "deleted", "cleaning", "clean wait", "clean hold", "clean failed", "error"].includes(
    provision_state,
  );
}

/** Frees a node that was reserved for a deployment which never ran. An allocation's reservation is its own to end. */
export function unreservePatch(node: Node): PatchStep[] {
  const held =
    node.instance_uuid && !node.allocation_uuid && (!isDeployed(node) || node.provision_state === "adopt failed");
  return held ? [{ op: "remove", path: "/instance_uuid" }] : [];
}

/** Whether a killed run left this deployment out of the stack's state, so that only its Node can remove it. */
export const isUnrecorded = (node: Node) => deploymentNotes(node).unrecorded === true;

/** What `undeploy` does to the node. */
export function undeployEffects(node: Node, because: string[]): Effect[] {
  const failed = node.provision_state === "clean failed" && !markOf(node, "instance_info");
  const goal = failed || deploymentNotes(node).uncleaned ? "available" : "undeployed";
  return effectsToReach(goal, node).map((effect) => ({ ...effect, because, purpose: undefined }));
}

/** Succeeds only once the disks are clean. */
export function undeploy(machine: Machine, mark: Mark): Promise<void> {
  return machine.exclusively("undeploy", () => tearDown(machine, mark));
}

// How long a Deployment that is deleted beside its Node may take to start.
const HEAD_START_MS = 2000;

/** Waits for a Deployment that this run is deleting. Imported ones have no dependency that would order the two. */
export async function awaitUndeploy(machine: Machine): Promise<void> {
  if (isDeployed(machine.node)) await machine.operation.sleep(HEAD_START_MS);
  else if (!isTearingDown(machine.node)) return;
  await machine.exclusively("undeploy", () => machine.look());
}

async function tearDown(machine: Machine, mark: Mark): Promise<void> {
  await withMaintenance(machine, false);
  const isMarked = (node: Node) => markOf(node, "instance_info") !== undefined;
  if (machine.node.provision_state === "clean failed" && !isMarked(machine.node)) {
    // Cleaning again leads through `manageable`, where an unmarked node would pass for clean.
    await machine.patch((node) => markPatch(node, mark, { uncleaned: true }, "instance_info"));
  }
  if (deploymentNotes(machine.node).uncleaned) {
    await machine.reach("available").catch((error: Error) => {
      error.message += " Data may remain on its disks.";
      throw error;
    });
  } else if (isMarked(machine.node) && !isDeployed(machine.node) && machine.node.provision_state !== "deleting") {
    // It never got as far as deploying, so nothing of ours is on the disks.
    await machine.rest();
  } else await machine.reach("undeployed");

  // An undeploy detaches them itself, and takes the note along.
  const { vifs } = deploymentNotes(machine.node);
  for (const vif of vifs ? await listVifs(machine.node, machine.operation) : []) {
    if (vifs?.includes(vif)) await detachVif(machine, vif);
  }
  await patchReserving(machine, (node) =>
    markOf(node, "instance_info")?.claim === mark.claim
      ? [
          ...patchFor(
            { instance_info: node.instance_info },
            { now: {}, before: { instance_info: node.instance_info } },
          ),
          ...unreservePatch(node),
        ]
      : [],
  );
}

/** The node, if it has a deployment or what is left of one. */
export async function remainsOn(id: string, operation: Operation): Promise<Node | undefined> {
  const node = await readNode(id, operation);
  return node && (isDeployed(node) || isTearingDown(node) || markOf(node, "instance_info")) ? node : undefined;
}

export const removal: Remover<DeploymentInputs, { nodeName?: string }, Node> = {
  get: remainsOn,
  begun: isTearingDown,

  plan({ found: node, because }) {
    const effects = undeployEffects(node, because);
    const maintenance = node.maintenance && !inOurMaintenance(node) && !isRecoverable(node);
    const blocked = effects.length > 0 && obstacle({ ...node, maintenance }, "deleted");
    if (blocked) throw cannot("undeployed", node, blocked);
    return { steps: effects.map((effect) => ({ effect })) };
  },

  planBlind: (id, { nodeName }, { because }) => [
    { ...effectOf("deleted", futureNode({ uuid: id, name: nodeName ?? id })), because },
  ],

  async apply({ found, mark, written: { rollout } }, _, operation) {
    const machine = new Machine(found, operation);
    try {
      await undeploy(machine, markOf(found, "instance_info") ?? mark);
    } catch (error) {
      Vanished.ignore(error);
      // Undeploying ends an automatic lease.
      const why = (await mayBeHidden(operation)) ? "This login no longer sees" : "Ironic no longer has";
      operation.warn(`${why} ${machine.title}, so its cleaning was not seen to finish.`);
    }
    // Only now, so that no work is sent to a machine that is about to be erased.
    if (rollout && isDrained(found, "instance_info"))
      await runHook("after", rollout, found, operation).catch((error) => operation.warn(messageOf(error)));
  },
};
