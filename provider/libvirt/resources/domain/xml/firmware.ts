import { goal } from "../../../client/fields";
import { Xml } from "../../../client/xml";
import type { Definition, Edit } from "../found";

export const isX86 = (arch = "") => /^(x86_64|i686)$/.test(arch);

export const isUefi = (xml: Xml) => xml.get("os@firmware") === "efi" || xml.get("os/loader@type") === "pflash";

function asksForKeys(xml: Xml): boolean {
  const keys = xml.all("os/firmware/feature").find((feature) => feature.get("@name") === "enrolled-keys");
  return (keys?.get("@enabled") ?? xml.get("os/loader@secure")) === "yes";
}

/** Secure boot is enforced by the keys in the guest's variables, which are copied from a template only once. */
export function readFirmware({ xml, notes }: Pick<Definition, "xml" | "notes">) {
  const uefi = isUefi(xml);
  return { firmware: uefi ? "uefi" : "bios", secureBoot: uefi && (notes.nvramKeys ?? asksForKeys(xml)) } as const;
}

/** Whether the guest's variables must be made anew for the definition to take effect. */
export const hasStaleNvram = ({ xml, notes }: Pick<Definition, "xml" | "notes">) =>
  isUefi(xml) && notes.nvramKeys !== undefined;

export function editFirmware({ xml, notes }: Definition, edit: Edit): void {
  const { inputs, kind } = edit;
  const [wasUefi, hadKeys] = [isUefi(xml), asksForKeys(xml)];
  const arch = xml.get("os/type@arch");
  // An ARM machine has no firmware of its own.
  const needsUefi = arch === "aarch64" && notes.defaults !== undefined && !inputs.kernel;
  const usual = needsUefi ? "uefi" : isX86(arch) ? "bios" : undefined;
  const firmware = goal(edit, "firmware", usual) ?? (needsUefi && edit.written.kernel ? "uefi" : undefined);
  const uefi = inputs.secureBoot === true || (firmware ? firmware === "uefi" : wasUefi);
  const secureBoot = uefi && (goal(edit, "secureBoot", false) ?? hadKeys);
  if (uefi === wasUefi && secureBoot === hadKeys) return;

  const keys = notes.nvramKeys ?? (wasUefi && kind !== "create" ? hadKeys : undefined);
  notes.nvramKeys = uefi && keys === secureBoot ? undefined : keys;
  // libvirt picks the firmware's files. The path of the guest's own variables, if it has one, is kept.
  const os = xml
    .ensure("os")
    .drop("loader", "firmware")
    .set({ firmware: uefi ? "efi" : undefined });
  if (!uefi) return void os.drop("nvram");
  os.find("nvram")?.set({ template: undefined, templateFormat: undefined });
  const feature = (name: string) => Xml.of("feature", { enabled: secureBoot ? "yes" : "no", name });
  // Some distributions ship only a build that can do secure boot, which without keys enforces nothing. So that build
  // is ruled out only for sushy-tools, which fails unless the feature is stated, and on ARM, where Debian 12 describes
  // one that it does not ship.
  const stated = secureBoot || inputs.managedByBmc === true || !isX86(arch);
  os.append(Xml.of("firmware", {}, feature("enrolled-keys"), stated && feature("secure-boot")));
  xml.ensure("features/acpi");
  if (secureBoot && isX86(arch)) xml.ensure("features/smm").set({ state: "on" });
}
