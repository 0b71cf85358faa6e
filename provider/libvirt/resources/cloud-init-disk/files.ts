// A seed's files are bytes, and its inputs are text.
import { isGzip, mendUserData } from "../../../cloud-init";
import { compact, mapValues } from "../../../core/runtime/values";
import type { Files } from "../storage/iso9660";
import { FILE_NAMES, type FoundSeed, type Texts } from "./inputs";

export const FILES = Object.keys(FILE_NAMES) as (keyof Texts)[];

/** The files as inputs would give them. Gzipped data is given in base64. */
export function textsOf(files: Files): Texts {
  const textOf = (bytes?: Buffer) => bytes?.toString(isGzip(bytes) ? "base64" : "utf8");
  return compact(mapValues(FILE_NAMES, (name) => textOf(files[name])));
}

const mended = (key: keyof Texts, text: string) =>
  key === "userData" || key === "vendorData" ? mendUserData(text) : text;

/** Whether the seed's file is this text, as it was declared or as it is written. */
export function hasFile({ texts, files }: FoundSeed, key: keyof Texts, text: string | undefined): boolean {
  const stored = texts?.[key];
  if (stored === undefined || text === undefined) return stored === text;
  return stored === text || files?.[FILE_NAMES[key]]?.toString() === text || stored === mended(key, text);
}

/** The files of the new seed. One that was not edited keeps its bytes, which need not be valid text. */
export function filesFor(texts: Texts, found: FoundSeed | undefined): Files {
  const files = { ...found?.files };
  for (const key of FILES) {
    const [name, text] = [FILE_NAMES[key], texts[key]];
    if (text === undefined) delete files[name];
    else if (!found || !hasFile(found, key, text)) files[name] = Buffer.from(mended(key, text));
  }
  return files;
}
