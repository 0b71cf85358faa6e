import { tryMac } from "../../core/schema/mac";
import type { Layout } from "./layout";
import { forEachRow, type Row } from "./table";

/** A comment, a repeated header, the title of a section or a total. */
function isRemark(row: Row, layout: Layout): boolean {
  const { columns } = layout.header;
  const bare = (text = "") => text.toLowerCase().replace(/[^a-z\d]/g, "");
  if (columns.every(({ heading, index }) => bare(heading) === bare(row.cells[index]))) return true;
  if (row.cells.every((cell) => /^[-=:\s]*$/.test(cell))) return true;
  const [first = "", ...more] = row.cells.filter(Boolean);
  if (/^#(?!\d+$)/.test(row.cells[0] ?? "") && columns[0]?.meaning !== "password") return true;
  if (/^(grand |sub-?)?totals?(:|\s|$)/i.test(first) && more.every((cell) => /^\d+( \w+)?$/.test(cell))) return true;
  const isHostData = tryMac(first) || layout.cell(row, "name").present || layout.cell(row, "address").present;
  return more.length === 0 && (!isHostData || (/[\s:]/.test(first) && row.cells[0] === first && !tryMac(first)));
}

function failOverlong(row: Row, layout: Layout): never {
  const { columns, delimiter } = layout.header;
  const shown = delimiter === "\t" ? "a tab" : `"${delimiter}"`;
  return layout.fail(
    `this row has ${row.cells.length} values, but the header has ${columns.length}; put quotes around a value that holds ${shown}`,
    row.line,
  );
}

/** Whether a password may have been split, in a row that is too long only by empty cells. A MAC after it shows not. */
function mayBeSplit(row: Row, layout: Layout): boolean {
  const at = layout.indexOf("password");
  if (at === undefined || row.cells.length <= layout.header.columns.length) return false;
  return !layout.macs.some((column) => column.index > at && layout.cell(row, column).present);
}

/** Refuses the rows whose values may have slipped into other columns, or been changed by a spreadsheet. */
function checkRow(row: Row, layout: Layout): void {
  const { columns, delimiter } = layout.header;
  const width = columns.findLastIndex((column) => column.heading) + 1;
  if (row.cells.length > columns.length && row.cells.slice(width).some(Boolean)) failOverlong(row, layout);
  for (const meaning of ["name", "address", "username", "password"] as const) {
    const cell = layout.cell(row, meaning);
    if (cell.text()?.includes("\n")) cell.fail("goes on in the next line; is a quote out of place?");
    if (row.cells.length < width && /[:-]/.test(cell.text() ?? "") && tryMac(cell.required())) {
      cell.fail("holds a MAC address; a value before it is missing");
    }
  }
  const password = layout.cell(row, "password");
  if (/^\d[.,]\d+E\+\d\d$/.test(password.verbatim() ?? "")) {
    password.fail("was saved as a number, which lost some of its digits; format the column as text and type it again");
  }
  const pieces = row.raw.replace(/\n$/, "").split(delimiter);
  const [padded, ...morePadded] = pieces.filter((piece) => piece !== piece.trim());
  if (password.present && padded?.trim() === password.verbatim() && morePadded.length === 0) {
    password.fail("starts or ends with a space; remove it, or put the password in quotes to keep it");
  }
}

/** Calls `visit` with each row that describes a host. */
export function forEachHost(text: string, layout: Layout, visit: (row: Row) => void): void {
  const lengths = new Set<number>();
  let suspect: Row | undefined;
  forEachRow(text, layout.header, (row) => {
    if (isRemark(row, layout)) return;
    checkRow(row, layout);
    if (mayBeSplit(row, layout)) suspect ??= row;
    // Where every row ends in a separator, that is the file's style.
    if (lengths.add(row.cells.length).size > 1 && suspect) failOverlong(suspect, layout);
    visit(row);
  });
}
