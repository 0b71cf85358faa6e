import { z } from "zod";
import type { Causes } from "../../../core/resource/causes";
import type { Values } from "../../../core/resource/contract";
import { flatten } from "../../../core/runtime/text";
import { child } from "../../../core/runtime/values";
import { optional, required } from "../../../core/schema/fields";
import { faultOf } from "../../client/faults";
import { disk, nic } from "../../client/inventory";
import { EDIT_REASON } from "../../client/maintenance";
import { isDeployed } from "../../client/states";
import { labelOf } from "../../client/types";
import { isTurnOpen } from "../rollout/members";
import { describeDiskRules } from "./disks";
import { driftOf } from "./drift";
import type { FoundNode } from "./find";
import type { NodeInputs } from "./inputs";
import { goesOn, isTaken, nodeNotes, SETTINGS, type Setting, whyPreserved } from "./notes";
import { describePorts } from "./ports";
import { mayClean } from "./provisioning";
import { canBeServiced, isDue, unapplied } from "./settings";
import { describeFields } from "./wire";

const INSPECTS = ["inspect", "inspectTrigger"];

const MOVES = [
  "provisionState",
  "alreadyDeployed",
  "retired",
  "inspect",
  "inspectTrigger",
  "serviceOnChange",
  ...SETTINGS,
];

export const nodeOutputs = {
  uuid: required(z.string(), "The node's UUID."),
  currentProvisionState: required(z.string(), "The node's provision state when last seen.", { follows: MOVES }),
  restingState: optional(
    z.string(),
    "The provision state that this stack keeps the node in while it is not deployed, if any.",
    {
      follows: MOVES,
    },
  ),
  pendingSettings: optional(
    z.array(z.string()),
    "Which of `raid`, `bios`, `firmware` and `cleanSteps` are declared and not applied, such as a deferred change.",
    { follows: MOVES },
  ),
  driftedSettings: optional(
    z.array(z.string()),
    "Which of `raid`, `bios` and `firmware` were applied, and have since been changed by somebody else. They are left as they are.",
    { follows: MOVES },
  ),
  rolloutPending: optional(
    z.boolean(),
    "True if the next `pulumi up` must still finish a servicing, wait for `readyWhen`, or run `rollout.after`.",
  ),
  disks: optional(z.array(disk), "The disks that the agent found at its last inspection.", { follows: INSPECTS }),
  nics: optional(z.array(nic), "The network interfaces that its last inspection found.", { follows: INSPECTS }),
  health: optional(
    z.string(),
    'The health of the hardware, as the BMC last reported it: "OK", "Warning" or "Critical". Redfish only.',
  ),
  fault: optional(z.string(), 'Why Ironic itself put the node in maintenance, such as "power failure".'),
  lastError: optional(z.string(), "The node's last error in Ironic.", { secret: true }),
};

export type NodeState = Partial<NodeInputs & Values<typeof nodeOutputs>>;

const hasStopped = (state: string) => ["enroll", "manageable", "inspect failed", "clean failed"].includes(state);

export function describeNode(
  found: FoundNode,
  known: NodeInputs,
  causes: Causes,
): NodeInputs & Values<typeof nodeOutputs> {
  const { node } = found;
  const state = node.provision_state;
  const held = isTaken(node) || known.alreadyDeployed || whyPreserved(node);
  const pending = unapplied({ inputs: known, causes }, node, found);
  // Only what the next run would apply shows as a difference.
  const differs = (setting: Setting) =>
    pending.includes(setting) &&
    isDue(setting, { inputs: known, causes }, node) &&
    (!held || (isTaken(node) && known.serviceOnChange === "service" && canBeServiced(setting)));
  const neverApplied = pending.filter((setting) => !causes.isApplied(setting));
  const drifted = driftOf(known, node, found, neverApplied).filter(({ setting }) => !differs(setting));
  const resting = state === "enroll" || state === "manageable" || state === "available" ? state : undefined;
  const goes = known.name !== undefined && goesOn(node) && (!hasStopped(state) || node.retired || mayClean({ causes }));
  const onward = goes ? (node.retired ? "manageable" : "available") : undefined;
  return {
    ...describeFields(node, known),
    ...describePorts(found, known),
    ...describeDiskRules(found, known),
    disks: found.hardware?.disks,
    nics: found.hardware?.nics,
    raid: differs("raid") ? undefined : known.raid,
    bios: differs("bios") ? undefined : known.bios,
    cleanSteps: differs("cleanSteps") ? undefined : known.cleanSteps,
    firmware: known.firmware?.map((image) =>
      differs("firmware") ? { ...image, version: String(child(found.firmware, image.component) || "unknown") } : image,
    ),
    provisionState: isTaken(node) || (held && known.provisionState === "available") ? known.provisionState : resting,
    spare: known.spare,
    uuid: node.uuid,
    currentProvisionState: state,
    restingState: held && !isTaken(node) ? undefined : (known.provisionState ?? onward),
    pendingSettings: pending.length > 0 ? pending : undefined,
    driftedSettings: drifted.length > 0 ? [...new Set(drifted.map(({ setting }) => setting))] : undefined,
    rolloutPending: isTurnOpen(node, "extra") || nodeNotes(node).servicing,
    health: node.health ?? undefined,
    fault: faultOf(node),
    lastError: node.last_error ?? undefined,
  };
}

/** Nothing leads back to "enroll", and a deployed node is never moved. */
function equivalent({ provisionState }: NodeInputs, { currentProvisionState = "" }: NodeState): "provisionState"[] {
  return provisionState === "enroll" || isDeployed({ provision_state: currentProvisionState })
    ? ["provisionState"]
    : [];
}

function drift({ provisionState }: NodeInputs, state: NodeState): (keyof NodeInputs)[] {
  const { restingState, currentProvisionState = "", maintenance, maintenanceReason, fault } = state;
  if (maintenanceReason === EDIT_REASON) return ["maintenance"];
  if (state.rolloutPending) return ["rollout"];
  const free = !maintenance || fault === "clean failure";
  const behind = !provisionState && restingState && restingState !== currentProvisionState;
  return behind && hasStopped(currentProvisionState) && free ? ["provisionState"] : [];
}

export function diff(inputs: NodeInputs, state: NodeState) {
  // Taking `spare` out is an update, and no replacement.
  const spare = state.spare && !inputs.spare ? (["spare"] as const) : [];
  const drifted = SETTINGS.filter((setting) => inputs[setting] && state.driftedSettings?.includes(setting));
  return {
    equivalent: [...equivalent(inputs, state), ...spare],
    drift: [...drift(inputs, state), ...drifted, ...spare],
  };
}

/** What a refresh should say of a machine that needs attention. */
export function troubleOf(found: FoundNode, known: NodeState): string[] {
  const { node } = found;
  const title = `node ${labelOf(node)}`;
  const reason = node.maintenance_reason ? `: ${node.maintenance_reason}` : "";
  const neverApplied = known.pendingSettings?.filter((setting) => !known.driftedSettings?.includes(setting));
  const drifted = driftOf(known, node, found, neverApplied ?? []).map(({ message }) => message);
  const left = known.currentProvisionState === "available" && hasStopped(node.provision_state);
  return [
    ...drifted,
    ...(left
      ? [
          `The ${title} was available, and is now "${node.provision_state}". \`pulumi-baremetal explain\` shows its last error.`,
        ]
      : []),
    ...(node.health && node.health !== "OK"
      ? [`The BMC of ${title} reports its health as ${node.health}. Read the BMC's event log.`]
      : []),
    ...(faultOf(node) ? [`Ironic has put ${title} in maintenance for a ${node.fault}${reason}`] : []),
  ].map(flatten);
}
