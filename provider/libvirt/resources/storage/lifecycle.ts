// The life of a volume, whether it is a disk or a cloud-init seed.

import type { Identity, Remover } from "../../../core/resource/contract";
import type { Effect } from "../../../core/resource/effect";
import type { Mark } from "../../../core/resource/mark";
import { LookAgain, Refusal } from "../../../core/runtime/errors";
import type { Operation } from "../../../core/runtime/operation";
import { type Permit, permit } from "../../../core/safety/permit";
import { parseVolumeId, volumeId } from "../../client/fields";
import { type Host, onHost } from "../../client/host";
import type { VolumeRef } from "../../client/rpc/procedures";
import { erasure } from "./effects";
import type { Facts } from "./facts";
import { isAbout, likeness, volumeSlot } from "./notes";
import { placeOf } from "./place";
import { discardStaged } from "./staging";
import { assertUnused } from "./users";
import { findVolume, getVolume, type StoredVolume, volumeAt } from "./volumes";
import { deleteData } from "./write";

export type ReadyVolume = StoredVolume & { facts: Facts };

export const isReady = <T extends StoredVolume>(found: T | undefined): found is T & ReadyVolume =>
  found?.facts !== undefined && !found.record?.notes.unfinished;

export function identifyVolume(found: StoredVolume): Identity {
  return { id: volumeId(found), label: volumeId(found), mark: found.record?.mark };
}

export const volumeNames = ({ pool, name }: Partial<VolumeRef>) => (pool && name ? [`volume ${pool}/${name}`] : []);

export async function lookUpVolume(host: Host, reference: string): Promise<StoredVolume | undefined> {
  const volume = reference.startsWith("/") ? await volumeAt(host, reference) : parseVolumeId(reference);
  return volume && findVolume(host, volume);
}

export function assertNotMoved(found: StoredVolume, wanted: VolumeRef): void {
  if (volumeId(wanted) === volumeId(found)) return;
  throw new Refusal(
    `The volume ${volumeId(found)} cannot become ${volumeId(wanted)}: libvirt neither renames nor moves volumes. ` +
      "Keep its `pool` and `name`, or declare a new resource.",
  );
}

/**
 * A record's secret is new for each volume that is created, and its generation for each rebuild.
 * An imported volume's first record will have the claim as its secret. Nothing here moves when a guest writes.
 */
export function fingerprintOf({ record }: StoredVolume, mark: Mark): string {
  return `${record?.secret ?? mark.claim} ${record?.notes.generation ?? 0}`;
}

/** Asks the gate, on a fresh read of the volume and of all that may use it. */
export function permitToErase(
  host: Host,
  { pool, name, record }: StoredVolume,
  verb: "delete" | "rebuild",
  effectOn: (fresh: StoredVolume) => Effect,
): Promise<Permit> {
  return permit(host.operation, async () => {
    await assertUnused(host, { pool, name }, verb);
    const fresh = await getVolume(host, { pool, name });
    if (!fresh || fresh.record?.mark?.claim !== record?.mark?.claim) {
      throw new LookAgain(`The volume ${pool}/${name} was deleted or changed hands meanwhile.`);
    }
    return effectOn(fresh);
  });
}

export function markVolume(found: StoredVolume, mark: Mark | undefined, operation: Operation): Promise<void> {
  return onHost(operation, async (host) => {
    const { facts, record } = found;
    const slot = volumeSlot(host, found);
    if (!mark) {
      if (record?.notes.rebuilding) await discardStaged(host, found);
      return slot.erase(record);
    }
    if (record) return void (await slot.write(mark, record.notes, record.secret));
    const [other, place] = await Promise.all([slot.read(), placeOf(host, found)]);
    if (other && facts && !isAbout(other.notes, facts)) await slot.erase(other);
    await slot.write(mark, {
      seen: facts && likeness(facts),
      backing: facts?.backingPath,
      fileSystem: place.fileSystem,
    });
  });
}

const deletion = (found: StoredVolume, { mark, because }: { mark: Mark; because: string[] }) =>
  erasure("delete", volumeId(found), because, { fingerprint: fingerprintOf(found, mark) });

export const volumeRemoval: Remover<object, object, StoredVolume> = {
  get: (id, operation) => onHost(operation, (host) => getVolume(host, parseVolumeId(id))),
  plan: (removal) => {
    const { found } = removal;
    return { steps: [{ effect: found.facts || found.hidden ? deletion(found, removal) : undefined }] };
  },
  planBlind: (id, _, { because }) => [erasure("delete", id, because)],
  apply: (removal, _, operation) =>
    onHost(operation, async (host, again) => {
      const { pool, name, record } = removal.found;
      const found = again ? await getVolume(host, { pool, name }) : removal.found;
      if (record?.notes.rebuilding) await discardStaged(host, { pool, name });
      if (found?.facts) {
        const leave = await permitToErase(host, removal.found, "delete", (fresh) => deletion(fresh, removal));
        await deleteData(host, leave, found);
      }
      await volumeSlot(host, { pool, name }).erase(record);
    }),
};
