import { isDeepStrictEqual } from "node:util";
import { type Bag, compact } from "../../../core/runtime/values";
import { fingerprint } from "../../client/marks";
import { toWire } from "../../client/spelling";
import type { Node } from "../../client/types";
import type { NodeInputs } from "./inputs";
import type { NodeMachine } from "./node-machine";
import { type Configuration, nodeNotes } from "./notes";

// RAID and BIOS settings, which Ironic applies by manual cleaning and reports back only in a vendor's own terms.

export type Part = keyof Configuration;

const PARTS: Part[] = ["raid", "bios"];

function raidTarget({ raid }: NodeInputs): Bag {
  return raid?.logicalDisks.length ? { logical_disks: raid.logicalDisks.map((disk) => toWire(disk)) } : {};
}

function applied(node: Node): Configuration {
  const { applied: before, applying } = nodeNotes(node);
  const finished =
    applying && applying.after !== node.provision_updated_at && !node.provision_state.startsWith("clean");
  return { ...before, ...(finished && applying.parts) };
}

/** The declared parts that the node is not known to have. */
export function unapplied(inputs: NodeInputs, node: Node | undefined): Part[] {
  return PARTS.filter((part) => {
    if (!inputs[part] || (part === "bios" && Object.keys(inputs[part]).length === 0)) return false;
    if (!node) return true;
    const recorded = applied(node)[part];
    if (recorded) return recorded !== fingerprint(node.uuid, inputs[part]);
    // Somebody else may have built the same layout.
    const built = Array.isArray(node.raid_config?.logical_disks) && !nodeNotes(node).applying;
    return !(part === "raid" && built && isDeepStrictEqual(node.target_raid_config, raidTarget(inputs)));
  });
}

function stepsFor(part: Part, inputs: NodeInputs): Bag[] {
  if (part === "bios") {
    const settings = Object.entries(inputs.bios ?? {}).map(([name, value]) => ({ name, value }));
    return [{ interface: "bios", step: "apply_configuration", args: { settings } }];
  }
  const steps = ["delete_configuration", ...(inputs.raid?.logicalDisks.length ? ["create_configuration"] : [])];
  return steps.map((step) => ({ interface: "raid", step }));
}

/** Forgets a cleaning that failed, before leaving that state makes it look finished. */
export async function forgetFailedCleaning(machine: NodeMachine): Promise<void> {
  if (machine.node.provision_state === "clean failed") await machine.note({ applying: undefined });
}

export async function configure(machine: NodeMachine, inputs: NodeInputs, parts: Part[]): Promise<void> {
  await machine.reach("manageable");
  const { uuid } = machine.node;
  if (parts.includes("raid")) {
    const request = { action: `set the RAID layout of ${machine.title}`, path: ["nodes", uuid, "states", "raid"] };
    await machine.write(() => ({ ...request, method: "PUT", body: raidTarget(inputs) }));
  }
  const prints = compact(Object.fromEntries(parts.map((part) => [part, fingerprint(uuid, inputs[part])])));
  await machine.note({ applying: { parts: prints, after: machine.node.provision_updated_at } });
  try {
    await machine.reach("configured", { clean: { clean_steps: parts.flatMap((part) => stepsFor(part, inputs)) } });
  } catch (error) {
    await forgetFailedCleaning(machine).catch(() => {});
    throw error;
  }
  await machine.note({ applied: { ...nodeNotes(machine.node).applied, ...prints }, applying: undefined });
}

/** Records a cleaning that finished unseen, before another makes it look unfinished. */
export async function recordFinishedCleaning(machine: NodeMachine): Promise<void> {
  await forgetFailedCleaning(machine);
  if (nodeNotes(machine.node).applying) await machine.note({ applied: applied(machine.node), applying: undefined });
}
