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

/** Gives an idle node the mode that its BMC reports. Ironic builds a boot ISO for the site's default mode before it asks. */
export async function keepBootMode(machine: Machine): Promise<void> {
  const { boot_interface, driver_internal_info, provision_state } = machine.node;
  const isKnown = heldBy(machine.node).boot_mode || driver_internal_info.deploy_boot_mode;
  if (isKnown || !String(boot_interface).endsWith("virtual-media")) return;
  // Ironic asks the BMC when it verifies the node.
  if (provision_state === "enroll") await machine.reach("manageable");
  const { boot_mode } = machine.node;
  if (typeof boot_mode === "string") {
    await machine.patch((node) =>
      patchFor(node, { now: { properties: { capabilities: formatCapabilities({ boot_mode, ...heldBy(node) }) } } }),
    );
  } else if (boot_mode === null) {
    machine.operation.warn(
      `The BMC of ${machine.title} reports no boot mode, so Ironic uses the site's default, which is usually UEFI. For a BIOS machine, set bootMode: "bios".`,
    );
  }
}
