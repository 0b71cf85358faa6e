// Overlays on storage that is not there now, such as a file system that is not mounted. Only their marks show them.

import { posix } from "node:path";
import { parseVolumeId } from "../../client/fields";
import type { Host, Writer } from "../../client/host";
import type { VolumeRef } from "../../client/rpc/procedures";
import { isSameFileSystem } from "./mounts";
import { volumeSlot } from "./notes";
import { loadPool, lookUpPool } from "./pools";
import { changing, fileSystemAt } from "./probe";

export interface Overlay {
  label: string;
  volume?: VolumeRef;
  backingPath?: string;
  /** Its own file, if it can be read. */
  path?: string;
  /** Its base only looks like the volume that was searched for. */
  guessed?: boolean;
}

/** `ids` are marked volumes that no pool lists. Most of those were simply deleted. */
export async function hiddenOverlays(host: Host, caller: Writer, ids: string[]): Promise<Overlay[]> {
  const found: Overlay[] = [];
  const records = await Promise.all(ids.map((id) => volumeSlot(host, parseVolumeId(id)).read()));
  for (const [index, id] of ids.entries()) {
    const { backing, fileSystem, seen } = records[index]?.notes ?? {};
    const pool = backing && seen && (await loadPool(host, await lookUpPool(caller, parseVolumeId(id).pool)));
    if (!pool || posix.dirname(seen.key) !== pool.xml.get("target/path")) continue;
    const size = pool.active
      ? (await caller.call("poolSpace", pool).catch(changing(pool))).size
      : pool.xml.get("@type") === "dir"
        ? await fileSystemAt(caller, posix.dirname(seen.key))
        : undefined;
    if (size !== undefined && (fileSystem === undefined || isSameFileSystem(size, fileSystem))) continue;
    found.push({
      label: `${id} (its pool's storage is not there now)`,
      volume: parseVolumeId(id),
      backingPath: backing,
    });
  }
  return found;
}
