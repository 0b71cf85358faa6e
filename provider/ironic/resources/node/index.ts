import { defineResource, type InState } from "../../../core/resource/contract";
import { tryMac } from "../../../core/schema/mac";
import { Machine } from "../../client/machine";
import { claimPatch } from "../../client/marks";
import { portAt, readObject } from "../../client/objects";
import { isDeployed } from "../../client/states";
import { DEPLOYMENT, identityOf, server } from "../common";
import { unlessWrittenOff } from "../write-off";
import { applyNode } from "./apply";
import { describeNode, diff, type NodeState, nodeOutputs, troubleOf } from "./describe";
import { type FoundNode, findNode, withDetails } from "./find";
import { checkNode, nodeFields, PROVISIONING } from "./inputs";
import { nodeNotes } from "./notes";
import { observeNode } from "./observe";
import { planNode } from "./plan";
import { awaitsProvisioning } from "./provisioning";
import { removal, writeOff } from "./remove";
import { claimNotes } from "./standing-notes";
import { worstCase } from "./worst-case";

/** Whether enrolling the machine anew could erase what this stack has so far kept. */
async function mayHoldData(id: string, state: NodeState, inState: InState): Promise<boolean> {
  const { currentProvisionState = "", restingState, alreadyDeployed } = state;
  if (isDeployed({ provision_state: currentProvisionState }) || alreadyDeployed || state.protected) return true;
  const leftAlone = currentProvisionState !== "available" && restingState === undefined;
  const wouldErase = restingState === "manageable" && (state.raid || state.cleanSteps);
  // A Node's state dates from before its Deployment, unless a refresh came since.
  return leftAlone || !!wouldErase || (await inState(DEPLOYMENT, id)) !== false;
}

export const node = defineResource(
  {
    token: "baremetal:ironic:Node",
    noun: "node",
    description:
      "A machine enrolled in Ironic, with its BMC and its ports. An existing one is found by name, UUID or MAC address.",
    importId: "name, UUID, or the MAC address of one of its ports",
    named: true,
    handover: "To hand a running machine over, set that on its Deployment too: see docs/troubleshooting/repairs.md.",
    timeouts: { create: 120, update: 120, delete: 120 },
    deletePolicies: {
      undeploy: "also deletes a node that runs something this stack did not deploy, after erasing it",
      unregister: "takes a deployed node out of Ironic and leaves the machine running",
    },
    provisioning: PROVISIONING,
    inputs: nodeFields,
    check: checkNode,
    outputs: nodeOutputs,
  },
  {
    server,
    find: findNode,
    findWithout: (id, inputs, operation) => findNode(inputs, operation, id),
    observe: observeNode,
    plan: planNode,
    worstCase,
    apply: applyNode,
    removal: unlessWrittenOff(removal, ({ node }) => node, writeOff),
    describe: describeNode,
    diff,
    awaitsProvisioning,
    identify: ({ node }: FoundNode) => ({
      ...identityOf(node),
      // Nothing leads back to these states.
      unfinished: nodeNotes(node).leavesEnroll && ["enroll", "verifying"].includes(node.provision_state),
    }),
    isLost: (id, state, _, inState) => mayHoldData(id, state, inState),

    names: ({ name, uuid, ports, portGroups }) => [
      ...[name, uuid].flatMap((reference) => (reference ? [`node ${reference}`] : [])),
      ...(Array.isArray(ports) ? ports.flatMap(({ address }) => (address ? [`MAC ${address}`] : [])) : []),
      ...(Array.isArray(portGroups)
        ? portGroups.flatMap((group) => (group.name ? [`port group ${group.name}`] : []))
        : []),
    ],

    async get(id, operation, known) {
      const found = await withDetails(await readObject("nodes", id, operation), known, operation);
      const refreshing = operation.readOnly && !operation.preview;
      if (found && refreshing) for (const trouble of troubleOf(found, known)) operation.warn(trouble);
      return found;
    },

    async lookup(reference, operation) {
      const address = tryMac(reference);
      const port = address ? await portAt(address, operation) : undefined;
      return withDetails(await readObject("nodes", port?.node_uuid ?? reference, operation), {}, operation);
    },

    writeMark: ({ node }, mark, operation) =>
      new Machine(node, operation).patch((latest) => claimPatch(node, latest, mark, claimNotes(node, mark))),
  },
);
