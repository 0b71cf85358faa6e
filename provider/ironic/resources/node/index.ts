import { z } from "zod";
import { defineLegacyResource } from "../../../core/resource/legacy";
import { optional, required } from "../../../core/schema/fields";
import { tryMac } from "../../../core/schema/mac";
import { Machine } from "../../client/machine";
import { EDIT_REASON } from "../../client/maintenance";
import { claimPatch, markOf } from "../../client/marks";
import { portAt, readObject } from "../../client/objects";
import { loginScope } from "../../client/scope";
import { isDeployed } from "../../client/states";
import { identityOf, server } from "../common";
import { isTaken } from "./agenda";
import { convergeNode } from "./apply";
import { unapplied } from "./configuration";
import { checkNode, nodeFields } from "./inputs";
import { goesOn } from "./notes";
import { type FoundNode, findNode, withParts } from "./observe";
import { planNode } from "./plan";
import { describeParts } from "./ports";
import { removeNode } from "./remove";
import { describeFields } from "./wire";

const MOVES = ["provisionState", "retired", "inspect", "inspectTrigger", "raid", "bios"];

export const node = defineLegacyResource(
  {
    token: "baremetal:ironic:Node",
    noun: "node",
    description:
      "A machine enrolled in Ironic, with its BMC and its ports. An existing one is found by name, UUID or MAC address.",
    importId: "name, UUID, or the MAC address of one of its ports",
    named: true,
    timeouts: { create: 120, update: 120, delete: 120 },
    deletePolicies: {
      undeploy: "also deletes a node that runs something this stack did not deploy, after erasing it",
      unregister: "takes a deployed node out of Ironic and leaves the machine running",
    },
    inputs: nodeFields,
    check: checkNode,
    outputs: {
      uuid: required(z.string(), "The node's UUID."),
      currentProvisionState: required(z.string(), "Its provision state when last seen.", { follows: MOVES }),
      restingState: optional(z.string(), "The state that this stack brings it to when it is not deployed, if any.", {
        follows: MOVES,
      }),
      fault: optional(z.string(), 'Why Ironic itself put it in maintenance, such as "power failure".'),
      lastError: optional(z.string(), "The last error that Ironic met with it."),
    },
  },
  {
    server,
    scope: loginScope,
    find: findNode,
    plan: planNode,
    converge: convergeNode,
    identify: (found: FoundNode) => identityOf(found.node),
    get: async (id, operation, known) => withParts(await readObject("nodes", id, operation), known, operation),
    remove: (found, removal, operation) => removeNode(found.node, removal, operation),

    names: ({ name, uuid, ports, portGroups }) => [
      ...[name, uuid].flatMap((reference) => (reference ? [`node ${reference}`] : [])),
      ...(Array.isArray(ports) ? ports.flatMap(({ address }) => (address ? [`MAC ${address}`] : [])) : []),
      ...(Array.isArray(portGroups)
        ? portGroups.flatMap((group) => (group.name ? [`port group ${group.name}`] : []))
        : []),
    ],

    // Ironic deletes a node's ports with it.
    async getForRemoval(id, operation) {
      const node = await readObject("nodes", id, operation);
      return node && { node, ports: [], groups: [] };
    },

    async lookup(reference, operation) {
      const address = tryMac(reference);
      const port = address ? await portAt(address, operation) : undefined;
      return withParts(await readObject("nodes", port?.node_uuid ?? reference, operation), {}, operation);
    },

    describe(found, known) {
      const { node } = found;
      const state = node.provision_state;
      const missing = isTaken(node) ? [] : unapplied(known, node);
      const resting = state === "enroll" || state === "manageable" || state === "available" ? state : undefined;
      const onward = known.name !== undefined && goesOn(node) ? (node.retired ? "manageable" : "available") : undefined;
      return {
        ...describeFields(node, known),
        ...describeParts(found, known),
        raid: missing.includes("raid") ? undefined : known.raid,
        bios: missing.includes("bios") ? undefined : known.bios,
        provisionState: isTaken(node) ? known.provisionState : resting,
        uuid: node.uuid,
        currentProvisionState: state,
        restingState: known.provisionState ?? onward,
        fault: node.fault ?? undefined,
        lastError: node.last_error ?? undefined,
      };
    },

    // Nothing leads back to "enroll", and a deployed node is never moved.
    equivalent: ({ provisionState }, { currentProvisionState = "" }) =>
      provisionState === "enroll" || isDeployed({ provision_state: currentProvisionState }) ? ["provisionState"] : [],

    shortfall({ provisionState }, { restingState, currentProvisionState = "", maintenance, maintenanceReason, fault }) {
      if (maintenanceReason === EDIT_REASON) return ["maintenance"];
      const stopped = ["enroll", "manageable", "inspect failed", "clean failed"].includes(currentProvisionState);
      const free = !maintenance || fault === "clean failure";
      return !provisionState && restingState && restingState !== currentProvisionState && stopped && free
        ? ["provisionState"]
        : [];
    },

    async setMark({ node }, mark, operation) {
      // Discovery enrols without a name. Once named, the node could not be told from one that an operator holds back.
      const takenOver = markOf(node) && markOf(node)?.owner !== mark?.owner && mark?.origin === "adopted";
      const notes =
        !node.name && mark?.origin === "adopted" ? { goesOn: true } : takenOver ? { goesOn: undefined } : {};
      await new Machine(node, operation).patch((latest) => claimPatch(node, latest, mark, notes));
    },
  },
);
