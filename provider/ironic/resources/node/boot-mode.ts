import { compact } from "../../../core/runtime/values";
import { bootModeOf, formatCapabilities, parseCapabilities } from "../../client/capabilities";
import type { Machine } from "../../client/machine";
import { patchFor } from "../../client/patch";
import { isRunning } from "../../client/states";
import type { Node } from "../../client/types";
import { nodeNotes } from "./notes";

// A conductor that takes over a running node enforces the boot mode in its capabilities, with a power cycle.
// So a new mode waits in the Node's mark, and the Deployment writes it with the next image.

type Capabilities = Record<string, string | undefined>;

const heldBy = (node: Node) => parseCapabilities(node.properties.capabilities);
const bootPartOf = (capabilities: Capabilities) => formatCapabilities(withBootOf({}, capabilities));

/** `capabilities`, with the boot mode and secure boot of `source`. */
export function withBootOf(capabilities: Capabilities, { boot_mode, secure_boot }: Capabilities) {
  return compact({ ...capabilities, boot_mode, secure_boot }) as Record<string, string>;
}

/** The part of the `wanted` capabilities that must wait for a re-image, if any. */
export function bootModeToDefer(node: Node, wanted: Record<string, string>): string | undefined {
  if (!isRunning(node) || bootPartOf(wanted) === bootPartOf(heldBy(node))) return undefined;
  // Where the machine already boots that way, the edit only corrects Ironic's record.
  const actual = bootModeOf({ boot_mode: String(node.boot_mode), secure_boot: String(node.secure_boot) });
  return actual && actual === bootModeOf(wanted) ? undefined : bootPartOf(wanted);
}

export function isBootModePending(node: Node): boolean {
  const { nextBoot } = nodeNotes(node);
  return nextBoot !== undefined && nextBoot !== bootPartOf(heldBy(node));
}

/** The node with the capabilities that its next deploy or re-image is to use. */
export function withDueBootMode(node: Node): Node {
  if (!isBootModePending(node)) return node;
  const due = formatCapabilities(withBootOf(heldBy(node), parseCapabilities(nodeNotes(node).nextBoot)));
  return { ...node, properties: compact({ ...node.properties, capabilities: due || undefined }) };
}

const lacksBootMode = (node: Node) => !heldBy(node).boot_mode && String(node.boot_interface).endsWith("virtual-media");

/**
 * Ironic records the BMC's mode only if the BMC also answers for secure boot, which some refuse in BIOS mode.
 * It asks again once it has built a boot ISO, and keeps that answer until the next undeploy.
 */
const turnedOutBios = (node: Node) => lacksBootMode(node) && node.driver_internal_info.deploy_boot_mode === "bios";

/** Neither the node nor its BMC has told Ironic the mode, and Ironic has not yet booted the machine. */
const isUntried = (node: Node) =>
  lacksBootMode(node) && node.boot_mode === null && !node.driver_internal_info.deploy_boot_mode;

const warnOfDefault = ({ operation, title }: Machine) =>
  operation.warn(
    `Ironic has no boot mode from the BMC of ${title}, so it uses the site's default, which is usually UEFI. For a BIOS machine, set bootMode: "bios".`,
  );

/** Gives an idle node the mode that its BMC reports. Ironic builds a boot ISO for the site's default mode before it asks. */
export async function keepBootMode(machine: Machine, inspectsFirst = false): Promise<void> {
  if (!lacksBootMode(machine.node)) return;
  // Ironic asks the BMC when it verifies the node.
  if (machine.node.provision_state === "enroll") await machine.reach("manageable");
  if (isUntried(machine.node) && !inspectsFirst) warnOfDefault(machine);
  const { boot_mode: reported, driver_internal_info: info } = machine.node;
  const boot_mode = turnedOutBios(machine.node) ? "bios" : !info.deploy_boot_mode && reported;
  if (typeof boot_mode !== "string") return;
  await machine.patch((node) =>
    patchFor(node, { now: { properties: { capabilities: formatCapabilities({ boot_mode, ...heldBy(node) }) } } }),
  );
}

/** Inspects the node. A BIOS machine boots nothing from an ISO for UEFI, so its inspection begins again with the right one. */
export async function inspectInOwnMode(machine: Machine): Promise<void> {
  const untried = isUntried(machine.node);
  const hasWrongIso = (node: Node) => node.provision_state === "inspect wait" && turnedOutBios(node);
  const reached = await machine.reachUnless("inspected", hasWrongIso).finally(() => {
    if (untried && lacksBootMode(machine.node) && !turnedOutBios(machine.node)) warnOfDefault(machine);
  });
  if (reached) return;
  machine.operation.info(`${machine.title} boots by BIOS, so its inspection begins again with an ISO for BIOS boot`);
  // This goal aborts the inspection, and ends in "manageable".
  await machine.reach("removable");
  await keepBootMode(machine);
  await machine.reach("inspected");
}
