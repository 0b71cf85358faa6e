import { tryMac } from "../../core/schema/mac";
import { InventoryError } from "../errors";
import { Item } from "../item";
import type { Meaning } from "../options";
import { FORMULA_ERROR } from "../placeholders";
import type { Column, Layout } from "../records/layout";
import type { Vocabulary } from "../records/vocabulary";
import { failSecondTable, type Header, isHostValue, namesHosts, type Row } from "./table";

export function cellOf(row: Row, { index, heading }: Column, { file }: Header): Item {
  // ="0123" is how a sheet keeps digits from becoming a number.
  return new Item(file, row.line, `"${heading}"`).holding(row.cells[index]?.replace(/^="(.*)"$/, "$1"));
}

const DECISIVE: Meaning[] = ["state", "rootDevice", "osAddress", "netmask", "gateway", "vlan"];

const bare = (text = "") => text.toLowerCase().replace(/[^a-z\d]/g, "");

/** A comment, a rule, the title of a section or a total. */
function isRemark({ cells }: Row, { terms }: Header): boolean {
  if (cells.every((cell) => /^[-=:+\s]*$/.test(cell))) return true;
  const [first = "", ...more] = cells.filter(Boolean);
  if (FORMULA_ERROR.test(first)) return false;
  if (/^#(?!\d+$)/.test(cells[0] ?? "") && terms[0]?.meaning !== "password") return true;
  if (/^(grand |sub-?)?totals?(:|\s|$)/i.test(first) && more.every((cell) => /^\d+( \w+)?$/.test(cell))) return true;
  const isHostData = tryMac(first) || ["name", "bmcAddress"].includes(terms[cells.indexOf(first)]?.meaning ?? "");
  return more.length === 0 && (!isHostData || (/[\s:]/.test(first) && cells[0] === first && !tryMac(first)));
}

/** A host's row with another separator is one long cell, and would be passed over as a title. */
function checkDelimiter({ cells: [first = "", ...more], line }: Row, { file }: Header): void {
  const pieces = first.split(/[,;\t|]/).map((piece) => piece.trim());
  if (!first.startsWith("#") && !more.some(Boolean) && pieces.length > 1 && pieces.slice(1).some(isHostValue))
    throw new InventoryError(file, line, "this row's values are not separated as those of the header are");
}

/**
 * Refuses a file that stops in the middle of a row: its last line has no line break, and lacks values that the hosts
 * above it have. A cut between two rows, or inside a row's last value, leaves no such sign.
 */
export function checkEnd(rows: Row[], header: Header): void {
  const last = rows.at(-1);
  if (!last || header.source === "workbook" || last.raw.endsWith("\n")) return;
  // A cut can leave one word, which would pass for the title of a section.
  if (isRemark(last, header) && !/^[^\s#=:+-]\S*$/.test(last.cells.filter(Boolean).join(" "))) return;
  const above = rows.slice(0, -1).filter((row) => !isRemark(row, header));
  const width = header.terms.findLastIndex(({ heading }) => heading) + 1;
  const lacksCells = last.cells.length < width && above.every(({ cells }) => cells.length > last.cells.length);
  // An empty last cell is ordinary, so it counts only where every sign is there and its loss would do harm.
  const lacksLastValue =
    last.cells.length === width &&
    !last.cells[width - 1] &&
    last.cells[width - 2] &&
    DECISIVE.includes(header.terms[width - 1]?.meaning ?? "ignore") &&
    above.length > 0 &&
    above.every(({ cells }) => cells[width - 1]);
  if (lacksCells || lacksLastValue) {
    throw new InventoryError(
      header.file,
      last.line,
      "the file ends in the middle of this row, so it may have been cut off; get the whole file, or end the row with a line break if it is complete",
    );
  }
}

/** The rows that describe hosts. Under other headings the values would be in other columns, so those are refused. */
export function hostRows(rows: Row[], header: Header, vocabulary: Vocabulary): Row[] {
  const hosts: Row[] = [];
  const hasDigit = ({ cells }: Row) => cells.some((cell) => /\d/.test(cell));
  for (const row of rows) {
    checkDelimiter(row, header);
    if (header.terms.every(({ heading }, index) => bare(heading) === bare(row.cells[index])) || isRemark(row, header))
      continue;
    const previous = hosts.at(-1);
    if (!row.cells.some(isHostValue)) {
      const isSetApart =
        previous?.cells.some(isHostValue) &&
        row.line > previous.line + 1 &&
        !hasDigit(row) &&
        row.cells.filter(Boolean).length > 1;
      if (
        isSetApart ||
        (row.cells.some((cell) => cell && !/\d/.test(cell) && vocabulary.term(cell).meaning === "name") &&
          namesHosts(row.cells.map((cell) => vocabulary.read(cell))))
      ) {
        failSecondTable(header.file, header.line, row.line);
      }
    }
    hosts.push(row);
  }
  return hosts;
}

function failOverlong(row: Row, { file, terms, delimiter }: Header): never {
  const shown = delimiter === "\t" ? "a tab" : `"${delimiter}"`;
  throw new InventoryError(
    file,
    row.line,
    `this row has ${row.cells.length} values, but the header has ${terms.length}; put quotes around a value that holds ${shown}`,
  );
}

/** Whether a password may have been split, in a row that is too long only by empty cells. A MAC after it shows not. */
function mayBeSplit({ cells }: Row, layout: Layout): boolean {
  const at = layout.get("password")?.index;
  if (at === undefined || cells.length <= layout.columns.length) return false;
  return !layout.macs.some(({ index }) => index > at && cells[index]);
}

function checkRow(row: Row, header: Header, layout: Layout): void {
  const cell = (meaning: Meaning) => {
    const column = layout.get(meaning);
    return column && cellOf(row, column, header);
  };
  const width = header.terms.findLastIndex(({ heading }) => heading) + 1;
  if (row.cells.length > header.terms.length && row.cells.slice(width).some(Boolean)) failOverlong(row, header);
  for (const item of [cell("name"), cell("bmcAddress"), cell("username"), cell("password")]) {
    const text = item?.loose() ?? "";
    if (text.includes("\n")) item?.fail("continues on the next line; is a quote out of place?");
    if (row.cells.length < width && /[:-]/.test(text) && tryMac(text))
      item?.fail("holds a MAC address; a value before it is missing");
  }
  const password = cell("password");
  if (!password?.present) return;
  if (/^\d[.,]\d+E\+\d\d$|^[\d-]{10}T[\d:.]{12}Z$/.test(password.verbatim() ?? "")) {
    password.fail("was saved as a number or a date, which changed it; format the column as text and type it again");
  }
  const pieces = row.raw.replace(/\n$/, "").split(header.delimiter);
  const [padded, ...morePadded] = pieces.filter((piece) => piece !== piece.trim());
  if (padded?.trim() === password.verbatim() && morePadded.length === 0) {
    password.fail("starts or ends with a space; remove it, or put the password in quotes to keep it");
  }
}

/** Refuses the rows whose values may have slipped into other columns, or been changed by a spreadsheet. */
export function checkRows(rows: Row[], header: Header, layout: Layout): void {
  for (const row of rows) checkRow(row, header, layout);
  const suspect = rows.find((row) => mayBeSplit(row, layout));
  // Where every row ends in a separator, that is the file's style.
  if (suspect && rows.some(({ cells }) => cells.length !== suspect.cells.length)) failOverlong(suspect, header);
}
