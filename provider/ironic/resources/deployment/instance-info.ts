import { type Bag, child, compact, filterValues, isBag } from "../../../core/runtime/values";
import { bootModeOf, parseCapabilities } from "../../client/capabilities";
import { markOf } from "../../client/marks";
import { toWire } from "../../client/spelling";
import type { Node } from "../../client/types";
import { IMAGE_KEYS, imageInfo } from "./image";
import { type DeploymentInputs, driveFields, networkDataOf } from "./inputs";
import { ABSENT, DRIVE_PARTS, recordedRevision } from "./revision";

const driveOf = (inputs: DeploymentInputs) => toWire({ ...inputs, networkData: networkDataOf(inputs) }, driveFields);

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

/** The instance's capabilities, asking for secure boot as the node's boot mode says. The node's only say that it can. */
function capabilitiesFor(node: Node): unknown {
  const held = node.instance_info.capabilities;
  const mode = bootModeOf(parseCapabilities(node.properties.capabilities));
  const ours = markOf(node, "instance_info")?.origin === "created" || (markOf(node) && mode);
  const parsed: unknown = typeof held === "string" && /^\s*\{/.test(held) ? JSON.parse(held) : held;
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
  if (scope === "image") return { now: { ...imageInfo(inputs, minor), ...inputs.instanceInfo }, stale: IMAGE_KEYS };
  const live = inputs.liveIso && !["ramdisk", "fake"].includes(String(node.deploy_interface));
  const boot = compact({ deploy_interface: live ? "ramdisk" : undefined, capabilities: capabilitiesFor(node) });
  return {
    now: { ...imageInfo(inputs, minor), ...boot, ...inputs.instanceInfo },
    stale: [
      ...IMAGE_KEYS,
      "capabilities",
      ...(node.instance_info.deploy_interface === "ramdisk" ? ["deploy_interface"] : []),
      ...(keepsDrive(inputs, node) ? [] : ["configdrive"]),
    ],
  };
}
