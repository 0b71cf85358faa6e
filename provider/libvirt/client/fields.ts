// The kinds of input that several libvirt resources share.

import { z } from "zod";
import type { Change } from "../../core/resource/contract";
import { ProviderError } from "../../core/runtime/errors";
import { flagged, optional, parsedBy } from "../../core/schema/fields";
import { shapeOf } from "../../core/schema/shape";
import type { VolumeRef } from "./rpc/procedures";

function checkText(text: string): void {
  if (text === "") throw new ProviderError("must not be empty");
  // XML cannot carry most of these, and libvirt drops the rest without a word.
  if (/[\p{Cc}\p{Cs}\uFFFE\uFFFF]/u.test(text)) throw new ProviderError("must not hold control characters");
}

function checkName(name: string): void {
  checkText(name);
  if (name.includes("/")) throw new ProviderError('must not hold "/", which libvirt forbids in a name');
  if (name === "." || name === "..") throw new ProviderError("is not a name that a file can have");
  if (name !== name.trim()) throw new ProviderError("must not begin or end with a space");
  // libvirt names files after it, with suffixes.
  if (Buffer.byteLength(name) > 220) throw new ProviderError("must be at most 220 bytes long");
}

function checkPath(path: string): void {
  checkText(path);
  if (!path.startsWith("/")) throw new ProviderError("must be an absolute path on the libvirt host");
}

export const line = parsedBy(checkText);
export const objectName = parsedBy(checkName);

export const cleanPath = (path: string) => path.replace(/\/(\.?\/)+/g, "/").replace(/(.)\/$/, "$1");

export const hostPath = flagged(parsedBy(checkPath), { canonical: cleanPath });

export const isUuid = (text: string) => /^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/i.test(text);

export const volumeId = ({ pool, name }: VolumeRef) => `${pool}/${name}`;

export function parseVolumeId(id: string): VolumeRef {
  const [pool, name, ...more] = id.split("/");
  if (!pool || !name || more.length > 0) {
    throw new ProviderError(`${JSON.stringify(id)} is not a volume's id; give the resource's \`id\`, or "pool/name"`);
  }
  return { pool, name };
}

/** A volume's id, or the path of a file on the host. */
export const imageReference = parsedBy((text) => {
  checkText(text);
  if (!text.startsWith("/")) parseVolumeId(text);
});

/** The inputs that have a `harm` flag. */
export function harmfulInputs(inputs: z.ZodRawShape): string[] {
  const { fields } = shapeOf(z.object(inputs));
  return Object.keys(fields).filter((input) => fields[input]?.harm);
}

export const origin = optional(
  z.enum(["created", "adopted", "imported"]),
  "Whether a stack created, adopted or imported it, according to its ownership mark. Absent while it has no mark.",
);

/**
 * The value to give a setting: the declared one, else `fallback` for a new object or where the program has dropped
 * the setting. `undefined` means that the setting is not this program's business.
 */
export function goal<Inputs, Key extends keyof Inputs, Fallback>(
  { inputs, written, kind }: Pick<Change<Inputs, unknown>, "inputs" | "written" | "kind">,
  key: Key,
  fallback: Fallback,
): NonNullable<Inputs[Key]> | Fallback | undefined {
  return inputs[key] ?? (kind === "create" || written[key] !== undefined ? fallback : undefined);
}

/** Autostart is set after the object is defined, so the run that created the object may not have got that far. */
export function autostartGoal(
  change: Omit<Change<{ autostart?: boolean }, unknown>, "saw" | "unknown">,
  fallback: boolean,
) {
  const cutShort = change.mark.origin === "created" && (change.kind === "resume" || change.unfinished);
  return goal(change, "autostart", fallback) ?? (cutShort && fallback ? true : undefined);
}
