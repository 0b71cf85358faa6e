import { isDeepStrictEqual } from "node:util";
import { ProviderError } from "../../../core/runtime/errors";
import { flatten } from "../../../core/runtime/text";
import { child } from "../../../core/runtime/values";
import { readBios, readFirmware } from "../../client/firmware";
import { hasFailed, isMoving } from "../../client/states";
import { checkBios } from "./bios-registry";
import type { FoundNode } from "./find";
import type { NodeInputs } from "./inputs";
import type { NodeMachine } from "./notes";
import { nodeNotes, type Setting } from "./notes";
import { assertInterfacesFor } from "./plan";
import {
  applied,
  arrayOf,
  type Declared,
  fingerprintsOf,
  type Reported,
  raidTarget,
  stepsFor,
  unapplied,
} from "./settings";

// Applies RAID, BIOS settings, firmware and clean steps: by a manual cleaning, or to a running machine by servicing.

/** Records how the last cleaning or servicing ended, before the next verb hides it. */
export async function recordOutcome(machine: NodeMachine, declared: Declared, reported: Reported): Promise<void> {
  const { node } = machine;
  if (isMoving(node)) return;
  const { applying, servicing } = nodeNotes(node);
  const has = applied(node);
  // A match is noted as well: it saves reading the BIOS settings again, and tells later drift from a pending flash.
  const lacking = unapplied(declared, node, reported);
  const matching = (["bios", "firmware"] as const).filter(
    (setting) => declared.inputs[setting] && reported[setting] && !lacking.includes(setting),
  );
  const now = { ...has, ...fingerprintsOf(matching, declared, node) };
  const over = servicing && node.provision_state !== "service failed";
  if (applying || over || !isDeepStrictEqual(now, has))
    await machine.note({ applied: now, applying: undefined, ...(over && { servicing: undefined }) });
}

export async function syncRaidTarget(machine: NodeMachine, inputs: NodeInputs): Promise<void> {
  const [path, body] = [["nodes", machine.node.uuid, "states", "raid"], raidTarget(inputs)];
  if (isDeepStrictEqual(machine.node.target_raid_config ?? {}, body)) return;
  await machine.write(() => ({ action: `set the RAID layout of ${machine.title}`, method: "PUT", path, body }));
}

export async function applySettings(
  machine: NodeMachine,
  declared: Declared,
  found: FoundNode,
  { do: how, settings: planned }: { do: "configure" | "service"; settings: Setting[] },
): Promise<void> {
  const { operation } = machine;
  const { inputs } = declared;
  if (how === "configure") await machine.reach("manageable");
  // Of a new node, Ironic has read these only now. A running one may have waited long for its turn.
  const reported: Reported = {
    firmware: planned.includes("firmware") ? await readFirmware(machine.node, operation) : found.firmware,
    bios: planned.includes("bios") ? await readBios(machine.node, operation) : undefined,
  };
  found.firmware = reported.firmware;
  found.bios = reported.bios ?? found.bios;
  await recordOutcome(machine, declared, reported);
  const settings = unapplied(declared, machine.node, reported).filter((setting) => planned.includes(setting));
  if (settings.length === 0) return;
  assertInterfacesFor(settings, machine.node);
  if (settings.includes("bios")) await checkBios(inputs, machine.node, operation);
  if (settings.includes("raid")) await syncRaidTarget(machine, inputs);

  const { node } = machine;
  const steps = stepsFor(settings, inputs, node, reported);
  const applying = {
    parts: fingerprintsOf(settings, declared, node),
    after: node.provision_updated_at,
    array: arrayOf(node),
  };
  await machine.note({ applied: applied(node), applying, ...(how === "service" && { servicing: true }) });
  try {
    if (how === "service") await machine.reach("serviced", { service: { service_steps: steps } });
    else await machine.reach("configured", { clean: { clean_steps: steps } });
  } catch (error) {
    if (hasFailed(machine.node)) await recordOutcome(machine, declared, {}).catch(() => {});
    throw error;
  }
  const aborted = how === "service" && machine.node.last_error;
  await recordOutcome(machine, declared, {});
  if (aborted) throw new ProviderError(`Could not service ${machine.title}: ${flatten(aborted)}`);
  if (inputs.bios) found.bios = await readBios(machine.node, operation);
  if (settings.includes("firmware")) await verifyFirmware(machine, inputs, found);
}

/** Ironic counts a flash as done whatever version it leaves. */
async function verifyFirmware(machine: NodeMachine, { firmware = [] }: NodeInputs, found: FoundNode): Promise<void> {
  found.firmware = await readFirmware(machine.node, machine.operation);
  for (const { component, version } of firmware) {
    const reported = child(found.firmware, component);
    if (!reported)
      machine.operation.warn(
        `Ironic reports no version for ${component} of ${machine.title}, so the flash is unchecked`,
      );
    else if (reported !== version) {
      throw new ProviderError(
        `The ${component} firmware of ${machine.title} reports the version "${flatten(String(reported))}" after the flash, and not "${version}". ` +
          "If the file is right, correct `version`; otherwise the next run flashes it again.",
      );
    }
  }
}
