import type { Removal, Remover } from "../../../core/resource/contract";
import type { Effect } from "../../../core/resource/effect";
import type { Mark } from "../../../core/resource/mark";
import type { Operation } from "../../../core/runtime/operation";
import { assertDisksSafe } from "../../client/disk-choice";
import { effectOf, effectsToReach, futureNode, namingOtherOwner } from "../../client/effects";
import { cannot, Machine, Vanished } from "../../client/machine";
import { inOurMaintenance, withMaintenance } from "../../client/maintenance";
import { type Holder, markOf, markPatch } from "../../client/marks";
import { type PatchStep, patchFor } from "../../client/patch";
import { mayBeHidden } from "../../client/scope";
import { isDeployed, isRecoverable, isRunning, obstacle } from "../../client/states";
import type { Node } from "../../client/types";
import { readNode } from "../common";
import { inRollout } from "../rollout";
import type { Rollout } from "../rollout/inputs";
import { inTurn, type Membership } from "../rollout/members";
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

/** Ironic keeps a retired node out of `available` only at the end of a cleaning. Where no cleaning ran, the undeploy must move the node. */
export const awaitsRetirement = (node: Node) => node.retired === true && node.provision_state === "available";

/** Frees a node that was reserved for a deployment which never ran. An allocation's reservation is its own to end. */
export function unreservePatch(node: Node): PatchStep[] {
  const held =
    node.instance_uuid && !node.allocation_uuid && (!isDeployed(node) || node.provision_state === "adopt failed");
  return held ? [{ op: "remove", path: "/instance_uuid" }] : [];
}

/** Whether a killed run left this deployment out of the stack's state, so that only its Node can remove it. */
export const isUnrecorded = (node: Node) => deploymentNotes(node).unrecorded === true;

type Leaving = Removal<{ rollout?: Rollout }, unknown>;

const membershipOf = ({ written: { rollout }, mark: { owner } }: Leaving, holder: Holder): Membership => ({
  rollout,
  owner,
  holder,
  leaving: true,
});

/** A destroy of the whole stack leaves no member to keep up, so it takes no turn and drains nothing. */
const takesTurn = ({ wholeDestroy }: Leaving, node: Node) => !wholeDestroy && isRunning(node);

/** What `undeploy` does to the node. `holder` is where the mark of the resource that is being deleted is. */
export function undeploySteps(node: Node, removal: Leaving, holder: Holder): { effect: Effect }[] {
  const failed = node.provision_state === "clean failed" && !markOf(node, "instance_info");
  const goal = failed || deploymentNotes(node).uncleaned ? "available" : "undeployed";
  return effectsToReach(goal, node)
    .map((effect) => ({ ...effect, because: removal.because, purpose: undefined }))
    .map((effect) => ({ effect: namingOtherOwner(effect, node, removal.mark.owner) }))
    .map((step) => (takesTurn(removal, node) ? inTurn(step, membershipOf(removal, holder), node) : step));
}

/** Succeeds only once cleaning has finished, where the node is cleaned. */
export function undeploy(machine: Machine, removal: Leaving, holder: Holder): Promise<void> {
  const mark = markOf(machine.node, "instance_info") ?? removal.mark;
  const work = () => tearDown(machine, mark).catch((error) => warnIfVanished(machine, error));
  return inRollout(machine, membershipOf(removal, holder), takesTurn(removal, machine.node), work);
}

async function warnIfVanished({ operation, title }: Machine, error: unknown): Promise<void> {
  Vanished.ignore(error);
  // Undeploying ends an automatic lease.
  const why = (await mayBeHidden(operation)) ? "This login no longer sees" : "Ironic no longer has";
  operation.warn(`${why} ${title}, so its cleaning was not seen to finish. Data may remain on its disks.`);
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
    await machine.untilStable();
  } else await machine.reach("undeployed");
  if (awaitsRetirement(machine.node)) await machine.reach("manageable");

  // An undeploy detaches the VIFs itself, and removes the note that lists them.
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

const hasRemains = (node: Node) => isDeployed(node) || isTearingDown(node) || markOf(node, "instance_info");

/** The node, if it has a deployment or what is left of one. */
export async function remainsOn(id: string, operation: Operation): Promise<Node | undefined> {
  const node = await readNode(id, operation);
  return node && hasRemains(node) ? node : undefined;
}

export const removal: Remover<DeploymentInputs, { nodeName?: string }, Node> = {
  async get(id, operation) {
    const node = await readNode(id, operation);
    return node && (hasRemains(node) || awaitsRetirement(node)) ? node : undefined;
  },

  plan(removal) {
    const { found: node } = removal;
    const steps = undeploySteps(node, removal, "instance_info");
    const maintenance = node.maintenance && !inOurMaintenance(node) && !isRecoverable(node);
    const blocked = steps.length > 0 && obstacle({ ...node, maintenance }, "deleted");
    if (blocked) throw cannot("undeployed", node, blocked);
    if (steps.length > 0) assertDisksSafe("deleted", node);
    return { steps };
  },

  worstCase: (id, { nodeName }, { because }) => [
    { ...effectOf("deleted", futureNode({ uuid: id, name: nodeName ?? id })), because },
  ],

  apply: (removal, _, operation) => undeploy(new Machine(removal.found, operation), removal, "instance_info"),
};
