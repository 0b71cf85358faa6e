// Folders of the host that the guest mounts.
import { compact } from "../../../../core/runtime/values";
import { cleanPath } from "../../../client/fields";
import { Xml } from "../../../client/xml";
import { type Filesystem, filesystem } from "../device-inputs";
import type { Definition, Edit } from "../found";

export const tagOf = (element: Xml) => element.get("target@dir") ?? "";

const driverOf = (element: Xml): "virtiofs" | "9p" => (element.get("driver@type") === "virtiofs" ? "virtiofs" : "9p");

export function readFilesystems(xml: Xml): Filesystem[] {
  return xml.all("devices/filesystem").flatMap((element) => {
    const source = element.get("source@dir");
    if (!source) return [];
    return compact({
      source,
      target: tagOf(element),
      driver: driverOf(element),
      readOnly: element.find("readonly") !== undefined,
      accessMode: filesystem.shape.accessMode.safeParse(element.get("@accessmode")).data,
    });
  });
}

export function editFilesystems(definition: Definition, { inputs, written }: Edit): void {
  const { xml, notes } = definition;
  if (!inputs.filesystems && !written.filesystems) return;
  const [wanted = [], earlier = []] = [inputs.filesystems, written.filesystems];
  const tags = wanted.map(({ target }) => target);
  const ours = [...(notes.filesystems ?? []), ...earlier.map(({ target }) => target)];
  for (const element of xml.all("devices/filesystem")) {
    if (ours.includes(tagOf(element)) && !tags.includes(tagOf(element))) element.remove();
  }
  for (const one of wanted) {
    const existing = xml.all("devices/filesystem").find((element) => tagOf(element) === one.target);
    const before = earlier.find(({ target }) => target === one.target);
    const driver = one.driver ?? (existing && !before?.driver ? driverOf(existing) : "virtiofs");
    // The two drivers have few settings in common.
    const kept = existing && driverOf(existing) === driver ? existing : existing?.remove();
    const element = kept ?? xml.ensure("devices").append(newFilesystem(one.target, driver));
    if (cleanPath(element.get("source@dir") ?? "") !== one.source) element.ensure("source").set({ dir: one.source });
    if (!kept || one.accessMode || before?.accessMode) {
      element.set({ accessmode: one.accessMode ?? (driver === "9p" ? "mapped" : "passthrough") });
    }
    if (one.readOnly) element.ensure("readonly");
    else if (one.readOnly === false || before?.readOnly) element.drop("readonly");
  }
  notes.filesystems = tags.length > 0 ? tags : undefined;
  shareMemory(definition);
}

function newFilesystem(tag: string, driver: string): Xml {
  const virtiofs = driver === "virtiofs" && Xml.of("driver", { type: "virtiofs" });
  return Xml.of("filesystem", { type: "mount" }, virtiofs, Xml.of("target", { dir: tag }));
}

/** virtiofsd is a process of its own, which must see the guest's memory. */
function shareMemory({ xml, notes }: Definition): void {
  const needed = xml.all("devices/filesystem").some((element) => driverOf(element) === "virtiofs");
  if (needed && xml.get("memoryBacking/access@mode") !== "shared") {
    xml.ensure("memoryBacking/access").set({ mode: "shared" });
    // Otherwise the memory would be a file on the host's disk.
    if (!xml.find("memoryBacking/source")) xml.ensure("memoryBacking/source").set({ type: "memfd" });
    notes.sharedMemory = true;
  } else if (!needed && notes.sharedMemory) {
    xml.drop("memoryBacking/access");
    if (xml.get("memoryBacking/source@type") === "memfd") xml.drop("memoryBacking/source");
    notes.sharedMemory = undefined;
  }
}
