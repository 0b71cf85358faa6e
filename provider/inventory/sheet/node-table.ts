import { Item } from "../item";
import type { Layout } from "../records/layout";
import { parseJson } from "../syntax/json";
import { cellOf } from "./rows";
import type { Header, Row } from "./table";

/** The table or the CSV that `baremetal node list` prints. */
export const isNodeTable = (layout: Layout) =>
  Boolean(layout.headed("uuid") && layout.headed("provisioning state", "provision state") && !layout.get("bmcAddress"));

const PYTHON = /u?'((?:\\.|[^'\\])*)'|u?"((?:\\.|[^"\\])*)"|None|True|False/g;

/** The client prints maps and lists as Python writes them. */
function toJson(python: string): string {
  return python.replace(PYTHON, (word, single, double) => {
    const text: string | undefined = single ?? double;
    if (text === undefined) return word === "None" ? "null" : word.toLowerCase();
    return `"${text.replace(/\\.|"/g, (sign) => (sign === "\\'" ? "'" : sign === '"' ? '\\"' : sign))}"`;
  });
}

function typed(cell: Item): Item {
  const text = cell.loose() ?? "None";
  if (!/^\{|^\[(u?['"{]|\])/.test(text)) return cell.holding(text === "None" ? undefined : text, false);
  const parsed = parseJson(cell.file, toJson(text)) ?? cell.fail("cannot be read; list the nodes with -f json");
  return new Item(cell.file, cell.line, cell.label, parsed.content);
}

/** A row, as the same command prints it in JSON. */
export function exportedNode(row: Row, header: Header, { columns }: Layout): Item {
  const fields = columns
    .filter(({ heading }) => heading)
    .map((column) => [column.heading, typed(cellOf(row, column, header))] as const);
  return new Item(header.file, row.line, "this row", { kind: "map", fields: new Map(fields) });
}
