import type { Plan } from "../../../core/resource/contract";
import { type Effect, isHarmful } from "../../../core/resource/effect";
import { Refusal } from "../../../core/runtime/errors";
import { child } from "../../../core/runtime/values";
import { firstAddress } from "../../../network";
import { effectOf, effectsToReach, fingerprintOf, settled } from "../../client/effects";
import { cannot } from "../../client/machine";
import { inOurMaintenance } from "../../client/maintenance";
import { markOf } from "../../client/marks";
import { isDeployed, isMoving, isRecoverable, next, obstacle, whyStalled } from "../../client/states";
import { labelOf, type Node } from "../../client/types";
import { type Membership, termsFor } from "../rollout/members";
import { type Course, courseFor, WAYS_ON } from "./course";
import { imageFlaw, usesAgent } from "./image-check";
import type { DeploymentChange, DeploymentInputs } from "./inputs";
import { losesDrive } from "./instance-info";
import { powerOffEffect } from "./power";
import { deploymentNotes, isRebuildUnsent, newlyRead } from "./revision";
import { needsVif } from "./vifs";

export interface Seen {
  /** In a preview, as its Node will leave it. Absent if there is none. */
  node: Node | undefined;
  vifs: string[];
  preview: boolean;
  /** Whether its Node erases it earlier in this run. */
  erased: boolean;
  warnings: string[];
}

export type DeploymentStep = { effect?: Effect } & (
  | Exclude<Course, { do: "nothing" }>
  /** Ironic is at work on the node. What follows is a forecast, and is planned again afterwards. */
  | { do: "wait" }
  /** The step before it brings this about too. */
  | { do: "announce" }
  | { do: "rescue" | "restore" | "power off" }
  | { do: "wire"; attach: string[]; detach: string[] }
);

/** The inputs that reach a machine only with an image. */
export const IMAGED = [
  "image",
  "liveIso",
  "userData",
  "networkData",
  "network",
  "metaData",
  "vendorData",
  "deploySteps",
];

export function membershipOf({ inputs, mark }: DeploymentChange): Membership {
  const { rollout, readyWhen, network, networkData } = inputs;
  const networks = Array.isArray(networkData?.networks) ? networkData.networks : [];
  const listed = networks.map((one) => child(one, "ip_address")).find((ip) => typeof ip === "string");
  const address = listed?.split("/")[0] ?? (network && firstAddress(network));
  return { rollout, readyWhen, address, owner: mark.owner, holder: "instance_info" };
}

/** Those of some inputs whose change may re-image a running machine. */
export function rebuildCauses(keys: string[], mayRebuild: boolean): string[] {
  return keys.filter((key) => key === "rebuildTrigger" || (mayRebuild && IMAGED.includes(key)));
}

/** The effects of bringing a node that runs nothing to `active`. The last is the deploy itself. */
export function deployEffects(node: Node): Effect[] {
  const effects = effectsToReach("active", node);
  return effects.some(({ action }) => action !== "clean")
    ? effects
    : [...effects, { ...effectOf("active", node), harm: "none", erases: undefined }];
}

export function alreadyDeployedRefusal(name: string): Refusal {
  return new Refusal(
    `alreadyDeployed says that the machine runs, but this run first cleans ${name}, which erases its disks. Give its Node alreadyDeployed: true as well.`,
  );
}

export function planDeployment(change: DeploymentChange, seen: Seen): Plan<DeploymentStep> {
  const { inputs, lost } = change;
  const staysLost = (why: string) => ({ steps: [], notes: [`${why}, so the machine is left as it is. ${WAYS_ON}`] });
  if (!seen.node) return lost ? staysLost(`Ironic has no node ${inputs.node}`) : { steps: [] };
  if (lost && seen.node.uuid && seen.node.uuid !== change.id) {
    return {
      steps: [],
      notes: [
        `Node ${inputs.node} now has another UUID. Give this Deployment alreadyDeployed: true, and run with --replace.`,
      ],
    };
  }

  const node = settled(seen.node);
  const course = courseFor(change, node);
  if (course.do === "nothing") return staysLost(`Ironic lost node ${labelOf(node)} and what it ran`);
  if (course.do === "record" && seen.erased) throw alreadyDeployedRefusal(`node ${labelOf(node)}`);
  const imaging = course.do === "deploy" || course.do === "rebuild";
  const notes = [
    ...(imaging ? checkImaging(change, seen, node, course.do) : remarksOn(change, node, course)),
    ...seen.warnings,
  ];

  const steps = [
    ...leavingRescue(change, node),
    ...vifSteps(change, seen, node),
    ...diskSteps(change, node, course),
    ...poweringOff(change, node, course),
    ...enteringRescue(change, node),
  ];
  if (steps.some(({ effect }) => effect && isHarmful(effect)) && isDeployed(node)) termsFor(membershipOf(change), node);
  if (!isMoving(seen.node)) return { steps, notes };
  const stalled = whyStalled(seen.node);
  if (stalled) notes.push(`as things stand the wait for node ${labelOf(node)} will fail: ${stalled}`);
  // A machine that is still being imaged has no fingerprint yet.
  const doubt = isDeployed(node) ? `it is still in state "${seen.node.provision_state}"` : undefined;
  const forecast = steps.map((step) => ({ ...step, effect: step.effect && { doubt, ...step.effect } }));
  return { steps: [{ do: "wait" }, ...forecast], notes };
}

function diskSteps(change: DeploymentChange, node: Node, course: Exclude<Course, { do: "nothing" }>): DeploymentStep[] {
  if (course.do === "deploy") {
    const because = course.forced ? ["rebuildTrigger"] : [];
    const effects = deployEffects(node).map((effect) => ({ ...effect, because }));
    return effects.map((effect, at) => (at === 0 ? { ...course, effect } : { do: "announce", effect }));
  }
  if (course.do === "rebuild") {
    const fingerprint = fingerprintOf(node) ?? fingerprintOf({ ...node, provision_state: "active" });
    return [{ ...course, effect: { ...effectOf("rebuild", node), fingerprint, because: course.because } }];
  }
  const { inputs, unknown, kind } = change;
  const open = rebuildCauses(unknown, inputs.onChange === "rebuild" || unknown.includes("onChange"));
  if (course.do === "record" || kind === "adopt" || open.length === 0) return [course];
  return [{ ...course, effect: { ...effectOf("rebuild", node), doubt: `${open.join(", ")} is not known yet` } }];
}

function vifSteps({ inputs: { vifs = [] }, unknown }: DeploymentChange, seen: Seen, node: Node): DeploymentStep[] {
  if (vifs.length > 0 && node.network_interface === "noop" && !seen.preview) {
    throw new Refusal(
      `Node ${labelOf(node)} has the networkInterface "noop", which ignores VIFs. Set "flat" or "neutron" on its Node.`,
    );
  }
  const doubt = unknown.includes("vifs") ? "vifs is not known yet" : undefined;
  const ours = (deploymentNotes(node).vifs ?? []).filter((vif) => seen.vifs.includes(vif));
  const detach = ours.filter((vif) => doubt || !vifs.includes(vif));
  const attach = vifs.filter((vif) => !seen.vifs.includes(vif));
  const effect = detach.length > 0 ? { ...effectOf("detach", node), because: ["vifs"], doubt } : undefined;
  return attach.length + detach.length > 0 ? [{ do: "wire", attach, detach, effect }] : [];
}

function poweringOff({ inputs }: DeploymentChange, node: Node, course: Course): DeploymentStep[] {
  const { unrecorded, next } = deploymentNotes(node);
  const cutShort = (unrecorded || (next && !isRebuildUnsent(node))) && node.power_state !== "power off";
  const due = course.do === "deploy" || course.do === "rebuild" || (course.do === "keep" && cutShort);
  const effect = due && !inputs.rescue && powerOffEffect(node);
  return effect ? [{ do: "power off", effect }] : [];
}

const inRescue = (node: Node) => node.provision_state.includes("rescue");

function leavingRescue({ inputs, unknown }: DeploymentChange, node: Node): DeploymentStep[] {
  if (inputs.rescue || unknown.includes("rescue") || !inRescue(node) || !deploymentNotes(node).rescued) return [];
  return [{ do: "restore", effect: { ...effectOf("unrescue", node), purpose: "to boot it from its disk" } }];
}

function enteringRescue({ inputs, written, unknown, unfinished }: DeploymentChange, node: Node): DeploymentStep[] {
  const effect = { ...effectOf("rescue", node), purpose: "by rebooting it into the rescue ramdisk" };
  if (unknown.includes("rescue")) return [{ do: "rescue", effect: { ...effect, doubt: "rescue is not known yet" } }];
  if (!inputs.rescue) return [];
  if (node.rescue_interface === "no-rescue")
    throw cannot("rescued", node, 'its rescueInterface is "no-rescue". Set "agent" on its Node');
  const samePassword = !written.rescue || (!unfinished && written.rescue.password === inputs.rescue.password);
  if (node.provision_state === "rescue" && deploymentNotes(node).rescued && samePassword) return [];
  return [{ do: "rescue", effect }];
}

function remarksOn({ inputs }: DeploymentChange, node: Node, course: Course): string[] {
  const title = `node ${labelOf(node)}`;
  if (course.do !== "keep")
    return inputs.alreadyDeployed ? [] : [`${title} is only recorded as running, since its Node has alreadyDeployed`];
  const unread = newlyRead(inputs, node);
  return [
    ...(course.deferred.length > 0
      ? [`${title} keeps running as it is; the change to ${course.deferred.join(" and ")} waits for its next re-image`]
      : []),
    ...(unread.length > 0
      ? [
          `${title} keeps running as it is; ${unread.join(" and ")} from the host file is only recorded, and reaches it at its next re-image`,
        ]
      : []),
  ];
}

function lacksMtu(networkData: DeploymentInputs["networkData"]): boolean {
  return Array.isArray(networkData?.links) && networkData.links.some((link) => !child(link, "mtu"));
}

/** Refuses a deploy or a re-image that cannot succeed. Returns what else to say of it. */
function checkImaging(change: DeploymentChange, seen: Seen, node: Node, course: "deploy" | "rebuild"): string[] {
  const { inputs, found, unknown } = change;
  const refuse = (reason: string) => cannot(course === "rebuild" ? "rebuilt" : "active", node, reason);
  const open = unknown.some((key) => ["image", "liveIso", "instanceInfo"].includes(key));
  if (!inputs.image && !inputs.liveIso && !inputs.instanceInfo && !open)
    throw refuse("the Deployment has neither `image` nor `liveIso`");
  const free = !node.instance_uuid || node.allocation_uuid || markOf(node, "instance_info");
  if (!found && !free && !isDeployed(node) && seen.node?.provision_state !== "deleting")
    throw refuse(`another tool has reserved it for the instance ${node.instance_uuid}`);
  if (course === "rebuild" && inputs.rescue) throw refuse("it is to be in rescue. Take out `rescue` first");
  const flaw = open ? undefined : imageFlaw(inputs);
  if (flaw && usesAgent(inputs, node)) throw refuse(flaw);
  const kept = seen.vifs.filter((vif) => !deploymentNotes(node).vifs?.includes(vif));
  if (needsVif(node) && !inputs.vifs?.length && !unknown.includes("vifs") && kept.length === 0)
    throw refuse(`its networkInterface "${node.network_interface}" needs a Neutron port. Give one in \`vifs\``);

  const from = leavingRescue(change, node).length > 0 ? { ...node, provision_state: "active" } : node;
  const standing = { ...from, maintenance: node.maintenance && !inOurMaintenance(node) && !isRecoverable(node) };
  const first = next(standing, course === "rebuild" ? "rebuilt" : "active", []);
  const provides = !isDeployed(node) && node.provision_state !== "available";
  const blocked = first.do === "fail" ? first.reason : provides ? obstacle(standing, "provide") : undefined;
  // In a preview, the Node's own update may be about to lift it.
  if (blocked && !seen.preview) throw refuse(blocked);
  return [
    ...(flaw ? [`with Ironic's direct deploy interface, ${flaw}`] : []),
    ...(course === "rebuild" && losesDrive(inputs, node)
      ? [`the config drive of node ${labelOf(node)} will be lost, but for what the program declares of it`]
      : []),
    ...(inputs.vifs?.length && lacksMtu(inputs.networkData)
      ? ["Ironic will replace networkData with what Neutron says of the VIFs, since a link in it has no mtu"]
      : []),
    ...(blocked ? [`as things stand that will fail: ${blocked}`] : []),
  ];
}
