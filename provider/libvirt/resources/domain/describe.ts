// A domain as state, and what the diff needs to know beyond comparing it.
import { z } from "zod";
import type { Values } from "../../../core/resource/contract";
import { optional, required } from "../../../core/schema/fields";
import { holdsFragment } from "../../client/extra-xml";
import { origin } from "../../client/fields";
import { firstAddresses } from "./addresses";
import { readDisks } from "./disks";
import { type FoundDomain, isRunning, STATES } from "./found";
import { type DomainInputs, domainInputs } from "./inputs";
import { macOf, readInterfaces } from "./interfaces";
import { pendingChanges } from "./live";
import { type Disk, referenceOf } from "./parts";
import { readSettings, sameMachine } from "./settings";

const power = { follows: ["running", "managedByBmc"] };
const network = { follows: ["interfaces", "restartOnChange", ...power.follows] };

export const domainOutputs = {
  name: domainInputs.name,
  uuid: required(z.string(), "The domain's UUID, which is also its id."),
  state: required(z.enum(STATES), "Its power state.", power),
  macs: required(z.array(z.string()), "The MAC of each interface, the declared ones first and in their order.", {
    follows: ["interfaces"],
  }),
  ipv4: optional(
    z.string(),
    "The first IPv4 address, in the order of `macs`. Only `waitForIp` makes sure of one.",
    network,
  ),
  ipv6: optional(z.string(), "The first IPv6 address that is not link-local.", network),
  addresses: required(z.record(z.string(), z.array(z.string())), "Every known address, by MAC.", network),
  volumes: required(z.record(z.string(), z.string()), "The id of each attached volume, by its path.", {
    follows: ["disks", "cdroms", "cloudInit"],
  }),
  pendingRestart: required(z.boolean(), "Whether an edit is stored, but waits for the guest to restart.", {
    follows: Object.keys(domainInputs),
  }),
  origin,
};

type Declared = Partial<DomainInputs>;
type State = Partial<DomainInputs & Values<typeof domainOutputs>>;

export function describeDomain(found: FoundDomain, known: Declared): Declared & Values<typeof domainOutputs> {
  const { name, uuid, xml, state, addresses } = found;
  const settings = readSettings(found);
  const interfaces = readInterfaces(found, known.interfaces);
  const macs = [
    ...new Set([...interfaces.flatMap(({ mac }) => mac ?? []), ...xml.all("devices/interface").map(macOf)]),
  ];
  return {
    ...settings,
    ...readDisks(found, known),
    ...firstAddresses(macs.flatMap((mac) => addresses[mac] ?? [])),
    name,
    uuid,
    state,
    macs,
    interfaces,
    addresses,
    maxMemory: known.maxMemory || settings.maxMemory !== settings.memory ? settings.maxMemory : undefined,
    maxVcpus: known.maxVcpus || settings.maxVcpus !== settings.vcpus ? settings.maxVcpus : undefined,
    machine: known.machine && sameMachine(known.machine, settings.machine) ? known.machine : settings.machine,
    extraXml: known.extraXml && holdsFragment(xml, known.extraXml) ? known.extraXml : undefined,
    autostart: found.autostart,
    running: isRunning(state),
    volumes: found.volumeIds,
    pendingRestart: pendingChanges(found, known.managedByBmc).length > 0,
    origin: found.mark?.origin,
  };
}

/** Whether the lists agree, except that one names a disk by its path where the other names the volume. */
function respelt(declared: Disk[] | undefined, seen: Disk[] = [], volumes: Record<string, string> = {}): boolean {
  const idOf = (disk: Disk) => volumes[referenceOf(disk)] ?? referenceOf(disk);
  const agree = (disk: Disk, other: Disk) =>
    idOf(disk) === idOf(other) &&
    (["format", "bus", "serial", "cache"] as const).every((key) => !disk[key] || disk[key] === other[key]);
  return (
    declared?.length === seen.length &&
    declared.every((disk) => seen.some((other) => agree(disk, other))) &&
    declared.some((disk) => !seen.some((other) => other.volume === disk.volume && other.path === disk.path))
  );
}

const holding = (conditions: Partial<Record<keyof DomainInputs, unknown>>) =>
  (Object.keys(conditions) as (keyof DomainInputs)[]).filter((key) => conditions[key]);

export function equivalentInputs(inputs: Declared, state: State) {
  const { managedByBmc, machine, cloudInit } = inputs;
  return holding({
    machine: machine && sameMachine(machine, state.machine),
    maxMemory: inputs.maxMemory && !state.maxMemory && inputs.maxMemory === state.memory,
    maxVcpus: inputs.maxVcpus && !state.maxVcpus && inputs.maxVcpus === state.vcpus,
    disks: respelt(inputs.disks, state.disks, state.volumes),
    cdroms: managedByBmc || respelt(inputs.cdroms, state.cdroms, state.volumes),
    // After an import, nothing tells a seed from any other CD-ROM.
    cloudInit: cloudInit && !state.cloudInit && state.cdroms?.some((one) => referenceOf(one) === cloudInit),
    bootOrder: managedByBmc,
    running: managedByBmc,
  });
}

export function unreachedInputs(inputs: Declared, state: State) {
  const { running = state.origin === "created" || undefined, managedByBmc } = inputs;
  const hasAddress = (index: number) => state.addresses?.[state.interfaces?.[index]?.mac ?? ""]?.length !== 0;
  return holding({
    running: !managedByBmc && (running ? state.running === false : running === false && state.state !== "shut off"),
    restartOnChange: inputs.restartOnChange && state.pendingRestart,
    interfaces:
      !managedByBmc &&
      state.running &&
      inputs.interfaces?.some(({ waitForIp }, index) => waitForIp && !hasAddress(index)),
  });
}
