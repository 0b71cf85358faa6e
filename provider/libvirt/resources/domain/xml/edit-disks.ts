import { Refusal } from "../../../../core/runtime/errors";
import { filterValues } from "../../../../core/runtime/values";
import { Xml } from "../../../client/xml";
import { type Disk, referenceOf } from "../device-inputs";
import type { Edit, Image } from "../found";
import type { DomainInputs } from "../inputs";
import { chainOf, declaredFileOf, isCdrom, namesOf, namesOfFile, settingsOf, sourceOf } from "./disks";
import type { Drafting } from "./drafting";
import { isX86 } from "./firmware";

const PREFIXES: Record<string, string> = { virtio: "vd", ide: "hd" };

interface Wanted {
  declared: Disk;
  list: "disks" | "cdroms" | "cloudInit";
  input: string;
}

function wantedIn({ disks = [], cdroms = [], cloudInit }: Partial<DomainInputs>): Wanted[] {
  const listed = (list: Wanted["list"], all: Disk[]) =>
    all.map((declared, index) => ({ declared, list, input: `${list}[${index}]` }));
  return [
    ...listed("disks", disks),
    ...listed("cdroms", cdroms),
    ...listed("cloudInit", cloudInit ? [{ volume: cloudInit }] : []),
  ];
}

function defaultBus({ xml, notes }: Drafting, list: Wanted["list"]): string {
  if (list === "disks") return "virtio";
  // The kernels of cloud images have virtio's drivers, and some no others.
  if (!isX86(xml.get("os/type@arch")) || (list === "cloudInit" && notes.defaults)) return "scsi";
  return xml.get("os/type@machine")?.includes("q35") ? "sata" : "ide";
}

/** "a" to "z", then "aa". */
const letters = (index: number): string =>
  index < 0 ? "" : letters(Math.floor(index / 26) - 1) + String.fromCharCode(97 + (index % 26));

function place({ xml, extra }: Drafting, element: Xml, bus: string): void {
  const target = element.drop("address").ensure("target").set({ dev: undefined, bus });
  const reserved = extra?.all("devices/disk").filter((one) => one.find("source") || isCdrom(one)) ?? [];
  const taken = [...xml.all("devices/disk"), ...reserved].map((one) => one.get("target@dev"));
  let index = 0;
  const nameAt = () => (PREFIXES[bus] ?? "sd") + letters(index);
  while (taken.includes(nameAt())) index++;
  target.set({ dev: nameAt() });
  // libvirt's own choice would be an old LSI controller, for which few guests have a driver.
  const controllers = [xml, extra].flatMap((one) => one?.all("devices/controller") ?? []);
  if (bus === "scsi" && !controllers.some((one) => one.get("@type") === "scsi")) {
    xml.ensure("devices").append(Xml.of("controller", { type: "scsi", model: "virtio-scsi" }));
  }
}

/** A path rather than pool and volume, since AppArmor's helper grants access only to paths. */
function newDisk({ format, type, source }: Image, cdrom: boolean): Xml {
  return Xml.of(
    "disk",
    { type, device: cdrom ? "cdrom" : "disk" },
    Xml.of("driver", { name: "qemu", type: format, discard: cdrom ? undefined : "unmap" }),
    source.clone(),
  );
}

/** A guest that runs from a snapshot or a copy of its disk must not be given the original beside it. */
function assertNotSuperseded(drafting: Drafting, name: string, path: string): void {
  const { xml, notes, backing } = drafting;
  if (!(path in notes.files)) return;
  const target = notes.targets?.[path];
  const successor = xml.all("devices/disk").find((element) => {
    if (isCdrom(element) || declaredFileOf(drafting, element)) return false;
    if (target) return element.get("target@dev") === target;
    return element.get("driver@type") === "qcow2" && !backing[sourceOf(element) ?? ""];
  });
  if (!successor) return;
  throw new Refusal(
    `The domain ${name} no longer has ${path}, and its disk ${successor.get("target@dev")} is ${sourceOf(successor)}, which may be a snapshot or a copy of that file. ` +
      "If the disk is an overlay on that file, run `virsh pool-refresh` on its pool. If it is a copy, declare it in place of the original. Otherwise detach it.",
  );
}

/** Returns the first of `disks` and the first of `cdroms`. */
export function editDisks(drafting: Drafting, { inputs, written, kind }: Edit) {
  const { xml, notes, resolved } = drafting;
  const leftToBmc = inputs.managedByBmc && kind !== "create";
  const relevant = (some: Partial<DomainInputs>) => wantedIn(leftToBmc ? { ...some, cdroms: [] } : some);
  const [wanted, earlier] = [relevant(inputs), relevant(written)];
  const fits = (element: Xml, { list }: Wanted) => isCdrom(element) === (list !== "disks");
  const isFor = (element: Xml, one: Wanted) =>
    fits(element, one) && namesOf(drafting, element).includes(referenceOf(one.declared));
  const pathOf = ({ declared }: Wanted) => resolved.image(referenceOf(declared)).path;
  const elements = xml.all("devices/disk");
  const matches = wanted.map(
    (one) =>
      elements.find((element) => isFor(element, one)) ??
      elements.find((element) => fits(element, one) && chainOf(drafting, element).includes(pathOf(one))),
  );

  for (const element of elements.filter((one) => !matches.includes(one))) {
    const file = declaredFileOf(drafting, element);
    // A second attachment of a declared file is somebody else's.
    if (wanted.some((one) => isFor(element, one))) continue;
    const list = file && file === notes.seed ? "cloudInit" : isCdrom(element) ? "cdroms" : "disks";
    const noted = file !== undefined && inputs[list] !== undefined && !(leftToBmc && list === "cdroms");
    if (noted || earlier.some((one) => isFor(element, one))) element.remove();
  }
  if (written.cloudInit) notes.seed = undefined;

  const attached = wanted.map((one, index) => {
    const { declared, list } = one;
    const reference = referenceOf(declared);
    const existing = matches[index];
    if (list === "disks" && !existing) assertNotSuperseded(drafting, inputs.name, pathOf(one));
    const element = existing ?? xml.ensure("devices").append(newDisk(resolved.image(reference), list !== "disks"));
    const file =
      chainOf(drafting, element).find((path) => namesOfFile(drafting, path).includes(reference)) ?? pathOf(one);
    const holders = xml.all("devices/disk").filter((other) => chainOf(drafting, other).includes(file));
    if (list === "disks" && (existing ? matches.indexOf(existing) < index : holders.length > 1)) {
      throw new Refusal(`The domain ${inputs.name} would have ${file} twice among its disks. List it once.`);
    }
    const before = existing && earlier.find((old) => isFor(existing, old))?.declared;
    const fragment = { key: file, input: `${one.input}.extraXml`, text: declared.extraXml, written: before?.extraXml };
    drafting.coldFor(existing, [list], () => drafting.fragments.retract(element, fragment));

    const bus = declared.bus ?? (existing && !before?.bus ? undefined : defaultBus(drafting, list));
    if (bus && bus !== element.get("target@bus")) place(drafting, element, bus);
    if (declared.format && file === sourceOf(element)) element.ensure("driver").set({ type: declared.format });
    if (declared.cache ?? before?.cache) element.ensure("driver").set({ cache: declared.cache });
    if (declared.serial ?? before?.serial) element.put("serial", declared.serial);
    const typed = () => ({
      ...filterValues(settingsOf(element), (_, key) => key in declared),
      volume: [sourceOf(element), isCdrom(element)],
    });
    drafting.coldFor(existing, [list], () => drafting.fragments.merge(element, fragment, typed));

    notes.files[file] = reference;
    if (list === "disks") notes.targets = { ...notes.targets, [file]: element.get("target@dev") ?? "" };
    else if (reference === inputs.cloudInit) notes.seed = file;
    return element;
  });
  const first = (list: Wanted["list"]) => attached[wanted.findIndex((one) => one.list === list)];
  return { disk: first("disks"), cdrom: first("cdroms") };
}
