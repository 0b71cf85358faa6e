// The calls on a pool that can cut something off or erase it.
import type { Effect } from "../../../core/resource/effect";
import type { Caller, HarmfulCall } from "../../client/host";
import { CODE, ignore } from "../../client/rpc/errors";
import type { Ref } from "../../client/rpc/procedures";
import { Xml } from "../../client/xml";

/** For these types, building only makes the folder, and deleting is an rmdir. For others both would wipe devices. */
export const FOLDER_TYPES = ["dir", "fs", "netfs"];

/** Stopping a folder's pool changes nothing on the host. Any other may be unmounted, deactivated or logged out of. */
export function stopOf({ name, uuid }: Ref, type: string | undefined, because: string[]): Effect | undefined {
  if ((type ?? "dir") === "dir") return undefined;
  const object = { noun: "pool", name, id: uuid };
  return { harm: "interrupt", action: "stop", object, because, fingerprint: uuid };
}

const definitionOf = (caller: Caller, pool: Ref) =>
  caller.call("poolXml", pool, 0).then((text) => Xml.parse(text), ignore(CODE.noPool));

export const poolStop = (caller: Caller, pool: Ref): HarmfulCall<"poolDestroy"> => ({
  name: "poolDestroy",
  args: [pool],
  async assess() {
    const xml = await definitionOf(caller, pool);
    // libvirt runs a ZFS pool that is not imported as one of size 0, which nothing can be using.
    if (!xml || (xml.get("@type") === "zfs" && xml.number("capacity") === 0)) return undefined;
    return stopOf(pool, xml.get("@type"), []);
  },
});

export const folderRemoval = (caller: Caller, pool: Ref): HarmfulCall<"poolDelete"> => ({
  name: "poolDelete",
  args: [pool, 0],
  async assess() {
    if (FOLDER_TYPES.includes((await definitionOf(caller, pool))?.get("@type") ?? "dir")) return undefined;
    const object = { noun: "pool", name: pool.name, id: pool.uuid };
    return { harm: "erase", action: "delete", object, because: [], erases: "all its storage" };
  },
});
