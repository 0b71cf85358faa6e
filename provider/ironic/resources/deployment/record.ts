// Ironic's `adopt` is not passive. Unless the machine runs from a live ISO, Ironic prepares it to boot from its disk:
// it ejects the virtual media, and enforces the boot mode with a power cycle.
import type { Operation } from "../../../core/runtime/operation";
import { withoutCredentials } from "../../../core/schema/credentials";
import { bootModeConflict } from "../../client/effects";
import { cannot } from "../../client/machine";
import { insertedMedia } from "../../client/media";
import { labelOf, type Node } from "../../client/types";
import type { DeploymentInputs } from "./inputs";

const PATIENCE_MS = 30_000;

/** The URLs of the inserted media that `adopt` would eject, or "unknown" if Ironic does not tell. */
export type Media = string[] | "unknown";

export async function readMediaAtRisk({ liveIso }: DeploymentInputs, node: Node, operation: Operation): Promise<Media> {
  const ejects = /virtual-media$/.test(String(node.boot_interface)) && node.deploy_interface !== "ramdisk";
  if (liveIso || !ejects || !node.uuid) return [];
  const media = await operation.wait(
    operation.aside(PATIENCE_MS, (aside) => insertedMedia(node, aside)).catch(() => {}),
  );
  return media?.flatMap(({ image }) => image || []) ?? "unknown";
}

/** Refuses to record a machine that `adopt` would disturb. Returns what else to say. */
export function checkRecording({ liveIso }: DeploymentInputs, node: Node, media: Media = []): string[] {
  const wanted = liveIso ? undefined : bootModeConflict(node);
  if (wanted) {
    const why = `it boots in ${node.boot_mode} mode, and Ironic would reboot it into ${wanted} mode. Correct bootMode on its Node`;
    throw cannot("adopted", node, why);
  }
  if (media === "unknown")
    return [
      `Ironic ejects any virtual media of node ${labelOf(node)} when it records the node as running; if the machine runs from an ISO, set liveIso`,
    ];
  if (media.length === 0) return [];
  throw cannot(
    "adopted",
    node,
    `Ironic would eject ${media.map(withoutCredentials).join(" and ")} from it. If the machine runs from that ISO, give its URL as liveIso. Otherwise eject it at the BMC first`,
  );
}
