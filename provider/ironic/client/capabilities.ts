import { isBag, mapValues } from "../../core/runtime/values";

export type BootMode = "uefi" | "uefi-secure" | "bios";

/** Ironic keeps capabilities as "key:value,key:value", and also accepts a map. */
export function parseCapabilities(stored: unknown): Record<string, string> {
  if (isBag(stored)) return mapValues(stored, String);
  const pairs =
    typeof stored === "string" ? stored.split(",").map((pair) => /^\s*([^:]+?)\s*:\s*(.*?)\s*$/.exec(pair)) : [];
  return Object.fromEntries(pairs.flatMap((pair) => (pair ? [pair.slice(1)] : [])));
}

export function formatCapabilities(capabilities: Record<string, string | undefined>): string {
  return Object.entries(capabilities)
    .map((pair) => pair.join(":"))
    .join(",");
}

/** An `undefined` value is a capability that must be absent. */
export function capabilitiesFor(mode: BootMode): Record<string, string | undefined> {
  return { boot_mode: mode === "bios" ? "bios" : "uefi", secure_boot: mode === "uefi-secure" ? "true" : undefined };
}

export function bootModeOf({ boot_mode, secure_boot }: Record<string, string>): BootMode | undefined {
  if (boot_mode === "uefi") return secure_boot?.toLowerCase() === "true" ? "uefi-secure" : "uefi";
  return boot_mode === "bios" ? "bios" : undefined;
}
