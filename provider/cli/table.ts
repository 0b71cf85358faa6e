import { cut, flatten } from "../core/runtime/text";

/** Text from a server, made safe for one line of a terminal, and cut to about `limit` characters. */
export const oneLine = (text: string, limit = 2000) => cut(flatten(text), limit);

/** As `oneLine`, for a cell of a table. Every row is padded to the longest, so the limit is lower. */
export const cell = (text: string) => oneLine(text, 400);

/** Rows in aligned columns. */
export function table(rows: string[][], indent = ""): string {
  const widths: number[] = [];
  for (const row of rows) {
    for (const [index, cell] of row.entries()) widths[index] = Math.max(widths[index] ?? 0, cell.length);
  }
  const line = (row: string[]) => row.map((cell, index) => cell.padEnd(widths[index] ?? 0)).join("  ");
  return rows.map((row) => indent + line(row).trimEnd()).join("\n");
}
