import { isHarmful } from "../../../core/resource/effect";
import { Refusal } from "../../../core/runtime/errors";
import type { Operation } from "../../../core/runtime/operation";
import { clientOf } from "../../client/client";
import { expectNode } from "../../client/expected";
import { BIOS_SINCE, FIRMWARE_SINCE, readBios, readFirmware, SERVICING_SINCE } from "../../client/firmware";
import { expectMaintenanceAllowed } from "../../client/maintenance";
import { readObject } from "../../client/objects";
import { camelCase, toWire } from "../../client/spelling";
import type { Version } from "../../client/versions";
import { checkBios } from "./bios-registry";
import type { NodeChange } from "./find";
import { checkFirmwareFiles } from "./firmware-files";
import { plainFields } from "./inputs";
import { driverOf, enabledInterfaces } from "./interfaces";
import { isCleanedBy } from "./notes";
import { planNode, type Seen } from "./plan";
import { assertPortsFree, listedPorts, macsAfter } from "./ports";
import { staleFirmware } from "./settings";
import { checkSharedBmc } from "./shared-bmc";

function assertVersion(change: NodeChange, version: Version): void {
  const { inputs } = change;
  version.requireFields("nodes", toWire(inputs, { ...plainFields, protected: true }), camelCase);
  for (const { kind, wanted } of listedPorts(change)) {
    const noun = kind === "ports" ? "port" : "port group";
    version.requireFields(kind, wanted.now, (field) => `The ${camelCase(field)} of a ${noun}`);
  }
  if (Object.keys(inputs.bios ?? {}).length > 0) version.require(BIOS_SINCE, "bios");
  if (inputs.firmware?.length) version.require(FIRMWARE_SINCE, "firmware");
  if (inputs.serviceOnChange === "service") version.require(SERVICING_SINCE, 'serviceOnChange: "service"');
}

async function assertSameNode(change: NodeChange, operation: Operation): Promise<void> {
  const { inputs, found, lost } = change;
  const uuid = found?.node.uuid ?? change.id;
  if (uuid && inputs.uuid && inputs.uuid !== uuid)
    throw new Refusal(
      `Node ${inputs.name} has the UUID ${uuid}, which cannot change. Correct \`uuid\`, or leave it out. If a spare is to take its place, set \`spare\`: see docs/troubleshooting/repairs.md.`,
    );
  if (found) return assertPortsFree(change, found, operation);
  if (lost && inputs.name && (await readObject("nodes", inputs.name, operation))) {
    throw new Refusal(
      `Ironic lost node ${inputs.name}, and now has another of that name. To adopt that one, run \`pulumi up --replace\` on this Node, which deletes nothing.`,
    );
  }
}

export async function observeNode(change: NodeChange, operation: Operation): Promise<Seen> {
  const { inputs, found } = change;
  const node = found?.node;
  assertVersion(change, await clientOf(operation).version(operation));
  await assertSameNode(change, operation);
  const implies = inputs.bmc || inputs.raid || (node && driverOf(inputs, node) !== node.driver);
  const seen: Seen = {
    isEnabled: await enabledInterfaces(implies ? driverOf(inputs, node) : undefined, operation),
    firmware: node && inputs.firmware && (found.firmware ?? (await readFirmware(node, operation))),
    bios: node && inputs.bios && (found.bios ?? (await readBios(node, operation))),
    warnings: [],
  };

  // What else is worth a check depends on what is to be done.
  const { steps, after } = planNode(change, seen);
  if (!after) return seen;
  const effects = steps.flatMap(({ effect }) => effect ?? []);
  const settings = steps.flatMap((step) => ("settings" in step ? step.settings : []));
  const inspects = steps.some((step) => step.do === "inspect");
  await checkSharedBmc(change, effects.some(isHarmful) || inspects, operation);
  if (settings.includes("firmware") && !change.unknown.includes("firmware"))
    seen.warnings.push(...(await checkFirmwareFiles(staleFirmware(inputs, after, seen), after, operation)));
  if (node && settings.includes("bios") && !change.unknown.includes("bios"))
    seen.warnings.push(...(await checkBios(inputs, node, operation)));

  if (node && inputs.maintenanceForUpdates) expectMaintenanceAllowed(node, operation);
  const macs = inputs.ports && !change.unknown.includes("ports") ? macsAfter(change) : undefined;
  expectNode(operation, { ...after, macs, awaitsInspection: inspects }, effects, isCleanedBy(change.mark.owner, after));
  return seen;
}
