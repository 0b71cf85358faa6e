import { z } from "zod";
import type { Change, Values } from "../../../core/resource/contract";
import { parseDigest } from "../../../core/schema/digest";
import type { HarmRule } from "../../../core/schema/fields";
import { object, optional, parsedBy, required } from "../../../core/schema/fields";
import { size } from "../../../core/schema/units";
import { imageReference, objectName } from "../../client/fields";
import { spellDigest } from "../storage/checksum-file";
import { checkSource, isUrl } from "../storage/source";
import type { StoredVolume } from "../storage/volumes";

const MOST_INLINE_BYTES = 2 ** 20;
const NUMERIC = "must be a number, since libvirt takes no names; `id NAME` on the host shows it";
const numericId = z
  .int(NUMERIC)
  .min(0)
  .max(2 ** 31 - 1);

const permissions = object("VolumePermissions", {
  owner: optional(numericId, "The user's numeric id."),
  group: optional(numericId, "The group's numeric id."),
  mode: optional(
    z.string('must be a string, such as "0640"').regex(/^0?[0-7]{3}$/, 'must be octal, such as "0640"'),
    'Such as "0640".',
    {
      canonical: (mode) => mode.padStart(4, "0"),
    },
  ),
});

const REBUILDS: HarmRule[] = [{ may: ["rebuild"], when: { policy: "onChange", allows: "rebuild" } }];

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
    "An image to upload: a file on the machine that runs Pulumi, or an http or https URL. One that is packed with gzip, xz, bzip2 or zstd is unpacked.",
    { local: true, harm: REBUILDS },
  ),
  checksum: optional(
    parsedBy((text) => (isUrl(text) ? checkSource(text) : parseDigest(text))),
    "The SHA-256, SHA-512 or MD5 digest that the source has as it is published, or the URL of a list such as SHA256SUMS that names the source's file.",
    { local: true, canonical: (text) => (isUrl(text) ? text : spellDigest(text)), harm: REBUILDS },
  ),
  unpack: optional(
    z.boolean(),
    "Whether a packed source is unpacked. Turn it off for a file that is read packed, such as an initrd.",
    { local: true, default: true, harm: REBUILDS },
  ),
  content: optional(
    z
      .string()
      .refine(
        (text) => Buffer.byteLength(text) <= MOST_INLINE_BYTES,
        "must be at most 1 MiB; give a larger file as `source`",
      ),
    "The text of a small file, such as an Ignition config. At most 1 MiB.",
    { local: true, secret: true, harm: REBUILDS },
  ),
  cloneOf: optional(imageReference, "The id or path of a volume of which this one is a full, independent copy.", {
    local: true,
    harm: REBUILDS,
  }),
  backingVolume: optional(imageReference, "The id or path of a volume on which this one is a copy-on-write overlay.", {
    harm: REBUILDS,
  }),
  onChange: optional(
    z.enum(["fail", "defer", "rebuild"]),
    'What a changed `source`, `checksum`, `content`, `cloneOf` or `backingVolume` does: "fail", "defer" (keep the data as it is), or "rebuild" (discard the data and make the volume anew). A rebuild restarts a running guest whose `Domain` has `restartOnChange`, and is refused while any other guest uses the volume.',
    { local: true, default: "fail" },
  ),
  rebuildTrigger: optional(
    z.union([z.string(), z.number()], "must be a string or a number"),
    "Changing this value discards the data and makes the volume anew, once, whatever `onChange` says. Adding or removing it does not.",
    { local: true, harm: [{ may: ["rebuild"], when: "trigger" }] },
  ),
  permissions: optional(
    permissions,
    "The file's owner, group and mode. libvirt sets them only when it makes the volume.",
    { optIn: true },
  ),
};

/** What a volume can be made from. At most one is given. */
export const ORIGINS = ["source", "content", "cloneOf", "backingVolume"] as const;

/** The inputs that say what data it starts with. */
export const CONTENT: string[] = [...ORIGINS, "checksum", "unpack"];

export type VolumeInputs = Values<typeof volumeInputs>;

export interface FoundVolume extends StoredVolume {
  /** The id of the volume at `facts.backingPath`. */
  backingId?: string;
  /** What state held, for as long as the pool is stopped. */
  lastSeen?: Partial<VolumeInputs> & { path?: string; capacity?: number };
}

export type VolumeChange = Change<VolumeInputs, FoundVolume>;
