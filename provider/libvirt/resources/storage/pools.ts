import { z } from "zod";
import { isUuid } from "../../client/fields";
import { appliedFragment } from "../../client/fragment/applied";
import type { Caller, Host, WriteHost } from "../../client/host";
import { CODE, hasCode, ignore } from "../../client/rpc/errors";
import type { Ref } from "../../client/rpc/procedures";
import { Xml } from "../../client/xml";
import { assertFolderWasRemoved } from "./mounts";
import { FOLDER_TYPES } from "./pool-calls";
import { isMissingFolder } from "./probe";
import { RecordSlot, type StoredRecord } from "./records";

const INACTIVE_XML = 1;
const RUNNING = 2;

const poolNotes = z.object({
  /** A later pool of the same name has another, so this record says nothing about that one. */
  uuid: z.string().optional(),
  /** The run that made the pool has not finished with it. */
  creating: z.boolean().optional(),
  /** The folder that the stack made, and may therefore remove. */
  madeFolder: z.string().optional(),
  /** The folder that was found empty before the pool was stopped to be moved. */
  leaving: z.string().optional(),
  /** The `extraXml` that has been merged. */
  fragment: appliedFragment.optional(),
});

export type PoolNotes = z.output<typeof poolNotes>;

export interface FoundPool extends Ref {
  xml: Xml;
  active: boolean;
  autostart: boolean;
  record?: StoredRecord<PoolNotes>;
}

export const poolSlot = <H extends Host>(host: H, name: string) => new RecordSlot(host, `pool/${name}`, poolNotes);

/** By name, or else by UUID. */
export async function lookUpPool(host: Caller, reference: string): Promise<Ref | undefined> {
  const named = await host.call("poolByName", reference).catch(ignore(CODE.noPool));
  return named ?? (isUuid(reference) ? host.call("poolByUuid", reference).catch(ignore(CODE.noPool)) : undefined);
}

export async function loadPool(host: Host, pool: Ref | undefined): Promise<FoundPool | undefined> {
  if (!pool) return undefined;
  try {
    const [xml, state, autostart, record] = await Promise.all([
      host.call("poolXml", pool, INACTIVE_XML),
      host.call("poolState", pool),
      host.call("poolAutostart", pool),
      poolSlot(host, pool.name).read(),
    ]);
    return {
      name: pool.name,
      uuid: pool.uuid,
      xml: Xml.parse(xml),
      active: state >= RUNNING,
      autostart,
      record: record?.notes.uuid === pool.uuid ? record : undefined,
    };
  } catch (error) {
    return ignore(CODE.noPool)(error);
  }
}

/** Makes libvirt read the pool's folder again. It refuses to while a volume is being built, so the two take turns. */
export function rescan(host: WriteHost, pool: Ref): Promise<void> {
  return host.batchedWrite(`pool ${pool.name}`, (caller) => caller.call("poolRefresh", pool, 0));
}

export function whileNotRescanning<T>(host: Host, pool: string, work: () => Promise<T>): Promise<T> {
  return host.inTurn("together", `pool ${pool}`, work);
}

/** Starting comes before building, since its failure is the only way to learn that the folder is ours to make. */
export function startPool(host: WriteHost, pool: FoundPool): Promise<void> {
  // Somebody else may have just started it.
  const start = () => host.call("poolStart", pool, 0).catch(ignore(CODE.invalidOperation));
  return host.inTurn("alone", `pool ${pool.name}`, async () => {
    try {
      await start();
    } catch (error) {
      const { record, xml } = pool;
      if (!hasCode(error) || !record?.mark || !FOLDER_TYPES.includes(xml.get("@type") ?? "")) throw error;
      if (isMissingFolder(error)) await assertFolderWasRemoved(host, pool, xml.get("target/path") ?? "");
      const notes = { ...record.notes, madeFolder: xml.get("target/path") };
      await poolSlot(host, pool.name).write(record.mark, notes, record.secret);
      await host.call("poolBuild", pool, 0);
      await start();
    }
  });
}
