import { isDeepStrictEqual } from "node:util";
import { compact } from "../../../core/runtime/values";
import { parseSize } from "../../../core/schema/units";
import { goal } from "../../client/fields";
import { Xml } from "../../client/xml";
import type { Definition, Edit, Resolved } from "./found";
import { type DomainInputs, isInline } from "./inputs";
import { asCpu, asGraphics, type Cpu, type Graphics } from "./parts";
import {
  cpuOf,
  graphicsOf,
  IGNITION,
  ignitionEntry,
  isX86,
  mebibytes,
  memoryOf,
  readSettings,
  sameMachine,
  vcpusOf,
} from "./settings";

/** Room to grow that somebody else has left is kept. */
function sized(current: [number, number], wanted: number | undefined, wantedMost: number | null | undefined) {
  const value = wanted ?? Math.min(current[0], wantedMost ?? Number.POSITIVE_INFINITY);
  const room = wantedMost === undefined && current[1] > current[0] ? current[1] : 0;
  return [value, wantedMost ?? Math.max(value, room)] as const;
}

export function editSize(xml: Xml, edit: Edit): void {
  const bytes = (size: string | number | null | undefined) => (size == null ? size : parseSize(size));
  const seen = memoryOf(xml);
  const [memory, maxMemory] = sized(
    seen,
    bytes(goal(edit, "memory", "1GiB")) ?? undefined,
    bytes(goal(edit, "maxMemory", null)),
  );
  if (mebibytes(memory) !== mebibytes(seen[0]) || mebibytes(maxMemory) !== mebibytes(seen[1])) {
    xml.put("memory", maxMemory / 1024).put("currentMemory", memory / 1024);
  }

  const before = vcpusOf(xml);
  const [vcpus, maxVcpus] = sized(before, goal(edit, "vcpus", 1), goal(edit, "maxVcpus", null));
  if (isDeepStrictEqual(before, [vcpus, maxVcpus])) return;
  if (maxVcpus !== before[1]) xml.drop("cpu/topology");
  xml
    .drop("vcpus")
    .put("vcpu", maxVcpus)
    .ensure("vcpu")
    .set({ current: vcpus < maxVcpus ? vcpus : undefined });
}

/** Edits the settings that only a restart applies, and touches none that is already as declared. */
export function editSettings(definition: Definition, edit: Edit, resolved: Resolved): void {
  const { xml, notes } = definition;
  const { inputs, written } = edit;
  const seen = readSettings(definition);
  function set<Key extends keyof typeof seen, Fallback>(
    key: Key,
    fallback: Fallback,
    write: (value: NonNullable<DomainInputs[Key]> | Fallback) => unknown,
  ) {
    const wanted = goal(edit, key, fallback);
    if (wanted !== undefined && !isDeepStrictEqual(wanted ?? undefined, seen[key])) write(wanted);
  }
  const pathOf = (reference: string | null) => {
    if (reference === null) return undefined;
    const { path } = resolved.image(reference);
    notes.files[path] = reference;
    return path;
  };

  set("type", undefined, (type) => xml.set({ type }));
  set("machine", undefined, (machine) => machine && !sameMachine(machine, seen.machine) && setMachine(xml, machine));
  const cpu = goal(edit, "cpu", xml.get("@type") === "kvm" ? "host-passthrough" : {});
  if (cpu !== undefined) setCpu(xml, asCpu(cpu), asCpu(written.cpu ?? {}));

  const secureBoot = goal(edit, "secureBoot", false) ?? seen.secureBoot;
  const firmware = inputs.secureBoot
    ? "uefi"
    : (goal(edit, "firmware", isX86(seen.arch) ? "bios" : undefined) ?? seen.firmware);
  if (firmware !== seen.firmware || secureBoot !== seen.secureBoot) setFirmware(xml, firmware === "uefi", secureBoot);

  set("tpm", false, (present) => {
    xml.drop("devices/tpm");
    if (present) xml.ensure("devices/tpm/backend").set({ type: "emulator", version: "2.0" });
  });
  if (!inputs.managedByBmc || edit.kind === "create") {
    set("bootOrder", inputs.cdroms?.length ? ["hd", "cdrom"] : ["hd"], (order) => {
      for (const device of xml.find("devices")?.children ?? []) device.drop("boot");
      xml
        .drop("os/boot")
        .ensure("os")
        .add(...order.map((dev) => Xml.of("boot", { dev })));
    });
  }
  set("kernel", null, (kernel) => xml.put("os/kernel", pathOf(kernel)));
  set("initrd", null, (initrd) => xml.put("os/initrd", pathOf(initrd)));
  set("cmdline", null, (cmdline) => xml.put("os/cmdline", cmdline ?? undefined));
  set("ignition", null, (config) => {
    ignitionEntry(xml)?.remove();
    const section =
      xml.all("sysinfo").find((one) => one.get("@type") === "fwcfg") ??
      xml.append(Xml.of("sysinfo", { type: "fwcfg" }));
    if (config && isInline(config)) section.append(Xml.of("entry", { name: IGNITION }, config));
    else if (config) section.append(Xml.of("entry", { name: IGNITION, file: pathOf(config) }));
    else if (section.children.length === 0) section.remove();
  });
  set("console", true, (console) => {
    xml.find("devices/console")?.remove();
    xml.find("devices/serial")?.remove();
    const log = typeof console === "object" && Xml.of("log", { file: console.logFile, append: "on" });
    if (console) xml.ensure("devices").append(Xml.of("serial", { type: "pty" }, log, Xml.of("target", { port: 0 })));
  });
  const graphics = goal(edit, "graphics", "none" as const);
  if (graphics !== undefined) setGraphics(xml, asGraphics(graphics), asGraphics(written.graphics ?? "none"));
}

/** Whether what is there has every declared key, and none that the program has dropped. */
function satisfies<T extends object>(seen: T | undefined, wanted: T, written: T): boolean {
  return (Object.keys({ ...written, ...wanted }) as (keyof T)[]).every((key) => seen?.[key] === wanted[key]);
}

function setMachine(xml: Xml, machine: string): void {
  const isQ35 = (name = "") => name.includes("q35");
  if (isQ35(machine) !== isQ35(xml.get("os/type@machine"))) {
    // The buses differ, so libvirt must place every device anew.
    for (const device of xml.find("devices")?.children ?? []) {
      if (device.name === "controller" && ["pci", "ide", "usb"].includes(device.get("@type") ?? "")) device.remove();
      if (device.get("target@bus") === "ide") device.drop("address").ensure("target").set({ bus: "sata" });
      if (device.get("address@type") === "pci") device.drop("address");
    }
  }
  xml.ensure("os/type").set({ machine });
}

function setCpu(xml: Xml, wanted: Cpu, written: Cpu): void {
  const { mode, model, sockets, cores, threads } = wanted;
  const seen = cpuOf(xml);
  if (!satisfies(seen, compact({ mode, model }), compact({ mode: written.mode, model: written.model }))) {
    const cpu = xml.ensure("cpu").drop("model", "vendor");
    cpu
      .set({ mode: mode ?? (model && "custom"), match: undefined, check: undefined, migratable: undefined })
      .put("model", model);
  }
  const topology = (one: Cpu) => compact({ sockets: one.sockets, cores: one.cores, threads: one.threads });
  if (satisfies(seen, topology(wanted), topology(written))) return;
  xml.drop("cpu/topology");
  if (sockets ?? cores ?? threads) {
    xml.ensure("cpu/topology").set({ sockets: sockets ?? 1, cores: cores ?? 1, threads: threads ?? 1 });
  }
}

/** libvirt picks the firmware's files. The path of the guest's own variables, if it has one, is kept. */
function setFirmware(xml: Xml, uefi: boolean, secureBoot: boolean): void {
  const os = xml
    .ensure("os")
    .drop("loader", "firmware")
    .set({ firmware: uefi ? "efi" : undefined });
  if (!uefi) return void os.drop("nvram");
  os.find("nvram")?.set({ template: undefined, templateFormat: undefined });
  const feature = (name: string) => Xml.of("feature", { enabled: secureBoot ? "yes" : "no", name });
  // Some distributions ship only a build that can do secure boot. Without keys it enforces nothing.
  os.append(Xml.of("firmware", {}, feature("enrolled-keys"), secureBoot && feature("secure-boot")));
  xml.ensure("features/acpi");
  if (secureBoot && isX86(xml.get("os/type@arch"))) xml.ensure("features/smm").set({ state: "on" });
}

function setGraphics(xml: Xml, wanted: Graphics, written: Graphics): void {
  if (satisfies(graphicsOf(xml), wanted, written)) return;
  const { type, listen, port } = wanted;
  if (type !== xml.get("devices/graphics@type")) xml.find("devices/graphics")?.remove();
  if (type === "none") return;
  const display = xml.ensure("devices/graphics").drop("listen");
  display.set({ type, port, autoport: port ? "no" : "yes", listen: undefined });
  display.append(Xml.of("listen", { type: "address", address: listen }));
}
