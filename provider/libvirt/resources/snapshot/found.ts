// A snapshot has no metadata of its own, so its mark is a record, as a volume's is.
import { z } from "zod";
import type { Change } from "../../../core/resource/contract";
import type { Mark } from "../../../core/resource/mark";
import { Refusal } from "../../../core/runtime/errors";
import type { Host, WriteHost } from "../../client/host";
import { CODE, ignore } from "../../client/rpc/errors";
import type { Ref, SnapshotRef } from "../../client/rpc/procedures";
import type { Xml } from "../../client/xml";
import { foreseen } from "../domain/foreseen";
import { lookUpDomain } from "../domain/load";
import { eraseRecords, RecordSlot, type StoredRecord } from "../storage/records";
import type { SnapshotInputs } from "./inputs";
import { isExternal, readSnapshot, snapshotId } from "./list";

const snapshotNotes = z.object({
  /** Tells the snapshot from a later one of its name. Absent until the create has ended. */
  creationTime: z.number().optional(),
  /** The digest of the `revertTrigger` that was last applied or accepted. */
  trigger: z.string().optional(),
});

type Notes = z.output<typeof snapshotNotes>;

export interface FoundSnapshot extends SnapshotRef {
  /** Absent if only its record is left. */
  xml: Xml | undefined;
  mark: Mark | undefined;
  notes: Notes;
  /** The record under its name, which an earlier snapshot may have left. */
  record: StoredRecord<Notes> | undefined;
}

export type SnapshotChange = Change<SnapshotInputs, FoundSnapshot>;

export const snapshotSlot = <H extends Host>(host: H, snapshot: SnapshotRef) =>
  new RecordSlot(host, `snapshot/${snapshotId(snapshot)}`, snapshotNotes);

// A host that runs only domains need not have a secret driver.
export const eraseSnapshotMarks = (host: WriteHost, { uuid }: Ref) =>
  eraseRecords(host, `snapshot/${uuid}/`, []).catch(ignore());

export const creationTimeOf = ({ xml }: Pick<FoundSnapshot, "xml">) => xml?.number("creationTime");

export const hasMemory = ({ xml }: Pick<FoundSnapshot, "xml">) => xml?.get("memory@snapshot") === "internal";

/** Splits "domain/name". */
export function parseSnapshotId(id: string): [domain: string, name: string] {
  const [domain = "", ...name] = id.split("/");
  return [domain, name.join("/")];
}

/** By name or UUID. In a preview, also by the name that the run gives it. */
export const domainFor = (host: Host, reference: string) =>
  lookUpDomain(host, foreseen(host.operation, reference)?.uuid ?? reference);

/** Reads the snapshot and its mark. Either may be missing. */
export async function loadSnapshot(host: Host, snapshot: SnapshotRef): Promise<FoundSnapshot> {
  const [xml, record] = await Promise.all([readSnapshot(host, snapshot), snapshotSlot(host, snapshot).read()]);
  const { name, domain } = snapshot;
  const noted = record?.notes.creationTime;
  const own = !xml || noted === undefined || noted === creationTimeOf({ xml }) ? record : undefined;
  return { name, domain, xml, record, mark: own?.mark, notes: own?.notes ?? {} };
}

export async function snapshotById(host: Host, id: string): Promise<FoundSnapshot> {
  const [uuid, name] = parseSnapshotId(id);
  const domain = await host.call("domainByUuid", uuid).catch(ignore(CODE.noDomain));
  return loadSnapshot(host, { name, domain: domain ?? { name: uuid, uuid } });
}

export async function findSnapshot(host: Host, reference: string, name: string): Promise<FoundSnapshot | undefined> {
  const domain = reference && name ? await domainFor(host, reference) : undefined;
  const found = domain && (await loadSnapshot(host, { name, domain }));
  if (!found?.xml) return undefined;
  if (!isExternal(found.xml)) return found;
  throw new Refusal(
    `The snapshot ${name} of domain ${found.domain.name} is external, and only internal ones are supported. Manage it with virsh, and give this Snapshot another name.`,
  );
}

export async function markSnapshot(host: WriteHost, found: FoundSnapshot, mark: Mark | undefined, changed: Notes = {}) {
  const slot = snapshotSlot(host, found);
  if (!mark) return slot.erase(found.record);
  const notes = { ...found.notes, creationTime: creationTimeOf(found), ...changed };
  await slot.write(mark, notes, found.record?.secret);
}

/** The snapshot that an id and its state name, without asking the host. */
export function snapshotIn(id: string, { domainName }: { domainName?: string }): SnapshotRef {
  const [uuid, name] = parseSnapshotId(id);
  return { name, domain: { name: domainName ?? uuid, uuid } };
}
