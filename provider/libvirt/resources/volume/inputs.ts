import { z } from "zod";
import type { Change, Values } from "../../../core/resource/contract";
import { parseDigest } from "../../../core/schema/digest";
import { optional, parsedBy, required } from "../../../core/schema/fields";
import { size } from "../../../core/schema/units";
import { imageReference, objectName } from "../../client/fields";
import { checkSource } from "../storage/source";
import type { StoredVolume } from "../storage/volumes";

export const volumeInputs = {
  name: required(objectName, "The volume's name, which in a directory pool is its file's name."),
  pool: required(objectName, "The name or UUID of its pool."),
  size: optional(
    size,
    'The size that a guest sees, such as "20GiB". It grows in place, under a running guest too, and never shrinks. Defaults to that of the source or the base.',
  ),
  format: optional(
    z.enum(["qcow2", "raw", "iso", "qcow", "qed", "vdi", "vmdk", "vpc"]),
    'The image format. A new empty volume is "qcow2", or "raw" if its name ends in .raw or .img. A source is never converted.',
  ),
  source: optional(
    parsedBy(checkSource),
    "An image to upload: a file on the machine that runs Pulumi, or an http or https URL.",
    { local: true },
  ),
  checksum: optional(parsedBy(parseDigest), "The SHA-256, SHA-512 or MD5 digest that the source must have.", {
    local: true,
    canonical: (text) => `${parseDigest(text).algorithm}:${parseDigest(text).hex}`,
  }),
  backingVolume: optional(imageReference, "The id or path of a volume on which this one is a copy-on-write overlay."),
  onChange: optional(
    z.enum(["fail", "defer", "rebuild"]),
    'What a changed `source`, `checksum` or `backingVolume` does: "fail", "defer" (keep the data as it is), or "rebuild" (discard the data and make the volume anew).',
    { local: true, default: "fail" },
  ),
};

export type VolumeInputs = Values<typeof volumeInputs>;

export interface FoundVolume extends StoredVolume {
  /** The id of the volume at `facts.backingPath`. */
  backingId?: string;
  /** What state held, for as long as the pool is stopped. */
  lastSeen?: Partial<VolumeInputs> & { path?: string; capacity?: number };
}

export type VolumeChange = Change<VolumeInputs, FoundVolume>;
