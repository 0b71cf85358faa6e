import type { Removal, Remover, Step } from "../../../core/resource/contract";
import { ConflictError, messageOf, Refusal } from "../../../core/runtime/errors";
import { volumeId } from "../../client/fields";
import { changeHost, type Host, onHost, type WriteHost } from "../../client/host";
import { CODE, hasCode, ignore } from "../../client/rpc/errors";
import { Xml } from "../../client/xml";
import {
  ABANDONED,
  abandonedGuests,
  DOMAIN,
  isGoing,
  type RemovalRun,
  removeGoing,
  uuidsOf,
  VOLUME,
} from "../dependants";
import { type DomainRemovalStep, removeDomains } from "../domain/remove";
import { allAttachments, titlesOf } from "../storage/attachments";
import { readFacts } from "../storage/facts";
import { filesNamedBy, type NamedFile } from "../storage/named-files";
import { volumeSlot } from "../storage/notes";
import { FOLDER_TYPES, folderRemoval, poolStop, stopOf } from "../storage/pool-calls";
import { type FoundPool, loadPool, poolSlot, rescan } from "../storage/pools";
import { probe } from "../storage/probe";
import { eraseRecords, recordsUnder } from "../storage/records";
import { deleteStored, isAbandoned, stepsToDelete } from "../storage/remove";
import { searchUsers } from "../storage/users";
import { getVolume, type StoredVolume } from "../storage/volumes";
import type { PoolInputs } from "./inputs";
import { sample } from "./plan";

interface Doomed extends FoundPool {
  /** It has been undefined, and only its record is left. */
  gone?: boolean;
}

type PoolRemovalStep =
  | DomainRemovalStep
  /** "empty" removes those of its volumes, and of their users, that this run removes anyway. */
  | (Step & { do: "empty" | "stop" | "undefine" | "unmark" })
  | (Step & { do: "discard"; volume: StoredVolume });

export const poolWithUuid = async (host: Host, uuid: string) =>
  loadPool(host, await host.call("poolByUuid", uuid).catch(ignore(CODE.noPool)));

/** The volumes that it listed at its last rescan, and that are still there. */
export async function listedIn(host: Host, found: FoundPool): Promise<string[]> {
  const listed = await host.call("poolVolumes", found, true, 0);
  const facts = await Promise.all(listed.map((volume) => readFacts(host, volume)));
  return listed.flatMap(({ name }, index) => (facts[index] ? [name] : [])).sort();
}

export async function volumesIn(host: WriteHost, found: FoundPool): Promise<string[]> {
  await rescan(host, found);
  return (await host.call("poolVolumes", found, true, 0)).map(({ name }) => name).sort();
}

const cutsOff = (found: FoundPool) => stopOf(found, found.xml.get("@type"), []) !== undefined;

/** A guest that names a file by its path does without a folder's pool, but not without one that is mounted for it. */
const needs =
  (found: FoundPool) =>
  ({ volume, path }: NamedFile) =>
    volume?.pool === found.name || (cutsOff(found) && path?.startsWith(`${found.xml.get("target/path")}/`));

async function usersOf(host: WriteHost, found: FoundPool, volumes: string[]) {
  const pool = found.name;
  const reached = cutsOff(found) ? await Promise.all(volumes.map((name) => searchUsers(host, { pool, name }))) : [];
  return {
    attachments: [...(await allAttachments(host)).filter(needs(found)), ...reached.flatMap((one) => one.attachments)],
    overlays: reached.flatMap((one) => one.overlays).filter(({ label }) => !label.startsWith(`${pool}/`)),
  };
}

/** Removes what this run removes anyway, and refuses if anything else needs the pool. Returns the volumes that stay. */
async function empty(host: WriteHost, found: FoundPool, run: RemovalRun): Promise<string[] | undefined> {
  // A rescan fails, and stops the pool, if its folder is gone.
  const left = found.active ? await volumesIn(host, found).catch(ignore()) : undefined;
  const names = left ?? (await namesInStopped(host, found));
  const ids = names.map((name) => volumeId({ pool: found.name, name }));
  const again = new ConflictError(`The volumes of pool ${found.name} had to be removed first.`);
  // After the pool, a volume's delete would find nothing and leave its file.
  if (await removeGoing(host, run, VOLUME, ids)) throw again;

  const { attachments, overlays } = await usersOf(host, found, left ?? []);
  if (await removeGoing(host, run, DOMAIN, uuidsOf(attachments))) throw again;
  if (
    await removeGoing(
      host,
      run,
      VOLUME,
      overlays.flatMap(({ volume }) => (volume ? volumeId(volume) : [])),
    )
  )
    throw again;
  // This run may have deleted a user of the pool since the search, so search again before refusing.
  const still = attachments.length + overlays.length > 0 && (await usersOf(host, found, left ?? []));
  const users = still ? [...titlesOf(still.attachments), ...still.overlays.map(({ label }) => `overlay ${label}`)] : [];
  if (users.length > 0) {
    throw new Refusal(
      `Will not delete pool ${found.name}: it is in use by ${[...new Set(users)].join(", ")}. Remove what uses it first, or set onDelete: "release" to keep the pool.`,
    );
  }
  await assertNoOrphans(host, found, run, names);
  return left?.length ? listedIn(host, found) : left;
}

/** The volumes of a stopped pool, as far as their marks and its folder tell. */
async function namesInStopped(host: WriteHost, { name, xml }: FoundPool): Promise<string[]> {
  const marked = [...(await recordsUnder(host, `volume/${name}/`)).keys()];
  const folder = xml.get("@type") === "dir" ? xml.get("target/path") : undefined;
  const files =
    folder && (await probe(host, folder, (pool) => host.call("poolVolumes", pool, true, 0)).catch(ignore()));
  return [...marked, ...(files || []).map((file) => file.name)];
}

/** Stops the pool, and removes its folder if the stack made it and it is empty. */
export async function stop(host: WriteHost, found: FoundPool): Promise<void> {
  if (found.active) await host.harm(poolStop(host, found)).catch(ignore(CODE.invalidOperation));
  const made = found.record?.notes.madeFolder;
  if (!made || made !== found.xml.get("target/path") || !FOLDER_TYPES.includes(found.xml.get("@type") ?? "")) return;
  await host.harm(folderRemoval(host, found)).catch(ignore());
}

/** The steps that remove what killed runs of this stack left in the pool, or on it. */
async function abandonedIn(host: Host, removal: Removal<PoolInputs, Doomed>): Promise<PoolRemovalStep[]> {
  const { found, wholeDestroy } = removal;
  if (!wholeDestroy || found.gone) return [];
  const guests = await abandonedGuests(host, removal, (definition) => filesNamedBy(definition).some(needs(found)));
  const discards = [...(await recordsUnder(host, `volume/${found.name}/`)).keys()].map(async (name) => {
    const ref = { pool: found.name, name };
    if (!isAbandoned({ ...ref, record: await volumeSlot(host, ref).read() }, removal)) return [];
    const volume = (await isGoing(removal, VOLUME, volumeId(ref))) ? undefined : await getVolume(host, ref);
    if (!volume || !isAbandoned(volume, removal)) return [];
    const effect = stepsToDelete(volume, removal).find((step) => step.effect)?.effect;
    return [{ do: "discard" as const, volume, effect: effect && { ...effect, purpose: ABANDONED } }];
  });
  return [...guests, ...(await Promise.all(discards)).flat()];
}

/** Once the pool is undefined, libvirt can no longer reach a volume that a killed run finished and never recorded. */
async function assertNoOrphans(host: Host, { name: pool }: FoundPool, run: RemovalRun, names: string[]): Promise<void> {
  const orphans = names.map(async (name) => {
    const mark = (await volumeSlot(host, { pool, name }).read())?.mark;
    const verdicts = mark ? VOLUME.map((token) => run.mayBeOrphan(token, volumeId({ pool, name }), mark)) : [];
    return (await Promise.all(verdicts)).includes(true) ? [name] : [];
  });
  const left = (await Promise.all(orphans)).flat();
  if (left.length === 0) return;
  throw new Refusal(
    `Will not delete pool ${pool}: a killed run left ${sample(left)} in it, which Pulumi's state lacks. Run \`pulumi-baremetal apply --destroy\` to finish the destroy.`,
  );
}

async function remove(host: WriteHost, removal: Removal<PoolInputs, Doomed>, steps: PoolRemovalStep[], again: boolean) {
  const { name, record, uuid } = removal.found;
  // Deleting a volume starts its pool.
  const stale = again || steps.some((step) => step.do === "discard");
  let left: string[] | undefined;
  await removeDomains(host, steps, again);
  for (const step of steps) {
    const volume = step.do === "discard" && (await getVolume(host, step.volume));
    if (!volume || !isAbandoned(volume, removal)) continue;
    await deleteStored(host, volume, stepsToDelete(volume, removal), removal).catch((error) => {
      // libvirt cannot delete a partition such as nvme0n1p2, whose number it misreads, so no rerun would get further.
      if (!hasCode(error) || removal.found.xml.get("@type") !== "disk") throw error;
      host.operation.warn(
        `The unfinished volume ${volumeId(volume)} stays; remove its partition by hand. ${messageOf(error)}`,
      );
    });
  }
  let found = stale ? await poolWithUuid(host, uuid) : removal.found;
  for (const step of steps) {
    if (step.do === "unmark") await poolSlot(host, name).erase(record);
    if (!found || "guest" in step) continue;
    if (step.do === "empty") {
      left = await empty(host, found, removal);
      if (left) await eraseRecords(host, `volume/${name}/`, left);
      // Another delete of this run may have started it meanwhile.
      if (!found.active) found = await poolWithUuid(host, uuid);
    } else if (step.do === "stop") await stop(host, found);
    else if (step.do === "undefine") await host.call("poolUndefine", found).catch(ignore(CODE.noPool));
  }
  if (!found || !left?.length) return;
  host.operation.warn(`The pool ${name} is gone, but what it still held stays in ${whereIs(found)}: ${sample(left)}.`);
}

export const poolRemoval: Remover<PoolInputs, object, Doomed, PoolRemovalStep[], PoolRemovalStep> = {
  get: (uuid, operation, { name }) =>
    onHost(operation, async (host) => {
      const found = await poolWithUuid(host, uuid);
      const record = found || !name ? undefined : await poolSlot(host, name).read();
      if (!name || record?.notes.uuid !== uuid) return found;
      return { name, uuid, record, gone: true, xml: Xml.of("pool"), active: false, autostart: false };
    }),
  observe: (removal, operation) => onHost(operation, (host) => abandonedIn(host, removal)),
  plan({ found, because }, abandoned) {
    if (found.gone) return { steps: [{ do: "unmark" }] };
    const effect = found.active ? stopOf(found, found.xml.get("@type"), because) : undefined;
    const stopping = { do: "stop", effect: effect && { ...effect, keeps: "its storage, with every volume" } } as const;
    return { steps: [...abandoned, { do: "empty" }, stopping, { do: "undefine" }, { do: "unmark" }] };
  },
  worstCase: (uuid, { name = uuid, type }, { because }) =>
    [stopOf({ name, uuid }, type, because)].filter((effect) => effect !== undefined),
  apply: (removal, steps, operation) => changeHost(operation, (host, again) => remove(host, removal, steps, again)),
};

const whereIs = ({ xml }: FoundPool) => (xml.get("@type") === "dir" ? xml.get("target/path") : "its storage");
