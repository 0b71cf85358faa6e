// A rebuild makes the new volume beside the old one first. libvirt cannot rename, so it is then copied into place.

import { ProviderError } from "../../../core/runtime/errors";
import { formatSize } from "../../../core/schema/units";
import { volumeId } from "../../client/fields";
import type { WriteHost } from "../../client/host";
import type { VolumeRef } from "../../client/rpc/procedures";
import type { Facts } from "./facts";
import { type Place, placeOf } from "./place";
import { readStart, writeStart } from "./transfer";
import { discardVolume, stagedFor } from "./volume-calls";
import { readAfterRescan } from "./volumes";
import { assertCanMake, createVolume, fill, type Recipe, readCreated, reread } from "./write";

/** Enough to cover all that libvirt knows a format by. */
const HEADER_BYTES = 64 * 1024;

export async function discardStaged(host: WriteHost, volume: VolumeRef): Promise<void> {
  const staged = stagedFor(volume);
  if (!(await readAfterRescan(host, staged))) return;
  await discardVolume(host, staged);
}

export async function stage(host: WriteHost, volume: VolumeRef, recipe: Recipe): Promise<Facts> {
  await discardStaged(host, volume);
  const [place, staged] = [await placeOf(host, volume), stagedFor(volume)];
  assertCanMake(place, recipe);
  if (place.type === "disk") {
    // libvirt would add a partition under the staged name, and list it under another from the next rescan on.
    throw new ProviderError(
      `The partition ${volumeId(volume)} cannot be rebuilt, since its number is its name. It was left as it is. Remove the volume from the program, and then declare it again.`,
    );
  }
  await createVolume(host, place, staged, recipe);
  const facts = await readCreated(host, staged);
  return recipe.content ? fill(host, place, staged, facts, recipe.content) : facts;
}

/** A staged file without its header. libvirt copies what it takes for raw byte for byte, and would convert an image. */
export interface Headless {
  original: VolumeRef;
  header: Buffer;
  length: number;
}

export async function readyForCopy(host: WriteHost, volume: VolumeRef, old: Facts): Promise<Headless> {
  const original = stagedFor(volume);
  const header = await readStart(host, original, HEADER_BYTES);
  await writeStart(host, original, Buffer.alloc(header.length));
  const { allocation, length } = await reread(host, original);
  assertRoom(await placeOf(host, volume), allocation - old.allocation, volume);
  return { original, header, length };
}

function assertRoom({ name, free }: Place, needed: number, volume: VolumeRef): void {
  if (needed <= free) return;
  throw new ProviderError(
    `The pool ${name} is too full to rebuild ${volumeId(volume)}, which was left as it is. Free ${formatSize(needed - free)} of space.`,
  );
}
