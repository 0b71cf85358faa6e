import { toConfigDrive } from "../../../cloud-init";
import { type Bag, child, compact, filterValues, isBag } from "../../../core/runtime/values";
import { bootModeOf, parseCapabilities } from "../../client/capabilities";
import { markOf } from "../../client/marks";
import { toWire } from "../../client/spelling";
import type { Node } from "../../client/types";
import { withDueBootMode } from "../node/boot-mode";
import { IMAGE_KEYS, imageInfo } from "./image";
import { type DeploymentInputs, driveFields } from "./inputs";
import { ABSENT, DRIVE_PARTS, recordedRevision } from "./revision";

const driveOf = (inputs: DeploymentInputs) => toWire({ ...inputs, ...toConfigDrive(inputs) }, driveFields);

const declaresDrive = (inputs: DeploymentInputs) => Object.keys(driveOf(inputs)).length > 0;

/**
 * Ironic puts the node's name in `name`, but cloud-init and Afterburn read `hostname`.
 * The mark digests only what the program declares, so a new name is no cause for a re-image.
 */
function metaDataOf({ metaData = {} }: DeploymentInputs, { name }: Node): Bag {
  const hostname = name?.replace(/[_~]/g, "-");
  const isValid = hostname && /^(?=.{1,64}$)[a-z\d]([a-z\d.-]*[a-z\d])?$/i.test(hostname);
  return isValid && !("local-hostname" in metaData) ? { hostname, ...metaData } : metaData;
}

/** What goes with every deploy, retry and rebuild. */
export function payloadOf(inputs: DeploymentInputs, node: Node): Bag {
  const steps = inputs.deploySteps?.map((step) => ({ args: {}, ...step }));
  return compact({
    configdrive: declaresDrive(inputs) ? { ...driveOf(inputs), meta_data: metaDataOf(inputs, node) } : undefined,
    deploy_steps: steps?.length ? steps : undefined,
  });
}

/** Whether the node has a config drive of which the program has never declared a part. Ironic uses it again. */
function keepsDrive(inputs: DeploymentInputs, node: Node): boolean {
  const recorded = recordedRevision(node);
  const undeclared = DRIVE_PARTS.every((part) => (recorded[part] ?? ABSENT) === ABSENT);
  return undeclared && !declaresDrive(inputs) && markOf(node, "instance_info")?.origin !== "created";
}

/** Whether a re-image replaces a config drive that somebody else made. */
export function losesDrive(inputs: DeploymentInputs, node: Node): boolean {
  const recorded = recordedRevision(node);
  const theirs = !recorded.image || DRIVE_PARTS.every((part) => recorded[part] === ABSENT);
  return !!node.instance_info.configdrive && theirs && !keepsDrive(inputs, node);
}

const parseHeld = (held: unknown): unknown =>
  typeof held === "string" && /^\s*\{/.test(held) ? JSON.parse(held) : held;
const asksSecureBoot = (held: unknown) => /^true$/i.test(String(child(parseHeld(held), "secure_boot")));
const modeOf = (node: Node) => bootModeOf(parseCapabilities(node.properties.capabilities));

/** Whether the running system was given secure boot, and the next one is to be without. */
export function dropsSecureBoot({ instanceInfo }: DeploymentInputs, node: Node): boolean {
  const had = asksSecureBoot(node.instance_info.capabilities) || modeOf(node) === "uefi-secure";
  return had && !asksSecureBoot(instanceInfo?.capabilities ?? capabilitiesFor(withDueBootMode(node)));
}

/** The instance's capabilities, asking for secure boot as the node's boot mode says. The node's only say that it can. */
function capabilitiesFor(node: Node): unknown {
  const held = node.instance_info.capabilities;
  const mode = modeOf(node);
  const ours = markOf(node, "instance_info")?.origin === "created" || (markOf(node) && mode);
  const parsed = parseHeld(held);
  const others = isBag(parsed) ? filterValues(parsed, (_, key) => key !== "secure_boot") : {};
  if (mode === "uefi-secure") return { ...others, secure_boot: "true" };
  if (!ours || child(parsed, "secure_boot") === undefined) return held;
  return Object.keys(others).length > 0 ? others : undefined;
}

/** "image" is what describes a running machine. "all" is what Ironic is about to deploy from. */
export type Scope = "info" | "image" | "all";

/** What `instance_info` is to hold, and the keys to remove if they are not among that. */
export function instanceInfoFor(scope: Scope, inputs: DeploymentInputs, node: Node, minor: number) {
  if (scope === "info") return { now: { ...inputs.instanceInfo }, stale: [] };
  // Under any other deploy interface, Ironic ejects a live ISO when it adopts the node or another conductor takes it over.
  const live = inputs.liveIso && !["ramdisk", "fake"].includes(String(node.deploy_interface));
  const image = { ...imageInfo(inputs, minor), ...(live && { deploy_interface: "ramdisk" }) };
  const stale = [...IMAGE_KEYS, ...(node.instance_info.deploy_interface === "ramdisk" ? ["deploy_interface"] : [])];
  if (scope === "image")
    return { now: { ...image, ...inputs.instanceInfo }, stale: inputs.image || inputs.liveIso ? stale : [] };
  return {
    now: { ...image, ...compact({ capabilities: capabilitiesFor(node) }), ...inputs.instanceInfo },
    stale: [...stale, "capabilities", ...(keepsDrive(inputs, node) ? [] : ["configdrive"])],
  };
}
