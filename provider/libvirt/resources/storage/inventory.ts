// Every file on the host that a domain or an overlay may reach, as libvirt describes it.

import { posix } from "node:path";
import { volumeId } from "../../client/fields";
import type { Caller, Host, WriteHost, Writer } from "../../client/host";
import { CODE, hasCode, ignore } from "../../client/rpc/errors";
import type { Ref, VolumeRef } from "../../client/rpc/procedures";
import { Xml } from "../../client/xml";
import { type Facts, parseFacts, readFacts } from "./facts";
import { hiddenOverlays, type Overlay } from "./hidden-overlays";
import { isSameFileSystem } from "./mounts";
import { FOLDER_TYPES } from "./pool-calls";
import { rescan } from "./pools";
import { changing, endProbe, fileSystemAt, isProbe, probe } from "./probe";
import { recordsUnder } from "./records";

const LIST = { stopped: 1, running: 2, folders: 64 };
/** Devices, sockets and packaged files. Merely opening some devices has an effect. */
const NOT_IMAGES = /^\/(dev|proc|sys|run|var\/run|usr|var\/log|var\/lib\/libvirt\/(qemu|swtpm))(\/|$)(?!media\/|shm\/)/;

export interface HostFile extends Facts {
  /** How messages name it. */
  label: string;
  volume?: VolumeRef;
}

export interface Inventory {
  files: HostFile[];
  hidden: Overlay[];
  /** What could not be read, and why. */
  blindSpots: string[];
}

async function filesOf(caller: Caller, pool: Ref): Promise<HostFile[]> {
  try {
    const volumes = await caller.call("poolVolumes", pool, true, 0);
    const files = volumes.map(async ({ pool, name }) => {
      const text = await caller.call("volumeXml", { pool, name }, 0).catch(ignore(CODE.noVolume));
      return text ? [{ ...parseFacts(text), volume: { pool, name }, label: volumeId({ pool, name }) }] : [];
    });
    return (await Promise.all(files)).flat();
  } catch (error) {
    return changing(pool)(error);
  }
}

/** Adds files to the inventory, or the reason why they could not be read. */
const adderTo = (inventory: Inventory) => (what: string, files: Promise<HostFile[] | undefined>) =>
  files.then(
    (found = []) => void inventory.files.push(...found),
    (error) => {
      if (!hasCode(error)) throw error;
      inventory.blindSpots.push(`${what} cannot be read (${error.reason})`);
    },
  );

/** What the running pools listed at their last rescan. It may lack a file that `takeInventory` finds. */
export function listedFiles(host: Host): Promise<Inventory> {
  return host.batched("listed files", async (caller) => {
    const inventory: Inventory = { files: [], hidden: [], blindSpots: [] };
    const pools = (await caller.call("poolList", true, LIST.running)).filter((pool) => !isProbe(pool));
    await Promise.all(pools.map((pool) => adderTo(inventory)(`the pool ${pool.name}`, filesOf(caller, pool))));
    return inventory;
  });
}

/** A rescan would stop a pool whose folder is away, or empty its list, and the next search would take it for empty. */
async function isAway(caller: Writer, pool: Ref, folder: string): Promise<boolean> {
  const listed = await caller.call("poolVolumes", pool, true, 0);
  for (const volume of listed) if (await readFacts(caller, volume).catch(ignore())) return false;
  const [size, before] = await Promise.all([fileSystemAt(caller, folder), caller.call("poolSpace", pool)]);
  if (size !== undefined) return listed.length > 0 && !isSameFileSystem(size, before.size);
  // This throws if the pool was stopped meanwhile, as one is before its folder is deleted.
  await caller.call("poolVolumes", pool, true, 0);
  return true;
}

/** Rescans the running pools, and reads the folders of stopped ones, of `named` and of every base that turns up. */
export function takeInventory(host: WriteHost, named: string[]): Promise<Inventory> {
  const folders = new Set(named.filter((path) => path.startsWith("/")).map(posix.dirname));
  return host.batchedWrite(`inventory ${[...folders].sort()}`, async (caller) => {
    const inventory: Inventory = { files: [], hidden: [], blindSpots: [] };
    const add = adderTo(inventory);
    async function folderOf(pool: Ref) {
      const xml = await caller.call("poolXml", pool, 0).then(Xml.parse, ignore(CODE.noPool));
      return FOLDER_TYPES.includes(xml?.get("@type") ?? "") ? xml?.get("target/path") : undefined;
    }
    const away = (pool: Ref | undefined, folder: string) =>
      void inventory.blindSpots.push(`the folder ${folder} of pool ${pool?.name} is missing or not mounted`);

    const [running, stopped, marked] = await Promise.all([
      caller.call("poolList", true, LIST.running),
      caller.call("poolList", true, LIST.stopped | LIST.folders),
      recordsUnder(caller, "volume/"),
    ]);
    const pools = running.filter((pool) => !isProbe(pool));
    const [covered, closed] = await Promise.all([Promise.all(pools.map(folderOf)), Promise.all(stopped.map(folderOf))]);
    // An overlay made with qemu-img shows only after a rescan. For a pool that has just been stopped, `filesOf` throws.
    const stoppedMeanwhile = ignore(CODE.noPool, CODE.invalidOperation);
    async function read(pool: Ref, folder: string | undefined) {
      if (folder && (await isAway(caller, pool, folder).catch(stoppedMeanwhile))) return away(pool, folder);
      await rescan(host, pool).catch(stoppedMeanwhile);
      return filesOf(caller, pool);
    }
    await Promise.all(pools.map((pool, index) => add(`the pool ${pool.name}`, read(pool, covered[index]))));
    const listed = new Set(inventory.files.map(({ label }) => label));
    inventory.hidden = await hiddenOverlays(
      host,
      caller,
      [...marked.keys()].filter((id) => !listed.has(id)),
    );
    for (const leftover of running.filter(isProbe)) await endProbe(caller, leftover);
    const seen = new Set(covered);
    const bases = () =>
      inventory.files.flatMap(({ backingPath: path }) => (path?.[0] === "/" ? posix.dirname(path) : []));
    for (
      let next = [...folders, ...closed, ...bases()];
      next.length > 0;
      next = bases().filter((one) => !seen.has(one))
    ) {
      for (const folder of next) {
        if (folder === undefined || seen.has(folder)) continue;
        seen.add(folder);
        if (NOT_IMAGES.test(`${posix.normalize(folder)}/`)) continue;
        const under = ({ volume, ...file }: HostFile) => {
          const path = `${folder}/${volume?.name}`;
          return { ...file, path, label: path };
        };
        const look = async (pool: Ref) => (await filesOf(caller, pool)).map(under);
        // A domain's disk in a stopped pool whose folder is away may be an overlay.
        const holdsDisks = closed.includes(folder) && folders.has(folder);
        const missing = () => (holdsDisks ? away(stopped[closed.indexOf(folder)], folder) : undefined);
        await add(
          `the folder ${folder}`,
          probe(caller, folder, look).then((files) => files ?? missing()),
        );
      }
    }
    return inventory;
  });
}
