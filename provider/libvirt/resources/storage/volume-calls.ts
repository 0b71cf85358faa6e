// The calls that can erase a volume's data.
import type { Effect } from "../../../core/resource/effect";
import { digestOf } from "../../client/extra-xml";
import { volumeId } from "../../client/fields";
import type { Host, WriteHost } from "../../client/host";
import { CODE, ignore } from "../../client/rpc/errors";
import type { VolumeRef } from "../../client/rpc/procedures";
import { erasure } from "./effects";
import { readFacts } from "./facts";
import { volumeSlot } from "./notes";

const STAGED = "pulumi-baremetal-next-";

/** Where a rebuild makes the new volume, while the old one is still there. */
export const stagedFor = ({ pool, name }: VolumeRef) => ({ pool, name: STAGED + digestOf(name) });

export const isStaged = ({ name }: VolumeRef) => name.startsWith(STAGED);

/** What overwriting a volume from `offset` on loses: nothing past its end, or while it is still being made. */
export async function assessOverwrite(host: Host, volume: VolumeRef, offset = 0): Promise<Effect | undefined> {
  if (isStaged(volume)) return undefined;
  if (offset > 0 && offset >= ((await readFacts(host, volume))?.length ?? 0)) return undefined;
  const record = await volumeSlot(host, volume).read();
  return record?.notes.unfinished ? undefined : erasure("rebuild", volumeId(volume), []);
}

export const deleteVolume = (host: WriteHost, { pool, name }: VolumeRef, assess: () => Promise<Effect | undefined>) =>
  host.harm({ name: "volumeDelete", args: [{ pool, name }, 0], assess }).catch(ignore(CODE.noVolume));

/** Deletes a volume that is still being made. The gate refuses this for any other. */
export const discardVolume = (host: WriteHost, volume: VolumeRef) =>
  deleteVolume(host, volume, () => assessOverwrite(host, volume));
