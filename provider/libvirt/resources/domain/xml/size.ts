// Memory and vCPUs.
import { isDeepStrictEqual } from "node:util";
import { Refusal } from "../../../../core/runtime/errors";
import { formatSize, parseSize } from "../../../../core/schema/units";
import { goal } from "../../../client/fields";
import type { Xml } from "../../../client/xml";
import type { Edit } from "../found";
import { bytesIn, mebibytes, memoryOf, vcpusOf } from "./settings";

/** Room to grow that somebody else has left is kept. */
function sized(current: [number, number], wanted: number | undefined, wantedMost: number | null | undefined) {
  const value = wanted ?? Math.min(current[0], wantedMost ?? Number.POSITIVE_INFINITY);
  const room = wantedMost === undefined && current[1] > current[0] ? current[1] : 0;
  return [value, wantedMost ?? Math.max(value, room)] as const;
}

function setMemory(xml: Xml, current: number, most: number): void {
  xml.put("memory", most / 1024).put("currentMemory", current / 1024);
  for (const name of ["memory", "currentMemory"]) xml.ensure(name).set({ unit: "KiB" });
}

export function editSize(xml: Xml, edit: Edit): void {
  const bytes = (size: string | number | null | undefined) => (size == null ? size : parseSize(size));
  const seen = memoryOf(xml);
  const [memory, maxMemory] = sized(
    seen,
    bytes(goal(edit, "memory", "1GiB")) ?? undefined,
    bytes(goal(edit, "maxMemory", null)),
  );
  if (mebibytes(memory) !== mebibytes(seen[0]) || mebibytes(maxMemory) !== mebibytes(seen[1])) {
    setMemory(xml, memory, maxMemory);
  }

  const before = vcpusOf(xml);
  const [vcpus, maxVcpus] = sized(before, goal(edit, "vcpus", 1), goal(edit, "maxVcpus", null));
  if (isDeepStrictEqual(before, [vcpus, maxVcpus])) return;
  if (maxVcpus !== before[1]) xml.drop("cpu/topology");
  xml
    .drop("vcpus")
    .put("vcpu", maxVcpus)
    .ensure("vcpu")
    .set({ current: vcpus < maxVcpus ? vcpus : undefined });
}

/** With NUMA cells, libvirt takes their sum for the domain's memory, whatever it is told. */
function memoryInCells(xml: Xml): number {
  const cells = xml.all("cpu/numa/cell").map((cell) => bytesIn(cell, "@memory"));
  const modules = cells.length > 0 ? xml.all("devices/memory/target/size").map((size) => bytesIn(size)) : [];
  return [...cells, ...modules].reduce((sum, bytes) => sum + bytes, 0);
}

/** Refuses an amount of memory that the guest would never get. */
export function settleMemory(xml: Xml, before: Xml, { inputs, kind }: Edit): void {
  const [[memory, most], total] = [memoryOf(xml), memoryInCells(xml)];
  if (isDeepStrictEqual([memory, most, total], [...memoryOf(before), memoryInCells(before)])) return;
  if (total > 0 && mebibytes(total) !== mebibytes(most)) {
    const ballooned = kind === "create" && memory < total;
    if (inputs.maxMemory || (inputs.memory && !ballooned)) {
      throw new Refusal(
        `The domain ${inputs.name} has NUMA cells of ${formatSize(total)} in all, so it cannot have ${formatSize(most)} of memory. Resize the cells to match, in extraXml's <cpu><numa>.`,
      );
    }
    setMemory(xml, inputs.memory ? memory : total, total);
  } else if (memory < most && kind !== "create" && xml.get("devices/memballoon@model") === "none") {
    throw new Refusal(
      `The domain ${inputs.name} has no memory balloon, so its guest gets all of its ${formatSize(most)}. Set maxMemory to the same as memory.`,
    );
  }
}
