import type { BlindChange, Plan, Step } from "../../../core/resource/contract";
import type { Effect } from "../../../core/resource/effect";
import { Refusal } from "../../../core/runtime/errors";
import type { Caller, Host } from "../../client/host";
import { readMetadata } from "../../client/metadata";
import { Xml } from "../../client/xml";
import { foreseen } from "../domain/foreseen";
import { domainNotes } from "../domain/found";
import { isExclusive, sourceOf } from "../domain/xml/disks";
import { isUefi } from "../domain/xml/firmware";
import { rollingBack, taking } from "./effects";
import { creationTimeOf, domainFor, type FoundSnapshot, hasMemory, type SnapshotChange, snapshotIn } from "./found";
import type { SnapshotInputs, SnapshotOutputs } from "./inputs";
import { hasRolledBack } from "./revert";

const STORED = 2;
/** The versions of libvirt that lifted a limit. */
const SINCE = { stoppedUefi: 9_003_000, virtiofs: 10_000_000, runningUefi: 10_009_000 };

export interface SnapshotStep extends Step {
  do: "take" | "describe" | "roll back";
}

/** The domain as the snapshot's own step will find it. */
export interface Guest {
  name: string;
  xml: Xml;
  running: boolean;
  /** Its memory is saved to disk. */
  saved: boolean;
  version: number;
  /** In a preview, some of its inputs are not known yet. */
  uncertain?: boolean;
}

const libraryVersion = (caller: Caller) => caller.call("libraryVersion");

/** By a domain's UUID, the snapshot that this run rolls it back to. */
const rollbacks = () => new Map<string, string>();

export async function observeGuest(host: Host, change: SnapshotChange): Promise<Guest | undefined> {
  const { inputs, found, causes } = change;
  if (found && causes.for("roll back").length > 0) {
    const targets = host.operation.session.service(rollbacks);
    const other = targets.get(found.domain.uuid) ?? found.name;
    if (other !== found.name) {
      throw new Refusal(
        `The domain ${found.domain.name} cannot go back to both ${other} and ${found.name}. Change one revertTrigger at a time.`,
      );
    }
    targets.set(found.domain.uuid, found.name);
  }
  const [domain, version] = await Promise.all([
    found?.domain ?? domainFor(host, inputs.domain),
    host.remember(libraryVersion),
  ]);
  const coming = found ? undefined : foreseen(host.operation, domain?.uuid ?? inputs.domain);
  if (coming) return { ...coming, xml: coming.definition(), saved: false, version };
  if (!domain) return undefined;
  const [text, saved] = await Promise.all([
    host.call("domainXml", domain, found ? STORED : 0),
    host.call("domainHasSavedState", domain, 0),
  ]);
  const xml = Xml.parse(text);
  return { name: domain.name, xml, running: xml.get("@id") !== undefined, saved, version };
}

const writableDisks = (definition: Xml | undefined) =>
  definition?.all("devices/disk").filter((disk) => disk.find("source") && !disk.find("readonly")) ?? [];

/** What keeps libvirt from taking an internal snapshot, and what to do about it. */
function obstacleTo({ xml, running, version }: Guest, memory: boolean | undefined): string | undefined {
  const STOP = "Take the snapshot while the guest is shut off";
  if (memory && !running) return "it is shut off, so it has no memory to save. Start it, or take `memory` out";
  if (memory === false && running)
    return `the snapshot of a running guest always holds its memory. ${STOP}, or take \`memory\` out`;
  for (const disk of writableDisks(xml)) {
    const [title, format] = [`its disk ${sourceOf(disk) ?? disk.get("target@dev")}`, disk.get("driver@type") ?? "raw"];
    if (format !== "qcow2") return `${title} is ${format}, and only qcow2 holds snapshots`;
    if (!isExclusive(disk)) return `${title} is shared with other guests`;
    if (!running && disk.get("@type") === "network")
      return `${title} is on a network. Take the snapshot while the guest runs`;
  }
  const libvirt = `libvirt ${Math.floor(version / 1e6)}.${Math.floor(version / 1e3) % 1e3}`;
  if (!running) {
    const namesLoader = xml.get("os/loader@type") === "pflash";
    return namesLoader && version < SINCE.stoppedUefi
      ? `${libvirt} cannot take one of a UEFI guest whose definition names its <loader>. Let libvirt choose the firmware`
      : undefined;
  }
  if (isUefi(xml) && version < SINCE.runningUefi) return `${libvirt} cannot take one of a running UEFI guest. ${STOP}`;
  if (isUefi(xml) && xml.get("os/nvram@format") !== "qcow2")
    return `its UEFI variables are not in a qcow2 file. ${STOP}`;
  if (xml.all("devices/hostdev").some((device) => device.get("@type") === "pci")) {
    return `the state of a PCI device of the host cannot be saved. ${STOP}`;
  }
  const shares = xml.all("devices/filesystem").some((folder) => folder.get("driver@type") === "virtiofs");
  return shares && version < SINCE.virtiofs
    ? `${libvirt} cannot take one of a running guest with virtiofs. ${STOP}`
    : undefined;
}

function obstacleToRollback({ xml, saved }: Guest, found: FoundSnapshot, owner: string): string | undefined {
  const holder = readMetadata(xml, domainNotes).mark?.owner ?? owner;
  if (holder !== owner) return `it is owned by ${holder}. Roll it back from that stack`;
  if (saved) return "its memory is saved to disk, and would no longer match its disks. Start it first";
  // libvirt would also roll back a disk that has been detached since, even if another guest now uses it.
  const present = writableDisks(xml).map(sourceOf);
  const parted = writableDisks(found.xml?.find("domain")).find((disk) => !present.includes(sourceOf(disk)));
  return (
    parted && `the snapshot holds ${sourceOf(parted)}, which the domain no longer writes to. Attach that disk first`
  );
}

export function planSnapshot(change: SnapshotChange, guest: Guest | undefined): Plan<SnapshotStep> {
  const { inputs, written, found, causes, unknown, mark } = change;
  if (!guest)
    throw new Refusal(
      `There is no domain ${inputs.domain} to take the snapshot ${inputs.name} of. Correct \`domain\`; if this program declares the domain, pass its \`id\`.`,
    );
  if (!found) {
    // The disks of a domain that the run creates may not be known yet.
    const diskless = writableDisks(guest.xml).length === 0 && !guest.uncertain;
    const obstacle = obstacleTo(guest, inputs.memory) ?? (diskless ? "it has no qcow2 disk to hold one" : undefined);
    if (obstacle) throw new Refusal(`Cannot take the snapshot ${inputs.name} of domain ${guest.name}: ${obstacle}.`);
    return { steps: [{ do: "take", effect: taking(guest.name, guest.running) }] };
  }

  if (inputs.memory !== undefined && inputs.memory !== hasMemory(found)) {
    throw new Refusal(
      `The snapshot ${found.name} of domain ${guest.name} was taken ${inputs.memory ? "without" : "with"} memory, and that cannot change. Give it another name to take a new one.`,
    );
  }
  const steps: SnapshotStep[] = [];
  const managed = (inputs.description ?? written.description) !== undefined;
  if (managed && inputs.description !== found.xml?.get("description")) steps.push({ do: "describe" });
  const effect = rollingBack(found, creationTimeOf(found));
  if (unknown.includes("revertTrigger")) {
    if (!causes.accepts)
      steps.push({ do: "roll back", effect: { ...effect, uncertainty: "revertTrigger is not known yet" } });
  } else if (causes.for("roll back").length > 0 && !hasRolledBack(change, found, guest.xml)) {
    const obstacle = obstacleToRollback(guest, found, mark.owner);
    if (obstacle) throw new Refusal(`Will not roll back domain ${guest.name} to snapshot ${found.name}: ${obstacle}.`);
    steps.push({ do: "roll back", effect });
  }
  return { steps };
}

export function worstCase({ old, unknown, causes }: BlindChange<SnapshotInputs, SnapshotOutputs>): Effect[] {
  const due = causes.for("roll back").length > 0 || (unknown.includes("revertTrigger") && !causes.accepts);
  return old && due ? [rollingBack(snapshotIn(old.id, old.state))] : [];
}
