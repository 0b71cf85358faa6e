// What a volume's record holds beside the mark, and whether it was written for the volume that is there now.
import { z } from "zod";
import { volumeId } from "../../client/fields";
import type { Host } from "../../client/host";
import type { VolumeRef } from "../../client/rpc/procedures";
import { asDeclared, driverFormat, type Facts, isKeyOf } from "./facts";
import { RecordSlot } from "./records";

/**
 * libvirt reports neither a file's inode nor its time of birth. So that a record is never applied to a file that
 * somebody made later under the same name, ours get a mode that no tool uses. Its extra bit grants nothing.
 */
export const OUR_MODE = "0610";

const volumeNotes = z.object({
  /** Its content is not all there yet. */
  unfinished: z.boolean().optional(),
  /** libvirt is copying another volume into it, and gives it its mode only afterwards. */
  cloning: z.boolean().optional(),
  /** A rebuild has begun, so there may be a staged volume. Until this volume is deleted, it is the one with the old data. */
  rebuilding: z.boolean().optional(),
  /** How often it has been rebuilt. */
  generation: z.number().optional(),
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
  /** The size of the file system that it is on. */
  fileSystem: z.number().optional(),
  /** The path of its base. */
  backing: z.string().optional(),
  /** What it was made with. The owner says nothing later, since libvirt hands a file to each guest that runs on it. */
  permissions: z
    .object({ owner: z.number().optional(), group: z.number().optional(), mode: z.string().optional() })
    .optional(),
  /** What it was filled from. URLs and inline content are kept as digests, since they may hold secrets. */
  content: z
    .object({
      source: z.string(),
      checksum: z.string().optional(),
      /** The URL that gave `checksum`. */
      checksumFile: z.string().optional(),
      /** Set only where the source was packed. */
      unpacked: z.boolean().optional(),
      /** The key of the volume that it is a copy of. */
      original: z.string().optional(),
    })
    .optional(),
  /** The program declares other content, which no edit asked for. */
  accepted: z.boolean().optional(),
  /** A seed's `instance-id`, or "" if it has none, while it is being rewritten. */
  instanceId: z.string().optional(),
  /** The digest of the last `rebuildTrigger` that was acted on. */
  trigger: z.string().optional(),
});

export type VolumeNotes = z.output<typeof volumeNotes>;

export const volumeSlot = <H extends Host>(host: H, volume: VolumeRef) =>
  new RecordSlot(host, `volume/${volumeId(volume)}`, volumeNotes);

/** What tells this volume from a later one of the same name. Mode and time count only for a file: a device's change at each activation, and a network image has neither. */
export function identifyingAttributes({ key, type, mode, modified, format, capacity }: Facts): VolumeNotes["seen"] {
  return type === "file" ? { key, mode, modified, format, capacity } : { key, format, capacity };
}

/** Whether the record was written for this very volume. If that is uncertain the answer is no, which never loses data. */
export function isAbout({ seen, permissions, unfinished }: VolumeNotes, reported: Facts): boolean {
  const isFile = reported.type === "file";
  if (!seen) return !isFile || reported.mode === (permissions?.mode ?? OUR_MODE) || reported.mode === undefined;
  if (!isKeyOf(seen.key, reported.key)) return false;
  const facts = asDeclared(reported, seen.format);
  // A key other than the path is an id of the volume's own, such as LVM's.
  if (facts.key !== facts.path || (seen.modified !== undefined && seen.modified === facts.modified)) return true;
  if (isFile && seen.mode !== facts.mode) return false;
  if (facts.mode === OUR_MODE || unfinished) return true;
  return driverFormat(seen) === driverFormat(facts) && seen.capacity <= facts.capacity;
}

/** Whether the record shows that the volume's first upload, or its first copy, never ended. */
export const isUnfinishedCreate = ({ unfinished, generation, seen }: VolumeNotes): boolean =>
  unfinished === true && (generation === 0 || (generation === undefined && !seen));
