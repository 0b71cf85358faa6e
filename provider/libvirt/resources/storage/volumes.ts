// Finding a volume and its record.
import { ProviderError, Refusal, Transient } from "../../../core/runtime/errors";
import { isUuid, parseVolumeId, volumeId } from "../../client/fields";
import type { Caller, Host } from "../../client/host";
import { CODE, hasCode, ignore } from "../../client/rpc/errors";
import type { VolumeRef } from "../../client/rpc/procedures";
import { Xml } from "../../client/xml";
import { asDeclared, driverFormat, type Facts, readFacts } from "./facts";
import { assertFolderWasRemoved, assertMounted } from "./mounts";
import { isAbout, type VolumeNotes, volumeSlot } from "./notes";
import { loadPool, lookUpPool, rescan, startPool } from "./pools";
import { isMissingFolder } from "./probe";
import type { StoredRecord } from "./records";

export { driverFormat, type Facts, readFacts };

export interface StoredVolume extends VolumeRef {
  /** Absent between the record of an unfinished volume and its creation, and while the pool is stopped. */
  facts?: Facts;
  record?: StoredRecord<VolumeNotes>;
  /** Its pool is stopped, so nothing is known of it. */
  hidden?: boolean;
}

/** `pool` may be a UUID. */
export async function nameVolume(host: Host, { pool, name }: VolumeRef): Promise<VolumeRef> {
  return { pool: (isUuid(pool) && (await lookUpPool(host, pool))?.name) || pool, name };
}

/** The volume that a declaration or an import names. */
export async function findVolume(host: Host, given: VolumeRef): Promise<StoredVolume | undefined> {
  const volume = await nameVolume(host, given);
  const [read, record] = await Promise.all([readWakingPool(host, volume, false), volumeSlot(host, volume).read()]);
  if (read === "hidden") {
    if (host.operation.preview) return undefined;
    throw new Refusal(`The pool ${volume.pool} is stopped. Start it: virsh pool-start ${volume.pool}`);
  }
  // libvirt does not notice a file that was moved in, and a record must never be written for a name that is taken.
  const facts = read && !mayBeBuilding(record, read) ? read : await readOrExplain(host, volume);
  // A volume that has appeared meanwhile came with its record.
  if (facts) return paired(volume, facts, record ?? (await volumeSlot(host, volume).read()));
  return undefined;
}

/** The volume with a stored id. Where writing is allowed, a record that has outlived its volume is erased. */
export async function getVolume(host: Host, volume: VolumeRef): Promise<StoredVolume | undefined> {
  const slot = volumeSlot(host, volume);
  const [read, record] = await Promise.all([readWakingPool(host, volume, true), slot.read()]);
  if (read === "hidden") return { ...volume, record, hidden: true };
  const facts = read && !mayBeBuilding(record, read) ? read : await readOrExplain(host, volume);
  if (!facts && (record?.notes.unfinished || record?.notes.rebuilding)) return { ...volume, record };
  const found = facts && paired(volume, facts, record);
  if (!found?.record && !host.operation.readOnly) await slot.erase(record);
  return found;
}

function paired(volume: VolumeRef, facts: Facts, record: StoredVolume["record"]): StoredVolume {
  if (record && isAbout(record.notes, facts)) {
    return { ...volume, facts: asDeclared(facts, record.notes.seen?.format), record };
  }
  if (record?.notes.cloning) {
    throw new Refusal(
      `The volume ${volumeId(volume)} may be half a copy, since libvirt ended while it was copying to that name. ` +
        `Delete it to have it copied again, or keep it with \`virsh secret-undefine ${record.secret}\`.`,
    );
  }
  return { ...volume, facts };
}

/** A volume gets its mode only once libvirt has built it, and a rescan waits for that. */
function mayBeBuilding(record: StoredVolume["record"], facts: Facts): boolean {
  return record?.notes.unfinished === true && !isAbout(record.notes, facts);
}

const justStopped = (pool: string) => (error: unknown) => {
  throw hasCode(error, CODE.invalidOperation) ? new Transient(`The pool ${pool} has just been stopped.`) : error;
};

export async function readAfterRescan(host: Host, volume: VolumeRef): Promise<Facts | undefined> {
  const pool = await lookUpPool(host, volume.pool);
  return (
    pool &&
    rescan(host, pool)
      .then(() => readFacts(host, volume))
      .catch(justStopped(pool.name))
  );
}

/** Like `readAfterRescan`, but says "absent" only where the pool's own storage is there to say so. */
async function readOrExplain(host: Host, volume: VolumeRef): Promise<Facts | undefined> {
  const pool = await lookUpPool(host, volume.pool);
  if (!pool) return undefined;
  const folder = async () => Xml.parse(await host.call("poolXml", pool, 0)).get("target/path") ?? "";
  try {
    await rescan(host, pool);
    const [facts, unmounted] = await Promise.all([
      readFacts(host, volume),
      assertMounted(host, pool, folder).catch((error) => error ?? {}),
    ]);
    if (!facts && unmounted) throw unmounted;
    return facts;
  } catch (error) {
    if (!isMissingFolder(error)) return justStopped(pool.name)(error);
    if (host.operation.readOnly) {
      throw new ProviderError(
        `The folder ${await folder()} of pool ${pool.name} is missing, so libvirt has stopped the pool. ` +
          "Mount its file system. If the folder was removed on purpose, run again.",
      );
    }
    await assertFolderWasRemoved(host, pool, await folder());
    return undefined;
  }
}

/** A stopped pool is started if it is a stack's, or holds a volume of this one. */
async function readWakingPool(host: Host, volume: VolumeRef, inState: boolean): Promise<Facts | "hidden" | undefined> {
  try {
    return await readFacts(host, volume);
  } catch (error) {
    if (!hasCode(error, CODE.invalidOperation)) throw error;
    const pool = host.operation.readOnly ? undefined : await loadPool(host, await lookUpPool(host, volume.pool));
    if (!pool || !(inState || pool.record)) return "hidden";
    await startPool(host, pool);
    host.operation.info(`started pool ${pool.name}, which was stopped`);
    return readFacts(host, volume);
  }
}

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

/** The volume that a disk, an overlay or a copy is to use, given by id or by path. Its format is the declared one. */
export async function requireVolume(
  host: Host,
  reference: string,
): Promise<Facts & { volume: VolumeRef; declared?: boolean }> {
  const given = reference.startsWith("/") ? await volumeAt(host, reference) : parseVolumeId(reference);
  const volume = given && (await nameVolume(host, given));
  const [read, record] = volume
    ? await Promise.all([readWakingPool(host, volume, false), volumeSlot(host, volume).read()])
    : [];
  if (read === "hidden") {
    throw new ProviderError(`The pool of volume ${reference} is stopped. Start it with virsh pool-start.`);
  }
  const facts = read ?? (volume && (await readAfterRescan(host, volume)));
  if (!volume || !facts) {
    throw new ProviderError(`There is no volume ${reference}. \`virsh vol-list POOL\` shows what a pool has.`);
  }
  const notes = record && isAbout(record.notes, facts) ? record.notes : undefined;
  if (notes?.unfinished) throw new ProviderError(`The volume ${reference} is not complete. Finish making it first.`);
  return { ...asDeclared(facts, notes?.seen?.format), volume, declared: notes?.seen !== undefined };
}
