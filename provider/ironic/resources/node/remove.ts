import type { Removal, Remover } from "../../../core/resource/contract";
import type { Effect } from "../../../core/resource/effect";
import { Refusal } from "../../../core/runtime/errors";
import { isRejected } from "../../client/answers";
import { effectOf, futureNode } from "../../client/effects";
import { cannot, Machine, Vanished } from "../../client/machine";
import { inOurMaintenance, withMaintenance } from "../../client/maintenance";
import { markOf } from "../../client/marks";
import { readNodeOfMany } from "../../client/objects";
import { isDeployed, obstacle } from "../../client/states";
import { labelOf, type Node } from "../../client/types";
import { DEPLOYMENT } from "../common";
import { awaitUndeploy, isUnrecorded, undeploy, undeployEffects } from "../deployment/remove";
import type { FoundNode } from "./find";
import type { NodeInputs } from "./inputs";

interface Seen {
  node: Node;
  /** In a plan: its Deployment is deleted too, and first. */
  undeployedFirst: boolean;
}

type Step = { do: "undeploy" | "announce" | "unregister"; effect?: Effect };

const runs = (node: Node) => isDeployed(node) && node.provision_state !== "adopt failed";

function plan({ policy, written, mark, because }: Removal<NodeInputs, FoundNode>, { node, undeployedFirst }: Seen) {
  // Ironic's own maintenance, ours, and the program's are no reason to keep a node. An operator's is.
  const respected = policy !== "unregister" && !node.fault && !inOurMaintenance(node) && !written.maintenance;
  const reason = obstacle({ ...node, maintenance: node.maintenance && respected }, "deleted");
  if (reason) throw cannot("removable", node, reason);
  if (policy === "unregister" && isDeployed(node)) return { steps: [{ do: "unregister" } as Step] };

  const deployment = markOf(node, "instance_info");
  const ours = !!deployment && [mark.owner, markOf(node)?.owner].includes(deployment.owner);
  const effects = deployment || runs(node) ? undeployEffects(node, because) : [];
  const steps = effects.map((effect): Step => ({ do: "announce", effect }));
  // One that is released leaves a machine that this stack did not deploy.
  if (undeployedFirst) return { steps: policy === "undeploy" && deployment?.origin === "adopted" ? steps : [] };
  if (ours && effects.length > 0 && !isUnrecorded(node)) {
    throw new Refusal(
      `Node ${labelOf(node)} was not deleted: its Deployment "${deployment.resource}" was kept, and deleting the Node would erase it. ` +
        'Delete that Deployment first, or give the Node onDelete: "release" (keeps the node) or "unregister" (leaves the machine running), and run `pulumi up`.',
    );
  }
  const mayUndeploy = policy === "undeploy" || (ours && (deployment.origin === "created" || effects.length === 0));
  if (mayUndeploy && (deployment || runs(node))) return { steps: [{ do: "undeploy" } as Step, ...steps] };
  if (!runs(node)) return { steps: [] };
  throw new Refusal(
    `Node ${labelOf(node)} is "${node.provision_state}" with something that this stack did not deploy, so it was not deleted. ` +
      'Set onDelete to "undeploy" (erases it), "unregister" (leaves the machine running) or "release" (keeps the node), and run `pulumi up` first.',
  );
}

async function remove(machine: Machine, { mark }: Removal<NodeInputs, FoundNode>, steps: Step[]): Promise<void> {
  const path = ["nodes", machine.node.uuid];
  const unregister = async () =>
    void (await machine.write(() => ({ action: `delete ${machine.title}`, method: "DELETE", path })));
  if (steps[0]?.do === "unregister") return withMaintenance(machine, true, unregister);
  if (steps[0]?.do === "undeploy") await undeploy(machine, markOf(machine.node, "instance_info") ?? mark);

  await machine.reach("removable");
  try {
    await unregister();
  } catch (error) {
    // Some sites do not let an available node be deleted.
    if (!isRejected(error, 409) || machine.node.provision_state !== "available" || machine.node.instance_uuid)
      throw error;
    await machine.reach("manageable");
    await unregister();
  }
}

export const removal: Remover<NodeInputs, object, FoundNode, Seen, Step> = {
  // Ironic deletes a node's ports with it.
  async get(id, operation) {
    const node = await readNodeOfMany(id, operation);
    return node && { node, ports: [], groups: [] };
  },

  async observe({ found: { node }, alsoRemoves }, operation) {
    if (operation.preview) return { node, undeployedFirst: alsoRemoves(DEPLOYMENT, node.uuid) };
    const machine = new Machine(node, operation);
    await awaitUndeploy(machine).catch(Vanished.ignore);
    return { node: machine.node, undeployedFirst: false };
  },

  plan,

  planBlind: (uuid, { name = uuid }, { policy, because }) =>
    policy === "undeploy" ? [{ ...effectOf("deleted", futureNode({ uuid, name })), because }] : [],

  apply: (removal, steps, operation, { node }) =>
    remove(new Machine(node, operation), removal, steps).catch(Vanished.ignore),
};
