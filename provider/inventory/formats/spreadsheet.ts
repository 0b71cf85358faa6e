import { tryMac } from "../../core/schema/mac";
import { BMC_SCHEMES } from "../../ironic/client/bmc";
import type { Roster } from "../host";
import { Item } from "../item";
import type { Column, Meaning } from "../sheet/columns";
import { Layout } from "../sheet/layout";
import { forEachHost } from "../sheet/rows";
import type { Header } from "../sheet/table";
import { readBmc, readBootMode } from "./bmc";

const NOTHING = /^(-+|—|–|n\/?a|none|null)$/i;

/** What a sheet may call a scheme. A bare "iDRAC" or "iLO" names the product, whose current protocol is Redfish. */
const PRODUCTS: [RegExp, string][] = [
  [/^ipmi/, "ipmi"],
  [/^i?drac ?\d*$/, "idrac-redfish"],
  [/^(ilo( ?[5-7])?|xcc)$/, "redfish"],
  [/^ilo 4$/, "ilo4"],
];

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
  forEachHost(text, layout, (row) => {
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
