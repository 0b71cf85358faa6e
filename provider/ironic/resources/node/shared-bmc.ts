import { Refusal } from "../../../core/runtime/errors";
import type { Operation } from "../../../core/runtime/operation";
import type { Bag } from "../../../core/runtime/values";
import { isSameMachine, locateMachine } from "../../client/bmc-identity";
import { clientOf } from "../../client/client";
import { isDeployed } from "../../client/states";
import { labelOf, type Node } from "../../client/types";
import { type NodeChange, repairFor } from "./find";
import { isTaken, whyPreserved } from "./notes";
import { isOursFromEmpty } from "./settings";
import { wireFields } from "./wire";

// Ironic lets two nodes name one BMC. Cleaning the second then erases what the first runs.

/** Nodes that are made together share one list. */
function allNodes(operation: Operation): Promise<Node[]> {
  const client = clientOf(operation);
  const query = { fields: "uuid,name,provision_state,driver_info,extra,instance_info" };
  return client.cache.share("bmcs", "", operation, () => client.list("nodes", { query }, operation));
}

const mayHoldData = (node: Node) => node.provision_state !== "available" && !isOursFromEmpty(node);

/** Refuses to enrol a machine that runs under another node, and to harm one that may hold data under another. */
export async function checkSharedBmc(
  { inputs, found }: NodeChange,
  harms: boolean,
  operation: Operation,
): Promise<void> {
  const node = found?.node;
  const held = node && locateMachine(node.driver_info);
  const machine = locateMachine(wireFields(inputs).driver_info as Bag) ?? held;
  if (!machine) return;
  const known = held && isSameMachine(machine, held);
  if (known && (!harms || isDeployed(node))) return;

  const other = (await allNodes(operation)).find((candidate) => {
    const theirs = candidate.uuid !== node?.uuid && locateMachine(candidate.driver_info);
    if (!theirs || !isSameMachine(machine, theirs)) return false;
    return isTaken(candidate) || whyPreserved(candidate) || (harms && mayHoldData(candidate));
  });
  if (!other) return;
  throw new Refusal(
    `The BMC of node ${inputs.name} is that of node ${labelOf(other)}, which is "${other.provision_state}" and may hold data. Neither was changed. ` +
      `${repairFor(other, node, inputs)} Otherwise correct the BMC's address.`,
  );
}
