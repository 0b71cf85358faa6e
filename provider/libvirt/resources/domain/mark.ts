import type { Mark } from "../../../core/resource/mark";
import type { WriteHost } from "../../client/host";
import { encodeMark, NAMESPACE, PREFIX, readMetadata, writeMetadata } from "../../client/metadata";
import { CODE, hasCode, ignore } from "../../client/rpc/errors";
import { Xml } from "../../client/xml";
import { disown } from "../network/reservations";
import { readSnapshot, redefine } from "../snapshot/list";
import { type DomainNotes, domainNotes, type FoundDomain } from "./found";

const METADATA_ELEMENT = 2;
const VIEW = { live: 1, stored: 2 };

function write(host: WriteHost, found: FoundDomain, view: number, mark: Mark | undefined, notes: Partial<DomainNotes>) {
  const element = mark && String(Xml.of("mark", {}, encodeMark(mark, domainNotes.parse(notes))));
  return host.call("domainSetMetadata", found, METADATA_ELEMENT, element, mark && PREFIX, NAMESPACE, view);
}

/** A snapshot holds the domain's definition, and `virsh snapshot-revert` brings back the mark in that. */
async function markSnapshots(host: WriteHost, domain: FoundDomain, markView: (view: Xml) => void): Promise<void> {
  for (const snapshot of (await host.call("snapshotList", domain, true, 0).catch(ignore())) ?? []) {
    const xml = await readSnapshot(host, snapshot);
    if (!xml) continue;
    for (const view of [...xml.all("domain"), ...xml.all("inactiveDomain")]) markView(view);
    await redefine(host, domain, xml).catch((error) => {
      if (!hasCode(error)) throw error;
      host.operation.warn(
        `The snapshot ${snapshot.name} keeps the domain's old ownership mark, which \`virsh snapshot-revert\` would bring back. ${error.message}`,
      );
    });
  }
}

/** Ownership is read from the stored definition. That is written last, so after a killed run the next repeats every write. */
export async function writeMark(host: WriteHost, found: FoundDomain, mark: Mark | undefined): Promise<void> {
  const sameOwner = found.mark?.owner === mark?.owner;
  const kept = (view: Xml) => {
    const { notes } = readMetadata(view, domainNotes);
    const { revision, defaults, nvramKeys } = notes;
    // A new owner must not remove the devices that the old owner declared, so their notes are dropped.
    return sameOwner ? notes : { revision, defaults, nvramKeys };
  };
  if (!sameOwner) for (const reservation of found.notes.reserved) await disown(host, reservation);
  await markSnapshots(host, found, (view) => writeMetadata(view, mark, domainNotes.parse(kept(view))));
  if (found.live) await write(host, found, VIEW.live, mark, kept(found.live)).catch(ignore(CODE.invalidOperation));
  await write(host, found, VIEW.stored, mark, kept(found.xml));
}

export async function writeNotes(host: WriteHost, found: FoundDomain, changed: Partial<DomainNotes>): Promise<void> {
  await write(host, found, VIEW.stored, found.mark, { ...found.notes, ...changed });
}
