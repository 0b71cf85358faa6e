import type { Plan } from "../../../core/resource/contract";
import { type Effect, isHarmful } from "../../../core/resource/effect";
import { Refusal } from "../../../core/runtime/errors";
import { diskChoiceOf } from "../../client/disk-choice";
import { effectOf, effectsToReach, mayRunUnknownSystem, type PowerTarget, settled } from "../../client/effects";
import { cannot } from "../../client/machine";
import { inOurMaintenance, planMaintenance } from "../../client/maintenance";
import { isDeployed, isMoving, next } from "../../client/states";
import { labelOf, type Node } from "../../client/types";
import { inTurn } from "../rollout/members";
import { isBootModePending } from "./boot-mode";
import { assertDisksFound, diskRemarks, unkeptEffects } from "./disks";
import { driftOf } from "./drift";
import { fieldPatch, guardedFieldEdits } from "./edits";
import type { FoundNode, NodeChange } from "./find";
import { edited } from "./forecast";
import { assertSoftwareRaidPossible, bootsOtherwise, driverOf, type IsEnabled } from "./interfaces";
import { isTaken, nodeNotes, type Setting } from "./notes";
import { guardedListEdits, portEffects } from "./ports";
import { powerTargetFor, rebootStatus } from "./power";
import { mayClean, type Provisioning, provisioningFor } from "./provisioning";
import { repairRemarks } from "./repairs";
import { type Reported, stepsFor, unapplied } from "./settings";
import { membershipOf } from "./standing-notes";
import { possibleEffects } from "./worst-case";

export interface Seen extends Reported {
  isEnabled: IsEnabled;
  warnings: string[];
}

export type NodeStep = { effect?: Effect } & (
  | { do: "edit" | "inspect" | "restore" }
  /** Ironic is at work on the node. What follows is a forecast, and is planned again afterwards. */
  | { do: "wait" }
  /** Only lists an effect, which another step has or may have. */
  | { do: "announce" }
  | { do: "configure" | "service"; settings: Setting[] }
  | { do: "rest"; goal: "manageable" | "available" }
  | { do: "power"; target: PowerTarget }
);

export function guardedEdits(change: NodeChange, found: FoundNode, isEnabled: IsEnabled): string[] {
  const node = settled(found.node);
  return [
    ...guardedFieldEdits(fieldPatch(change, found.node, isEnabled), node),
    ...guardedListEdits(change, { ...found, node }),
  ];
}

/** From here `manage` leads, harmlessly, to a state that allows every edit. */
export const canStepBack = (node: Node) => node.provision_state === "inspect failed";

/** Ironic would find this out only after it has booted the agent. */
export function assertInterfacesFor(settings: Setting[], node: Node): void {
  const lacking = settings.find((setting) => node[`${setting}_interface`] === `no-${setting}`);
  if (!lacking) return;
  throw new Refusal(
    `Node ${labelOf(node)} has the ${lacking}Interface "no-${lacking}", which cannot apply ${lacking}. Set ${lacking}Interface to one that can.`,
  );
}

/** `after` is the node as the run will leave it. */
export function planNode(change: NodeChange, seen: Seen): Plan<NodeStep> & { after?: Node } {
  const { inputs, found, unknown } = change;
  if (!found && !driverOf(inputs) && !unknown.includes("driver") && !unknown.includes("bmc")) {
    if (change.lost)
      return {
        steps: [],
        notes: [
          `Ironic lost node ${inputs.name}; enrolling it takes \`bmc\` or \`driver\`. Add one of them to its Node.`,
        ],
      };
    throw new Refusal(
      `Node ${inputs.name} does not exist, and creating it takes \`bmc\` or \`driver\`. Add one of them, or correct the node's name.`,
    );
  }
  const node = edited(change, seen.isEnabled);
  const provisioning = provisioningFor(change, node, seen);
  const { configure, service, inspect, rest } = provisioning;
  if (configure.includes("raid")) assertSoftwareRaidPossible(inputs, node, seen.isEnabled);
  assertInterfacesFor([...configure, ...service], node);

  const steps: NodeStep[] = [
    { do: "edit" },
    ...(found ? [...portEffects(change, found), ...unkeptEffects(change)] : []).map((effect) => ({
      do: "announce" as const,
      effect,
    })),
    ...idleSteps(change, node, provisioning, seen),
    ...runningSteps(change, node, provisioning, seen).map((step) =>
      isDeployed(node) ? inTurn(step, membershipOf(change), node) : step,
    ),
  ];
  const listed = steps.flatMap(({ effect }) => effect ?? []);
  for (const effect of possibleEffects(inputs, unknown, node, change.kind !== "update" || !!change.causes.accepts)) {
    if (listed.some(({ action, harm }) => action === effect.action && harm === effect.harm)) continue;
    steps.push({ do: "announce", effect: { ...effect, uncertainty: `${effect.because.join(", ")} is not known yet` } });
  }

  const cleans = listed.some(({ action, harm }) => action === "clean" && harm === "erase");
  if (!inspect) assertDisksFound(change, node, cleans);

  const guarded = found && !canStepBack(found.node) ? guardedEdits(change, found, seen.isEnabled) : [];
  const notes = [
    ...(found ? planMaintenance(settled(found.node), guarded, inputs.maintenanceForUpdates) : []),
    ...(found?.node.maintenance && inputs.maintenance === false
      ? [`will take node ${node.name} out of maintenance`]
      : []),
    ...remarks(change, node, provisioning, seen),
  ];
  const state = rest ?? (inspect || configure.length > 0 ? "manageable" : node.provision_state);
  const after = { ...node, provision_state: state };
  // The plan takes work under way as done, so a last cleaning that an earlier run began has no step. It may still fail.
  const finishes = rest && (change.unfinished || change.causes.isFirstProvisioning || mayClean(change));
  const waits = steps.length > 1 || finishes || inputs.powerState || nodeNotes(node).applying;
  const lacking = unapplied(change, node, seen).filter((setting) => ![...configure, ...service].includes(setting));
  const outcome = {
    notes,
    after,
    deferred: [
      ...lacking.filter((setting) => !change.causes.isApplied(setting)),
      ...(provisioning.blocked ? ["provisionState"] : []),
    ],
    unprovisioned: provisioning.blocked,
  };
  if (!found || !isMoving(found.node) || !waits) return { steps, ...outcome };
  // A machine that is still being imaged has no fingerprint yet.
  const uncertainty = isDeployed(node) ? `it is still in state "${found.node.provision_state}"` : undefined;
  const forecast = steps.map((step) => ({ ...step, effect: step.effect && { uncertainty, ...step.effect } }));
  return { steps: [{ do: "wait" }, ...forecast], ...outcome };
}

export const takesDown = (step: NodeStep) =>
  ["service", "restore", "power"].includes(step.do) && !!step.effect && isHarmful(step.effect);

/** What is declared and will not show on the machine. A run says this too. */
export function remarks(change: NodeChange, node: Node, { skipped, inspect }: Provisioning, seen: Seen): string[] {
  const { inputs } = change;
  const all = [
    ...skipped,
    ...(inspect ? [] : diskRemarks(change, node)),
    ...(rebootStatus(change, node) === "uncertain"
      ? [
          "an earlier run was interrupted while it requested this reboot, and this login cannot see whether it happened, so it is not repeated; to reboot, change rebootTrigger again",
        ]
      : []),
    ...(isBootModePending(node) ? ["bootMode reaches the machine at its next re-image"] : []),
    ...(bootsOtherwise(inputs, node)
      ? [`it boots by "${node.boot_interface}", whatever bmc.address says; set bootInterface to change that`]
      : []),
    ...(inputs.fastTrack && inputs.powerState === "off" && !isTaken(node)
      ? ['powerState "off" ends the agent that fastTrack keeps running']
      : []),
    ...repairRemarks(change),
    ...seen.warnings,
  ];
  // The firmware's drift is already reported in `skipped`.
  const drifted = driftOf(inputs, node, seen, unapplied(change, node, seen)).filter(
    ({ setting }) => setting !== "firmware",
  );
  return [...all.map((remark) => `node ${labelOf(node)}: ${remark}`), ...drifted.map(({ message }) => message)];
}

function allowingForStranger(effect: Effect, node: Node): Effect {
  return mayRunUnknownSystem(node) && !isHarmful(effect) ? { ...effect, harm: "interrupt" } : effect;
}

function idleSteps(change: NodeChange, node: Node, { configure, inspect, rest }: Provisioning, seen: Seen): NodeStep[] {
  const steps: NodeStep[] = [];
  const causes = [...new Set([...configure, ...change.causes.inputsFor("clean")])];
  if (configure.length > 0) {
    const clean = effectOf("clean", node, stepsFor(configure, change.inputs, node, seen));
    const effect = { ...clean, because: causes, purpose: `to apply ${configure.join(" and ")}` };
    steps.push({ do: "configure", settings: configure, effect: allowingForStranger(effect, node) });
  }
  // The disks to keep must be known before any cleaning. Otherwise inspecting comes last, to see what RAID has made.
  if (inspect)
    steps[diskChoiceOf(node).kept ? "unshift" : "push"]({
      do: "inspect",
      effect: allowingForStranger(effectOf("inspect", node), node),
    });
  const from = steps.length > 0 ? { ...node, provision_state: "manageable" } : node;
  if (!rest || from.provision_state === rest) return steps;
  const [effect] = effectsToReach(rest, from);
  const because = causes.length > 0 ? causes : ["provisionState"];
  // Without cleaning, `provide` still powers the machine off.
  const stops =
    rest === "available" && allowingForStranger({ ...effectOf("power off", node), because, partOf: ["clean"] }, node);
  const harm = effect ? { ...effect, because } : stops && isHarmful(stops) ? stops : undefined;
  return [...steps, { do: "rest", goal: rest, effect: harm && { ...harm, purpose: "to make it available" } }];
}

function runningSteps(change: NodeChange, node: Node, { service, restore }: Provisioning, seen: Seen): NodeStep[] {
  const steps: NodeStep[] = [];
  if (service.length > 0) {
    const first = next({ ...node, maintenance: node.maintenance && !inOurMaintenance(node) }, "serviced", []);
    if (first.do === "fail") throw cannot("serviced", node, first.reason);
    const effect = effectOf("service", node, stepsFor(service, change.inputs, node, seen));
    const purpose = `with a reboot that keeps its disks, to apply ${service.join(" and ")}`;
    steps.push({ do: "service", settings: service, effect: { ...effect, because: service, purpose } });
  }
  if (restore)
    steps.push({ do: "restore", effect: { ...effectOf("abort", node), purpose: "to end its failed servicing" } });

  // A servicing ends with the machine on. After a cleaning or an inspection, only `apply` can tell what is left to do.
  const after = steps.length > 0 ? { ...node, power_state: "power on" } : node;
  const target = powerTargetFor(change, after);
  if (!target) return steps;
  const because = [target.endsWith("rebooting") ? "rebootTrigger" : "powerState"];
  const effect = { ...effectOf(target, after), because };
  return [
    ...steps,
    { do: "power", target, effect: target === "power on" ? effect : allowingForStranger(effect, node) },
  ];
}
