import { Refusal } from "../../../core/runtime/errors";
import type { Operation } from "../../../core/runtime/operation";
import { flatten } from "../../../core/runtime/text";
import { type BiosSetting, readBiosRegistry } from "../../client/firmware";
import { isRunning } from "../../client/states";
import { labelOf, type Node } from "../../client/types";
import type { NodeInputs } from "./inputs";
import { printed } from "./settings";

// Ironic knows which BIOS values a BMC takes, but finds a wrong one only after it has taken the machine down.

function flawOf(value: string, setting: BiosSetting): string | undefined {
  const { attribute_type: type, allowable_values: allowed } = setting;
  const outside = (amount: number, least?: number | null, most?: number | null) =>
    amount < (least ?? amount) || amount > (most ?? amount)
      ? [least != null && `at least ${least}`, most != null && `at most ${most}`].filter(Boolean).join(" and ")
      : undefined;
  if (allowed?.length && !allowed.includes(value)) return `must be one of ${allowed.join(", ")}`;
  if (type === "Boolean" && !/^(true|false)$/i.test(value)) return "must be true or false";
  if (type === "Integer") {
    const range = outside(Number(value), setting.lower_bound, setting.upper_bound);
    return /^-?\d+$/.test(value) ? range && `must be ${range}` : "must be a whole number";
  }
  const range = type === "String" && outside(value.length, setting.min_length, setting.max_length);
  return range ? `must have ${range} characters` : undefined;
}

/** Refuses the BIOS values that the BMC will not take. Returns a warning for each that it may ignore. */
export async function checkBios({ bios = {} }: NodeInputs, node: Node, operation: Operation): Promise<string[]> {
  const registry = await readBiosRegistry(node, operation);
  const changes = Object.entries(bios)
    .map(([name, value]) => ({ name, value: printed(value), setting: registry.find((one) => one.name === name) }))
    .filter(({ value, setting }) => value !== setting?.value);
  // Of a BMC that has no registry, Ironic may know only some settings.
  const listsAll = isRunning(node) && registry.some(({ attribute_type }) => attribute_type);
  const flaws = changes.flatMap(({ name, value, setting }) => {
    // Another setting may unlock a read-only one, as a custom profile does.
    const locked = setting?.read_only && changes.length === 1 ? "is read-only" : undefined;
    const flaw = setting ? (locked ?? flawOf(value, setting)) : listsAll && "is not one of its settings";
    return flaw ? [`bios.${name} ${flaw}`] : [];
  });
  if (flaws.length > 0) {
    throw new Refusal(
      `Node ${labelOf(node)} was left as it is: according to its BMC, ${flatten(flaws.join("; "))}. \`baremetal node bios setting list --long\` shows what it takes.`,
    );
  }
  const strange = changes.filter(({ setting }) => !setting).map(({ name }) => name);
  return strange.length > 0 && registry.length > 0
    ? [
        `its BMC reports no BIOS setting ${strange.join(", ")}; Ironic waits in vain for one that the BMC ignores, so check the spelling`,
      ]
    : [];
}
