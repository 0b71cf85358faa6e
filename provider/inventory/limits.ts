import { InventoryError } from "./errors";

/** What keeps a mistaken file from taking all memory. Each leaves room for 10,000 hosts. */
export const LIMITS = {
  bytes: 32 * 1024 * 1024,
  /** Levels of maps and lists. */
  depth: 64,
  /** In a JSON file, or added by the aliases of a YAML file. */
  values: 2_000_000,
  /** Keys, values, signs, indents and line breaks in a YAML file. */
  tokens: 5_000_000,
  /** Of a workbook, once unpacked. */
  unpackedBytes: 64 * 1024 * 1024,
  /** In a folder. They share the limit on bytes. */
  files: 50_000,
  folders: 16,
  hosts: 200_000,
  rows: 200_000,
  rowLength: 64 * 1024,
};

export const spell = (count: number) => count.toLocaleString("en-US");

export const TOO_DEEP = `maps and lists are nested deeper than the limit of ${LIMITS.depth} levels`;
export const TOO_MANY = `the file has more than the limit of ${spell(LIMITS.values)} values; split it`;
export const TOO_MANY_HOSTS = `there are more than the limit of ${spell(LIMITS.hosts)} hosts`;

/** For the formats that have an entry on each line. */
export function checkLines(file: string, text: string): void {
  const lines = text.split("\n", LIMITS.rows + 2);
  if (lines.length > LIMITS.rows + 1) {
    throw new InventoryError(
      file,
      undefined,
      `the file has more than the limit of ${spell(LIMITS.rows)} rows; split it`,
    );
  }
  const long = lines.findIndex((line) => line.length > LIMITS.rowLength);
  if (long >= 0) {
    throw new InventoryError(
      file,
      long + 1,
      `this row is longer than the limit of ${spell(LIMITS.rowLength)} characters`,
    );
  }
}
