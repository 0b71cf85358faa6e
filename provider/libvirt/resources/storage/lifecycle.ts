// The life of a volume, whether it is a disk or a cloud-init seed.

import type { Identity } from "../../../core/resource/contract";
import type { Effect } from "../../../core/resource/effect";
import type { Mark } from "../../../core/resource/mark";
import { ConflictError, Refusal } from "../../../core/runtime/errors";
import type { Operation, WriteOperation } from "../../../core/runtime/operation";
import { parseVolumeId, volumeId } from "../../client/fields";
import type { WriteHost } from "../../client/host";
import { changeHost, type Host } from "../../client/host";
import type { VolumeRef } from "../../client/rpc/procedures";
import type { Facts } from "./facts";
import { identifyingAttributes, isAbout, isUnfinishedCreate, volumeSlot } from "./notes";
import { placeOf } from "./place";
import { loadPool, lookUpPool } from "./pools";
import { discardStaged } from "./staging";
import { deleteVolume } from "./volume-calls";
import { findVolume, getVolume, poolIsStopped, revealVolume, type StoredVolume, volumeAt } from "./volumes";

export type ReadyVolume = StoredVolume & { facts: Facts };

export const isReady = <T extends StoredVolume>(found: T | undefined): found is T & ReadyVolume =>
  found?.facts !== undefined && !found.record?.notes.unfinished;

export function identifyVolume(found: StoredVolume & { outlived?: unknown }): Identity {
  const { record } = found;
  const unfinished = record && isUnfinishedCreate(record.notes);
  return {
    id: volumeId(found),
    label: volumeId(found),
    mark: record?.mark,
    unfinished,
    removing: found.outlived !== undefined,
  };
}

export const volumeNames = ({ pool, name }: Partial<VolumeRef>) => (pool && name ? [`volume ${pool}/${name}`] : []);

export const IMPORT_ID =
  "pool/name, or the volume's path; a file that was put there by hand needs `virsh pool-refresh` first";

export async function lookUpVolume(host: Host, reference: string): Promise<StoredVolume | undefined> {
  const volume = reference.startsWith("/") ? await volumeAt(host, reference) : parseVolumeId(reference);
  const found = volume && (await findVolume(host, volume));
  const pool = found || !volume ? undefined : await loadPool(host, await lookUpPool(host, volume.pool));
  if (!volume || !pool) return found;
  // A run that was killed may have left a record and no volume yet, which `orphans` has to find.
  const begun = await getVolume(host, volume);
  if (begun?.record && isUnfinishedCreate(begun.record.notes)) return begun;
  if (!pool.active) throw poolIsStopped(pool.name);
  return undefined;
}

export const hiddenNotes = (found: StoredVolume): string[] =>
  found.hidden === "rescan needed"
    ? [
        `could not look at volume ${volumeId(found)}; the run rescans its pool, and makes the volume anew if it was deleted`,
      ]
    : [];

/** For a refresh, which must not rescan the pool to find out. */
export function warnIfUnreadable(found: StoredVolume | undefined, operation: Operation): void {
  if (found?.hidden !== "rescan needed" || !operation.readOnly || operation.preview) return;
  operation.warn(
    `libvirt cannot read the volume ${volumeId(found)}: it was deleted, or the storage of pool ${found.pool} is not mounted. It stays in state, and the next \`pulumi up\` rescans the pool to find out.`,
  );
}

export function assertNotMoved(found: StoredVolume, wanted: VolumeRef): void {
  if (volumeId(wanted) === volumeId(found)) return;
  throw new Refusal(
    `The volume ${volumeId(found)} cannot become ${volumeId(wanted)}: libvirt neither renames nor moves volumes. ` +
      "Keep its `pool` and `name`, or declare a new resource.",
  );
}

/**
 * A record's secret is new for each volume that is created, and its generation for each rebuild.
 * An imported volume's first record will have the claim as its secret. Nothing here moves when a guest writes.
 */
export function fingerprintOf({ record }: StoredVolume, mark: Mark): string {
  return `${record?.secret ?? mark.claim} ${record?.notes.generation ?? 0}`;
}

/** Deletes a volume that nothing uses. `effectOn` says what that loses, from a fresh read. */
export function eraseVolume(
  host: WriteHost,
  { pool, name, record }: StoredVolume,
  effectOn: (fresh: StoredVolume) => Effect | undefined | Promise<Effect | undefined>,
): Promise<unknown> {
  return deleteVolume(host, { pool, name }, async () => {
    const fresh = await getVolume(host, { pool, name });
    if (!fresh?.facts || fresh.record?.mark?.claim !== record?.mark?.claim) {
      throw new ConflictError(`The volume ${pool}/${name} was deleted, or claimed by another stack, during this run.`);
    }
    return effectOn(fresh);
  });
}

/** An unfinished first upload holds no guest data, so it is safe to discard. Only our file mode or the volume's key proves that it is one. */
export function isHalfOfFirstUpload({ record, facts }: StoredVolume): boolean {
  if (!record || !isUnfinishedCreate(record.notes)) return false;
  const { seen, permissions } = record.notes;
  return !permissions?.mode && (seen !== undefined || (facts?.type ?? "file") === "file");
}

export function markVolume(found: StoredVolume, mark: Mark | undefined, operation: WriteOperation): Promise<void> {
  return changeHost(operation, async (host) => {
    const { record } = found;
    const slot = volumeSlot(host, found);
    if (!mark) {
      if (record?.notes.rebuilding) await revealVolume(host, found).then(() => discardStaged(host, found));
      return slot.erase(record);
    }
    if (record) return void (await slot.write(mark, record.notes, record.secret));
    const facts = found.hidden || found.facts?.unscanned ? (await revealVolume(host, found))?.facts : found.facts;
    const [other, place] = await Promise.all([slot.read(), placeOf(host, found)]);
    if (other && facts && !isAbout(other.notes, facts)) await slot.erase(other);
    await slot.write(mark, {
      seen: facts && identifyingAttributes(facts),
      backing: facts?.backingPath,
      fileSystem: place.fileSystem,
    });
  });
}
