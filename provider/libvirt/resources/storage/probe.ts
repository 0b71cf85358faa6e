// libvirt describes only the files of a running pool. To look into any other folder, a transient pool is put on it.
import { posix } from "node:path";
import { Transient } from "../../../core/runtime/errors";
import { digestOf } from "../../client/extra-xml";
import type { Writer } from "../../client/host";
import { CODE, hasCode, ignore } from "../../client/rpc/errors";
import type { Ref } from "../../client/rpc/procedures";
import { Xml } from "../../client/xml";
import { poolStop } from "./pool-calls";

const PREFIX = "pulumi-baremetal-probe-";

export const isProbe = ({ name }: Ref) => name.startsWith(PREFIX);

export const isMissingFolder = (error: unknown) =>
  hasCode(error, CODE.systemError) && /No such file or directory|Not a directory/.test(error.reason);

/** For a call on a pool that somebody else may stop or undefine meanwhile. The search then starts again. */
export const changing =
  ({ name }: Ref) =>
  (error: unknown): never => {
    throw hasCode(error, CODE.noPool, CODE.invalidOperation) ? new Transient(`The pool ${name} is changing.`) : error;
  };

/** `undefined` if there is no such folder. Nothing in the folder changes. */
export async function probe<T>(
  caller: Writer,
  folder: string,
  look: (pool: Ref) => Promise<T>,
): Promise<T | undefined> {
  const name = PREFIX + digestOf(folder);
  // The dot keeps libvirt from refusing a folder that a stopped pool has too.
  const xml = Xml.of("pool", { type: "dir" }).put("name", name).put("target/path", `${folder}/.`);
  const pool = await caller.call("poolCreate", String(xml), 0).catch(async (error) => {
    if (isMissingFolder(error)) return undefined;
    if (!hasCode(error) || error.code === CODE.systemError) throw error;
    // A transient pool of this name was left by a killed run, or is used by another run, which will create it again.
    const other = await caller.call("poolByName", name).catch(ignore(CODE.noPool));
    if (other) await endProbe(caller, other);
    throw other || /already/.test(error.reason)
      ? new Transient(`Another run is listing the files of ${folder}.`)
      : error;
  });
  if (!pool) return undefined;
  try {
    return await look(pool).catch(changing(pool));
  } finally {
    await endProbe(caller, pool);
  }
}

export async function endProbe(caller: Writer, pool: Ref): Promise<void> {
  await caller.harm(poolStop(caller, pool)).catch(ignore(CODE.noPool, CODE.invalidOperation));
}

/** The size of the folder's file system, or `undefined` if there is no such folder. */
export const fileSystemAt = async (caller: Writer, folder: string) =>
  (await probe(caller, folder, (pool) => caller.call("poolSpace", pool)))?.size;

/** The size of the file system that the folder would be on, if it were made. */
export async function fileSystemAbove(caller: Writer, folder: string): Promise<number> {
  const parent = posix.dirname(folder);
  return (await fileSystemAt(caller, parent)) ?? (parent === folder ? 0 : fileSystemAbove(caller, parent));
}
