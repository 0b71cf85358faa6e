import type { LegacyRemoval } from "../../../core/resource/legacy";
import { Refusal } from "../../../core/runtime/errors";
import type { Operation } from "../../../core/runtime/operation";
import { isRejected } from "../../client/answers";
import { cannot, Machine, Vanished } from "../../client/machine";
import { inOurMaintenance, withMaintenance } from "../../client/maintenance";
import { markOf } from "../../client/marks";
import { isDeployed, obstacle } from "../../client/states";
import type { Node } from "../../client/types";
import { awaitUndeploy, undeploy } from "../deployment/remove";
import type { NodeInputs } from "./inputs";

export async function removeNode(node: Node, removal: LegacyRemoval<NodeInputs>, operation: Operation): Promise<void> {
  await remove(new Machine(node, operation), removal).catch(Vanished.ignore);
}

async function remove(machine: Machine, { policy, written, mark }: LegacyRemoval<NodeInputs>): Promise<void> {
  await awaitUndeploy(machine);
  const { node } = machine;
  // Ironic's own maintenance, ours, and the program's are no reason to keep a node. An operator's is.
  const respected = policy !== "unregister" && !node.fault && !inOurMaintenance(node) && !written.maintenance;
  const reason = obstacle({ ...node, maintenance: node.maintenance && respected }, "deleted");
  if (reason) throw cannot("removable", node, reason);

  const unregister = () =>
    machine.write(() => ({ action: `delete ${machine.title}`, method: "DELETE", path: ["nodes", node.uuid] }));
  if (policy === "unregister" && isDeployed(node))
    return withMaintenance(machine, true, async () => void (await unregister()));

  const deployment = markOf(node, "instance_info");
  const ours = deployment?.origin === "created" && [mark.owner, markOf(node)?.owner].includes(deployment.owner);
  if (ours || (policy === "undeploy" && (deployment || isDeployed(node)))) await undeploy(machine, deployment ?? mark);
  else if (isDeployed(node) && node.provision_state !== "adopt failed") {
    throw new Refusal(
      `Node ${node.name ?? node.uuid} is "${node.provision_state}" with something that this stack did not deploy, so it was not deleted. ` +
        'Set onDelete to "undeploy" (erases it), "unregister" (leaves the machine running) or "release" (keeps the node), and run `pulumi up` first.',
    );
  }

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
