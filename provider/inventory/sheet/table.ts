import { CsvError, parse } from "csv-parse/sync";
import { InventoryError } from "../errors";
import { LIMITS, spell } from "../limits";
import { type Column, readColumn } from "./columns";

const DELIMITERS = [",", ";", "\t", "|"];
const LINES_ABOVE_HEADER = 100;
const DIALECT = { relax_quotes: true, relax_column_count: true, trim: true, record_delimiter: "\n" };
const STRUCTURED = /^(?:---|- |[{[]|[\w.-]+:(?: [^,;\t|]*)?$)/;

export interface Header {
  file: string;
  line: number;
  offset: number;
  delimiter: string;
  columns: Column[];
}

export interface Row {
  line: number;
  cells: string[];
  /** As the file has it, for what trimming hides. */
  raw: string;
}

function firstRecord(source: string, delimiter: string): string[] {
  try {
    return parse(source, { ...DIALECT, delimiter, to: 1 })[0] ?? [];
  } catch {
    return [];
  }
}

const meanings = (columns: Column[]) => new Set(columns.flatMap((column) => column.meaning ?? [])).size;

/** Finds the header, below any title, as the row that names the most known columns. There is none in YAML or JSON. */
export function findHeader(file: string, text: string): Header | undefined {
  let best: Header | undefined;
  const lines = text.slice(0, LIMITS.rowLength).split("\n", LINES_ABOVE_HEADER);
  let offset = 0;
  for (const [index, line] of lines.entries()) {
    for (const delimiter of DELIMITERS) {
      // A quoted heading may go on in the next line.
      if (!line.includes(delimiter) && !line.startsWith('"')) continue;
      const columns = firstRecord(text.slice(offset, offset + LIMITS.rowLength), delimiter).map(readColumn);
      if (meanings(columns) <= Math.max(meanings(best?.columns ?? []), 1)) continue;
      const next = lines.slice(index + 1).find((later) => later.trim() && !later.trim().startsWith("#"));
      const isComment = /^\s*#/.test(line) && next !== undefined && STRUCTURED.test(next.trim());
      const isYaml = /^\s*(- )?["']?[\w.-]+["']?:\s|^\s*[{[]/.test(line);
      if (!isComment && !isYaml) best = { file, line: index + 1, offset, delimiter, columns };
    }
    if (best && meanings(best.columns) >= 4) break;
    offset += line.length + 1;
  }
  return best;
}

function checkSize(file: string, text: string): void {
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

/** Calls `visit` with each row below the header that is not empty. */
export function forEachRow(text: string, header: Header, visit: (row: Row) => void): void {
  checkSize(header.file, text);
  let line = header.line;
  const take = (parsed: unknown) => {
    const { record, raw } = parsed as { record: string[]; raw: string };
    if (line > header.line && record.some((cell) => cell.trim())) visit({ line, cells: record, raw });
    line += raw.split("\n").length - 1;
    return null;
  };
  try {
    parse(text.slice(header.offset), { ...DIALECT, delimiter: header.delimiter, raw: true, on_record: take });
  } catch (error) {
    if (!(error instanceof CsvError)) throw error;
    // The parser's own message quotes the row.
    const cause = error.code === "CSV_QUOTE_NOT_CLOSED" ? "a quote is never closed" : "a quote is out of place";
    throw new InventoryError(header.file, line, `${cause}; put the whole value in quotes, and double those inside it`);
  }
}
