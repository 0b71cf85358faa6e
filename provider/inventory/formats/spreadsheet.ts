import { tryMac } from "../../core/mac";
import { BMC_SCHEMES } from "../../ironic/bmc";
import type { Column, Meaning } from "../columns";
import { InventoryError } from "../errors";
import type { Roster } from "../host";
import { Item } from "../item";
import { forEachRow, type Header, type Row } from "../table";
import { readBmc, readBootMode } from "./bmc";

const NEEDED: Partial<Record<Meaning, string>> = { name: "Name", address: "BMC address" };
const SINGLE: Meaning[] = ["name", "address", "username", "password", "role", "scheme", "bootMode", "class"];
const NOTHING = /^(-+|—|–|n\/?a|none|null)$/i;

/** What a sheet may call a scheme. A bare "iDRAC" or "iLO" names the product, whose current protocol is Redfish. */
const PRODUCTS: [RegExp, string][] = [
  [/^ipmi/, "ipmi"],
  [/^i?drac ?\d*$/, "idrac-redfish"],
  [/^(ilo( ?[5-7])?|xcc)$/, "redfish"],
  [/^ilo 4$/, "ilo4"],
];

/** Which column gives which value. */
class Layout {
  private readonly single = new Map<Meaning, Column>();
  /** Boot MACs come first. */
  readonly macs: Column[];
  readonly others: Column[];

  constructor(readonly header: Header) {
    const having = (meaning: Meaning) =>
      header.columns.filter((column) => column.meaning === meaning).sort((a, b) => a.rank - b.rank);
    for (const meaning of SINGLE) {
      const [column, rival] = having(meaning);
      if (column && rival?.rank === column.rank) {
        this.fail(`the columns "${column.heading}" and "${rival.heading}" mean the same; rename one of them`);
      }
      if (column) this.single.set(meaning, column);
      else if (NEEDED[meaning]) this.fail(`the header has no column "${NEEDED[meaning]}"; rename the one that is it`);
    }
    this.macs = having("mac");
    const used = new Set([...this.single.values(), ...this.macs]);
    this.others = header.columns.filter((column) => !used.has(column) && column.heading);
  }

  cell(row: Row, which: Meaning | Column): Item {
    const column = typeof which === "string" ? this.single.get(which) : which;
    // ="0123" is how a sheet keeps digits from becoming a number.
    const text = column && row.cells[column.index]?.replace(/^="(.*)"$/, "$1");
    const label = column ? `"${column.heading}"` : `the ${which} column`;
    return new Item(this.header.file, row.line, label, text ? { kind: "scalar", text, quoted: true } : undefined);
  }

  fail(cause: string, line = this.header.line): never {
    throw new InventoryError(this.header.file, line, cause);
  }
}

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

/** Refuses the rows whose values may have slipped into other columns, or been changed by a spreadsheet. */
function checkRow(row: Row, layout: Layout): void {
  const { columns, delimiter } = layout.header;
  const width = columns.findLastIndex((column) => column.heading) + 1;
  if (row.cells.slice(columns.length).some(Boolean) || (row.cells.length > columns.length && row.cells[width])) {
    const shown = delimiter === "\t" ? "a tab" : `"${delimiter}"`;
    layout.fail(
      `this row has ${row.cells.length} values, but the header has ${columns.length}; put quotes around a value that holds ${shown}`,
      row.line,
    );
  }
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

function readScheme(cell: Item): string | undefined {
  const text = cell.text()?.toLowerCase();
  if (!text) return undefined;
  const scheme = PRODUCTS.find(([pattern]) => pattern.test(text))?.[1] ?? text.replace(/[ _]/g, "-");
  return BMC_SCHEMES.includes(scheme.replace(/\+.*/, ""))
    ? scheme
    : cell.fail(`must be one of ${BMC_SCHEMES.join(", ")}`);
}

/** A cell may list several MACs, and one MAC may be written with spaces. */
function splitMacs(cell: Item): Item[] {
  const text = cell.text();
  if (!text || NOTHING.test(text)) return [];
  const parts = text.split(/[,;|/\n]/).flatMap((part) => (tryMac(part) ? part : part.split(/\s+/)));
  if (!parts.some(tryMac)) return [cell];
  return parts
    .filter(Boolean)
    .map((text) => new Item(cell.file, cell.line, cell.label, { kind: "scalar", text, quoted: true }));
}

const snakeCase = (heading: string) =>
  heading
    .toLowerCase()
    .match(/[\p{L}\p{N}]+/gu)
    ?.join("_") ?? heading;

/** The list that a data centre hands over: a row for each machine. */
export function readSpreadsheet(text: string, header: Header, roster: Roster): void {
  const layout = new Layout(header);
  const variables = layout.others.map((column) => ({ column, key: snakeCase(column.heading) }));
  forEachRow(text, header, (row) => {
    if (isRemark(row, layout)) return;
    checkRow(row, layout);
    const cell = (which: Meaning | Column) => layout.cell(row, which);
    const name = cell("name").required();
    const scheme = readScheme(cell("scheme")) ?? roster.options.bmcScheme;
    const node = {
      bmc: readBmc({ address: cell("address"), username: cell("username"), password: cell("password"), scheme }),
      ports: readMacs(
        layout.macs.flatMap((column) => splitMacs(cell(column))),
        roster,
      ),
      bootMode: readBootMode(cell("bootMode")),
      resourceClass: cell("class").text(),
    };
    const vars = variables.map(({ column, key }) => [key, cell(column).text()]).filter(([, value]) => value);
    roster.add(name, cell("name"), { role: cell("role").text(), node, vars: Object.fromEntries(vars) });
  });
}

/** The boot MAC is often listed again under its NIC's own column. */
function readMacs(cells: Item[], roster: Roster): { address: string }[] {
  const distinct = new Map(cells.map((cell) => [cell.mac(), cell]));
  return [...distinct.values()].map((cell) => ({ address: roster.mac(cell) }));
}
