import type { Remover } from "../../../core/resource/contract";
import { Refusal } from "../../../core/runtime/errors";
import { permit } from "../../../core/safety/permit";
import { type Host, onHost } from "../../client/host";
import { CODE, ignore } from "../../client/rpc/errors";
import { allAttachments, titlesOf } from "../storage/attachments";
import { harmless } from "../storage/effects";
import { type FoundPool, loadPool, poolSlot, rescan } from "../storage/pools";
import { eraseRecords } from "../storage/records";
import { usersOf } from "../storage/users";
import type { PoolInputs } from "./inputs";
import { harmful, sample, stopOf } from "./plan";

export async function volumesIn(host: Host, found: FoundPool): Promise<string[]> {
  await rescan(host, found);
  return (await host.call("poolVolumes", found, true, 0)).map(({ name }) => name).sort();
}

/** A guest that names a file by its path does without a folder's pool, but not without one that is mounted for it. */
async function assertUnused(host: Host, found: FoundPool, volumes: string[]): Promise<void> {
  const { name: pool, xml } = found;
  const cutsOff = stopOf(found, xml.get("@type"), []).harm !== "none";
  const folder = `${xml.get("target/path")}/`;
  const attachments = (await allAttachments(host)).filter(
    ({ volume, path }) => volume?.pool === pool || (cutsOff && path?.startsWith(folder)),
  );
  const reached = cutsOff ? await Promise.all(volumes.map((name) => usersOf(host, { pool, name }))) : [];
  const users = [
    ...titlesOf([...attachments, ...reached.flatMap((one) => one.attachments)]),
    ...reached.flatMap(({ overlays }) =>
      overlays.filter((id) => !id.startsWith(`${pool}/`)).map((id) => `overlay ${id}`),
    ),
  ];
  if (users.length === 0) return;
  throw new Refusal(
    `Will not delete pool ${pool}: it is in use by ${users.join(", ")}. Remove what uses it first, or set onDelete: "release" to keep the pool.`,
  );
}

/** Stops the pool, and removes its folder if the stack made it and it is empty. */
export async function stop(host: Host, found: FoundPool, because: string[]): Promise<void> {
  const { operation } = host;
  const type = found.xml.get("@type");
  if (found.active) {
    const leave = await permit(operation, () => stopOf(found, type, because));
    await host.harm(leave, "poolDestroy", found).catch(ignore(CODE.invalidOperation));
  }
  const made = found.record?.notes.madeFolder;
  // For these types libvirt uses rmdir, which fails on a folder that holds anything. For others it would wipe devices.
  if (!made || made !== found.xml.get("target/path") || !["dir", "fs", "netfs"].includes(type ?? "")) return;
  await host.harm(await harmless(operation, "remove", "folder", made), "poolDelete", found, 0).catch(ignore());
}

export const poolRemoval: Remover<PoolInputs, object, FoundPool> = {
  plan: ({ found, because }) => ({
    steps: found.active ? harmful(stopOf(found, found.xml.get("@type"), because)).map((effect) => ({ effect })) : [],
  }),
  planBlind: (uuid, { name = uuid, type }, { because }) => harmful(stopOf({ name, uuid }, type, because)),
  apply: ({ found: first, because }, _, operation) =>
    onHost(operation, async (host, again) => {
      const found = again ? await loadPool(host, first) : first;
      if (found) {
        // A rescan fails, and stops the pool, if its folder is gone.
        const left = found.active ? await volumesIn(host, found).catch(ignore()) : undefined;
        await assertUnused(host, found, left ?? []);
        if (left) await eraseRecords(host, `volume/${found.name}/`, left);
        await stop(host, found, because);
        await host.call("poolUndefine", found).catch(ignore(CODE.noPool));
        if (left?.length) {
          operation.warn(
            `The pool ${found.name} is gone, but what it still held stays in ${whereIs(found)}: ${sample(left)}.`,
          );
        }
      }
      await poolSlot(host, first.name).erase(first.record);
    }),
};

const whereIs = ({ xml }: FoundPool) => (xml.get("@type") === "dir" ? xml.get("target/path") : "its storage");
