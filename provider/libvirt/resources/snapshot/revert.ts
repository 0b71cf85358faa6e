// A rollback by libvirt also brings back the definition of that time, which the program has since edited. So the present
// definition is put into the snapshot first, with a stamp. One call then rolls the disks back, keeps the definition, and
// leaves the stamp on the domain, from which the run after a killed one knows not to roll back again.
import { ConflictError } from "../../../core/runtime/errors";
import type { WriteHost } from "../../client/host";
import { CODE, hasCode, ignore } from "../../client/rpc/errors";
import type { Ref } from "../../client/rpc/procedures";
import { Xml } from "../../client/xml";
import { stateOf } from "../domain/load";
import { rollingBack } from "./effects";
import { creationTimeOf, type FoundSnapshot, hasMemory, type SnapshotChange } from "./found";
import { readSnapshot, redefine, snapshotId } from "./list";

const NAMESPACE = "urn:pulumi-baremetal:rollback";
const METADATA_ELEMENT = 2;
const VIEW = { live: 1, stored: 2 };
const STORED_WITH_PASSWORDS = 3;
const THEN_START = 1;

const stampIn = (definition: Xml | undefined) =>
  definition?.find("metadata")?.children.find(({ namespace }) => namespace === NAMESPACE);

const definitionOf = async (host: WriteHost, domain: Ref) =>
  Xml.parse(await host.call("domainXml", domain, STORED_WITH_PASSWORDS));

/** The digest of the declared trigger, which serves as the stamp. */
export const triggerOf = ({ inputs: { revertTrigger }, digests }: SnapshotChange, found: FoundSnapshot) =>
  revertTrigger === undefined ? undefined : digests.of("revertTrigger", snapshotId(found), String(revertTrigger));

export const hasRolledBack = (change: SnapshotChange, found: FoundSnapshot, definition: Xml) =>
  [found.notes.trigger, stampIn(definition)?.text].includes(triggerOf(change, found) ?? "");

export async function rollBack(host: WriteHost, change: SnapshotChange, found: FoundSnapshot): Promise<void> {
  const { domain, xml } = found;
  if (!xml) throw new ConflictError(`The snapshot ${found.name} has just been deleted.`);
  const present = await definitionOf(host, domain);
  stampIn(present)?.remove();
  present.ensure("metadata").append(Xml.namespaced(NAMESPACE, "rollback:trigger", triggerOf(change, found)));
  const kept = Xml.of("inactiveDomain", present.attributes, ...present.children);
  // This also waits for a rollback that is still under way, whose reply was lost.
  await redefine(host, domain, xml.clone().drop("inactiveDomain").add(kept));
  if (hasRolledBack(change, found, await definitionOf(host, domain))) return;

  const flags = !hasMemory(found) && (await stateOf(host, domain)) !== "shut off" ? THEN_START : 0;
  const assess = async () => rollingBack(found, creationTimeOf({ xml: await readSnapshot(host, found) }));
  host.operation.progress(`rolling domain ${domain.name} back to snapshot ${found.name}`);
  await host.harm({ name: "snapshotRevert", args: [found, flags], assess }).catch(async (error) => {
    // A rollback that libvirt gave up half-way may have left the stamp.
    if (hasCode(error)) await removeStamps(host, found);
    throw error;
  });
}

/** `found` is the snapshot as it was before this run touched it. */
export async function removeStamps(host: WriteHost, found: FoundSnapshot): Promise<void> {
  const [definition, now] = await Promise.all([definitionOf(host, found.domain), readSnapshot(host, found)]);
  if (stampIn(definition)) {
    const remove = (view: number) =>
      host.call("domainSetMetadata", found.domain, METADATA_ELEMENT, undefined, undefined, NAMESPACE, view);
    await remove(VIEW.live).catch(ignore(CODE.invalidOperation));
    await remove(VIEW.stored);
  }
  if (!now || !stampIn(now.find("inactiveDomain"))) return;
  const original = hasMemory(found) ? found.xml?.find("inactiveDomain")?.clone() : undefined;
  stampIn(original)?.remove();
  await redefine(host, found.domain, now.drop("inactiveDomain").add(original));
}
