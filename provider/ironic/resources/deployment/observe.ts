import type { Operation } from "../../../core/runtime/operation";
import { clientOf } from "../../client/client";
import { expectedNode } from "../../client/expected";
import { imageServers, isHttp } from "../../client/image-servers";
import { readHardware } from "../../client/inventory";
import { markOf } from "../../client/marks";
import { isDeployed, isRunning } from "../../client/states";
import type { Node } from "../../client/types";
import { nodeFor, nodeIfAny, readNode } from "../common";
import { isCleanedBy, whyPreserved } from "../node/notes";
import { readTemplates } from "./disks";
import { describeImage, identify, isSameImage } from "./image";
import { checkImage, usesAgent } from "./image-check";
import type { DeploymentChange } from "./inputs";
import { matchMacs } from "./macs";
import { withMacs } from "./nic-rules";
import { planDeployment, type Seen } from "./plan";
import { readMediaAtRisk } from "./record";
import { describeOutsideReimage, readOutsideReimage } from "./reimaged";
import { remainsOn } from "./remove";
import { deploymentNotes, runningImage } from "./revision";
import { listVifs, needsVif, withVifs } from "./vifs";

/** A deployment is no object in Ironic. There is one where a node runs something, or is marked as about to. */
export async function deploymentOn(reference: string, operation: Operation): Promise<Node | undefined> {
  const node = await readNode(reference, operation, clientOf(operation).cache.take<Node>("enrolled", reference));
  return node && node.provision_state !== "deleting" && (isRunning(node) || markOf(node, "instance_info"))
    ? node
    : undefined;
}

export async function getDeployment(id: string, operation: Operation, known: { vifs?: string[] } = {}) {
  const node = await withVifs(await remainsOn(id, operation), known, operation);
  const refreshing = operation.readOnly && !operation.preview;
  const reimaged = node && refreshing && (await readOutsideReimage(node, operation));
  if (!reimaged) return node;
  operation.warn(describeOutsideReimage(node, reimaged));
  return { ...node, reimaged: true };
}

/** A node that is gone, or was enrolled anew, was never seen to be undeployed. */
export async function wasForgotten(id: string, operation: Operation, enrolledAt?: string): Promise<boolean> {
  const node = await nodeIfAny(id, operation);
  if (!node || whyPreserved(node) === "lost" || ["enroll", "verifying"].includes(node.provision_state)) return true;
  return enrolledAt !== undefined && Date.parse(String(node.created_at)) - Date.parse(enrolledAt) > 1000;
}

export async function isLost(
  id: string,
  { currentProvisionState = "", nodeEnrolledAt }: { currentProvisionState?: string; nodeEnrolledAt?: string },
  operation: Operation,
): Promise<boolean> {
  return isDeployed({ provision_state: currentProvisionState }) && wasForgotten(id, operation, nodeEnrolledAt);
}

const SINCE = { userData: 56, networkData: 56, network: 56, metaData: 56, vendorData: 59, deploySteps: 69, rescue: 38 };

/** A checksum list may move with its image, so the digest that it gives is recorded at a deploy, and compared at an edit. */
async function listedDigests({ inputs, causes }: DeploymentChange, node: Node | undefined, operation: Operation) {
  const ask = async ({ source, checksum }: { source?: string; checksum?: string } = {}) =>
    isHttp(checksum) && source
      ? operation.wait(operation.session.service(imageServers).digestOf(source, checksum))
      : undefined;
  if (!node || inputs.verifyImage === false) return undefined;
  if (!isRunning(node)) return operation.preview ? undefined : { declared: await ask(inputs.image) };
  const held = runningImage(node);
  const same = isSameImage(held, identify(inputs));
  if (same && causes.inputsFor("re-image").length === 0) return undefined;
  const [declared, running] = await Promise.all([
    ask(inputs.image),
    same || held.listed ? undefined : ask(describeImage(node).image),
  ]);
  return { declared, running };
}

export async function observeDeployment(change: DeploymentChange, operation: Operation): Promise<Seen> {
  const { inputs, found } = change;
  const { preview } = operation;
  const version = await clientOf(operation).version(operation);
  for (const [input, minor] of Object.entries(SINCE)) {
    if (inputs[input as keyof typeof SINCE] !== undefined) version.require(minor, input);
  }

  const real = found ?? (await (preview || change.lost ? nodeIfAny : nodeFor)(inputs.node, operation));
  const expected = expectedNode(real?.uuid ?? inputs.node, operation);
  const node = expected ? { ...expected.node, ...(real && { instance_info: real.instance_info }) } : real;
  const managed = real && (inputs.vifs || deploymentNotes(real).vifs || needsVif(real));
  const vifs = managed ? ((real.vifs as string[] | undefined) ?? (await listVifs(real, operation))) : [];
  const cleaned = expected?.cleaned || (node !== undefined && isCleanedBy(change.mark.owner, node));
  const listed = await listedDigests(change, node, operation);
  const [erased, inspected] = [expected?.erased ?? false, !!expected?.node.awaitsInspection];
  const seen: Seen = { node, vifs, preview, erased, inspected, cleaned, listed, warnings: [] };

  // What else is worth reading depends on what is to be done.
  const { steps } = planDeployment(change, seen);
  const does = (...actions: string[]) => steps.some((step) => actions.includes(step.do));
  const imaging = does("deploy", "rebuild");
  if (node && imaging && !inspected && inputs.network?.interfaces.some(({ match }) => match))
    seen.network = withMacs(inputs.network, node, (await readHardware(node, operation))?.nics);
  const erases = steps.some(({ effect }) => effect?.harm === "erase");
  const known = !change.unknown.includes("image") && !change.unknown.includes("liveIso");
  if (!node) return seen;
  if (real && does("keep")) seen.reimaged = await readOutsideReimage(real, operation);
  if (does("record")) seen.media = await readMediaAtRisk(inputs, node, operation);
  // In a preview, the Node's own update may be about to change its ports.
  const macs = expected?.node.macs as string[] | undefined;
  const networkKnown = !change.unknown.some((input) => input.startsWith("network"));
  if (imaging && networkKnown && !inspected && (!expected || macs))
    seen.macs = await matchMacs({ ...inputs, network: seen.network ?? inputs.network }, node, macs, operation);
  if (!erases) return seen;
  seen.templates = await readTemplates(inputs, node, operation);
  if (!known || inputs.verifyImage === false) return seen;
  // The agent finds a wrong digest only when it has overwritten the disk.
  const digest = !preview && usesAgent(inputs, node) && does("rebuild");
  return { ...seen, warnings: await checkImage(inputs, node, digest, operation) };
}
