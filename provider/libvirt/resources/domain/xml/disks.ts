// Disks and CD-ROMs. Each is known by its file, so adding or removing one never renames another.
import { compact } from "../../../../core/runtime/values";
import { cleanPath } from "../../../client/fields";
import type { Xml } from "../../../client/xml";
import { type Disk, disk, referenceOf } from "../device-inputs";
import type { Definition } from "../found";
import type { DomainInputs } from "../inputs";
import { bootDeviceOf } from "./boot";
import { heldBy } from "./extra";

export const RBD = "rbd:";

export const isCdrom = (element: Xml) => element.get("@device") === "cdrom";

/** Whether the guest writes to the disk, and no other guest may. */
export const isExclusive = (element: Xml) => !element.find("readonly") && !element.find("shareable");

/** Its path, or the volume's id where the definition names it by pool. An empty drive, a URL and a relative path have none. */
export function sourceOf(element: Xml): string | undefined {
  if (element.get("source@protocol") === "rbd") return RBD + element.get("source@name");
  const [pool, path] = [element.get("source@pool"), element.get("source@file") ?? element.get("source@dev")];
  return path?.startsWith("/") ? path : pool && `${pool}/${element.get("source@volume")}`;
}

/** Its source, and under an overlay that somebody else has put on it, such as a snapshot's, the files below. */
export function chainOf({ backing }: Pick<Definition, "backing">, element: Xml): string[] {
  const source = sourceOf(element);
  return source ? [source, ...(backing[source] ?? [])] : [];
}

/** The file by which the program attached it, if it did. */
export function declaredFileOf(definition: Pick<Definition, "notes" | "backing">, element: Xml): string | undefined {
  return chainOf(definition, element).find((path) => path in definition.notes.files);
}

/** Every way in which a program may name a file. */
export function namesOfFile({ notes, volumeIds }: Definition, source: string): string[] {
  const paths = Object.keys(volumeIds).filter((path) => volumeIds[path] === source);
  const names = [notes.files[source], volumeIds[source], source, cleanPath(source), ...paths];
  return names.filter((name): name is string => name !== undefined && !name.startsWith(RBD));
}

export const namesOf = (definition: Definition, element: Xml) =>
  chainOf(definition, element).flatMap((source) => namesOfFile(definition, source));

export const settingsOf = (element: Xml) => ({
  format: element.get("driver@type"),
  bus: disk.shape.bus.safeParse(element.get("target@bus")).data,
  serial: element.get("serial"),
  cache: disk.shape.cache.safeParse(element.get("driver@cache")).data,
});

/** The disk that boots comes first. */
export function readDisks(definition: Definition, known: Partial<DomainInputs>) {
  const { xml, notes } = definition;
  const result = { disks: [] as Disk[], cdroms: [] as Disk[], cloudInit: undefined as string | undefined };
  const declared = [...(known.disks ?? []), ...(known.cdroms ?? [])];
  const boots = bootDeviceOf(xml, "hd");
  for (const element of xml.all("devices/disk")) {
    const names = namesOf(definition, element);
    const [name] = names;
    if (name === undefined || element.get("@device") === "floppy") continue;
    const as = declared.find((one) => names.includes(referenceOf(one)));
    const seed = names.find((one) => one === known.cloudInit) ?? (!as && sourceOf(element) === notes.seed && name);
    if (seed && isCdrom(element)) {
      result.cloudInit = seed;
      continue;
    }
    const covered = as && !namesOfFile(definition, sourceOf(element) ?? "").includes(referenceOf(as));
    result[isCdrom(element) ? "cdroms" : "disks"][element.is(boots) ? "unshift" : "push"](
      compact({
        ...(as ? { volume: as.volume, path: as.path } : name.startsWith("/") ? { path: name } : { volume: name }),
        ...settingsOf(element),
        ...(covered && { format: as.format }),
        extraXml: heldBy(element, notes, declaredFileOf(definition, element) ?? "", as?.extraXml),
      }),
    );
  }
  return result;
}
