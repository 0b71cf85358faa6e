// Stopping the guests of a volume for its rebuild, and starting them again.
// Between the two, the domain's mark says `restarting`, so whichever run comes next knows to start the guest.

import { isIPv4 } from "node:net";
import type { Step } from "../../../core/resource/contract";
import type { Effect } from "../../../core/resource/effect";
import type { Mark } from "../../../core/resource/mark";
import { ConflictError, messageOf, ProviderError } from "../../../core/runtime/errors";
import type { WriteOperation } from "../../../core/runtime/operation";
import { parseVolumeId, volumeId } from "../../client/fields";
import { changeHost, type Host, type WriteHost } from "../../client/host";
import { type Marked, readMetadata } from "../../client/metadata";
import type { Ref, VolumeRef } from "../../client/rpc/procedures";
import { allDomains } from "../domain/all";
import { stopping } from "../domain/effects";
import { type DomainNotes, domainNotes, type FoundDomain } from "../domain/found";
import { loadDomain, storedMarkOf } from "../domain/load";
import { writeNotes } from "../domain/mark";
import { shutDown } from "../domain/power";
import { awaitGuest, boot, GuestNotReady } from "../domain/ready";
import { type Attachment, titlesOf } from "./attachments";
import { filesNamedBy } from "./named-files";
import { volumeSlot } from "./notes";
import { recordsUnder } from "./records";
import { assertUnused, namesAnyOf, type Users } from "./users";
import { fileOf, type StoredVolume } from "./volumes";

export interface RestartStep extends Step {
  do: "restart guest";
}

/** The ids of the volumes that this run is rebuilding now. */
const rebuilding = () => new Set<string>();

const runsOn = ({ live, backs, guessed }: Attachment) => live && !backs && !guessed;

const domainsOf = (attachments: Attachment[]) => [
  ...new Map(attachments.map(({ domain }) => [domain.uuid, domain])).values(),
];

const mayRestart = (guest: Marked<DomainNotes> | undefined, { owner }: Mark) =>
  guest?.mark?.owner === owner && guest.notes.restartOnChange === true;

/** The guests that run on the volume, belong to the same stack, and have `restartOnChange`. */
export async function restartable(host: Host, attachments: Attachment[], mark: Mark): Promise<Ref[]> {
  const guests = domainsOf(attachments.filter(runsOn));
  const marks = await Promise.all(guests.map((guest) => storedMarkOf(host, guest)));
  return guests.filter((_, index) => mayRestart(marks[index], mark));
}

/** `rebuild` is the effect on the volume, whose cause and uncertainty these steps share. */
export const stepsToRestart = (guests: Ref[], { object, because, uncertainty }: Effect): RestartStep[] =>
  guests.map((guest) => ({
    do: "restart guest",
    effect: {
      ...stopping(guest, "reboot", because),
      purpose: `to rebuild its volume ${object.name}`,
      partOf: ["rebuild"],
      uncertainty,
    },
  }));

const ALLOW_RESTART =
  " A rebuild restarts a guest of this stack by itself once an earlier `pulumi up` has given its Domain restartOnChange: true.";

const isFreedBy = (guests: Ref[], one: Attachment) =>
  runsOn(one) && guests.some(({ uuid }) => uuid === one.domain.uuid);

/** What a preview says of the running guests that would refuse a rebuild. */
export const blockedNotes = (guests: Ref[], attachments: Attachment[], { object }: Effect) =>
  titlesOf(attachments.filter((one) => runsOn(one) && !isFreedBy(guests, one))).map(
    (title) => `will fail to rebuild volume ${object.name}, if it has changed, since ${title} uses it.${ALLOW_RESTART}`,
  );

/** Refuses unless stopping `guests` frees the volume for a rebuild. */
export function assertFreedBy(guests: Ref[], volume: VolumeRef, users: Users, hint = ""): void {
  const attachments = users.attachments.filter((one) => !isFreedBy(guests, one));
  assertUnused(volume, { ...users, attachments }, "rebuild", (attachments.some(runsOn) ? ALLOW_RESTART : "") + hint);
}

/** Holds a lock on the guest's power, so that the rebuilds of two of its volumes do not race. */
function withGuest(host: WriteHost, guest: Ref, work: (found: FoundDomain) => Promise<void>): Promise<void> {
  return host.inTurn("alone", `power of ${guest.uuid}`, async () => {
    const found = await loadDomain(host, guest);
    if (found) await work(found);
  });
}

/** Also looks at the guests that were shut off at the search, since the rebuild of another volume may be starting one. */
export async function stopGuests(host: WriteHost, attachments: Attachment[], mark: Mark): Promise<void> {
  async function stop(found: FoundDomain) {
    if (!found.live) return;
    if (!mayRestart(found, mark)) throw new ConflictError(`The domain ${found.name} has just been started.`);
    const note = () => writeNotes(host, found, { restarting: true });
    await shutDown(host, found, "reboot", found.notes.shutdownTimeout, note);
  }
  const guests = domainsOf(attachments.filter(({ snapshot, guessed }) => snapshot === undefined && !guessed));
  await Promise.all(guests.map((guest) => withGuest(host, guest, stop)));
}

/** A volume of the guest that this run is still rebuilding, or that an earlier run left unfinished. */
async function awaitedVolume(host: Host, { xml, volumeIds, notes }: FoundDomain): Promise<string | undefined> {
  const marked = await recordsUnder(host, "volume/");
  const ids = filesNamedBy(xml).map(({ path = "", volume }) =>
    volume ? volumeId(volume) : (volumeIds[path] ?? notes.files[path]),
  );
  for (const id of ids) {
    if (!id || !marked.has(id)) continue;
    if (host.operation.session.service(rebuilding).has(id)) return id;
    if ((await volumeSlot(host, parseVolumeId(id)).read())?.notes.unfinished) return id;
  }
  return undefined;
}

/** Starts the guests of this volume that a rebuild has stopped, each once all its volumes are whole. */
async function startGuests(host: WriteHost, volume: StoredVolume, { owner }: Mark): Promise<void> {
  const pending = (await allDomains(host, "restarting")).filter(({ live, xml }) => {
    const { mark, notes } = readMetadata(xml, domainNotes);
    return !live && notes.restarting && mark?.owner === owner && filesNamedBy(xml).some(namesAnyOf([fileOf(volume)]));
  });
  async function startAgain(found: FoundDomain) {
    if (!found.notes.restarting) return;
    const awaited = await awaitedVolume(host, found);
    if (awaited) return host.operation.info(`domain ${found.name} starts once volume ${awaited} is complete`);
    const notes = await boot(host, found);
    const awaitedBy = notes.awaited || notes.readyWhen ? volumeId(volume) : undefined;
    await writeNotes(host, { ...found, notes }, { restarting: undefined, awaitedBy });
  }
  await Promise.all(pending.map(({ domain }) => withGuest(host, domain, startAgain)));
}

function explainWait(error: unknown): never {
  if (!(error instanceof GuestNotReady)) throw error;
  throw new ProviderError(
    `${error.message}\nThe volume is rebuilt. The next \`pulumi up\` waits for the guest again, before it applies any edit of the Domain. To stop waiting, shut the guest down with virsh.`,
  );
}

function warnOfNewAddresses(host: Host, { name, notes, addresses }: FoundDomain): void {
  for (const { mac, address } of notes.oldLeases ?? []) {
    const now = (addresses[mac] ?? []).filter((one) => isIPv4(one));
    if (!isIPv4(address) || now.length === 0 || now.includes(address)) continue;
    host.operation.warn(
      `The domain ${name} now has ${now.join(", ")} in place of ${address}. Run \`pulumi up --refresh\` to update its outputs, or give the interface a fixed ip.`,
    );
  }
}

/** A re-image does not update the Domain. So the volume waits for the guest, which also holds back the Domain's dependants. */
async function awaitGuests(host: WriteHost, volume: StoredVolume): Promise<void> {
  const isOwed = ({ awaitedBy }: DomainNotes) => awaitedBy === volumeId(volume);
  const pending = (await allDomains(host, "awaitedBy")).filter(
    ({ live, xml }) => !live && isOwed(readMetadata(xml, domainNotes).notes),
  );
  async function wait(guest: Ref) {
    const found = await loadDomain(host, guest);
    const ready = found && (await awaitGuest(host, found, true).catch(explainWait));
    if (ready) warnOfNewAddresses(host, ready);
    await withGuest(host, guest, async (now) => {
      if (isOwed(now.notes)) await writeNotes(host, now, { awaitedBy: undefined });
    });
  }
  await Promise.all(pending.map(({ domain }) => wait(domain)));
}

/** Runs a change to a disk or a seed, and then starts its guests that a rebuild of this run or an earlier one stopped. */
export async function thenStartGuests<T extends StoredVolume>(
  operation: WriteOperation,
  { found, mark }: { found: StoredVolume | undefined; mark: Mark },
  rebuilds: boolean,
  change: () => Promise<T>,
): Promise<T> {
  if (!found) return change();
  const busy = operation.session.service(rebuilding);
  if (rebuilds) busy.add(volumeId(found));
  const startFor = (volume: StoredVolume) => changeHost(operation, (host) => startGuests(host, volume, mark));
  const changed = await change()
    .finally(() => busy.delete(volumeId(found)))
    .catch(async (error) => {
      // If the rebuild failed before the old disk was deleted, the guest is started on the old disk.
      if (rebuilds && !operation.signal.aborted)
        await startFor(found).catch((failure) => operation.warn(messageOf(failure)));
      throw error;
    });
  await startFor(changed);
  await changeHost(operation, (host) => awaitGuests(host, changed));
  return changed;
}
