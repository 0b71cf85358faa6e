import type { Removal, Remover } from "../../../core/resource/contract";
import type { Effect } from "../../../core/resource/effect";
import { Refusal } from "../../../core/runtime/errors";
import { flatten } from "../../../core/runtime/text";
import { isRejected, Rejected } from "../../client/answers";
import { diskChoiceOf } from "../../client/disk-choice";
import { effectOf, futureNode } from "../../client/effects";
import { faultOf } from "../../client/faults";
import { cannot, Machine, Vanished } from "../../client/machine";
import { inOurMaintenance, withMaintenance } from "../../client/maintenance";
import { markOf } from "../../client/marks";
import { readNodeOfMany, readObject } from "../../client/objects";
import { isDeployed, obstacle } from "../../client/states";
import { labelOf, type Node } from "../../client/types";
import { ALLOCATION, DEPLOYMENT, type Dependant, doomedAmong, removeDependants } from "../common";
import { isTearingDown, isUnrecorded, undeploy, undeploySteps } from "../deployment/remove";
import { notCleaned } from "../write-off";
import type { FoundNode } from "./find";
import type { NodeInputs } from "./inputs";
import { isTaken, whyPreserved } from "./notes";

type NodeRemoval = Removal<NodeInputs, FoundNode>;

interface Seen {
  node: Node;
  /** Its Deployment and its Allocation, where this run deletes them too. */
  dependants: Dependant[];
}

type Step = { do: "remove dependants" | "undeploy" | "announce" | "unregister" | "delete"; effect?: Effect };

const runs = (node: Node) => isDeployed(node) && node.provision_state !== "adopt failed";

/** Declared again, a node that Ironic no longer knows counts as new, and is cleaned. */
function unregistering(node: Node, because: string[]): Effect {
  const { object } = effectOf("deleted", node);
  return { harm: "none", action: "unregister", object, because, keeps: "its disks", needsNaming: true };
}

/** `node` is as it will be by then. */
function deletion(node: Node, { mark, because }: NodeRemoval): Step {
  const mayHoldData =
    whyPreserved(node) ||
    diskChoiceOf(node).kept ||
    (mark.origin !== "created" && node.provision_state !== "available");
  return { do: "delete", effect: mayHoldData ? unregistering(node, because) : undefined };
}

function plan(removal: NodeRemoval, { node, dependants }: Seen): { steps: Step[] } {
  const { policy, written, mark, because } = removal;
  // Ironic's own maintenance, ours, and the program's are no reason to keep a node. An operator's is.
  const respected = policy !== "unregister" && !faultOf(node) && !inOurMaintenance(node) && !written.maintenance;
  const reason = obstacle({ ...node, maintenance: node.maintenance && respected }, "deleted");
  if (reason) throw cannot("removable", node, reason);
  const first: Step[] = dependants.length > 0 ? [{ do: "remove dependants" }] : [];
  if (policy === "unregister" && isDeployed(node))
    return { steps: [...first, { do: "unregister", effect: unregistering(node, because) }] };

  const deployment = markOf(node, "instance_info");
  const ours = !!deployment && [mark.owner, markOf(node)?.owner].includes(deployment.owner);
  const harm = (deployment || runs(node) ? undeploySteps(node, removal, "extra") : []).map(
    (step): Step => ({ do: "announce", ...step }),
  );
  const cleaned = runs(node) || isTearingDown(node);
  const last = deletion(
    cleaned ? { ...node, provision_state: node.retired ? "manageable" : "available" } : node,
    removal,
  );
  if (dependants.some(({ token }) => token === DEPLOYMENT)) {
    // A Deployment that is only released leaves a machine that this stack did not deploy.
    return { steps: [...first, ...(policy === "undeploy" && deployment?.origin === "adopted" ? harm : []), last] };
  }
  if (ours && harm.length > 0 && !isUnrecorded(node)) {
    throw new Refusal(
      `Node ${labelOf(node)} was not deleted: its Deployment "${deployment.resource}" was kept, and deleting the Node would erase it. ` +
        'Delete that Deployment first, or give the Node onDelete: "release" (keeps the node) or "unregister" (leaves the machine running), and run `pulumi up`. ' +
        "If a killed run left that Deployment, run `pulumi-baremetal apply --destroy`.",
    );
  }
  const mayUndeploy = policy === "undeploy" || (ours && (deployment.origin === "created" || harm.length === 0));
  if (mayUndeploy && (deployment || runs(node))) return { steps: [{ do: "undeploy" }, ...harm, ...first, last] };
  if (!runs(node)) return { steps: [...first, deletion(node, removal)] };
  const theirs = deployment && !ours ? ` (its deployment belongs to ${flatten(deployment.owner)})` : "";
  throw new Refusal(
    `Node ${labelOf(node)} is "${node.provision_state}" with something that this stack did not deploy${theirs}, so it was not deleted. ` +
      'Set onDelete to "undeploy" (erases it), "unregister" (leaves the machine running) or "release" (keeps the node), and run `pulumi up` first.',
  );
}

async function sendDelete(machine: Machine): Promise<void> {
  await machine.write(() => ({
    action: `delete ${machine.title}`,
    method: "DELETE",
    path: ["nodes", machine.node.uuid],
  }));
}

/** Ironic deletes a node in any state once it is in maintenance. */
async function unregister(machine: Machine): Promise<void> {
  await withMaintenance(machine, true, () => sendDelete(machine)).catch(Vanished.ignore);
  machine.operation.warn(notCleaned(machine.node));
}

export const writeOff: Pick<Remover<NodeInputs, object, FoundNode>, "plan" | "apply"> = {
  plan: ({ found, because }) => ({
    steps: [
      {
        effect: {
          ...unregistering(found.node, because),
          needsNaming: undefined,
          purpose: "with its disks not cleaned, since it is written off",
        },
      },
    ],
  }),
  async apply({ found }, _, operation) {
    const machine = new Machine(found.node, operation);
    try {
      // `unregister` would first wait for a stable state, and its agent will never call.
      if (!machine.node.maintenance) await machine.setMaintenance("written off by pulumi-baremetal");
      await unregister(machine);
    } catch (error) {
      Vanished.ignore(error);
    }
  },
};

/** Undoes the stack's own power-on, where the machine is known to run nothing. Ironic would power its children off too. */
async function switchOff(machine: Machine, { written, mark }: NodeRemoval): Promise<void> {
  const { node, client, operation, title } = machine;
  const isClean = node.provision_state === "available" && node.automated_clean !== false;
  const turnedOn = mark.origin === "created" && (written.powerState === "on" || written.fastTrack);
  if (!isClean || !turnedOn || node.power_state !== "power on" || node.maintenance || node.disable_power_off) return;
  const request = { action: `list the children of ${title}`, path: ["nodes", node.uuid, "children"] };
  const family = (await client.version(operation)).has("nodes", "parent_node")
    ? await client.call<{ children: string[] }>(request, operation)
    : undefined;
  if (family?.children.length) return;
  const outcome = await machine.power(
    "power off",
    (seen) => seen.power_state === "power off" || !!seen.target_power_state,
  );
  const expected = outcome === "accepted" ? { target_power_state: "power off" } : undefined;
  await machine.until((seen) => !seen.target_power_state, expected);
}

async function deleteIdle(machine: Machine, removal: NodeRemoval): Promise<void> {
  await machine.reach("removable");
  // A BMC that fails must not keep the node in Ironic.
  await switchOff(machine, removal).catch((error) => {
    if (!(error instanceof Rejected)) throw error;
  });
  try {
    await sendDelete(machine);
  } catch (error) {
    // Some sites do not let an available node be deleted.
    if (!isRejected(error, 409) || machine.node.provision_state !== "available" || machine.node.instance_uuid)
      throw error;
    await machine.reach("manageable");
    await sendDelete(machine);
  }
  if (machine.node.power_state === "power on")
    machine.operation.warn(
      `The machine of ${machine.title} is left powered on, and Ironic can no longer switch it off. Use its BMC for that.`,
    );
}

export const removal: Remover<NodeInputs, object, FoundNode, Seen, Step> = {
  // Ironic deletes a node's ports with it.
  async get(id, operation) {
    const node = await readNodeOfMany(id, operation);
    return node && { node, ports: [], groups: [] };
  },

  async observe(removal, operation) {
    const { node } = removal.found;
    const busy = isTaken(node) || isTearingDown(node);
    const dependants = await doomedAmong(removal, [
      ...(busy ? [{ token: DEPLOYMENT, id: node.uuid }] : []),
      ...(node.allocation_uuid ? [{ token: ALLOCATION, id: node.allocation_uuid }] : []),
    ]);
    // The delete of its Deployment may have ended since the node was read.
    const stale = busy && dependants.length === 0 && !operation.preview;
    return { node: (stale && (await readObject("nodes", node.uuid, operation))) || node, dependants };
  },

  plan,

  worstCase(uuid, { name = uuid }, { policy, because }) {
    const node = futureNode({ uuid, name });
    return [
      ...(policy === "undeploy" ? [{ ...effectOf("deleted", node), because }] : []),
      unregistering(node, because),
    ];
  },

  async apply(removal, steps, operation, { node, dependants }) {
    const machine = new Machine(node, operation);
    try {
      for (const step of steps) {
        if (step.do === "remove dependants") await removeDependants(removal, dependants, operation);
        else if (step.do === "undeploy") await undeploy(machine, removal, "extra");
        else if (step.do === "unregister") await unregister(machine);
        else if (step.do === "delete") await deleteIdle(machine, removal);
      }
    } catch (error) {
      Vanished.ignore(error);
    }
  },
};
