// The life of a volume, whether it is a disk or a cloud-init seed.

import type { Identity } from "../../../core/resource/contract";
import type { Mark } from "../../../core/resource/mark";
import { Refusal } from "../../../core/runtime/errors";
import type { Operation } from "../../../core/runtime/operation";
import { parseVolumeId, volumeId } from "../../client/fields";
import { type Host, onHost } from "../../client/host";
import { CODE, ignore } from "../../client/rpc/errors";
import type { VolumeRef } from "../../client/rpc/procedures";
import { assertUnused } from "./users";
import {
  type Facts,
  findVolume,
  fingerprint,
  isAbout,
  nameVolume,
  readFacts,
  type StoredVolume,
  volumeAt,
  volumeSlot,
} from "./volumes";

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

export async function assertNotMoved(host: Host, found: StoredVolume, inputs: VolumeRef): Promise<void> {
  const wanted = volumeId(await nameVolume(host, inputs));
  if (wanted === volumeId(found)) return;
  throw new Refusal(
    `The volume ${volumeId(found)} cannot become ${wanted}: libvirt neither renames nor moves volumes. ` +
      "Keep its `pool` and `name`, or declare a new resource.",
  );
}

export function markVolume(found: StoredVolume, mark: Mark | undefined, operation: Operation): Promise<void> {
  return onHost(operation, async (host) => {
    const slot = volumeSlot(host, found);
    if (!mark) return slot.erase(found.record);
    if (found.record) return void (await slot.write(mark, found.record.notes, found.record.secret));
    const other = await slot.read();
    if (other && found.facts && !isAbout(other.notes, found.facts)) await slot.erase(other);
    await slot.write(mark, { seen: found.facts && fingerprint(found.facts) });
  });
}

export function removeVolume(found: StoredVolume, operation: Operation): Promise<void> {
  return onHost(operation, async (host, again) => {
    const facts = again ? await readFacts(host, found) : found.facts;
    if (facts) {
      const remedy = 'Remove what uses it first, or set onDelete: "release" to keep the volume.';
      await assertUnused(host, found, facts.path, { verb: "delete", remedy });
      await deleteData(host, found);
    }
    await volumeSlot(host, found).erase(found.record);
  });
}

export const deleteData = (host: Host, volume: VolumeRef) =>
  host.call("volumeDelete", volume, 0).catch(ignore(CODE.noVolume));
