import { flatten } from "../../../core/runtime/text";
import { child } from "../../../core/runtime/values";
import { isMoving } from "../../client/states";
import { labelOf, type Node } from "../../client/types";
import type { NodeInputs } from "./inputs";
import { applied, imagePrint, printed, type Reported } from "./settings";

// Settings that the machine once had, and that Ironic now shows otherwise. Nothing here leads to a step.

export interface Drift {
  setting: "raid" | "bios" | "firmware";
  message: string;
}

interface Volume {
  level: string;
  size: unknown;
}

/** A controller rounds a volume's size, and may count in GB. */
const isSameSize = (declared: unknown, built: unknown) =>
  typeof declared !== "number" || !Number(built) || Math.abs(Number(built) - declared) <= 1 + declared * 0.08;

const describeVolumes = (volumes: Volume[]) =>
  volumes.map(({ level, size }) => `RAID ${level}${Number(size) ? ` of ${size} GiB` : ""}`).join(", ") || "no volume";

/** Each vendor has its own words for controllers and disks, so only levels and sizes are compared. */
function raidDrift({ raid }: NodeInputs, node: Node): string[] {
  const listed = node.raid_config?.logical_disks;
  // A real RAID interface reports what it builds, so with one of those, no list means that the array was deleted.
  const reports = Array.isArray(listed) || /agent|redfish/.test(String(node.raid_interface));
  if (!raid || !reports) return [];
  const isArray = ({ level }: Volume) => level !== "JBOD";
  const declared = raid.logicalDisks.map((disk) => ({ level: disk.raidLevel, size: disk.sizeGb })).filter(isArray);
  const built = (Array.isArray(listed) ? listed : [])
    .map((disk) => ({ level: String(child(disk, "raid_level")), size: child(disk, "size_gb") }))
    .filter(isArray);
  const unmatched = [...built];
  // "MAX" fits any size, so it chooses last.
  const allBuilt = declared
    .toSorted((a, b) => Number(a.size === "MAX") - Number(b.size === "MAX"))
    .every(({ level, size }) => {
      const index = unmatched.findIndex((volume) => volume.level === level && isSameSize(size, volume.size));
      return index >= 0 && unmatched.splice(index, 1);
    });
  if (allBuilt && unmatched.length === 0) return [];
  return [
    `The array of node ${labelOf(node)} now has ${describeVolumes(built)}, and the program declares ${describeVolumes(declared)}. ` +
      "It is left as it is. To accept it, take `raid` out; any other edit of `raid` erases the disks.",
  ];
}

function biosDrift({ bios = {} }: NodeInputs, node: Node, reported: Reported): string[] {
  return Object.entries(bios).flatMap(([name, value]) => {
    const now = child(reported.bios, name);
    // A BMC does not show a password back.
    if (typeof now !== "string" || /passw|pwd/i.test(name) || now.toLowerCase() === printed(value).toLowerCase())
      return [];
    return `The BIOS setting ${name} of node ${labelOf(node)} is now "${now}", and the program declares "${value}". Nothing is applied until you edit \`bios\`.`;
  });
}

function firmwareDrift({ firmware = [] }: NodeInputs, node: Node, reported: Reported): string[] {
  return firmware.flatMap((image) => {
    const now = child(reported.firmware, image.component);
    if (!now || now === image.version || !applied(node).firmware?.includes(imagePrint(image))) return [];
    return `The ${image.component} firmware of node ${labelOf(node)} is now "${now}", and the program declares "${image.version}". Nothing is flashed until you edit \`firmware\`.`;
  });
}

/** `pending` names the settings that were never applied, whose difference is no drift. */
export function driftOf(inputs: NodeInputs, node: Node, reported: Reported, pending: string[]): Drift[] {
  if (isMoving(node)) return [];
  const about = (setting: Drift["setting"], messages: string[]) =>
    messages.map((message) => ({ setting, message: flatten(message) }));
  return [
    ...about("raid", pending.includes("raid") ? [] : raidDrift(inputs, node)),
    ...about("bios", pending.includes("bios") ? [] : biosDrift(inputs, node, reported)),
    ...about("firmware", firmwareDrift(inputs, node, reported)),
  ];
}
