// Disks and CD-ROMs. Each is known by its file, so adding or removing one never renames another.
import { Refusal } from "../../../core/runtime/errors";
import { compact } from "../../../core/runtime/values";
import { Xml } from "../../client/xml";
import type { Definition, Edit, Image, Resolved } from "./found";
import type { DomainInputs } from "./inputs";
import { type Disk, disk, referenceOf } from "./parts";
import { isX86 } from "./settings";

const PREFIXES: Record<string, string> = { virtio: "vd", ide: "hd" };

export const isCdrom = (element: Xml) => element.get("@device") === "cdrom";

/** Its path, or the volume's id where the definition names it by pool. A network disk or an empty drive has none. */
export function sourceOf(element: Xml): string | undefined {
  const pool = element.get("source@pool");
  return element.get("source@file") ?? element.get("source@dev") ?? (pool && `${pool}/${element.get("source@volume")}`);
}

/** Every way in which a program may name this disk. */
export function namesOf({ notes, volumeIds }: Definition, element: Xml): string[] {
  const source = sourceOf(element);
  if (!source) return [];
  const paths = Object.keys(volumeIds).filter((path) => volumeIds[path] === source);
  return [notes.files[source], volumeIds[source], source, ...paths].filter((name) => name !== undefined);
}

export function readDisks(definition: Definition, known: Partial<DomainInputs>) {
  const result = { disks: [] as Disk[], cdroms: [] as Disk[], cloudInit: undefined as string | undefined };
  const declared = [...(known.disks ?? []), ...(known.cdroms ?? [])];
  for (const element of definition.xml.all("devices/disk")) {
    const names = namesOf(definition, element);
    const [name] = names;
    if (name === undefined) continue;
    const as = declared.find((one) => names.includes(referenceOf(one)));
    const seed =
      names.find((one) => one === known.cloudInit) ?? (!as && sourceOf(element) === definition.notes.seed && name);
    if (seed && isCdrom(element)) {
      result.cloudInit = seed;
      continue;
    }
    result[isCdrom(element) ? "cdroms" : "disks"].push(
      compact({
        ...(as ? { volume: as.volume, path: as.path } : name.startsWith("/") ? { path: name } : { volume: name }),
        format: element.get("driver@type"),
        bus: disk.shape.bus.safeParse(element.get("target@bus")).data,
        serial: element.get("serial"),
        cache: disk.shape.cache.safeParse(element.get("driver@cache")).data,
      }),
    );
  }
  return result;
}

function cdromBus(xml: Xml): string {
  if (!isX86(xml.get("os/type@arch"))) return "scsi";
  return xml.get("os/type@machine")?.includes("q35") ? "sata" : "ide";
}

/** "a" to "z", then "aa". */
const letters = (index: number): string =>
  index < 0 ? "" : letters(Math.floor(index / 26) - 1) + String.fromCharCode(97 + (index % 26));

function place(xml: Xml, element: Xml, bus: string): void {
  const target = element.drop("address").ensure("target").set({ dev: undefined, bus });
  const taken = xml.all("devices/disk").map((one) => one.get("target@dev"));
  let index = 0;
  const nameAt = () => (PREFIXES[bus] ?? "sd") + letters(index);
  while (taken.includes(nameAt())) index++;
  target.set({ dev: nameAt() });
  // libvirt's own choice would be an old LSI controller, for which few guests have a driver.
  if (bus === "scsi" && !xml.all("devices/controller").some((one) => one.get("@type") === "scsi")) {
    xml.ensure("devices").append(Xml.of("controller", { type: "scsi", model: "virtio-scsi" }));
  }
}

/** A path rather than pool and volume, since AppArmor's helper grants access only to paths. */
function newDisk({ path, format, block }: Image, cdrom: boolean): Xml {
  return Xml.of(
    "disk",
    { type: block ? "block" : "file", device: cdrom ? "cdrom" : "disk" },
    Xml.of("driver", { name: "qemu", type: format, discard: cdrom ? undefined : "unmap" }),
    Xml.of("source", { [block ? "dev" : "file"]: path }),
  );
}

const wantedIn = ({ disks = [], cdroms = [], cloudInit }: Partial<DomainInputs>) => [
  ...disks.map((declared) => ({ declared, cdrom: false })),
  ...[...cdroms, ...(cloudInit ? [{ volume: cloudInit }] : [])].map((declared: Disk) => ({ declared, cdrom: true })),
];

export function editDisks(definition: Definition, { inputs, written, kind }: Edit, resolved: Resolved): void {
  const { xml, notes } = definition;
  const leftToBmc = inputs.managedByBmc && kind !== "create";
  const relevant = (some: Partial<DomainInputs>) => wantedIn(leftToBmc ? { ...some, cdroms: [] } : some);
  const [wanted, earlier] = [relevant(inputs), relevant(written)];
  const isFor = (element: Xml, { declared, cdrom }: (typeof wanted)[number]) =>
    isCdrom(element) === cdrom && namesOf(definition, element).includes(referenceOf(declared));
  const elements = xml.all("devices/disk");
  const matches = wanted.map(
    (one) =>
      elements.find((element) => isFor(element, one)) ??
      elements.find(
        (element) =>
          isCdrom(element) === one.cdrom && sourceOf(element) === resolved.image(referenceOf(one.declared)).path,
      ),
  );

  for (const element of elements.filter((one) => !matches.includes(one))) {
    const source = sourceOf(element) ?? "";
    const list = source === notes.seed ? "cloudInit" : isCdrom(element) ? "cdroms" : "disks";
    const noted = notes.files[source] !== undefined && inputs[list] !== undefined && !(leftToBmc && list === "cdroms");
    if (noted || earlier.some((one) => isFor(element, one))) element.remove();
  }
  if (written.cloudInit) notes.seed = undefined;

  for (const [index, one] of wanted.entries()) {
    const { declared, cdrom } = one;
    const reference = referenceOf(declared);
    const existing = matches[index];
    const before = existing && earlier.find((old) => isFor(existing, old))?.declared;
    const element = existing ?? xml.ensure("devices").append(newDisk(resolved.image(reference), cdrom));
    const source = sourceOf(element) ?? "";
    if (!cdrom && xml.all("devices/disk").filter((other) => sourceOf(other) === source).length > 1) {
      throw new Refusal(`The domain ${inputs.name} would have ${source} twice among its disks.`);
    }
    const bus = declared.bus ?? (existing && !before?.bus ? undefined : cdrom ? cdromBus(xml) : "virtio");
    if (bus && bus !== element.get("target@bus")) place(xml, element, bus);
    if (declared.format) element.ensure("driver").set({ type: declared.format });
    if (declared.cache ?? before?.cache) element.ensure("driver").set({ cache: declared.cache });
    if (declared.serial ?? before?.serial) element.put("serial", declared.serial);
    notes.files[source] = reference;
    if (cdrom && reference === inputs.cloudInit) notes.seed = source;
  }
}
