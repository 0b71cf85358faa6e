import { CsvError, parse } from "csv-parse/sync";
import { InventoryError } from "../errors";
import { checkLines, LIMITS } from "../limits";
import { type Meaning, mapping } from "../options";
import { isBmcUrl, isIpValue, isMacValue } from "../records/doubts";
import type { Term, Vocabulary } from "../records/vocabulary";

const DELIMITERS = [",", ";", "\t", "|"];
const LINES_ABOVE_HEADER = 100;
const DIALECT = { relax_quotes: true, relax_column_count: true, trim: true, record_delimiter: "\n" };
const STRUCTURED = /^(?:---|- |[{[]|[\w.-]+:(?: [^,;\t|]*)?$)/;
/** Words that a title is as likely to hold as a header. */
const MINOR: Meaning[] = ["bmcPort", "state", "netmask", "gateway", "dns", "vlan", "rootDevice", "ignore"];

export interface Header {
  file: string;
  source: "text" | "workbook";
  line: number;
  offset: number;
  delimiter: string;
  terms: Term[];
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

const meanings = (terms: Term[]) =>
  new Set(terms.flatMap(({ meaning }) => (meaning && !MINOR.includes(meaning) ? meaning : []))).size;

export const isHostValue = (cell: string) => isIpValue(cell) || isMacValue(cell) || isBmcUrl(cell);

export const namesHosts = (terms: Term[]) => terms.some(({ meaning }) => meaning === "name") && meanings(terms) > 1;

export function failSecondTable(file: string, first: number, second: number): never {
  throw new InventoryError(
    file,
    second,
    `a second table starts here, under another header than that on line ${first}; keep one table in each file or sheet`,
  );
}

/** Refuses a table of hosts above the header, which would be taken for a title. */
function checkAbove(text: string, header: Header, vocabulary: Vocabulary): void {
  const rows = text
    .slice(0, header.offset)
    .split("\n")
    .map((line) => firstRecord(line, header.delimiter));
  const first = rows.findIndex((cells, index) => {
    const terms = cells.map((cell) => vocabulary.read(cell));
    const isHeader = namesHosts(terms) || (meanings(terms) > 0 && cells.filter(Boolean).length > 2);
    const next = rows.slice(index + 1).find((later) => later.some(Boolean)) ?? [];
    return (
      isHeader &&
      !cells.some(isHostValue) &&
      next.filter(Boolean).length > 1 &&
      !next[0]?.startsWith("#") &&
      next.some((cell) => /\d/.test(cell)) &&
      (namesHosts(terms) || next.some(isHostValue))
    );
  });
  if (first >= 0) failSecondTable(header.file, first + 1, header.line);
}

/** Finds the header, below any title, as the row that names the most known columns. There is none in YAML or JSON. */
export function findHeader(
  file: string,
  text: string,
  vocabulary: Vocabulary,
  source: Header["source"],
): Header | undefined {
  let best: Header | undefined;
  const lines = text.slice(0, LIMITS.rowLength).split("\n", LINES_ABOVE_HEADER);
  let offset = 0;
  for (const [index, line] of lines.entries()) {
    for (const delimiter of source === "workbook" ? [","] : DELIMITERS) {
      // A quoted heading may go on in the next line.
      if (!line.includes(delimiter) && !line.startsWith('"')) continue;
      const cells = firstRecord(text.slice(offset, offset + LIMITS.rowLength), delimiter);
      const terms = cells.map((cell) => vocabulary.read(cell));
      const least = terms.some(({ words }) => words === "provisioning state") ? 0 : 1;
      if (meanings(terms) <= Math.max(meanings(best?.terms ?? []), least) || cells.some(isHostValue)) continue;
      const next = lines.slice(index + 1).find((later) => later.trim() && !later.trim().startsWith("#"));
      const isComment = /^\s*#/.test(line) && next !== undefined && STRUCTURED.test(next.trim());
      const isYaml = /^\s*(- )?["']?[\w.-]+["']?:\s|^\s*[{[]/.test(line);
      if (!isComment && !isYaml) best = { file, source, line: index + 1, offset, delimiter, terms };
    }
    if (best && meanings(best.terms) >= 4) break;
    offset += line.length + 1;
  }
  if (best) checkAbove(text, best, vocabulary);
  return best;
}

/** Refuses rows of hosts that have no header, or one that is not understood. They would be taken for faulty YAML. */
export function checkHeaderless(file: string, text: string): void {
  const lines = text.slice(0, LIMITS.rowLength).split("\n", LINES_ABOVE_HEADER);
  const written = lines.filter((line) => !/^\s*(#|$)/.test(line));
  if (/^\s*(---|- |[{[%&!?]|[^,;\t|]*:(\s|$))/.test(written[0] ?? "")) return;
  const cellsOf = (line = "") => line.split(/[\s,;|"]+/).filter(Boolean);
  const at = written.findIndex((line) => cellsOf(line).some(isHostValue));
  if (at < 0 || written.some((line) => /:\s*$/.test(line))) return;
  const above = /[,;\t|]/.test(written[at - 1] ?? "") ? written[at - 1] : undefined;
  throw new InventoryError(
    file,
    lines.indexOf(above ?? written[at] ?? "") + 1,
    above
      ? `this header is not understood; use headings such as Name, BMC address and MAC, or give ${mapping("a heading", "name", "bmcAddress", "mac")}`
      : "these rows have no header; add one that names the columns, such as Name, BMC address, User, Password and MAC, and separate the values with commas, semicolons or tabs",
  );
}

/** The rows below the header that are not empty. */
export function readRows(text: string, header: Header): Row[] {
  checkLines(header.file, text);
  const rows: Row[] = [];
  let line = header.line;
  const take = (parsed: unknown) => {
    const { record, raw } = parsed as { record: string[]; raw: string };
    if (line > header.line && record.some((cell) => cell.trim())) rows.push({ line, cells: record, raw });
    line += header.source === "workbook" ? 1 : raw.split("\n").length - 1;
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
  return rows;
}
