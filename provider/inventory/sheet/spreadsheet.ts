import { InventoryError } from "../errors";
import { addNode } from "../formats/nodes";
import { Item } from "../item";
import { mapping } from "../options";
import { type Column, Layout } from "../records/layout";
import { hasEmptyBmc, readRecord } from "../records/record";
import type { Roster } from "../roster";
import { exportedNode, isNodeTable } from "./node-table";
import { cellOf, checkEnd, checkRows, hostRows } from "./rows";
import { findHeader, type Header, type Row, readRows } from "./table";
import { readWorkbook } from "./workbook";

const SAMPLES = 20;

const snakeCase = (heading: string) =>
  heading
    .toLowerCase()
    .match(/[\p{L}\p{N}]+/gu)
    ?.join("_") ?? heading;

/** The list that a data centre hands over: a row for each machine. */
export function readSpreadsheet(text: string, header: Header, roster: Roster): void {
  const rows = readRows(text, header);
  readHostRows(hostRows(rows, header, roster.vocabulary), header, roster);
  // Last, since an error about one value says more.
  checkEnd(rows, header);
}

function readHostRows(rows: Row[], header: Header, roster: Roster): void {
  const columns = header.terms.map((term, index): Column => ({ ...term, index, samples: [] }));
  for (const { cells } of rows) {
    for (const [index, cell] of cells.entries()) {
      const samples = columns[index]?.samples;
      if (cell && samples && samples.length < SAMPLES) samples.push(cell);
    }
  }
  const layout = new Layout(columns, header, roster, "column");
  if (isNodeTable(layout)) {
    for (const row of rows) addNode(exportedNode(row, header, layout), roster);
    return;
  }
  const lack = (what: string, heading: string) =>
    layout.fail(`the header has no column "${what}"; give the right column that heading, or give ${heading}`);
  if (!layout.get("name") && !layout.isNameless) lack("Name", mapping("its heading", "name"));
  // Some tools write these columns for machines that have no BMC too. A gap in a filled column stays an error.
  if (rows.every((row) => hasEmptyBmc(layout, (column) => cellOf(row, column, header)))) layout.dropBmc();
  const isAdoptable = layout.macs.length > 0 && !layout.get("password");
  if (!layout.get("bmcAddress") && !isAdoptable) lack("BMC address", mapping("its heading", "bmcAddress"));
  checkRows(rows, header, layout);

  for (const warning of layout.warnings) roster.report(warning);
  const variables = layout.others.map((column) => ({ column, key: snakeCase(column.heading) }));
  for (const row of rows) {
    const cell = (column: Column) => cellOf(row, column, header);
    const vars = variables.map(({ column, key }) => [key, cell(column).loose()]).filter(([, value]) => value);
    readRecord(
      layout,
      { where: new Item(header.file, row.line, "this row"), cell, vars: Object.fromEntries(vars) },
      roster,
    );
  }
}

/** The one sheet of a workbook that lists hosts. */
export function readWorkbookHosts(file: string, bytes: Buffer, roster: Roster): void {
  const tables = readWorkbook(file, bytes, roster.options.sheet).flatMap(({ name, text }) => {
    const header = findHeader(`${file}[${name}]`, text, roster.vocabulary, "workbook");
    const meanings = header?.terms.map(({ meaning }) => meaning) ?? [];
    return header && (meanings.includes("bmcAddress") || meanings.includes("mac")) ? { name, text, header } : [];
  });
  const [table, second] = tables;
  if (!table)
    throw new InventoryError(file, undefined, "no sheet has a header that names the columns Name and BMC address");
  if (second) {
    const names = tables.map(({ name }) => JSON.stringify(name)).join(", ");
    throw new InventoryError(
      file,
      undefined,
      `the sheets ${names} each have a table of hosts; choose one with the option sheet`,
    );
  }
  readSpreadsheet(table.text, table.header, roster);
}
