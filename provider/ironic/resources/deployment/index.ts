import { z } from "zod";
import { defineLegacyResource } from "../../../core/resource/legacy";
import type { Operation } from "../../../core/runtime/operation";
import { filterValues, hasUnknown } from "../../../core/runtime/values";
import { optional, required } from "../../../core/schema/fields";
import { Machine, Vanished } from "../../client/machine";
import { claimPatch, markOf } from "../../client/marks";
import { fromWire } from "../../client/spelling";
import { isDeployed, isRunning } from "../../client/states";
import { labelOf, type Node } from "../../client/types";
import { nodeName, readNode, sameNode, server } from "../common";
import { convergeDeployment } from "./apply";
import { describeImage, IMAGE_KEYS, identify, isSameImage } from "./image";
import { checkDeployment, type DeploymentInputs, deploymentFields } from "./inputs";
import { planDeployment } from "./plan";
import { isTearingDown, undeploy, unreservePatch } from "./remove";
import { changedParts, runningImage } from "./revision";

/** A deployment is no object in Ironic. There is one where a node runs something, or is marked as about to. */
async function deploymentOn(reference: string, operation: Operation): Promise<Node | undefined> {
  const node = await readNode(reference, operation);
  return node && node.provision_state !== "deleting" && (isRunning(node) || markOf(node, "instance_info"))
    ? node
    : undefined;
}

const EDITS = Object.keys(deploymentFields);

export const deployment = defineLegacyResource(
  {
    token: "baremetal:ironic:Deployment",
    noun: "deployment",
    description:
      "What runs on a node: an image and its config drive. Deleting it undeploys the node and waits until its disks are clean.",
    importId: "its node's name or UUID",
    named: false,
    timeouts: { create: 120, update: 120, delete: 120 },
    inputs: deploymentFields,
    check: checkDeployment,
    outputs: {
      nodeName,
      currentProvisionState: required(z.string(), "The node's provision state when last seen."),
      rebuildPending: required(z.boolean(), "Whether a deferred change waits for the next re-image.", {
        follows: EDITS,
      }),
      lastError: optional(z.string(), "The last error that Ironic met with the node."),
    },
  },
  {
    server,
    names: ({ node }) => [`the deployment on node ${node}`],
    find: ({ node }, operation) => deploymentOn(node, operation),
    lookup: deploymentOn,
    plan: planDeployment,
    converge: convergeDeployment,
    halfRemoved: isTearingDown,
    identify: (node: Node) => ({
      id: node.uuid,
      label: `on node ${labelOf(node)}`,
      mark: markOf(node, "instance_info"),
    }),
    removalEffect: ({ nodeName, node }) =>
      `will clean node ${nodeName ?? node}, erasing its disks, once the new deployment is up`,

    async get(id, operation) {
      const node = await readNode(id, operation);
      return node && (isDeployed(node) || isTearingDown(node) || markOf(node, "instance_info")) ? node : undefined;
    },

    describe(node, known) {
      const { image, liveIso } = known;
      const asDeclared =
        (image || liveIso) && (known.onChange === "defer" || isSameImage(runningImage(node), identify(known)));
      const { instanceInfo = {} } = fromWire<DeploymentInputs>(node, { instanceInfo: true }, known);
      return {
        ...(asDeclared ? { image, liveIso } : describeImage(node)),
        instanceInfo: filterValues(
          instanceInfo,
          (_, key) => !IMAGE_KEYS.includes(key) || key in (known.instanceInfo ?? {}),
        ),
        node: node.uuid,
        nodeName: node.name ?? undefined,
        currentProvisionState: node.provision_state,
        rebuildPending:
          known.node !== undefined && isRunning(node) && changedParts(known as DeploymentInputs, node).length > 0,
        lastError: node.last_error ?? undefined,
      };
    },

    equivalent(inputs, state) {
      const [wanted, held] = [inputs.image, state.image];
      const moved =
        wanted && held && !hasUnknown(wanted) && identify(inputs).digest && wanted.checksum === held.checksum;
      const same =
        moved && (["format", "kernel", "ramdisk"] as const).every((key) => !wanted[key] || wanted[key] === held[key]);
      return [...sameNode(inputs, state), ...(same ? (["image"] as const) : [])];
    },

    shortfall({ onChange }, { currentProvisionState = "", rebuildPending }) {
      if (!isRunning({ provision_state: currentProvisionState })) return ["image"];
      return rebuildPending && onChange !== "defer" ? ["onChange"] : [];
    },

    setMark: (node, mark, operation) =>
      new Machine(node, operation).patch((latest) => [
        ...claimPatch(node, latest, mark, {}, "instance_info"),
        ...(mark ? [] : unreservePatch(latest)),
      ]),

    remove: (node, { mark }, operation) =>
      undeploy(new Machine(node, operation), markOf(node, "instance_info") ?? mark).catch(Vanished.ignore),
  },
);
