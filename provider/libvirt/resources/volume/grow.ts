// Growing a volume in place.

import { ProviderError, Refusal } from "../../../core/runtime/errors";
import { parseSize } from "../../../core/schema/units";
import { volumeId } from "../../client/fields";
import type { Host, WriteHost } from "../../client/host";
import { CODE, hasCode } from "../../client/rpc/errors";
import type { VolumeRef } from "../../client/rpc/procedures";
import { type Attachment, allAttachments, titlesOf } from "../storage/attachments";
import { asDeclared, type Facts, readFacts } from "../storage/facts";
import { volumeSlot } from "../storage/notes";
import { whileNotRescanning } from "../storage/pools";
import { extend } from "../storage/transfer";
import { namesAnyOf, searchUsers, type Users } from "../storage/users";
import type { VolumeInputs } from "./inputs";

const RESIZE_IN_BYTES = 1;

export const mustGrow = ({ size }: VolumeInputs, facts: Facts) =>
  size !== undefined && parseSize(size) > facts.capacity;

/** A guest sees the size of the top of its disk's chain, so growing what lies under an external snapshot gives it nothing. */
export async function assertGuestsWouldSee(host: Host, volume: VolumeRef, users: Users): Promise<void> {
  const overlays = users.overlays.filter(({ guessed }) => !guessed);
  const records = await Promise.all(overlays.map((one) => one.volume && volumeSlot(host, one.volume).read()));
  // An overlay that is a Volume has a `size` of its own.
  const snapshots = overlays.filter((_, index) => !records[index]);
  const covered = [
    ...users.attachments.filter(({ backs, live, guessed }) => backs && !guessed && (live || !records.some(Boolean))),
    ...(snapshots.length > 0 ? (await allAttachments(host)).filter(namesAnyOf(snapshots)) : []),
  ].filter(({ snapshot }) => snapshot === undefined);
  if (covered.length === 0) return;
  throw new Refusal(
    `Will not grow volume ${volumeId(volume)}: ${titlesOf(covered).join(", ")} uses it under an overlay, such as an external snapshot, and would not see the new size. ` +
      "Merge the snapshot back with `virsh blockcommit --active --pivot`, or keep `size` and grow the overlay.",
  );
}

/** For a volume that nothing uses yet. */
export const growNew = (host: WriteHost, volume: VolumeRef, facts: Facts, inputs: VolumeInputs) =>
  mustGrow(inputs, facts) ? resize(host, volume, facts, inputs, []) : facts;

export async function growInUse(
  host: WriteHost,
  volume: VolumeRef,
  facts: Facts,
  inputs: VolumeInputs,
): Promise<Facts> {
  if (!mustGrow(inputs, facts)) return facts;
  const users = await searchUsers(host, volume);
  await assertGuestsWouldSee(host, volume, users);
  // The search has rescanned the pool, so libvirt may only now believe a header that a guest wrote.
  const rescanned = asDeclared((await readFacts(host, volume)) ?? facts, facts.format);
  const running = users.attachments.filter(({ live, target }) => live && target);
  const guests = running.filter(({ guessed }) => !guessed);
  const grown = await resize(host, volume, rescanned, inputs, guests);
  for (const title of guests.length > 0 ? [] : titlesOf(running)) {
    host.operation.warn(
      `If ${title} reaches volume ${volumeId(volume)} through a link, it sees the new size only after its next start.`,
    );
  }
  return grown;
}

/** A running guest holds a lock on its disk, and has to be told of the new size, so QEMU grows that one. */
async function resize(
  host: WriteHost,
  { pool, name }: VolumeRef,
  facts: Facts,
  { size = 0 }: VolumeInputs,
  guests: Attachment[],
): Promise<Facts> {
  const [ref, bytes] = [{ pool, name }, Math.ceil(parseSize(size) / 512) * 512];
  if (guests.length === 0 || facts.type !== "file") {
    // libvirt would have qemu-img rewrite the header that a guest has put on its raw disk.
    if (facts.posesAs) await extend(host, ref, facts.length, bytes);
    else await whileNotRescanning(host, pool, () => host.call("volumeResize", ref, bytes, 0)).catch(cannotGrow(ref));
  }
  for (const { domain, target = "" } of guests)
    await host.call("domainResizeDisk", domain, target, bytes, RESIZE_IN_BYTES);
  return asDeclared((await readFacts(host, ref)) ?? facts, facts.format);
}

const cannotGrow = (volume: VolumeRef) => (error: unknown) => {
  if (hasCode(error) && /Failed to get .* lock/.test(error.reason)) {
    throw new ProviderError(
      `The volume ${volumeId(volume)} cannot grow, since a guest has it open under another path or on another host. Shut that guest down, or attach the volume by its id.`,
    );
  }
  if (!hasCode(error, CODE.unsupported)) throw error;
  throw new ProviderError(
    `libvirt cannot grow the volume ${volumeId(volume)} in its kind of pool. Grow it on the host, as with lvextend or zfs set volsize, and run \`virsh pool-refresh\` and \`pulumi up --refresh\`.`,
  );
};
