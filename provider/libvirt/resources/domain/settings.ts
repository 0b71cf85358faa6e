import { compact } from "../../../core/runtime/values";
import { formatSize } from "../../../core/schema/units";
import type { Xml } from "../../client/xml";
import type { Definition } from "./found";
import { type DomainInputs, domainInputs } from "./inputs";
import { CPU_MODES, type Cpu, type Graphics } from "./parts";

export const IGNITION = "opt/com.coreos/config";

export const isX86 = (arch = "") => /^(x86_64|i686)$/.test(arch);

/** libvirt stores an alias such as "q35" as the version that it stands for today. */
export function sameMachine(declared: string, actual = ""): boolean {
  const family = actual
    .replace(/-(rhel)?[\d.]+$/, "")
    .replace(/^pc-q35$/, "q35")
    .replace(/^pc-i440fx$/, "pc");
  return declared === actual || declared === family;
}

/** The current and the most memory, in bytes. libvirt always reports KiB. */
export function memoryOf(xml: Xml): [number, number] {
  const most = (xml.number("memory") ?? 0) * 1024;
  return [(xml.number("currentMemory") ?? 0) * 1024 || most, most];
}

/** QEMU rounds memory up to these. */
export const mebibytes = (bytes: number) => Math.ceil(bytes / 2 ** 20);

export function vcpusOf(xml: Xml): [number, number] {
  const most = xml.number("vcpu") ?? 1;
  return [xml.number("vcpu@current") ?? most, most];
}

export const ignitionEntry = (xml: Xml) => xml.all("sysinfo/entry").find((entry) => entry.get("@name") === IGNITION);

function bootOrderOf(xml: Xml) {
  const order = (device: Xml) => device.number("boot@order") ?? 0;
  const numbered = (xml.find("devices")?.children ?? []).filter(order).sort((one, other) => order(one) - order(other));
  const kinds = numbered.map((one) =>
    one.name === "interface" ? "network" : one.get("@device") === "cdrom" ? "cdrom" : "hd",
  );
  return domainInputs.bootOrder.safeParse([
    ...new Set([...xml.all("os/boot").map((boot) => boot.get("@dev")), ...kinds]),
  ]).data;
}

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
  const keys = xml.all("os/firmware/feature").find((feature) => feature.get("@name") === "enrolled-keys");
  const logFile =
    xml.get("devices/serial/log@file") ??
    (xml.get("devices/serial@type") === "file" && xml.get("devices/serial/source@path"));
  const ignition = ignitionEntry(xml);
  return {
    memory: formatSize(memory),
    maxMemory: formatSize(maxMemory),
    vcpus,
    maxVcpus,
    cpu: cpuOf(xml),
    type: domainInputs.type.safeParse(xml.get("@type")).data,
    arch: xml.get("os/type@arch"),
    machine: xml.get("os/type@machine"),
    firmware: xml.get("os@firmware") === "efi" || xml.get("os/loader@type") === "pflash" ? "uefi" : "bios",
    secureBoot: (keys?.get("@enabled") ?? xml.get("os/loader@secure")) === "yes",
    tpm: xml.find("devices/tpm") !== undefined,
    bootOrder: bootOrderOf(xml),
    kernel: named(xml.get("os/kernel")),
    initrd: named(xml.get("os/initrd")),
    cmdline: xml.get("os/cmdline"),
    ignition: named(ignition?.get("@file")) ?? ignition?.text,
    console: logFile ? { logFile } : (xml.find("devices/serial") ?? xml.find("devices/console")) !== undefined,
    graphics: graphicsOf(xml),
  } satisfies Partial<DomainInputs>;
}
