// A domain as state, and what the diff needs to know beyond comparing it.

import { z } from "zod";
import type { Values } from "../../../core/resource/contract";
import { optional, required, strictObject } from "../../../core/schema/fields";
import { declarable } from "../../client/declarable";
import { origin } from "../../client/fields";
import { firstAddresses } from "./addresses";
import { type Disk, referenceOf } from "./device-inputs";
import { type FoundDomain, isRunning, STATES } from "./found";
import { checkDomain, type DomainInputs, domainInputs } from "./inputs";
import { bootDeviceOf, hasBootOrder, setsBootOrder } from "./xml/boot";
import { pendingChanges } from "./xml/differences";
import { namesOf, readDisks } from "./xml/disks";
import { DOMAIN, heldBy } from "./xml/extra";
import { readFilesystems } from "./xml/filesystems";
import { readHostDevices } from "./xml/host-devices";
import { macOf, readInterfaces } from "./xml/interfaces";
import { readSettings, sameMachine } from "./xml/settings";

const power = { follows: ["running", "managedByBmc"] };
const network = { follows: ["interfaces", "restartOnChange", ...power.follows] };

export const domainOutputs = {
  name: domainInputs.name,
  uuid: required(z.string(), "The domain's UUID, which is also its id."),
  state: required(
    z.enum([...STATES, "restarting"]),
    'Its power state. It is "restarting" if a run ended between the stop and the start of a restart.',
    power,
  ),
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
  bootDisk: optional(z.string(), "The disk that the guest boots from, if the provider chose it from `disks`.", {
    follows: ["disks"],
  }),
  pendingRestart: required(z.boolean(), "Whether an edit is stored, but waits for the guest to restart.", {
    follows: Object.keys(domainInputs),
  }),
  origin,
};

export type DomainOutputs = Values<typeof domainOutputs>;

const schema = strictObject(domainInputs, checkDomain);

type Declared = Partial<DomainInputs>;
type State = Partial<DomainInputs & Values<typeof domainOutputs>>;

export function describeDomain(found: FoundDomain, known: Declared): Declared & Values<typeof domainOutputs> {
  const { name, uuid, xml, notes, state, addresses } = found;
  const settings = readSettings(found);
  const interfaces = readInterfaces(found, known.interfaces);
  const macs = [
    ...new Set([...interfaces.flatMap(({ mac }) => mac ?? []), ...xml.all("devices/interface").map(macOf)]),
  ];
  const described = {
    ...settings,
    ...readDisks(found, known),
    ...firstAddresses(macs.flatMap((mac) => addresses[mac] ?? [])),
    name,
    uuid,
    state: state === "shut off" && notes.restarting ? ("restarting" as const) : state,
    macs,
    interfaces,
    addresses,
    maxMemory: known.maxMemory || settings.maxMemory !== settings.memory ? settings.maxMemory : undefined,
    maxVcpus: known.maxVcpus || settings.maxVcpus !== settings.vcpus ? settings.maxVcpus : undefined,
    machine: known.machine && sameMachine(known.machine, settings.machine) ? known.machine : settings.machine,
    bootOrder: known.bootOrder && hasBootOrder(xml, known.bootOrder) ? known.bootOrder : settings.bootOrder,
    bootDisk: bootDiskOf(found, known),
    filesystems: readFilesystems(xml),
    hostDevices: readHostDevices(xml),
    extraXml: heldBy(xml, notes, DOMAIN, known.extraXml),
    autostart: found.autostart,
    running: isRunning(state),
    // A volume's rebuild reads `restartOnChange` from the mark, so a mark without that value needs an update.
    ...(known.restartOnChange && { restartOnChange: notes.restartOnChange === true }),
    volumes: found.volumeIds,
    pendingRestart: pendingChanges(found, known.managedByBmc).length > 0 || notes.restarting === true,
    origin: found.mark?.origin,
  };
  return declarable(schema, described, known);
}

/** A domain made with earlier defaults may boot from another disk than the first, and keeps that boot disk. */
function bootDiskOf(found: FoundDomain, known: Declared): string | undefined {
  const booting = bootDeviceOf(found.xml, "hd");
  if (!booting || known.managedByBmc || setsBootOrder(known)) return undefined;
  const listed = (known.disks ?? []).map(referenceOf).slice(0, found.notes.defaults ? undefined : 1);
  return listed.find((reference) => namesOf(found, booting).includes(reference));
}

/** Whether the lists agree, except that one names a disk by its path where the other names the volume. */
function respelt(declared: Disk[] | undefined, seen: Disk[] = [], volumes: Record<string, string> = {}): boolean {
  const idOf = (disk: Disk) => volumes[referenceOf(disk)] ?? referenceOf(disk);
  const agree = (disk: Disk, other: Disk) =>
    idOf(disk) === idOf(other) &&
    (["format", "bus", "serial", "cache", "extraXml"] as const).every((key) => !disk[key] || disk[key] === other[key]);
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
  const { running = state.origin === "created" || state.state === "restarting" || undefined, managedByBmc } = inputs;
  const [first, bootDisk] = [inputs.disks?.[0], managedByBmc ? undefined : state.bootDisk];
  const idOf = (reference: string) => state.volumes?.[reference] ?? reference;
  const hasAddress = (index: number) => state.addresses?.[state.interfaces?.[index]?.mac ?? ""]?.length !== 0;
  return holding({
    running: !managedByBmc && (running ? state.running === false : running === false && state.state !== "shut off"),
    // The list is compared in any order, but its first disk boots.
    disks: first && bootDisk && idOf(referenceOf(first)) !== idOf(bootDisk),
    interfaces:
      !managedByBmc &&
      state.running &&
      inputs.interfaces?.some(({ waitForIp }, index) => waitForIp && !hasAddress(index)),
  });
}
