import { z } from "zod";
import { defineResource } from "../../../core/resource/contract";
import { filterValues, hasUnknown } from "../../../core/runtime/values";
import { optional, required } from "../../../core/schema/fields";
import { Machine } from "../../client/machine";
import { claimPatch, markOf } from "../../client/marks";
import { fromWire } from "../../client/spelling";
import { isRunning } from "../../client/states";
import { labelOf, type Node } from "../../client/types";
import { nodeName, sameNode, server } from "../common";
import { warnIfDrained } from "../rollout";
import { isTurnOpen } from "../rollout/members";
import { forgetDeployment, unlessWrittenOff } from "../write-off";
import { applyDeployment } from "./apply";
import { awaitsProvisioning } from "./disk-action";
import { describeImage, IMAGE_KEYS, identify, isSameImage } from "./image";
import { checkDeployment, type DeploymentInputs, deploymentFields } from "./inputs";
import { deploymentOn, getDeployment, isLost, observeDeployment } from "./observe";
import { planDeployment } from "./plan";
import { isLeftOff } from "./power";
import { awaitsRetirement, isTearingDown, removal, unreservePatch } from "./remove";
import { changedInputs, deploymentNotes, editsSinceMark, runningImage } from "./revision";
import { worstCase } from "./worst-case";
import { patchReserving } from "./writer";

const EDITS = Object.keys(deploymentFields);

interface Progress {
  currentProvisionState?: string;
  rebuildPending?: boolean;
  rebuildWithheld?: boolean;
  rolloutPending?: boolean;
  reimagedOutside?: boolean;
  leftPoweredOff?: boolean;
}

function driftOf({ onChange, rescue }: Partial<DeploymentInputs>, progress: Progress): (keyof DeploymentInputs)[] {
  const { currentProvisionState = "", rebuildPending, rebuildWithheld, rolloutPending } = progress;
  if (!isRunning({ provision_state: currentProvisionState }) || progress.reimagedOutside) return ["image"];
  if (progress.leftPoweredOff) return ["image"];
  if (rescue && currentProvisionState !== "rescue") return ["rescue"];
  if (rolloutPending) return ["rollout"];
  return rebuildPending && !rebuildWithheld && onChange !== "defer" ? ["onChange"] : [];
}

export const deployment = defineResource(
  {
    token: "baremetal:ironic:Deployment",
    noun: "deployment",
    description:
      "What runs on a node: an image and its config drive. Deleting it undeploys the node and waits until its disks are clean.",
    importId: "its node's name or UUID",
    named: false,
    handover: "To hand a running machine over, set that on its Node too: see docs/troubleshooting/repairs.md.",
    timeouts: { create: 120, update: 120, delete: 120 },
    provisioning: ["clean", "deploy", "re-image"],
    inputs: deploymentFields,
    check: checkDeployment,
    outputs: {
      nodeName,
      currentProvisionState: required(z.string(), "The node's provision state when last seen."),
      rebuildPending: required(z.boolean(), "Whether a deferred change waits for the next re-image.", {
        follows: EDITS,
      }),
      rebuildWithheld: optional(
        z.boolean(),
        "True if the pending change came from no edit of the program, as when the machine already differed at its adoption. Such a change waits for `rebuildTrigger`, whatever `onChange` says.",
        { follows: EDITS },
      ),
      rolloutPending: optional(
        z.boolean(),
        "True if the next `pulumi up` must still wait for `readyWhen`, or run `rollout.after`.",
      ),
      reimagedOutside: optional(
        z.boolean(),
        "True if a refresh found that somebody else re-imaged the machine, or may have. The next `pulumi up` clears it.",
        { follows: EDITS },
      ),
      leftPoweredOff: optional(
        z.boolean(),
        "True if a run powered the machine off for a re-image and ended before it. The next `pulumi up` re-images it or powers it on.",
        { follows: EDITS },
      ),
      nodeEnrolledAt: optional(z.string(), "When Ironic enrolled the node.", { follows: ["node"] }),
      lastError: optional(z.string(), "The last error that Ironic met with the node.", { secret: true }),
    },
  },
  {
    server,
    // State knows the node by both of its names.
    names: ({ node, nodeName }: { node?: string; nodeName?: string }) =>
      (nodeName ? [node, nodeName] : [node]).map((one) => `the deployment on node ${one}`),
    find: ({ node }, operation) => deploymentOn(node, operation),
    lookup: deploymentOn,
    get: getDeployment,
    isLost,
    awaitsProvisioning,
    editsSinceMark,
    observe: observeDeployment,
    plan: planDeployment,
    worstCase,
    apply: applyDeployment,
    removal: unlessWrittenOff(removal, (node) => node, forgetDeployment),
    identify: (node: Node) => ({
      id: node.uuid,
      label: `on node ${labelOf(node)}`,
      mark: markOf(node, "instance_info"),
      unfinished: deploymentNotes(node).unrecorded,
      removing: isTearingDown(node) || awaitsRetirement(node),
    }),

    describe(node, known, causes) {
      const { image, liveIso } = known;
      const declared = { inputs: known as DeploymentInputs, causes };
      const changed = known.node !== undefined && isRunning(node) ? changedInputs(declared, node) : [];
      const pending = changed.length > 0 || deploymentNotes(node).reimagedAt !== undefined;
      const unrequested = pending && !changed.some((input) => causes.isEdited(input));
      // An image that somebody else has put there shows as a difference. One that was accepted or deferred does not.
      const waits = changed.some((input) => (input === "image" || input === "liveIso") && !causes.isApplied(input));
      const attached = node.vifs as string[] | undefined;
      const asDeclared =
        (image || liveIso) && (known.onChange === "defer" || waits || isSameImage(runningImage(node), identify(known)));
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
        rebuildPending: pending,
        rebuildWithheld: unrequested || undefined,
        rolloutPending: isTurnOpen(node, "instance_info") || undefined,
        reimagedOutside: node.reimaged === true || undefined,
        leftPoweredOff: isLeftOff(node) || undefined,
        nodeEnrolledAt: node.created_at as string | undefined,
        vifs: known.vifs?.filter((vif) => (attached ?? deploymentNotes(node).vifs)?.includes(vif)),
        lastError: node.last_error ?? undefined,
      };
    },

    diff(inputs, state) {
      const [wanted, held] = [inputs.image, state.image];
      const moved =
        wanted && held && !hasUnknown(wanted) && identify(inputs).digest && wanted.checksum === held.checksum;
      const same =
        moved && (["format", "kernel", "ramdisk"] as const).every((key) => !wanted[key] || wanted[key] === held[key]);
      return {
        equivalent: [...sameNode(inputs, state), ...(same ? (["image"] as const) : [])],
        drift: driftOf(inputs, state),
      };
    },

    writeMark(node, mark, operation) {
      const machine = new Machine(node, operation);
      if (!mark) warnIfDrained(machine, "instance_info");
      return patchReserving(machine, (latest) => [
        ...claimPatch(node, latest, mark, {}, "instance_info"),
        ...(mark ? [] : unreservePatch(latest)),
      ]);
    },
  },
);
