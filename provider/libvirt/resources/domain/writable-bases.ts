// A guest must not write to a file that is the base of an overlay.
import { Refusal } from "../../../core/runtime/errors";
import { parseFragment } from "../../client/extra-xml";
import type { Host } from "../../client/host";
import { dependantsOfBase } from "../storage/bases";
import { isReadOnly } from "../storage/named-files";
import { type Disk, referenceOf } from "./device-inputs";
import type { DomainChange, Resolved } from "./found";
import { sourceOf } from "./xml/disks";

const asksReadOnly = (disk: Disk | undefined) => !!disk?.extraXml && isReadOnly(parseFragment("disk", disk.extraXml));

/** Whether this change lets the guest write to the disk: it attaches it, makes it writable, or starts the guest. */
function opensForWriting({ found, inputs, written, mark }: DomainChange, disk: Disk, path: string): boolean {
  if (asksReadOnly(disk)) return false;
  const attached = found?.xml
    .all("devices/disk")
    .find((one) => [path, referenceOf(disk)].includes(sourceOf(one) ?? ""));
  // A disk that the guest has under its own snapshot is not attached a second time.
  if (!attached) return !found || !(path in found.notes.files || Object.values(found.backing).flat().includes(path));
  if (isReadOnly(attached)) return asksReadOnly(written.disks?.find((one) => referenceOf(one) === referenceOf(disk)));
  return !found?.live && (inputs.running ?? (mark.origin === "created" && !inputs.managedByBmc));
}

export async function assertNoWritableBase(host: Host, change: DomainChange, resolved: Resolved): Promise<void> {
  if (change.unknown.includes("disks")) return;
  for (const disk of change.inputs.disks ?? []) {
    const { path } = resolved.image(referenceOf(disk));
    const dependants = opensForWriting(change, disk, path) ? await dependantsOfBase(host, path) : [];
    if (dependants.length === 0) continue;
    throw new Refusal(
      `The domain ${change.inputs.name} would write to ${referenceOf(disk)}, which is the base of ${dependants.join(", ")}, and so corrupt every overlay on it. ` +
        'Give the guest a Volume of its own with `backingVolume` or `cloneOf`, or give the disk extraXml: "<readonly/>".',
    );
  }
}
