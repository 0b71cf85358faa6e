import { closeSync, openSync, readSync } from "node:fs";
import iconv from "iconv-lite";
import { chardet } from "jschardet";
import { InventoryError } from "../errors";
import { LIMITS } from "../limits";

const UNREADABLE: Record<string, string> = {
  ENOENT: "there is no such file",
  EACCES: "permission denied",
};

const FOREIGN: [RegExp, string][] = [
  [/^504b0304/, "this is a workbook or an archive, which must be given by its own path"],
  [/^d0cf11e0/, "this is an old or an encrypted workbook; save it as .xlsx or CSV, without a password"],
  [/^1f8b/, "this file is compressed; unpack it first"],
  [/^25504446/, "this is a PDF; ask for the list as CSV"],
];

/** What is left of a page that the list was copied from. */
const CODE_FENCE = /^```\w*$/gm;

/** Reads in steps, since a pipe tells no size. */
function readUpToLimit(file: string): Buffer {
  const descriptor = openSync(file, "r");
  try {
    const chunks: Buffer[] = [];
    for (let total = 0; total <= LIMITS.bytes; ) {
      const chunk = Buffer.allocUnsafe(64 * 1024);
      const length = readSync(descriptor, chunk);
      if (length === 0) return Buffer.concat(chunks);
      chunks.push(chunk.subarray(0, length));
      total += length;
    }
    throw new InventoryError(
      file,
      undefined,
      `the file is larger than the limit of ${LIMITS.bytes >> 20} MiB; split it`,
    );
  } finally {
    closeSync(descriptor);
  }
}

export function readBytes(file: string): Buffer {
  try {
    return readUpToLimit(file);
  } catch (error) {
    throw unreadable(file, error);
  }
}

export function unreadable(file: string, error: unknown): unknown {
  const { code } = error as NodeJS.ErrnoException;
  return code ? new InventoryError(file, undefined, UNREADABLE[code] ?? `cannot be read (${code})`) : error;
}

const ENCODINGS = {
  includeEncodings: ["utf-8", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"],
  maxBytes: LIMITS.bytes,
};

const lineOf = (text: string, character: string) => text.slice(0, text.indexOf(character)).split("\n").length;

/** The file's text, whatever its encoding, with "\n" ending each line. */
export function textOf(file: string, bytes: Buffer): string {
  const foreign = FOREIGN.find(([magic]) => magic.test(bytes.toString("hex", 0, 4)));
  if (foreign) throw new InventoryError(file, undefined, foreign[1]);
  // jschardet names no encoding for what starts like a binary format, as the heading "BMC" does.
  const encoding = chardet.detect(bytes, ENCODINGS).encoding ?? "utf-8";
  // Files that were joined keep a byte order mark at each seam, and DOS ended a file with Ctrl-Z.
  const text = iconv
    .decode(bytes, encoding)
    .replace(/\r{1,2}\n|\r/g, "\n")
    .replace(/^\ufeff+/gm, "")
    .replace(CODE_FENCE, "");
  if (text.includes("\0")) throw new InventoryError(file, lineOf(text, "\0"), "this is not text: it has a NUL byte");
  return text.endsWith("\x1a") ? text.slice(0, -1) : text;
}

export const isVault = (text: string) => text.startsWith("$ANSIBLE_VAULT");
