// Finding a volume and its record.

import { ConflictError, ProviderError, Refusal, Transient } from "../../../core/runtime/errors";
import type { WriteOperation } from "../../../core/runtime/operation";
import { isUuid, parseVolumeId, volumeId } from "../../client/fields";
import type { Caller, Host, WriteHost } from "../../client/host";
import { changeHost } from "../../client/host";
import { CODE, hasCode, ignore } from "../../client/rpc/errors";
import type { Ref, VolumeRef } from "../../client/rpc/procedures";
import { Xml } from "../../client/xml";
import { asDeclared, driverFormat, type Facts, readFacts } from "./facts";
import { assertFolderWasRemoved, assertMounted } from "./mounts";
import { isAbout, type VolumeNotes, volumeSlot } from "./notes";
import { loadPool, lookUpPool, rescan, startPool } from "./pools";
import { isMissingFolder } from "./probe";
import type { StoredRecord } from "./records";

export { driverFormat, type Facts, readFacts };

const STOPPED = "pool stopped" as const;

export interface StoredVolume extends VolumeRef {
  /** Absent between the record of an unfinished volume and its creation, and while the pool is stopped. */
  facts?: Facts;
  record?: StoredRecord<VolumeNotes>;
  /** Why nothing is known of it until a run has started or rescanned its pool. */
  hidden?: "pool stopped" | "rescan needed";
}

/** What a domain may name it by. While its pool is stopped, a file's path is the key in its record. */
export const fileOf = ({ pool, name, facts, record }: StoredVolume) => ({
  volume: { pool, name },
  path: facts?.path ?? record?.notes.seen?.key,
});

/** `pool` may be a UUID. */
export async function nameVolume(host: Host, { pool, name }: VolumeRef): Promise<VolumeRef> {
  return { pool: (isUuid(pool) && (await lookUpPool(host, pool))?.name) || pool, name };
}

/** The volume that a declaration names, as far as its pool lists it. A run calls `assertAbsent` before it makes one. */
export async function findVolume(host: Host, given: VolumeRef): Promise<StoredVolume | undefined> {
  const volume = await nameVolume(host, given);
  const [facts, record] = await Promise.all([readListed(host, volume), volumeSlot(host, volume).read()]);
  if (!facts || facts === STOPPED) return undefined;
  if (facts.unscanned && !record) return { ...volume, hidden: "rescan needed" };
  // A volume that has appeared meanwhile came with its record.
  return pairedOrHidden(volume, facts, record ?? (await volumeSlot(host, volume).read()));
}

/** The volume with a stored id. */
export async function getVolume(host: Host, { pool: poolName, name }: VolumeRef): Promise<StoredVolume | undefined> {
  const volume = { pool: poolName, name };
  const [facts, record] = await Promise.all([readListed(host, volume), volumeSlot(host, volume).read()]);
  if (facts === STOPPED) return { ...volume, record, hidden: STOPPED };
  if (facts) return pairedOrHidden(volume, facts, record);
  const pool = await lookUpPool(host, volume.pool);
  if (pool && (await mayBeAway(host, pool, volume).catch(justStopped(pool.name)))) {
    return { ...volume, record, hidden: "rescan needed" };
  }
  return record?.notes.unfinished || record?.notes.rebuilding ? { ...volume, record } : undefined;
}

/** Whether a volume that cannot be read may be on storage that is not there now, rather than deleted. */
async function mayBeAway(host: Host, pool: Ref, { name }: VolumeRef): Promise<boolean> {
  const listed = await host.call("poolVolumes", pool, true, 0);
  if (listed.some((one) => one.name === name)) {
    // The volume vanished after the last rescan. If the whole folder vanished, no other volume can be read either.
    for (const other of listed) if (other.name !== name && (await readFacts(host, other))) return false;
    return true;
  }
  try {
    await assertMounted(host, pool, () => folderOf(host, pool));
    return false;
  } catch (error) {
    // The storage may have been mounted since the last rescan, which a run finds out.
    if (error instanceof Refusal) return true;
    throw error;
  }
}

/** Starts and rescans the volume's pool, and reads the volume then. */
export async function revealVolume(host: WriteHost, volume: VolumeRef): Promise<StoredVolume | undefined> {
  const facts = await readRescanned(host, volume, true);
  const record = await volumeSlot(host, volume).read();
  if (!facts) return undefined;
  const found = paired(volume, facts, record);
  // Otherwise every look-up would take the file for one that is still being built.
  if (mayBeBuilding(record, facts)) await volumeSlot(host, volume).erase(record);
  return found;
}

/** libvirt does not notice a file that was moved in, and a record must never be written for a name that is taken. */
export async function assertAbsent(host: WriteHost, volume: VolumeRef): Promise<void> {
  if (await readRescanned(host, volume, false))
    throw new ConflictError(`The volume ${volumeId(volume)} exists already.`);
}

function pairedOrHidden(volume: VolumeRef, facts: Facts, record: StoredVolume["record"]): StoredVolume {
  return mayBeBuilding(record, facts) ? { ...volume, record, hidden: "rescan needed" } : paired(volume, facts, record);
}

function paired(volume: VolumeRef, facts: Facts, record: StoredVolume["record"]): StoredVolume {
  if (record && isAbout(record.notes, facts)) {
    return { ...volume, facts: asDeclared(facts, record.notes.seen?.format), record };
  }
  if (record?.notes.cloning) {
    throw new Refusal(
      `The volume ${volumeId(volume)} may be half a copy, since the libvirt daemon stopped while it was copying to that name. ` +
        `Delete it to have it copied again, or keep it with \`virsh secret-undefine ${record.secret}\`.`,
    );
  }
  return { ...volume, facts };
}

/** A volume gets its mode only once libvirt has built it, and a rescan waits for that. */
function mayBeBuilding(record: StoredVolume["record"], facts: Facts): boolean {
  return record?.notes.unfinished === true && !record.notes.seen && !isAbout(record.notes, facts);
}

const justStopped = (pool: string) => (error: unknown) => {
  throw hasCode(error, CODE.invalidOperation) ? new Transient(`The pool ${pool} has just been stopped.`) : error;
};

export async function readAfterRescan(host: WriteHost, volume: VolumeRef): Promise<Facts | undefined> {
  const pool = await lookUpPool(host, volume.pool);
  return (
    pool &&
    rescan(host, pool)
      .then(() => readFacts(host, volume))
      .catch(justStopped(pool.name))
  );
}

const folderOf = async (host: Host, pool: Ref) =>
  Xml.parse(await host.call("poolXml", pool, 0)).get("target/path") ?? "";

function readListed(host: Host, volume: VolumeRef): Promise<Facts | typeof STOPPED | undefined> {
  return readFacts(host, volume).catch((error) => ignore(CODE.invalidOperation)(error) ?? STOPPED);
}

/**
 * Like `readAfterRescan`, but says "absent" only where the pool's own storage is there to say so.
 * A stopped pool is started if it is a stack's, or holds a volume that is in this one's state.
 */
async function readRescanned(host: WriteHost, volume: VolumeRef, inState: boolean): Promise<Facts | undefined> {
  const pool = await lookUpPool(host, volume.pool);
  if (!pool) return undefined;
  try {
    await rescan(host, pool).catch(async (error) => {
      const stopped = hasCode(error, CODE.invalidOperation) && (await loadPool(host, pool));
      if (!stopped) throw error;
      if (!inState && !stopped.record) throw poolIsStopped(pool.name);
      await startPool(host, stopped);
      host.operation.info(`started pool ${pool.name}, which was stopped`);
    });
    const [facts, unmounted] = await Promise.all([
      readFacts(host, volume),
      assertMounted(host, pool, () => folderOf(host, pool)).catch((error) => error ?? {}),
    ]);
    if (!facts && unmounted) throw unmounted;
    return facts;
  } catch (error) {
    if (!isMissingFolder(error)) return justStopped(pool.name)(error);
    await assertFolderWasRemoved(host, pool, await folderOf(host, pool));
    return undefined;
  }
}

export const poolIsStopped = (pool: string) =>
  new Refusal(`The pool ${pool} is stopped. Start it: virsh pool-start ${pool}`);

/** The volume that a path on the host is, as far as libvirt knows. */
export async function volumeAt(host: Caller, path: string): Promise<VolumeRef | undefined> {
  const volume = await host.call("volumeByPath", path).catch(ignore());
  return volume && { pool: volume.pool, name: volume.name };
}

/** The format that the volume was made or adopted with, whatever has been written to it since. */
export async function declaredFormat(host: Host, volume: VolumeRef, facts: Facts): Promise<string | undefined> {
  const notes = (await volumeSlot(host, volume).read())?.notes;
  return notes?.seen && isAbout(notes, facts) ? driverFormat(notes.seen) : undefined;
}

type UsableVolume = Facts & { volume: VolumeRef; declared?: boolean };

const volumeNamed = async (host: Host, reference: string) =>
  reference.startsWith("/") ? volumeAt(host, reference) : nameVolume(host, parseVolumeId(reference));

/** The volume that a disk, an overlay or a copy is to use, if a running pool lists it. Its format is the declared one. */
export async function listedVolume(host: Host, reference: string): Promise<UsableVolume | undefined> {
  const volume = await volumeNamed(host, reference);
  if (!volume) return undefined;
  const [facts, record] = await Promise.all([readListed(host, volume), volumeSlot(host, volume).read()]);
  if (!facts || facts === STOPPED) return undefined;
  const notes = record && isAbout(record.notes, facts) ? record.notes : undefined;
  if (notes?.unfinished)
    throw new ProviderError(
      `The volume ${reference} is not complete. Run \`pulumi up\` on the resource that makes it first.`,
    );
  return { ...asDeclared(facts, notes?.seen?.format), volume, declared: notes?.seen !== undefined };
}

/** Like `listedVolume`, but starts and rescans the pool if need be. */
export async function requireVolume(host: WriteHost, reference: string): Promise<UsableVolume> {
  const listed = await listedVolume(host, reference);
  if (listed) return listed;
  const volume = await volumeNamed(host, reference);
  const found = volume && (await readRescanned(host, volume, false)) && (await listedVolume(host, reference));
  if (found) return found;
  throw new ProviderError(`There is no volume ${reference}. \`virsh vol-list POOL\` shows what a pool has.`);
}

/** The step for volumes that the inputs name and no pool lists yet. The plan that follows it can see them. */
export async function findUnlisted(operation: WriteOperation, references: string[]): Promise<never> {
  await changeHost(operation, (host) => Promise.all(references.map((reference) => requireVolume(host, reference))));
  throw new ConflictError(`libvirt listed ${references.join(", ")} only after a rescan of the pools.`);
}
