import { flagged, text } from "../../core/schema/fields";

const NAME = /^(?!\.+$)[\w.~-]{1,255}$/;
// Ironic would route these to its own sub-resources.
const RESERVED = ["detail", "validate", "maintenance", "management", "ports", "states", "vendor_passthru"];
/** A node may have one of these names, but Ironic answers 404 when asked for it by that. */
export const UNROUTED =
  "allocation bios children firmware history inventory portgroups traits vifs vmedia volume".split(" ");

export function isUuid(reference: string): boolean {
  return /^[\da-f]{8}(-?[\da-f]{4}){3}-?[\da-f]{12}$/i.test(reference);
}

/** Whether anything in Ironic could have this as its name or UUID. */
export function isReference(reference: string): boolean {
  return NAME.test(reference) && !RESERVED.includes(reference);
}

export function canonicalReference(reference: string): string {
  if (!isUuid(reference)) return reference;
  return reference
    .toLowerCase()
    .replaceAll("-", "")
    .replace(/^(.{8})(.{4})(.{4})(.{4})/, "$1-$2-$3-$4-");
}

export const name = text
  .regex(NAME, "may hold only letters, digits and - . _ ~, up to 255 of them (it defaults to the Pulumi name)")
  .refine((value) => !RESERVED.includes(value), "is a word that Ironic reserves")
  .refine((value) => !isUuid(value), "must not look like a UUID");

export const uuid = flagged(text.refine(isUuid, "is not a UUID"), { canonical: canonicalReference });

export const reference = flagged(text.refine(isReference, "is neither a name nor a UUID"), {
  canonical: canonicalReference,
});

export const trait = text.regex(
  /^[A-Z\d_]{1,255}$/,
  'must be a standard trait, or "CUSTOM_" followed by capitals, digits and _',
);

/** The traits to write, if any: the declared ones, and those that others added. */
export function mergeTraits(
  held: string[] = [],
  declared: string[] = [],
  written: string[] = [],
): string[] | undefined {
  const kept = held.filter((one) => declared.includes(one) || !written.includes(one));
  const traits = [...new Set([...kept, ...declared])];
  return String(traits) === String(held) ? undefined : traits;
}
