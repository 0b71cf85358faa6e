// The `hardware` filter of getNodes.
import { z } from "zod";
import type { Bag } from "../core/runtime/values";
import { object, optional, text } from "../core/schema/fields";
import { parseSize, size } from "../core/schema/units";
import { matchesHints } from "./client/device-hints";
import type { Disk, Hardware } from "./client/inventory";
import { toWire } from "./client/spelling";
import type { Node } from "./client/types";
import { rootDevice } from "./resources/node/hardware";

export const hardwareFilter = object("HardwareFilter", {
  minMemory: optional(
    size.refine((value) => typeof value === "string" || value >= 2 ** 20, 'is in bytes; write a unit, as in "64GiB"'),
    'At least this much memory, such as "64GiB".',
  ),
  minCpus: optional(z.int().positive(), "At least this many logical CPUs."),
  architecture: optional(text, 'This CPU architecture, such as "x86_64" or "aarch64".'),
  manufacturer: optional(text, 'A manufacturer whose name contains this, in any case, such as "dell".'),
  disks: optional(z.array(rootDevice), "Rules like a Node's `rootDevice`. Each must match a disk of its own."),
});

const ARCHITECTURES: Record<string, string> = { amd64: "x86_64", arm64: "aarch64" };
const architectureOf = (name: unknown) => ARCHITECTURES[String(name).toLowerCase()] ?? String(name).toLowerCase();

/** Gives each rule a disk of its own, moving earlier rules to other disks where that makes room. */
function hasDiskForEach(rules: Bag[], disks: Disk[]): boolean {
  const given = new Map<Disk, Bag>();
  const place = (rule: Bag, tried: Set<Disk>): boolean =>
    disks.some((disk) => {
      if (tried.has(disk) || !matchesHints(disk, rule)) return false;
      const holder = given.get(disk);
      tried.add(disk);
      return (!holder || place(holder, tried)) && given.set(disk, rule);
    });
  return rules.every((rule) => place(rule, new Set()));
}

/** Goes by the inventory, and by the node's `properties` for what no inventory tells. What is unknown does not match. */
export function hasHardware(
  filter: z.output<typeof hardwareFilter>,
  { properties }: Node,
  hardware?: Hardware,
): boolean {
  const { minMemory, minCpus, architecture, manufacturer, disks = [] } = filter;
  const maker = String(hardware?.manufacturer ?? properties.vendor ?? "").toLowerCase();
  return (
    (!minMemory || (hardware?.memory ?? Number(properties.memory_mb) * 2 ** 20) >= parseSize(minMemory)) &&
    (!minCpus || (hardware?.cpus ?? Number(properties.cpus)) >= minCpus) &&
    (!architecture || architectureOf(hardware?.architecture ?? properties.cpu_arch) === architectureOf(architecture)) &&
    (!manufacturer || maker.includes(manufacturer.toLowerCase())) &&
    hasDiskForEach(
      disks.map((rule) => toWire(rule)),
      hardware?.disks ?? [],
    )
  );
}
