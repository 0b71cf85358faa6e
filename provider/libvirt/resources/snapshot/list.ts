import type { Caller, Writer } from "../../client/host";
import { CODE, ignore } from "../../client/rpc/errors";
import type { Ref, SnapshotRef } from "../../client/rpc/procedures";
import { Xml } from "../../client/xml";

export interface ListedSnapshot extends SnapshotRef {
  /** The `<domainsnapshot>`, which holds the domain's definition of that time. */
  xml: Xml;
}

export const snapshotId = ({ domain, name }: SnapshotRef) => `${domain.uuid}/${name}`;

const gone = ignore(CODE.noDomain, CODE.noSnapshot);

/** Every snapshot of a domain, by name. A domain that is gone has none. */
export async function snapshotsOf(host: Caller, domain: Ref): Promise<ListedSnapshot[]> {
  const read = async (snapshot: SnapshotRef) => {
    const text = await host.call("snapshotXml", snapshot, 0).catch(gone);
    return text ? [{ ...snapshot, xml: Xml.parse(text) }] : [];
  };
  const listed = (await host.call("snapshotList", domain, true, 0).catch(gone)) ?? [];
  return (await Promise.all(listed.map(read))).flat().sort((a, b) => (a.name < b.name ? -1 : 1));
}

// Without its passwords, a snapshot that is sent back would lose them.
const WITH_PASSWORDS = 1;
const REDEFINE = 1;

export const isExternal = (xml: Xml) =>
  [...xml.all("memory"), ...xml.all("disks/disk")].some((part) => part.get("@snapshot") === "external");

export async function readSnapshot(host: Caller, snapshot: SnapshotRef): Promise<Xml | undefined> {
  const text = await host.call("snapshotXml", snapshot, WITH_PASSWORDS).catch(gone);
  return text ? Xml.parse(text) : undefined;
}

/** Replaces libvirt's record of a snapshot. No disk changes. */
export async function redefine(host: Writer, domain: Ref, xml: Xml): Promise<void> {
  await host.call("snapshotCreate", domain, String(xml), REDEFINE);
}
