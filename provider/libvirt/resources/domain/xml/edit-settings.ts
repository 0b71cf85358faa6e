import { isDeepStrictEqual } from "node:util";
import { Refusal } from "../../../../core/runtime/errors";
import { compact } from "../../../../core/runtime/values";
import { goal } from "../../../client/fields";
import { Xml } from "../../../client/xml";
import { asCpu, asGraphics, type Cpu, type Graphics } from "../device-inputs";
import type { Definition, Edit, Resolved } from "../found";
import { type DomainInputs, isInline } from "../inputs";
import { editFirmware, isX86 } from "./firmware";
import { ignitionOf, setIgnition } from "./ignition";
import { cpuOf, graphicsOf, readSettings, sameMachine } from "./settings";

/** Edits the settings that only a restart applies, and touches none that is already as declared. */
export function editSettings(definition: Definition, edit: Edit, resolved: Resolved, running: boolean): void {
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
    const { path, type } = resolved.image(reference);
    if (type === "network")
      throw new Refusal(
        `QEMU can boot only from a file, and ${reference} is an RBD image. Put it in a directory pool.`,
      );
    notes.files[path] = reference;
    return path;
  };

  set("type", undefined, (type) => xml.set({ type }));
  set("machine", undefined, (machine) => machine && !sameMachine(machine, seen.machine) && setMachine(xml, machine));
  // After a change between kvm and qemu, the old default CPU would not start, or would be slower.
  const retyped = xml.get("@type") !== seen.type && notes.defaults !== undefined;
  const cpu = goal(edit, "cpu", {}) ?? (retyped ? {} : undefined);
  if (cpu !== undefined) {
    const [wanted, before] = [asCpu(cpu), asCpu(written.cpu ?? {})];
    const byDefault = !(wanted.mode ?? wanted.model) && (!inputs.cpu || notes.defaults !== undefined);
    const reset = edit.kind === "create" || retyped || !inputs.cpu || (before.mode ?? before.model);
    setCpu(xml, byDefault && reset ? { ...wanted, ...defaultCpu(definition) } : wanted, before);
  }
  editFirmware(definition, edit);
  set("tpm", false, (present) => {
    xml.drop("devices/tpm");
    if (present) xml.ensure("devices/tpm/backend").set({ type: "emulator", version: "2.0" });
  });
  set("kernel", null, (kernel) => xml.put("os/kernel", pathOf(kernel)));
  set("initrd", null, (initrd) => xml.put("os/initrd", pathOf(initrd)));
  set("cmdline", null, (cmdline) => xml.put("os/cmdline", cmdline ?? undefined));
  const putIgnition = (config: string | null) =>
    setIgnition(xml, config && isInline(config) ? { json: config } : { file: pathOf(config) });
  set("ignition", null, putIgnition);
  // Ignition reads its config at the first boot alone, so a guest that runs is not restarted for this.
  if (inputs.ignition && written.ignition && ignitionOf(xml)?.garbled && !running) putIgnition(inputs.ignition);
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

/** QEMU's own choices are too old: Enterprise Linux 9 needs x86-64-v2, and on ARM it is a 32-bit core. */
function defaultCpu({ xml, notes }: Definition): Cpu {
  if (xml.get("@type") === "kvm") return { mode: "host-passthrough" };
  const arch = xml.get("os/type@arch");
  if (notes.defaults === undefined) return {};
  return isX86(arch) ? { mode: "maximum" } : arch === "aarch64" ? { model: "cortex-a57" } : {};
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

function setGraphics(xml: Xml, wanted: Graphics, written: Graphics): void {
  if (satisfies(graphicsOf(xml), wanted, written)) return;
  const { type, listen, port } = wanted;
  if (type !== xml.get("devices/graphics@type")) xml.find("devices/graphics")?.remove();
  if (type === "none") return;
  const display = xml.ensure("devices/graphics").drop("listen");
  display.set({ type, port, autoport: port ? "no" : "yes", listen: undefined });
  display.append(Xml.of("listen", { type: "address", address: listen }));
}
