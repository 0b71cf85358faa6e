// A pool whose file system is not mounted looks like one whose volumes were deleted. Only the size tells them apart.

import { posix } from "node:path";
import { Refusal } from "../../../core/runtime/errors";
import type { Host, WriteHost } from "../../client/host";
import type { Ref } from "../../client/rpc/procedures";
import { volumeSlot } from "./notes";
import { fileSystemAbove } from "./probe";
import { recordsUnder } from "./records";

export const isSameFileSystem = (size: number, recorded: number) => Math.abs(size - recorded) <= 0.01 * recorded;

/** Refuses if all the pool's marked volumes are missing, and its folder is on another file system than theirs. */
export async function assertMounted(host: Host, pool: Ref, folder: () => Promise<string>): Promise<void> {
  const [present, marked, { size }] = await host.batched(`contents of ${pool.name}`, (caller) =>
    Promise.all([
      caller.call("poolVolumes", pool, true, 0),
      recordsUnder(caller, `volume/${pool.name}/`),
      caller.call("poolSpace", pool),
    ]),
  );
  if (marked.size === 0 || present.some(({ name }) => marked.has(name))) return;
  if (size === 0) throw noStorage(pool);
  await assertSameFileSystem(host, pool, await folder(), [...marked.keys()], async () => size);
}

/** libvirt runs a ZFS pool that is not imported as an empty one. */
export const noStorage = ({ name }: Ref) =>
  new Refusal(
    `The pool ${name} has a size of 0, so its storage is not there. For ZFS, check \`zpool list\` on the host.`,
  );

/** The same for a folder that does not exist. */
export async function assertFolderWasRemoved(host: WriteHost, pool: Ref, folder: string): Promise<void> {
  const marked = await recordsUnder(host, `volume/${pool.name}/`);
  await assertSameFileSystem(host, pool, folder, [...marked.keys()], () =>
    host.batchedWrite(`above ${folder}`, (caller) => fileSystemAbove(caller, folder)),
  );
}

async function assertSameFileSystem(
  host: Host,
  pool: Ref,
  folder: string,
  names: string[],
  sizeNow: () => Promise<number>,
): Promise<void> {
  const records = await Promise.all(names.map((name) => volumeSlot(host, { pool: pool.name, name }).read()));
  const missing = records.flatMap((record) => {
    const { seen, fileSystem } = record?.notes ?? {};
    return record && seen && fileSystem && posix.dirname(seen.key) === folder
      ? [{ secret: record.secret, name: posix.basename(seen.key), fileSystem }]
      : [];
  });
  if (missing.length === 0) return;
  const size = await sizeNow();
  if (missing.some(({ fileSystem }) => isSameFileSystem(size, fileSystem))) return;
  throw new Refusal(
    `The pool ${pool.name} lacks its volumes (${missing.map(({ name }) => name).join(", ")}), and ${folder} is not on the file system that they were made on. ` +
      "Mount that file system. If they are truly gone, remove their marks: " +
      `virsh '${missing.map(({ secret }) => `secret-undefine ${secret}`).join("; ")}'`,
  );
}
