// The calls that create and fill a volume.

import { ProviderError } from "../../../core/runtime/errors";
import { formatSize } from "../../../core/schema/units";
import { volumeId } from "../../client/fields";
import type { WriteHost } from "../../client/host";
import type { VolumeRef } from "../../client/rpc/procedures";
import { Xml } from "../../client/xml";
import { driverFormat, type Facts, readFacts } from "./facts";
import { assertRaw, assertSelfContained, checkingHeader, namesAnotherFile } from "./header";
import { OUR_MODE, type VolumeNotes } from "./notes";
import type { Place } from "./place";
import { whileNotRescanning } from "./pools";
import { type Room, sharingRoom } from "./room";
import type { Content } from "./source";
import { upload } from "./transfer";
import { readAfterRescan } from "./volumes";

const MIB = 2 ** 20;

export interface Recipe {
  /** If absent, the pool's default format. */
  format?: string;
  /** 0 where the content, or the original, decides. */
  capacity: number;
  permissions?: VolumeNotes["permissions"];
  backing?: Facts;
  /** The volume to copy. */
  original?: VolumeRef;
  content?: Content;
}

/** Says what the pool cannot do, before anything is written. */
export function assertCanMake({ name, type, files }: Place, recipe: Recipe): void {
  if (files) return;
  const { content, capacity, backing, original, permissions } = recipe;
  const refuse = (why: string) => new ProviderError(`The volumes of the ${type} pool ${name} are not files, so ${why}`);
  if (content && type === "rbd") {
    throw refuse(
      "libvirt cannot upload to them. Put the image there with `rbd import` and use `cloneOf`, and keep seeds in a directory pool.",
    );
  }
  if (content && content.length === undefined && capacity === 0) {
    throw refuse("a source that is packed, or does not tell its length, needs a `size`.");
  }
  // For Ceph, libvirt would ignore the base, and look for the original in this pool wherever it is.
  if (backing && (type !== "logical" || backing.type !== "block")) {
    throw refuse("they cannot be overlays. Use `cloneOf`, or put the overlay in a directory pool.");
  }
  if (original && type === "rbd" && original.pool !== name)
    throw refuse("an original must be in the same pool. Give `cloneOf` a volume of this pool.");
  if (original && type === "zfs") throw refuse("libvirt cannot copy into them. Give a raw image as `source`.");
  if (permissions) throw refuse("they have no `permissions` that last. Take that input out.");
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

export async function createVolume(host: WriteHost, place: Place, volume: VolumeRef, recipe: Recipe): Promise<void> {
  const { original } = recipe;
  const xml = String(volumeXml(place, volume, recipe));
  if (original) host.operation.progress(`copying ${volumeId(original)}`);
  await whileNotRescanning(host, place.name, () =>
    original ? host.call("volumeClone", place, xml, original, 0) : host.call("volumeCreate", place, xml, 0),
  );
}

/** libvirt learns the format of what was uploaded only from a rescan. */
export async function reread(host: WriteHost, volume: VolumeRef, read = readAfterRescan): Promise<Facts> {
  const facts = await read(host, volume);
  if (!facts)
    throw new ProviderError(
      `The volume ${volumeId(volume)} was deleted while it was being made. Run \`pulumi up\` again.`,
    );
  return facts;
}

export async function readCreated(host: WriteHost, volume: VolumeRef): Promise<Facts> {
  const facts = await reread(host, volume, readFacts);
  return facts.unscanned ? reread(host, volume) : facts;
}

/** Uploads to a volume that this operation has just created. */
export async function fill(
  host: WriteHost,
  place: Place,
  volume: VolumeRef,
  empty: Facts,
  content: Content,
): Promise<Facts> {
  function send(room: Room) {
    const tooLarge = () =>
      new ProviderError(
        place.files
          ? `The pool ${place.name} is too full: what this run uploads needs more than the ${formatSize(room.size)} of space that is free.`
          : `The image is larger than the ${formatSize(room.size)} of its volume. Raise \`size\`.`,
      );
    const check = (header: Buffer) => (place.files ? assertSelfContained(header) : assertRaw(header, place));
    return upload(host, volume, checkingHeader(content, check), { sparse: place.files, room, tooLarge });
  }
  const sent = await (place.files ? sharingRoom(place, host.operation, send) : send({ size: empty.capacity, used: 0 }));
  const facts = await reread(host, volume);
  // libvirt reports no error for a write that fails near the end of a stream.
  if (facts.length < sent) {
    throw new ProviderError(
      `Only ${facts.length} of ${sent} bytes reached the volume ${volumeId(volume)}. The pool ${place.name} may be full: free some space and run again.`,
    );
  }
  // A VMDK names its parent further in than the header.
  if (facts.backingPath) throw namesAnotherFile("backing file");
  return facts;
}
