import { reviewForCloudInit } from "../../../cloud-init";
import type { Plan } from "../../../core/resource/contract";
import type { Effect } from "../../../core/resource/effect";
import { Refusal } from "../../../core/runtime/errors";
import { child } from "../../../core/runtime/values";
import { shapeOf } from "../../../core/schema/shape";
import { firstAddress } from "../../../network";
import { effectOf, effectsToReach, fingerprintOf, namingOtherOwner, rootDeviceOf, settled } from "../../client/effects";
import { cannot } from "../../client/machine";
import { inOurMaintenance } from "../../client/maintenance";
import { markOf } from "../../client/marks";
import { isDeployed, isMoving, isRecoverable, isRunning, next, obstacle, whyStalled } from "../../client/states";
import { labelOf, type Node } from "../../client/types";
import { nodeNotes } from "../node/notes";
import { inTurn, type Membership } from "../rollout/members";
import { type DiskAction, diskActionFor, WAYS_ON } from "./disk-action";
import { assertSafeToWrite, diskLoss, type Template } from "./disks";
import { imageFlaw, usesAgent } from "./image-check";
import { type DeploymentChange, type DeploymentInputs, deploymentFields } from "./inputs";
import { losesDrive } from "./instance-info";
import { checkMacs, type MacMatch } from "./macs";
import { powerOffEffect } from "./power";
import { checkRecording, type Media } from "./record";
import { describeOutsideReimage, type OutsideReimage } from "./reimaged";
import { type Declared, deploymentNotes, isRebuildUnsent, recordedRevision, uncomparable } from "./revision";
import { needsVif } from "./vifs";

export interface Seen {
  /** In a preview, as its Node will leave it. Absent if there is none. */
  node: Node | undefined;
  vifs: string[];
  preview: boolean;
  /** Whether its Node erases it earlier in this run. */
  erased: boolean;
  /** Whether this stack has listed its cleaning, in this run or an earlier one. */
  cleaned: boolean;
  listed?: Declared["listed"];
  templates?: Template[];
  /** Whether its Node inspects it earlier in this run. */
  inspected?: boolean;
  /** The declared network, with a MAC for each NIC that it names by rule. */
  network?: DeploymentInputs["network"];
  macs?: MacMatch;
  media?: Media;
  reimaged?: OutsideReimage;
  warnings: string[];
}

export type DeploymentStep = { effect?: Effect } & (
  | Exclude<DiskAction, { do: "nothing" }>
  /** Ironic is at work on the node. What follows is a forecast, and is planned again afterwards. */
  | { do: "wait" }
  /** The step before it brings this about too. */
  | { do: "announce" }
  | { do: "rescue" | "restore" | "power off" }
  | { do: "wire"; attach: string[]; detach: string[] }
);

/** The inputs that reach a machine only with an image. */
const IMAGED = Object.entries(deploymentFields).flatMap(([input, field]) =>
  shapeOf(field).harm?.some(({ when }) => typeof when === "object") ? input : [],
);

export function membershipOf({ inputs, mark, digests }: DeploymentChange): Membership {
  const { rollout, readyWhen, network, networkData } = inputs;
  const networks = Array.isArray(networkData?.networks) ? networkData.networks : [];
  const listed = networks.map((one) => child(one, "ip_address")).find((ip) => typeof ip === "string");
  const address = listed?.split("/")[0] ?? (network && firstAddress(network));
  const sources = ["readyWhen", ...(readyWhen?.tcpPort && !readyWhen.host ? ["network", "networkData"] : [])];
  return {
    rollout,
    readyWhen,
    address,
    secretProbe: sources.some(digests.isSecret),
    owner: mark.owner,
    holder: "instance_info",
  };
}

/** The inputs among `keys` whose change may re-image a running machine. */
export function rebuildCauses(keys: string[], mayRebuild: boolean): string[] {
  return keys.filter((key) => key === "rebuildTrigger" || (mayRebuild && IMAGED.includes(key)));
}

/** The effects of bringing a node that runs nothing to `active`. The last is the deploy itself. */
export function deployEffects(node: Node, cleaned: boolean): Effect[] {
  const effects = effectsToReach("active", node);
  if (effects.some(({ action }) => action === "deploy" || action === "re-image")) return effects;
  const { object } = effectOf("active", node);
  if (cleaned || effects.some(({ action }) => action === "clean"))
    return [...effects, { harm: "none", action: "deploy", object, because: [] }];
  const uncertainty =
    "Ironic does not tell whether this site cleans its nodes, so an earlier system may still be there";
  const overwrite = effectOf("active", { ...node, automated_clean: false });
  return [...effects, { ...overwrite, uncertainty, unverifiable: true, finishes: ["clean"] }];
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
  const declared = { ...change, listed: seen.listed };
  const diskAction = diskActionFor(change, declared, node);
  if (diskAction.do === "nothing") return staysLost(`Ironic lost node ${labelOf(node)} and what it ran`);
  if (diskAction.do === "record" && seen.erased) throw alreadyDeployedRefusal(`node ${labelOf(node)}`);
  const imaging = diskAction.do === "deploy" || diskAction.do === "rebuild";
  const notes = [
    ...(imaging ? checkImaging(change, seen, node, diskAction.do) : remarksOn(declared, node, diskAction)),
    ...(imaging ? checkMacs(seen.macs, node, diskAction.do) : []),
    ...(diskAction.do === "record" ? checkRecording(inputs, node, seen.media) : []),
    ...(diskAction.do === "keep" && seen.reimaged ? [describeOutsideReimage(node, seen.reimaged)] : []),
    ...seen.warnings,
  ];

  const wiring = vifSteps(change, seen, node);
  const steps = [
    ...leavingRescue(change, node),
    ...wiring.steps,
    ...diskSteps(change, node, diskAction, seen),
    ...poweringOff(change, node, diskAction),
    ...enteringRescue(change, node),
  ].map((step) => (isDeployed(node) && diskAction.do !== "deploy" ? inTurn(step, membershipOf(change), node) : step));
  notes.push(...wiring.notes);
  const deferred = diskAction.do === "keep" ? diskAction.deferred : [];
  if (!isMoving(seen.node)) return { steps, notes, deferred };
  const stalled = whyStalled(seen.node);
  if (stalled) notes.push(`unless something changes, the wait for node ${labelOf(node)} will fail: ${stalled}`);
  // A machine that is still being imaged has no fingerprint yet.
  const uncertainty = isDeployed(node) ? `it is still in state "${seen.node.provision_state}"` : undefined;
  const forecast = steps.map((step) => ({ ...step, effect: step.effect && { uncertainty, ...step.effect } }));
  return { steps: [{ do: "wait" }, ...forecast], notes };
}

function diskSteps(
  change: DeploymentChange,
  node: Node,
  diskAction: Exclude<DiskAction, { do: "nothing" }>,
  { cleaned, templates }: Seen,
): DeploymentStep[] {
  const loss = diskLoss(change.inputs, node, templates);
  if (diskAction.do === "deploy") {
    const because = diskAction.forced ? ["rebuildTrigger"] : [];
    const effects = deployEffects(node, cleaned).map(
      (effect): Effect => ({
        ...effect,
        because,
        ...(effect.action === "power off" && { partOf: ["deploy"] }),
        ...(effect.keeps && loss),
      }),
    );
    return effects.map((effect, at) => (at === 0 ? { ...diskAction, effect } : { do: "announce", effect }));
  }
  if (diskAction.do === "rebuild") {
    const fingerprint = fingerprintOf(node) ?? fingerprintOf({ ...node, provision_state: "active" });
    const effect = { ...effectOf("rebuild", node), ...loss, fingerprint, because: diskAction.because };
    return [{ ...diskAction, effect: namingOtherOwner(effect, node, change.mark.owner) }];
  }
  const { inputs, unknown, causes } = change;
  const open = rebuildCauses(unknown, inputs.onChange === "rebuild" || unknown.includes("onChange"));
  if (diskAction.do === "record" || causes.accepts || open.length === 0) return [diskAction];
  const uncertainty = `${open.join(", ")} is not known yet`;
  return [{ ...diskAction, effect: { ...effectOf("rebuild", node), ...loss, uncertainty } }];
}

function vifSteps({ inputs: { vifs = [] }, unknown, causes }: DeploymentChange, seen: Seen, node: Node) {
  if (vifs.length > 0 && node.network_interface === "noop" && !seen.preview) {
    throw new Refusal(
      `Node ${labelOf(node)} has the networkInterface "noop", which ignores VIFs. Set "flat" or "neutron" on its Node.`,
    );
  }
  const uncertainty = unknown.includes("vifs") ? "vifs is not known yet" : undefined;
  const ours = (deploymentNotes(node).vifs ?? []).filter((vif) => seen.vifs.includes(vif));
  const dropped = ours.filter((vif) => uncertainty || !vifs.includes(vif));
  const allowed = uncertainty || !isRunning(node) || causes.isEdited("vifs") || causes.hasBegun("detach a VIF from");
  const detach = allowed ? dropped : [];
  const attach = vifs.filter((vif) => !seen.vifs.includes(vif));
  const effect = detach.length > 0 ? { ...effectOf("detach", node), because: ["vifs"], uncertainty } : undefined;
  const steps: DeploymentStep[] = attach.length + detach.length > 0 ? [{ do: "wire", attach, detach, effect }] : [];
  const kept = `node ${labelOf(node)} keeps the VIF ${dropped.join(", ")}, since no edit of vifs took it out; detach it by hand`;
  return { steps, notes: dropped.length > detach.length ? [kept] : [] };
}

function poweringOff({ inputs, causes }: DeploymentChange, node: Node, diskAction: DiskAction): DeploymentStep[] {
  const { unrecorded, next } = deploymentNotes(node);
  const cutShort = (unrecorded || (next && !isRebuildUnsent(node))) && node.power_state !== "power off";
  const due = diskAction.do === "deploy" || diskAction.do === "rebuild" || (diskAction.do === "keep" && cutShort);
  const effect = due && !inputs.rescue && powerOffEffect(node);
  return effect && causes.of(effect).length > 0 ? [{ do: "power off", effect }] : [];
}

const inRescue = (node: Node) => node.provision_state.includes("rescue");

function leavingRescue({ inputs, unknown, causes }: DeploymentChange, node: Node): DeploymentStep[] {
  if (inputs.rescue || unknown.includes("rescue") || !inRescue(node) || !deploymentNotes(node).rescued) return [];
  const effect: Effect = { ...effectOf("unrescue", node), purpose: "to boot it from its disk" };
  // A rescue that failed and was taken back has left the machine down.
  const caused = causes.for("unrescue").length > 0 || causes.hasBegun("rescue");
  return caused ? [{ do: "restore", effect: { ...effect, partOf: ["rescue"] } }] : [];
}

function enteringRescue({ inputs, written, unknown, causes }: DeploymentChange, node: Node): DeploymentStep[] {
  const effect = { ...effectOf("rescue", node), purpose: "by rebooting it into the rescue ramdisk" };
  if (unknown.includes("rescue"))
    return [{ do: "rescue", effect: { ...effect, uncertainty: "rescue is not known yet" } }];
  if (!inputs.rescue) return [];
  if (node.rescue_interface === "no-rescue")
    throw cannot("rescued", node, 'its rescueInterface is "no-rescue". Set "agent" on its Node');
  const samePassword = !written.rescue || !(causes.isEdited("rescue") || causes.hasBegun("rescue"));
  if (node.provision_state === "rescue" && deploymentNotes(node).rescued && samePassword) return [];
  return [{ do: "rescue", effect }];
}

function remarksOn(declared: Declared, node: Node, diskAction: DiskAction): string[] {
  const { inputs, causes } = declared;
  const title = `node ${labelOf(node)}`;
  if (diskAction.do !== "keep")
    return inputs.alreadyDeployed ? [] : [`${title} is only recorded as running, since its Node has alreadyDeployed`];
  const drifted = diskAction.deferred.filter((input) => causes.isApplied(input));
  const waiting = diskAction.deferred.filter((input) => !drifted.includes(input));
  const unasked = waiting.some((input) => !causes.isEdited(input)) ? "; change rebuildTrigger to apply it now" : "";
  const stays = inRescue(node) && deploymentNotes(node).rescued && !inputs.rescue && causes.accepts;
  const say = (inputs: string[], sentence: (list: string) => string) =>
    inputs.length > 0 ? [sentence(inputs.join(" and "))] : [];
  return [
    ...say(
      waiting,
      (list) => `${title} keeps running as it is; the change to ${list} waits for its next re-image${unasked}`,
    ),
    ...say(
      drifted,
      (list) =>
        `${title} no longer runs the declared ${list}, and keeps running as it is; change rebuildTrigger to re-image it`,
    ),
    ...say(
      uncomparable(declared, node),
      (list) =>
        `could not compare ${list} with what ${title} runs, since the key for comparing secrets was in the stack's earlier state; the declared value is accepted`,
    ),
    ...(stays ? [`${title} stays in rescue, since no edit took \`rescue\` out; run \`baremetal node unrescue\``] : []),
  ];
}

/** Ironic picks the smallest disk over 4 GiB, which need not be the one that somebody else installed the system on. */
function lacksRootDevice({ inputs, unknown }: DeploymentChange, node: Node): boolean {
  const installedByHand =
    inputs.alreadyDeployed || nodeNotes(node).spared === "declared" || deploymentNotes(node).recorded;
  const hinted = rootDeviceOf(node) || inputs.instanceInfo?.root_device || unknown.includes("instanceInfo");
  const imaged = recordedRevision(node).image && !deploymentNotes(node).recorded;
  return !!installedByHand && !imaged && !hinted && !inputs.liveIso;
}

function lacksMtu(networkData: DeploymentInputs["networkData"]): boolean {
  return Array.isArray(networkData?.links) && networkData.links.some((link) => !child(link, "mtu"));
}

/** Refuses a deploy or a re-image that cannot succeed. Returns what else to say of it. */
function checkImaging(change: DeploymentChange, seen: Seen, node: Node, diskAction: "deploy" | "rebuild"): string[] {
  const { inputs, found, unknown } = change;
  const refuse = (reason: string) => cannot(diskAction === "rebuild" ? "rebuilt" : "active", node, reason);
  const open = unknown.some((key) => ["image", "liveIso", "instanceInfo"].includes(key));
  if (!inputs.image && !inputs.liveIso && !inputs.instanceInfo && !open)
    throw refuse("the Deployment has neither `image` nor `liveIso`");
  const free = !node.instance_uuid || node.allocation_uuid || markOf(node, "instance_info");
  if (!found && !free && !isDeployed(node) && seen.node?.provision_state !== "deleting")
    throw refuse(`another tool has reserved it for the instance ${node.instance_uuid}`);
  if (diskAction === "rebuild" && inputs.rescue)
    throw refuse("its Deployment declares `rescue`. Take out `rescue` first");
  if (diskAction === "rebuild" && lacksRootDevice(change, node)) {
    throw refuse(
      "it was installed outside Ironic and has no rootDevice, so Ironic might write the image over a data disk. Set rootDevice on its Node",
    );
  }
  if (!seen.inspected) assertSafeToWrite(inputs, node, seen.templates);
  const flaw = open ? undefined : imageFlaw(inputs);
  if (flaw && usesAgent(inputs, node)) throw refuse(flaw);
  const kept = seen.vifs.filter((vif) => !deploymentNotes(node).vifs?.includes(vif));
  if (needsVif(node) && !inputs.vifs?.length && !unknown.includes("vifs") && kept.length === 0)
    throw refuse(`its networkInterface "${node.network_interface}" needs a Neutron port. Give one in \`vifs\``);

  const from = leavingRescue(change, node).length > 0 ? { ...node, provision_state: "active" } : node;
  const standing = { ...from, maintenance: node.maintenance && !inOurMaintenance(node) && !isRecoverable(node) };
  const first = next(standing, diskAction === "rebuild" ? "rebuilt" : "active", []);
  const provides = !isDeployed(node) && node.provision_state !== "available";
  const blocked = first.do === "fail" ? first.reason : provides ? obstacle(standing, "provide") : undefined;
  // In a preview, the Node's own update may be about to remove the obstacle.
  if (blocked && !seen.preview) throw refuse(blocked);
  return [
    ...reviewForCloudInit(inputs, unknown),
    ...(flaw ? [`with Ironic's direct deploy interface, ${flaw}`] : []),
    ...(diskAction === "rebuild" && losesDrive(inputs, node)
      ? [`the config drive of node ${labelOf(node)} will be lost, except for the parts that the program declares`]
      : []),
    ...(inputs.vifs?.length && lacksMtu(inputs.networkData)
      ? ["Ironic will replace networkData with what Neutron says of the VIFs, since a link in it has no mtu"]
      : []),
    ...(blocked ? [`unless something changes, that will fail: ${blocked}`] : []),
  ];
}
