import { compact } from "../../../../core/runtime/values";
import { canonicalise, shapeOf } from "../../../../core/schema/shape";
import { formatSize } from "../../../../core/schema/units";
import { scaleOf } from "../../../client/fragment/values";
import type { Xml } from "../../../client/xml";
import { CPU_MODES, type Cpu, type Graphics } from "../device-inputs";
import type { Definition } from "../found";
import { type DomainInputs, domainInputs } from "../inputs";
import { bootOrderOf } from "./boot";
import { readFirmware } from "./firmware";
import { ignitionOf } from "./ignition";

/** libvirt stores an alias such as "q35" as the version that it stands for today. */
export function sameMachine(declared: string, actual = ""): boolean {
  const family = actual
    .replace(/-(rhel)?[\d.]+$/, "")
    .replace(/^pc-q35$/, "q35")
    .replace(/^pc-i440fx$/, "pc");
  return declared === actual || declared === family;
}

export const bytesIn = (element: Xml | undefined, key = "") =>
  element ? (element.number(key) ?? 0) * scaleOf(element) : 0;

/** The current and the most memory, in bytes. */
export function memoryOf(xml: Xml): [number, number] {
  const most = bytesIn(xml.find("memory"));
  return [bytesIn(xml.find("currentMemory")) || most, most];
}

/** QEMU rounds memory up to these. */
export const mebibytes = (bytes: number) => Math.ceil(bytes / 2 ** 20);

export function vcpusOf(xml: Xml): [number, number] {
  const most = xml.number("vcpu") ?? 1;
  return [xml.number("vcpu@current") ?? most, most];
}

export const SIZE_OF = { memory: memoryOf, vcpus: vcpusOf };

export function cpuOf(xml: Xml): Cpu | undefined {
  const cpu = xml.find("cpu");
  const [sockets, cores, threads] = ["sockets", "cores", "threads"].map((name) => cpu?.number(`topology@${name}`));
  const mode = CPU_MODES.find((one) => one === cpu?.get("@mode"));
  return cpu && compact({ mode, model: mode === "custom" ? cpu.get("model") : undefined, sockets, cores, threads });
}

export function graphicsOf(xml: Xml): Graphics {
  const display = xml.find("devices/graphics");
  const type = (["vnc", "spice"] as const).find((one) => one === display?.get("@type"));
  if (!display || !type) return { type: "none" };
  const port = display.get("@autoport") === "yes" ? undefined : display.number("@port");
  return compact({ type, listen: display.get("listen@address"), port });
}

export function readSettings({ xml, notes }: Pick<Definition, "xml" | "notes">) {
  const [[memory, maxMemory], [vcpus, maxVcpus]] = [memoryOf(xml), vcpusOf(xml)];
  const named = (path: string | undefined) => path && (notes.files[path] ?? path);
  const logFile =
    xml.get("devices/serial/log@file") ??
    (xml.get("devices/serial@type") === "file" && xml.get("devices/serial/source@path"));
  const ignition = ignitionOf(xml);
  return {
    memory: formatSize(memory),
    maxMemory: formatSize(maxMemory),
    vcpus,
    maxVcpus,
    cpu: cpuOf(xml),
    type: domainInputs.type.safeParse(xml.get("@type")).data,
    arch: xml.get("os/type@arch"),
    machine: xml.get("os/type@machine"),
    ...readFirmware({ xml, notes }),
    tpm: xml.find("devices/tpm") !== undefined,
    bootOrder: bootOrderOf(xml),
    kernel: named(xml.get("os/kernel")),
    initrd: named(xml.get("os/initrd")),
    cmdline: xml.get("os/cmdline"),
    ignition: named(ignition?.file) ?? canonicalise(shapeOf(domainInputs.ignition), ignition?.json),
    console: logFile ? { logFile } : (xml.find("devices/serial") ?? xml.find("devices/console")) !== undefined,
    graphics: graphicsOf(xml),
  } satisfies Partial<DomainInputs>;
}
