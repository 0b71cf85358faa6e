import { closeSync, openSync, readSync } from "node:fs";
import { InventoryError } from "./errors";
import { LIMITS } from "./limits";

const UNREADABLE: Record<string, string> = {
  ENOENT: "there is no such file",
  EISDIR: "this is a folder, not a file",
  EACCES: "permission denied",
};

const FOREIGN: [RegExp, string][] = [
  [/^(504b0304|d0cf11e0)/, "this is a workbook or an archive; save the sheet as CSV"],
  [/^1f8b/, "this file is compressed; unpack it first"],
  [/^25504446/, "this is a PDF; ask for the list as CSV"],
  [/^(fffe0000|0000feff)/, "this is UTF-32; save it as UTF-8"],
];

/** What is left of a page that the list was copied from. */
const CODE_FENCE = /^```\w*$/gm;

/** Reads in steps, since a pipe tells no size. */
function readBytes(file: string): Buffer {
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

/** UTF-16 shows by its byte order mark, or by the zero half of each ASCII character. */
function encodingOf(bytes: Buffer): string {
  if ((bytes[0] === 0xff && bytes[1] === 0xfe) || (bytes[0] !== 0 && bytes[1] === 0)) return "utf-16le";
  if ((bytes[0] === 0xfe && bytes[1] === 0xff) || (bytes[0] === 0 && bytes[1] !== 0)) return "utf-16be";
  return "utf-8";
}

// Bytes 0x80 to 0x9f, where Windows-1252 differs from Latin-1. Some releases of Node decode the two alike.
const WINDOWS_1252 = "€\x81‚ƒ„…†‡ˆ‰Š‹Œ\x8dŽ\x8f\x90‘’“”•–—˜™š›œ\x9džŸ";

const lineOf = (text: string, character: string) => text.slice(0, text.indexOf(character)).split("\n").length;

function decode(file: string, bytes: Buffer): string {
  const encoding = encodingOf(bytes);
  try {
    return new TextDecoder(encoding, { fatal: true }).decode(bytes);
  } catch {
    if (encoding !== "utf-8") throw new InventoryError(file, undefined, "this is broken UTF-16; was it cut short?");
    const lenient = bytes.toString();
    if (/[^\0-\x7f\ufffd]/.test(lenient)) {
      const line = lineOf(lenient, "\ufffd");
      throw new InventoryError(file, line, "this line is not UTF-8, though other text is; save the file as UTF-8");
    }
    // What Excel calls plain "CSV".
    return bytes.toString("latin1").replace(/[\x80-\x9f]/g, (byte) => WINDOWS_1252.charAt(byte.charCodeAt(0) - 0x80));
  }
}

/** The file's text, whatever its encoding, with "\n" ending each line. */
export function readText(file: string): string {
  let bytes: Buffer;
  try {
    bytes = readBytes(file);
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    throw code ? new InventoryError(file, undefined, UNREADABLE[code] ?? `cannot be read (${code})`) : error;
  }
  const foreign = FOREIGN.find(([magic]) => magic.test(bytes.toString("hex", 0, 4)));
  if (foreign) throw new InventoryError(file, undefined, foreign[1]);
  // Files that were joined keep a byte order mark at each seam, and DOS ended a file with Ctrl-Z.
  const text = decode(file, bytes)
    .replace(/\r{1,2}\n|\r/g, "\n")
    .replace(/^\ufeff+/gm, "")
    .replace(CODE_FENCE, "");
  if (text.includes("\0")) throw new InventoryError(file, lineOf(text, "\0"), "this is not text: it has a NUL byte");
  if (text.startsWith("$ANSIBLE_VAULT")) throw new InventoryError(file, 1, "decrypt this with ansible-vault first");
  return text.endsWith("\x1a") ? text.slice(0, -1) : text;
}
