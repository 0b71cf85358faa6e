// Deleting a volume, whether it is a disk or a cloud-init seed.

import type { Remover, Step } from "../../../core/resource/contract";
import type { Effect } from "../../../core/resource/effect";
import { ConflictError } from "../../../core/runtime/errors";
import { parseVolumeId, volumeId } from "../../client/fields";
import { changeHost, type Host, onHost, type WriteHost } from "../../client/host";
import type { VolumeRef } from "../../client/rpc/procedures";
import type { Xml } from "../../client/xml";
import { abandonedGuests, DOMAIN, type RemovalRun, removeGoing, uuidsOf, VOLUME } from "../dependants";
import { storedMarkOf } from "../domain/load";
import { type DomainRemovalStep, removeDomains } from "../domain/remove";
import type { Attachment } from "./attachments";
import { erasure } from "./effects";
import { eraseVolume, fingerprintOf, isHalfOfFirstUpload } from "./lifecycle";
import { filesNamedBy } from "./named-files";
import { isUnfinishedCreate, volumeSlot } from "./notes";
import { recordsUnder } from "./records";
import { dropSnapshots, type SnapshotStep, snapshotIn, stepsToDrop } from "./snapshots";
import { discardStaged } from "./staging";
import { assertUnused, attachmentsOf, namesAnyOf, searchNote, searchUsers } from "./users";
import { isStaged, stagedFor } from "./volume-calls";
import { fileOf, getVolume, revealVolume, type StoredVolume } from "./volumes";

interface Doomed extends StoredVolume {
  /** The record of an earlier volume, whose name this unmarked one has taken. */
  outlived?: StoredVolume["record"];
}

export interface VolumeRemovalStep extends Step {
  /** "look" starts or rescans the pool. "free" searches for its users, and removes those that go anyway. */
  do: "look" | "free" | "delete" | "unmark";
}

/** Whether the volume is made from the program alone, so that deleting it loses nothing. */
type IsDisposable = (host: Host, found: StoredVolume) => Promise<boolean>;

const never: IsDisposable = async () => false;

/** Also finds a volume of which only the record is left, since that has to go too. */
export async function getDoomed(host: Host, volume: VolumeRef): Promise<Doomed | undefined> {
  const found = await getVolume(host, volume);
  const record = found?.record ? undefined : await volumeSlot(host, volume).read();
  if (!record) return found;
  return found ? { ...found, outlived: record } : { ...volume, record };
}

function deletion(found: StoredVolume, { mark, because }: RemovalRun): Effect | undefined {
  if (isHalfOfFirstUpload(found) || !(found.hidden || found.facts?.length)) return undefined;
  const keeps = found.facts?.backingPath && "its base";
  return erasure("delete", volumeId(found), because, { fingerprint: fingerprintOf(found, mark), keeps });
}

export function stepsToDelete(found: StoredVolume, run: RemovalRun, disposable = false): VolumeRemovalStep[] {
  const effect = disposable ? undefined : deletion(found, run);
  return found.facts
    ? [{ do: "free" }, { do: "delete", effect }, { do: "unmark" }]
    : [{ do: "look", effect }, { do: "unmark" }];
}

/** Whether a destroy that meets this volume may take it for what a killed run of its stack left. */
export function isAbandoned({ record }: StoredVolume, { mark, wholeDestroy }: RemovalRun): boolean {
  return wholeDestroy && record?.mark?.owner === mark.owner && isUnfinishedCreate(record.notes);
}

/** What a killed rebuild staged goes with the volume that it was meant to replace. */
async function resourceIdOf(host: Host, volume: VolumeRef): Promise<string> {
  const { pool } = volume;
  const marked = isStaged(volume) ? [...(await recordsUnder(host, `volume/${pool}/`)).keys()] : [];
  return volumeId({ pool, name: marked.find((name) => stagedFor({ pool, name }).name === volume.name) ?? volume.name });
}

/** The snapshots that a delete takes with the volume. One of somebody else's guest refuses the delete instead. */
async function ownSnapshots(host: Host, attachments: Attachment[], { mark }: RemovalRun): Promise<Attachment[]> {
  const held = attachments.filter((one) => snapshotIn(one).length > 0);
  const marks = await Promise.all(held.map(({ domain }) => storedMarkOf(host, domain)));
  return held.filter((_, index) => marks[index]?.mark?.owner === mark.owner);
}

async function free(host: WriteHost, found: StoredVolume, run: RemovalRun): Promise<void> {
  if (found.record?.notes.rebuilding) await discardStaged(host, found);
  const users = await searchUsers(host, found);
  const overlays = users.overlays.flatMap(({ volume, guessed }) => (volume && !guessed ? [volume] : []));
  const freed = [
    await removeGoing(host, run, DOMAIN, uuidsOf(users.attachments)),
    await removeGoing(host, run, VOLUME, await Promise.all(overlays.map((overlay) => resourceIdOf(host, overlay)))),
  ];
  for (const volume of overlays) {
    const overlay = await getVolume(host, volume);
    if (overlay && !(isAbandoned(overlay, run) && isHalfOfFirstUpload(overlay))) continue;
    if (overlay) await deleteStored(host, overlay, stepsToDelete(overlay, run), run);
    freed.push(true);
  }
  // Another delete of this run may have removed a user since the search.
  const stale = freed.includes(true) || users.attachments.length + users.overlays.length > 0;
  const left = stale ? await searchUsers(host, found) : users;
  const snapshots = await ownSnapshots(host, left.attachments, run);
  assertUnused(found, { ...left, attachments: left.attachments.filter((one) => !snapshots.includes(one)) }, "delete");
  await dropSnapshots(host, snapshots);
}

export async function deleteStored(
  host: WriteHost,
  found: Doomed,
  steps: VolumeRemovalStep[],
  run: RemovalRun,
  isDisposable = never,
): Promise<void> {
  const { pool, name, record, outlived } = found;
  const volume = { pool, name };
  const perform = {
    async look() {
      const revealed = await revealVolume(host, volume);
      if (revealed)
        throw new ConflictError(`libvirt listed the volume ${volumeId(volume)} only after a rescan of its pool.`);
    },
    free: () => free(host, found, run),
    delete: () =>
      eraseVolume(host, found, async (fresh) => ((await isDisposable(host, fresh)) ? undefined : deletion(fresh, run))),
    async unmark() {
      if (record?.notes.rebuilding) await discardStaged(host, volume);
      await volumeSlot(host, volume).erase(record ?? outlived);
    },
  };
  for (const step of steps) await perform[step.do]();
}

interface Seen {
  disposable: boolean;
  abandoned: DomainRemovalStep[];
  snapshots: Attachment[];
}

const names = (found: StoredVolume) => (definition: Xml) => filesNamedBy(definition).some(namesAnyOf([fileOf(found)]));

export function volumeRemoval(
  isDisposable = never,
): Remover<object, object, Doomed, Seen, VolumeRemovalStep | DomainRemovalStep | SnapshotStep> {
  return {
    get: (id, operation) => onHost(operation, (host) => getDoomed(host, parseVolumeId(id))),
    observe: (removal, operation) =>
      onHost(operation, async (host) => ({
        // The run plans again once it can read a hidden volume.
        disposable: removal.found.hidden ? isDisposable !== never : await isDisposable(host, removal.found),
        abandoned: removal.found.facts ? await abandonedGuests(host, removal, names(removal.found)) : [],
        snapshots: await ownSnapshots(host, await attachmentsOf(host, fileOf(removal.found)), removal),
      })),
    plan(removal, { disposable, abandoned, snapshots }) {
      const { found, mark } = removal;
      if (found.outlived?.mark?.claim === mark.claim) return { steps: [{ do: "unmark" }] };
      // An imported volume has no mark until its first update. Any other that lacks one is not this resource's.
      if (found.outlived && mark.origin !== "imported") return { steps: [] };
      const own = stepsToDelete(found, removal, disposable);
      const effect = own.find((step) => step.effect)?.effect;
      const steps = [...abandoned, ...(effect ? stepsToDrop(snapshots, effect) : []), ...own];
      return { steps, notes: found.facts && !disposable ? [searchNote(found)] : [] };
    },
    worstCase: (id, _, { because }) => (isDisposable === never ? [erasure("delete", id, because)] : []),
    apply: (removal, steps, operation) =>
      changeHost(operation, async (host, again) => {
        const { found } = removal;
        await removeDomains(host, steps, again);
        const gone = again && found.facts && !(await getVolume(host, found))?.facts;
        const own = steps.flatMap((step) => ("guest" in step || step.do === "drop snapshot" ? [] : [step]));
        await deleteStored(
          host,
          found,
          gone ? stepsToDelete({ ...found, facts: undefined }, removal) : own,
          removal,
          isDisposable,
        );
        if (found.outlived && !own.some((step) => step.do === "delete")) {
          operation.warn(
            `The volume ${volumeId(found)} has lost its ownership mark, so it was left alone and only dropped from state.`,
          );
        }
      }),
  };
}
