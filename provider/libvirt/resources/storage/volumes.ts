import { z } from "zod";
import { ProviderError, Refusal, Transient } from "../../../core/runtime/errors";
import { parseSize } from "../../../core/schema/units";
import { isUuid, parseVolumeId, volumeId } from "../../client/fields";
import type { Caller, Host } from "../../client/host";
import { CODE, hasCode, ignore } from "../../client/rpc/errors";
import type { VolumeRef } from "../../client/rpc/procedures";
import { Xml } from "../../client/xml";
import { loadPool, lookUpPool, rescan, startPool } from "./pools";
import { RecordSlot, type StoredRecord } from "./records";

/**
 * libvirt reports neither a file's inode nor its time of birth. So that a record is never applied to a file that
 * somebody made later under the same name, ours get a mode that no tool uses. Its extra bit grants nothing.
 */
export const OUR_MODE = "0610";

const volumeNotes = z.object({
  /** Its content is not all there yet. */
  unfinished: z.boolean().optional(),
  /** How the volume looked when the record was written. */
  seen: z
    .object({
      key: z.string(),
      mode: z.string().optional(),
      modified: z.string().optional(),
      format: z.string(),
      capacity: z.number(),
    })
    .optional(),
  /** What it was filled from. The source is kept as a digest, since a URL may hold a token. */
  content: z.object({ source: z.string(), checksum: z.string().optional() }).optional(),
});

export type VolumeNotes = z.output<typeof volumeNotes>;

/** What libvirt says of a volume. */
export interface Facts {
  key: string;
  path: string;
  /** "file", "block", "network" or "dir". */
  type: string;
  format: string;
  capacity: number;
  /** The length of the file. */
  length: number;
  mode?: string;
  modified?: string;
  backingPath?: string;
}

export interface StoredVolume extends VolumeRef {
  /** Absent between the record of an unfinished volume and its creation, and while the pool is stopped. */
  facts?: Facts;
  record?: StoredRecord<VolumeNotes>;
  /** Its pool is stopped, so nothing is known of it. */
  hidden?: boolean;
}

export const volumeSlot = (host: Host, volume: VolumeRef) =>
  new RecordSlot(host, `volume/${volumeId(volume)}`, volumeNotes);

export function parseFacts(text: string): Facts {
  const xml = Xml.parse(text);
  const capacity = xml.number("capacity") ?? 0;
  return {
    key: xml.get("key") ?? "",
    path: xml.get("target/path") ?? "",
    type: xml.get("@type") ?? "file",
    format: xml.get("target/format@type") ?? "raw",
    capacity,
    length: xml.number("physical") ?? capacity,
    mode: xml.get("target/permissions/mode"),
    modified: xml.get("target/timestamps/mtime"),
    backingPath: xml.get("backingStore/path"),
  };
}

/** Throws if the pool is stopped: that says nothing about the volume. */
export function readFacts(host: Caller, volume: VolumeRef): Promise<Facts | undefined> {
  return host.call("volumeXml", volume, 0).then(parseFacts, ignore(CODE.noVolume, CODE.noPool));
}

export function fingerprint({ key, mode, modified, format, capacity }: Facts): VolumeNotes["seen"] {
  return { key, mode, modified, format, capacity };
}

/** Whether the record was written for this very volume. In doubt it was not, which never loses data. */
export function isAbout({ seen }: VolumeNotes, facts: Facts): boolean {
  if (!seen) return facts.mode === OUR_MODE || facts.mode === undefined;
  if (seen.key !== facts.key) return false;
  // A key other than the path is an id of the volume's own, such as LVM's.
  if (facts.key !== facts.path || (seen.modified !== undefined && seen.modified === facts.modified)) return true;
  if (seen.mode !== facts.mode) return false;
  return facts.mode === OUR_MODE || (seen.format === facts.format && seen.capacity <= facts.capacity);
}

/** `pool` may be a UUID. */
export async function nameVolume(host: Host, { pool, name }: VolumeRef): Promise<VolumeRef> {
  return { pool: (isUuid(pool) && (await lookUpPool(host, pool))?.name) || pool, name };
}

/** The volume that a declaration or an import names. */
export async function findVolume(host: Host, given: VolumeRef): Promise<StoredVolume | undefined> {
  const volume = await nameVolume(host, given);
  let facts = await readWakingPool(host, volume, false);
  if (facts === "hidden") {
    if (host.operation.preview) return undefined;
    throw new Refusal(`The pool ${volume.pool} is stopped. Start it: virsh pool-start ${volume.pool}`);
  }
  // libvirt does not notice a file that was moved in, and a record must never be written for a name that is taken.
  facts ??= await readAfterRescan(host, volume);
  if (!facts) return undefined;
  const record = await volumeSlot(host, volume).read();
  if (mayBeBuilding(record, facts)) facts = (await readAfterRescan(host, volume)) ?? facts;
  return { ...volume, facts, record: record && isAbout(record.notes, facts) ? record : undefined };
}

/** The volume with a stored id. Where writing is allowed, a record that has outlived its volume is erased. */
export async function getVolume(host: Host, volume: VolumeRef): Promise<StoredVolume | undefined> {
  const slot = volumeSlot(host, volume);
  const [read, record] = await Promise.all([readWakingPool(host, volume, true), slot.read()]);
  if (read === "hidden") return { ...volume, record, hidden: true };
  const facts = read && !mayBeBuilding(record, read) ? read : await readAfterRescan(host, volume);
  if (record && (facts ? isAbout(record.notes, facts) : record.notes.unfinished)) return { ...volume, facts, record };
  if (!host.operation.readOnly) await slot.erase(record);
  return facts && { ...volume, facts };
}

/** A volume gets its mode only once libvirt has built it, and a rescan waits for that. */
function mayBeBuilding(record: StoredVolume["record"], facts: Facts): boolean {
  return record?.notes.unfinished === true && !isAbout(record.notes, facts);
}

export async function readAfterRescan(host: Host, volume: VolumeRef): Promise<Facts | undefined> {
  const pool = await lookUpPool(host, volume.pool);
  if (!pool) return undefined;
  try {
    await rescan(host, pool);
    return await readFacts(host, volume);
  } catch (error) {
    if (hasCode(error, CODE.invalidOperation)) throw new Transient(`The pool ${pool.name} has just been stopped.`);
    // A rescan stops a pool whose folder is gone, and what was in the folder is gone too.
    return ignore(CODE.systemError)(error);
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

/** The volume that a disk or an overlay is to use, given by id or by path. */
export async function requireVolume(host: Host, reference: string): Promise<Facts> {
  const given = reference.startsWith("/") ? await volumeAt(host, reference) : parseVolumeId(reference);
  const volume = given && (await nameVolume(host, given));
  const read = volume && (await readWakingPool(host, volume, false));
  if (read === "hidden") {
    throw new ProviderError(`The pool of volume ${reference} is stopped. Start it with virsh pool-start.`);
  }
  const facts = read ?? (volume && (await readAfterRescan(host, volume)));
  if (!facts) {
    throw new ProviderError(`There is no volume ${reference}. \`virsh vol-list POOL\` shows what a pool has.`);
  }
  return facts;
}

/** The format under the name that QEMU knows it by. */
export const driverFormat = ({ format }: Pick<Facts, "format">) =>
  ["iso", "none", "unknown"].includes(format) ? "raw" : format;

/** Whether a volume of this capacity is what asking for `size` gives. qcow2 rounds up to a KiB, and LVM to an extent. */
export function hasSize(capacity: number, size: string | number): boolean {
  const bytes = parseSize(size);
  return [1, 512, 1024, 4 * 2 ** 20].some((unit) => capacity === Math.ceil(bytes / unit) * unit);
}
