import { compact } from "../../../core/runtime/values";
import { bootModeOf, formatCapabilities, parseCapabilities } from "../../client/capabilities";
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
