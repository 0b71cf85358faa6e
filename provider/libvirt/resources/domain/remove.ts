import type { Remover, Step } from "../../../core/resource/contract";
import type { Mark } from "../../../core/resource/mark";
import { ConflictError } from "../../../core/runtime/errors";
import type { WriteHost } from "../../client/host";
import { changeHost, type Host, onHost } from "../../client/host";
import { readMetadata } from "../../client/metadata";
import { CODE, ignore } from "../../client/rpc/errors";
import { Xml } from "../../client/xml";
import type { RemovalRun } from "../dependants";
import { lookUpNetwork } from "../network/load";
import { isLeftBy, release } from "../network/reservations";
import { eraseSnapshotMarks } from "../snapshot/found";
import type { DomainOutputs } from "./describe";
import { deleting, stopping } from "./effects";
import { assertNotElsewhere } from "./elsewhere";
import { domainNotes, type FoundDomain } from "./found";
import type { DomainInputs } from "./inputs";
import { loadDomain } from "./load";
import { nvramSharer } from "./nvram";
import { powerOff, shutDown } from "./power";
import { sourceOf } from "./xml/disks";
import { isUefi } from "./xml/firmware";

const UNDEFINE = { savedState: 1, snapshots: 2, variables: 4, keepVariables: 8, checkpoints: 16 };

/** A definition made by hand may use the distribution's template itself as the guest's variables. */
function isTemplate({ xml }: FoundDomain): boolean {
  const variables = xml.get("os/nvram")?.trim() ?? "";
  return variables.startsWith("/usr/") || variables === xml.get("os/nvram@template");
}

/** What is lost with the domain's definition when it is deleted. */
interface Losses {
  /** The snapshots' names. Absent where a preview cannot see them. */
  snapshots?: string[];
  uefi: boolean;
  tpm: boolean;
  saved: boolean;
}

function wordsFor({ snapshots, uefi, tpm, saved }: Losses): string {
  const named = snapshots?.map((name) => `snapshot ${name}`) ?? ["snapshots"];
  const lost = ["definition", ...named, uefi && "UEFI variables", tpm && "TPM state", saved && "saved memory"];
  return `its ${new Intl.ListFormat("en-GB").format(lost.filter((one) => typeof one === "string"))}`;
}

const ownsNvram = async (host: Host, found: FoundDomain) => !isTemplate(found) && !(await nvramSharer(host, found));

async function lossesOf(host: Host, found: FoundDomain): Promise<Losses> {
  const snapshots = (await host.call("snapshotList", found, true, 0).catch(ignore())) ?? [];
  return {
    snapshots: snapshots.map(({ name }) => name).sort(),
    uefi: isUefi(found.xml) && (await ownsNvram(host, found)),
    tpm: !!found.xml.find("devices/tpm"),
    saved: !!found.saved,
  };
}

/** The DHCP entries that a domain may have left behind when it was undefined by hand. */
async function remainsOf(host: Host, uuid: string, { name = uuid, interfaces = [] }: Partial<DomainInputs>) {
  const reserved = [];
  for (const { network: reference, mac, ip } of interfaces) {
    const network = reference && ip && (await lookUpNetwork(host, reference).catch(ignore()));
    const place = network && mac && { network: network.name, mac };
    if (place && (await isLeftBy(host, place, uuid)) !== false) reserved.push(place);
  }
  if (reserved.length === 0) return undefined;
  const nothing = { volumeIds: {}, backing: {}, networkIds: {}, reservations: {}, addresses: {}, autostart: false };
  const notes = domainNotes.parse({ reserved });
  return {
    ...nothing,
    name,
    uuid,
    gone: true,
    notes,
    mark: undefined,
    xml: Xml.of("domain"),
    state: "shut off" as const,
  };
}

export interface DomainRemovalStep extends Step {
  /** "shut down" presses the power button first, and "power off" does not. */
  do: "shut down" | "power off" | "undefine";
  guest: FoundDomain;
}

interface Seen {
  /** Whether the guest is shut down first. */
  gently: boolean;
  losses: Losses;
}

export async function observeRemoval(host: Host, found: FoundDomain, run: RemovalRun): Promise<Seen> {
  const [gently, losses] = await Promise.all([needsShutdown(found, run), lossesOf(host, found)]);
  return { gently, losses };
}

export function stepsToRemove(guest: FoundDomain, because: string[], { gently, losses }: Seen): DomainRemovalStep[] {
  const stop = {
    do: gently ? "shut down" : "power off",
    guest,
    effect: stopping(guest, "power off", because),
  } as const;
  return [...(guest.live ? [stop] : []), { do: "undefine", guest, effect: deleting(guest, because, wordsFor(losses)) }];
}

/** Carries out those of a plan's steps that remove a domain. */
export async function removeDomains(
  host: WriteHost,
  steps: (DomainRemovalStep | Step)[],
  again: boolean,
  shutdownTimeout?: string | number,
): Promise<void> {
  for (const step of steps) {
    if (!("guest" in step)) continue;
    const { guest } = step;
    if (step.do === "shut down") await shutDown(host, guest, "power off", shutdownTimeout);
    else if (step.do === "power off") await powerOff(host, guest, "power off");
    else await undefine(host, guest, guest.live || again ? await loadDomain(host, guest) : guest);
  }
}

async function undefine(host: WriteHost, found: FoundDomain, current: FoundDomain | undefined): Promise<void> {
  const assertAsPlanned = (live: boolean, mark: Mark | undefined) => {
    if (live) throw new ConflictError(`The domain ${found.name} was started while it was being deleted.`);
    if (mark?.claim === found.mark?.claim) return;
    throw new ConflictError(
      `The domain ${found.name} was claimed by another stack or resource while it was being deleted.`,
    );
  };
  if (current) assertAsPlanned(current.live !== undefined, current.mark);
  for (const reservation of found.notes.reserved) await release(host, reservation);
  if (!current) return eraseSnapshotMarks(host, found);
  const variables = (await ownsNvram(host, current)) ? UNDEFINE.variables : UNDEFINE.keepVariables;
  const flags = UNDEFINE.savedState | UNDEFINE.snapshots | UNDEFINE.checkpoints | variables;
  async function assess() {
    const xml = Xml.parse(await host.call("domainXml", found, 0));
    assertAsPlanned(xml.get("@id") !== undefined, readMetadata(xml, domainNotes).mark);
    return deleting(found, [], "its definition");
  }
  await host.harm({ name: "domainUndefine", args: [current, flags], assess }).catch(ignore(CODE.noDomain));
  await eraseSnapshotMarks(host, found);
}

/** Whether the guest is shut down first. Only a destroy cuts the power, and only if all that it can write to goes too. */
async function needsShutdown({ live, volumeIds }: FoundDomain, run: RemovalRun): Promise<boolean> {
  if (!live || !run.wholeDestroy) return true;
  for (const device of ["disk", "filesystem", "hostdev"].flatMap((kind) => live.all(`devices/${kind}`))) {
    if (device.find("readonly")) continue;
    const id = device.name === "disk" && volumeIds[sourceOf(device) ?? ""];
    if (!id || !(await run.willDelete("baremetal:libvirt:Volume", id))) return true;
  }
  return false;
}

export const removal: Remover<DomainInputs, DomainOutputs, FoundDomain, Seen> = {
  get: (uuid, operation, known) =>
    onHost(operation, async (host) => {
      const found = await loadDomain(host, { name: "", uuid });
      // Forgetting a guest that runs on another host would let the run delete its disks.
      if (!found) await assertNotElsewhere(operation, { name: known.name ?? uuid, uuid }, false);
      return found ?? remainsOf(host, uuid, known);
    }),

  observe: (removal, operation) => onHost(operation, (host) => observeRemoval(host, removal.found, removal)),
  plan: ({ found, because }, seen) => ({ steps: found.gone ? [] : stepsToRemove(found, because, seen) }),

  worstCase(uuid, { name = uuid, firmware, tpm }, { because }) {
    const erases = wordsFor({ uefi: firmware === "uefi", tpm: !!tpm, saved: false });
    return [stopping({ name, uuid }, "power off", because), deleting({ name, uuid }, because, erases)];
  },

  apply: ({ found, written }, steps, operation) =>
    changeHost(operation, async (host, again) => {
      if (!found.gone) return removeDomains(host, steps, again, written.shutdownTimeout);
      // An entry that has no record is the domain's only if the program asked for one.
      const asked = written.interfaces?.every(({ network, ip, hostname }) => !network || ip || hostname);
      for (const place of found.notes.reserved) {
        if ((await isLeftBy(host, place, found.uuid)) ?? asked) await release(host, place);
      }
    }),
};
