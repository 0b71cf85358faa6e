// The calls that create, fill, grow and delete a volume.
import { ProviderError } from "../../../core/runtime/errors";
import type { Permit } from "../../../core/safety/permit";
import { formatSize } from "../../../core/schema/units";
import { volumeId } from "../../client/fields";
import type { Host } from "../../client/host";
import { CODE, ignore } from "../../client/rpc/errors";
import type { VolumeRef } from "../../client/rpc/procedures";
import { Xml } from "../../client/xml";
import { driverFormat, type Facts } from "./facts";
import { OUR_MODE, type VolumeNotes } from "./notes";
import type { Place } from "./place";
import { whileNotRescanning } from "./pools";
import type { Content } from "./source";
import { upload } from "./transfer";
import { readAfterRescan } from "./volumes";

const MIB = 2 ** 20;

export interface Recipe {
  /** Without it, the pool's own kind. */
  format?: string;
  /** 0 where the content, or the original, decides. */
  capacity: number;
  permissions?: VolumeNotes["permissions"];
  backing?: Facts;
  /** The volume to copy. */
  original?: VolumeRef;
  content?: Content;
}

export const deleteData = (host: Host, leave: Permit, { pool, name }: VolumeRef) =>
  host.harm(leave, "volumeDelete", { pool, name }, 0).catch(ignore(CODE.noVolume));

/** Says what the pool cannot do, before anything is written. */
export function assertCanMake(place: Place, { content, capacity }: Recipe): void {
  if (content && place.type === "rbd") {
    throw new ProviderError(
      `libvirt cannot upload to the Ceph pool ${place.name}. Put the image there with \`rbd import\` and use \`cloneOf\`, and keep seeds in a directory pool.`,
    );
  }
  if (content && !place.files && content.length === undefined && capacity === 0) {
    throw new ProviderError(`The source does not tell its length, so a volume in pool ${place.name} needs a \`size\`.`);
  }
}

function volumeXml(
  place: Place,
  { name }: VolumeRef,
  { format, backing, content, permissions, ...recipe }: Recipe,
): Xml {
  const wanted = content ? (place.files ? 0 : Math.max(content.length ?? 0, recipe.capacity)) : recipe.capacity;
  // ZFS takes only multiples of its block size.
  const capacity = place.type === "zfs" ? Math.ceil(wanted / (4 * MIB)) * 4 * MIB : wanted;
  const xml = Xml.of("volume")
    .put("name", name)
    .put("capacity", capacity)
    .put("target/permissions/mode", permissions?.mode ?? OUR_MODE)
    .put("target/permissions/owner", permissions?.owner)
    .put("target/permissions/group", permissions?.group);
  if (place.files) {
    xml.put("allocation", 0);
    xml.ensure("target/format").set({ type: format ?? "raw" });
    // libvirt would otherwise choose the old qcow2 version, which has no bitmaps and so no checkpoints.
    if (format === "qcow2") xml.put("target/compat", "1.1");
  }
  if (backing) {
    xml.put("backingStore/path", backing.path);
    xml.ensure("backingStore/format").set({ type: driverFormat(backing) });
  }
  return xml;
}

export async function createVolume(host: Host, place: Place, volume: VolumeRef, recipe: Recipe): Promise<void> {
  const { original } = recipe;
  const xml = String(volumeXml(place, volume, recipe));
  if (original) host.operation.progress(`copying ${volumeId(original)}`);
  await whileNotRescanning(host, place.name, () =>
    original ? host.call("volumeClone", place, xml, original, 0) : host.call("volumeCreate", place, xml, 0),
  );
}

/** libvirt learns the format of what was uploaded only from a rescan. */
export async function reread(host: Host, volume: VolumeRef, read = readAfterRescan): Promise<Facts> {
  const facts = await read(host, volume);
  if (!facts) throw new ProviderError(`The volume ${volumeId(volume)} was deleted while it was being made.`);
  return facts;
}

/** Uploads to a volume that this operation has just created. */
export async function fill(
  host: Host,
  place: Place,
  volume: VolumeRef,
  empty: Facts,
  content: Content,
): Promise<Facts> {
  const room = place.files ? place.free : empty.capacity;
  const tooLarge = () =>
    new ProviderError(
      place.files
        ? `The pool ${place.name} is too full: the image needs more than the ${formatSize(room)} of space that is free.`
        : `The image is larger than the ${formatSize(room)} of its volume. Raise \`size\`.`,
    );
  const sent = await upload(host, volume, content, { sparse: place.files, room, tooLarge });
  const facts = await reread(host, volume);
  // libvirt reports no error for a write that fails near the end of a stream.
  if (facts.length < sent) {
    throw new ProviderError(
      `Only ${facts.length} of ${sent} bytes reached the volume ${volumeId(volume)}. The pool ${place.name} may be full: free some space and run again.`,
    );
  }
  return facts;
}
