import type { Bag } from "../../core/runtime/values";
import type { Item } from "../item";
import type { Roster } from "../roster";
import { type Column, Layout } from "./layout";
import { readRecord } from "./record";

/** NetBox's API gives a related object where its CSV gives that object's name. */
function collapse(item: Item): Item {
  const isRelated = item.isMap && ["id", "url", "label"].some((key) => item.peek(key).present);
  const inner = isRelated ? item.peek("address", "value", "slug", "name") : undefined;
  return inner?.isScalar ? item.holding(inner.verbatim()) : item;
}

/** A host's values by key, with `bmc: { address }` as `bmc_address`. */
export function flatten(fields: Iterable<[string, Item]>, roster: Roster): [string, Item][] {
  return [...fields].flatMap(([key, written]): [string, Item][] => {
    const item = collapse(written);
    if (!item.isMap || roster.vocabulary.term(key).meaning !== "bmcAddress") return [[key, item]];
    return [...item.fields()].map(([inner, value]) => [`${key}_${inner}`, value]);
  });
}

export function columnsOf(fields: [string, Item][], roster: Roster): Column[] {
  return fields.map(([key, item], index) => {
    const samples = item.oneOrMany().flatMap((value) => (value.isScalar ? (value.loose() ?? []) : []));
    const term = roster.vocabulary.term(key);
    return { ...term, meaning: item.isMap ? undefined : term.meaning, index, samples };
  });
}

/** Reads a host that is a map of keys to values, as a table of one row. */
export function readFlatHost(
  layout: Layout,
  fields: [string, Item][],
  where: Item,
  roster: Roster,
  known: { name?: string; vars?: Bag } = {},
): void {
  const cell = ({ index }: Column) => fields[index]?.[1] ?? where.holding(undefined);
  const vars = Object.fromEntries(layout.others.map((column) => [column.heading, cell(column).data()]));
  for (const warning of layout.warnings) roster.report(warning);
  readRecord(layout, { where, cell, name: known.name, vars: { ...vars, ...known.vars } }, roster);
}

function isHost(item: Item, roster: Roster): boolean {
  if (!item.isMap) return false;
  const meanings = new Set(flatten(item.fields(), roster).map(([key]) => roster.vocabulary.term(key).meaning));
  return meanings.has("bmcAddress") && meanings.size > 1;
}

/** The lists and maps of hosts in a document: itself, or what it holds under any key. */
function tablesOf(root: Item, roster: Roster): Item[] {
  const isTable = (item: Item) =>
    (item.isList ? item.list() : item.isMap ? [...item.fields().values()] : []).some((entry) => isHost(entry, roster));
  if (isTable(root)) return [root];
  return root.isMap ? [...root.fields().values()].filter(isTable) : [];
}

export const isHostList = (root: Item, roster: Roster) => tablesOf(root, roster).length > 0;

/** A site's own list in YAML or JSON, or NetBox's, whose keys are what a sheet's headings would be. */
export function readHostList(root: Item, roster: Roster): void {
  if (root.isMap && root.peek("results").isList && root.peek("next").present) {
    root.peek("next").fail("shows that this is only one page of NetBox's answer; ask again with limit=0");
  }
  for (const table of tablesOf(root, roster)) {
    const entries = table.isList ? table.list().map((item) => [undefined, item] as const) : [...table.fields()];
    for (const [key, host] of entries) {
      const fields = flatten(host.fields(), roster);
      const layout = new Layout(columnsOf(fields, roster), host, roster, "key");
      if (!layout.get("bmcAddress") && layout.macs.length === 0) host.fail("has neither a BMC address nor a MAC");
      readFlatHost(layout, fields, host, roster, { name: layout.get("name") ? undefined : key });
    }
  }
}
