// An Ignition config reaches the guest through QEMU's fw_cfg.
import { Xml } from "../../../client/xml";

const NAME = "opt/com.coreos/config";
const QEMU = "http://libvirt.org/schemas/domain/qemu/1.0";
const OPTION = /^name=opt\/com\.coreos\/config,(file|string)=(.*)$/s;

export interface Ignition {
  file?: string;
  json?: string;
  /** It is the text of a `<sysinfo>` entry, which libvirt hands to QEMU with `&quot;` for each quote. */
  garbled?: boolean;
}

const entryIn = (xml: Xml) => xml.all("sysinfo/entry").find((entry) => entry.get("@name") === NAME);
const commandlineOf = (xml: Xml) => xml.children.find(({ kind }) => kind === `{${QEMU}}commandline`);

/** "-fw_cfg" and its value. */
function argumentsIn(xml: Xml): Xml[] {
  const all = commandlineOf(xml)?.children ?? [];
  const at = all.findIndex((argument) => OPTION.test(argument.get("@value") ?? ""));
  return at > 0 ? all.slice(at - 1, at + 1) : [];
}

export function ignitionOf(xml: Xml): Ignition | undefined {
  const entry = entryIn(xml);
  if (entry) return entry.get("@file") ? { file: entry.get("@file") } : { json: entry.text, garbled: true };
  const [, kind, value] = OPTION.exec(argumentsIn(xml)[1]?.get("@value") ?? "") ?? [];
  return kind ? { [kind === "file" ? "file" : "json"]: value?.replaceAll(",,", ",") } : undefined;
}

export function setIgnition(xml: Xml, { file, json }: Ignition): void {
  for (const element of [entryIn(xml), ...argumentsIn(xml)]) element?.remove();
  const section = xml.all("sysinfo").find((one) => one.get("@type") === "fwcfg");
  const commandline = commandlineOf(xml);
  if (file) (section ?? xml.append(Xml.of("sysinfo", { type: "fwcfg" }))).add(Xml.of("entry", { name: NAME, file }));
  if (json) {
    // Two commas are one in QEMU's options.
    const words = ["-fw_cfg", `name=${NAME},string=${json.replaceAll(",", ",,")}`];
    const parent = commandline ?? xml.append(Xml.namespaced(QEMU, "qemu:commandline"));
    parent.add(...words.map((value) => Xml.namespaced(QEMU, "qemu:arg").set({ value })));
  }
  for (const parent of [section, commandline]) if (parent?.children.length === 0) parent.remove();
}
