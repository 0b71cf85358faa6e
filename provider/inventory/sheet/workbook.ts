import type * as SheetJs from "@e965/xlsx";
import { unzipSync, zipSync } from "fflate";
import { InventoryError } from "../errors";
import { LIMITS, spell } from "../limits";

export interface Sheet {
  name: string;
  /** As CSV, with a record for each row. */
  text: string;
}

export const isZip = (bytes: Buffer) => bytes.toString("hex", 0, 4) === "504b0304";

/** Unpacks within the limit, which SheetJS by itself would not. No part grows past the size that it declares. */
function unpack(file: string, bytes: Buffer): Uint8Array {
  let total = 0;
  const parts = unzipSync(bytes, {
    filter({ name, originalSize }) {
      if (!/\.(xml|rels)$/i.test(name)) return false;
      total += originalSize;
      if (total <= LIMITS.unpackedBytes) return true;
      throw new InventoryError(
        file,
        undefined,
        `the workbook unpacks to more than the limit of ${LIMITS.unpackedBytes >> 20} MiB; split it`,
      );
    },
  });
  if (!parts["xl/workbook.xml"]) {
    throw new InventoryError(
      file,
      undefined,
      "this is a workbook or an archive of another kind than .xlsx; save the sheet as .xlsx or CSV",
    );
  }
  return zipSync(parts, { level: 0 });
}

/** What the cell shows, but a whole number with all its digits, and a date in one form. */
function shown({ t: type, v: value, w: formatted, f: formula }: SheetJs.CellObject): string {
  if (formula && (value === undefined || type === "z")) return "#CALC!";
  if (value instanceof Date) return value.toJSON() ?? "#NUM!";
  if (type === "n" && /E\+/.test(formatted ?? "") && Number.isInteger(value) && Number(value) < 1e15)
    return String(value);
  return (formatted ?? String(value ?? "")).replace(/\r\n?/g, "\n");
}

const quoted = (text: string) => (/[",\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text);

function toCsv(file: string, sheet: SheetJs.WorkSheet, { utils }: typeof SheetJs): string {
  const rows: string[][] = [];
  let cells = 0;
  const put = (row: number, column: number, text: string) => {
    rows[row] ??= [];
    cells += Math.max(1, column + 1 - rows[row].length);
    if (row >= LIMITS.rows || cells > LIMITS.values) {
      throw new InventoryError(
        file,
        undefined,
        `a sheet has more than the limit of ${spell(LIMITS.rows)} rows or ${spell(LIMITS.values)} cells; split it`,
      );
    }
    rows[row][column] = quoted(text);
  };
  for (const address of Object.keys(sheet).filter((key) => !key.startsWith("!"))) {
    const [{ r, c }, text] = [utils.decode_cell(address), shown(sheet[address])];
    if (text) put(r, c, text);
  }
  // A cell that is merged down a column, such as one login for a rack, holds for each of those rows.
  for (const { s: first, e: last } of sheet["!merges"] ?? []) {
    const cell = sheet[utils.encode_cell(first)];
    const above = rows[first.r] ?? [];
    for (let row = first.r + 1; cell && first.c === last.c && row <= Math.min(last.r, rows.length - 1); row++) {
      if (rows[row] && above.some(Boolean)) put(row, first.c, shown(cell));
    }
  }
  const width = rows.reduce((most, row) => Math.max(most, row.length), 0);
  if (width * rows.length > LIMITS.bytes)
    throw new InventoryError(
      file,
      undefined,
      `a sheet spans more than the limit of ${spell(LIMITS.bytes)} cells; split it`,
    );
  return Array.from(rows, (row = []) => row.join(",") + ",".repeat(width - Math.max(row.length, 1))).join("\n");
}

/** The sheets of an .xlsx workbook, without the hidden ones unless one is asked for by name. */
export function readWorkbook(file: string, bytes: Buffer, wanted: string | undefined): Sheet[] {
  // Loaded on demand, since it takes longer to load than most files take to read.
  const xlsx: typeof SheetJs = require("@e965/xlsx/dist/xlsx.mini.min");
  let book: SheetJs.WorkBook;
  try {
    book = xlsx.read(unpack(file, bytes), { type: "array", cellDates: true, cellHTML: false, sheetStubs: true });
  } catch (error) {
    throw error instanceof InventoryError
      ? error
      : new InventoryError(file, undefined, "this is a workbook or an archive that is damaged; was it cut short?");
  }
  const names = book.SheetNames.filter((name, index) =>
    wanted ? name === wanted : !book.Workbook?.Sheets?.[index]?.Hidden,
  );
  if (wanted && names.length === 0) {
    throw new InventoryError(file, undefined, `there is no sheet "${wanted}"; there are ${book.SheetNames.join(", ")}`);
  }
  return names.map((name) => ({ name, text: toCsv(file, book.Sheets[name] ?? {}, xlsx) }));
}
