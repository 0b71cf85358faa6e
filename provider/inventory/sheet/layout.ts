import { InventoryError } from "../errors";
import { Item } from "../item";
import type { Column, Meaning } from "./columns";
import type { Header, Row } from "./table";

const NEEDED: Partial<Record<Meaning, string>> = { name: "Name", address: "BMC address" };
const SINGLE: Meaning[] = ["name", "address", "username", "password", "role", "scheme", "bootMode", "class"];

/** Which column gives which value. */
export class Layout {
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

  indexOf(meaning: Meaning): number | undefined {
    return this.single.get(meaning)?.index;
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
