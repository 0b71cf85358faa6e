import type { Bag } from "../../core/runtime/values";
import { Item } from "../item";
import type { Meaning } from "../options";
import type { Roster } from "../roster";
import { isSecretKey } from "../secrets";
import { isMacValue } from "./doubts";
import { type Column, Layout } from "./layout";
import { hasEmptyBmc, readRecord } from "./record";

/** NetBox's API gives a related object where its CSV gives that object's name. */
function collapse(item: Item): Item {
  if (!item.isMap) return item;
  const isRelated = item.fields().size === 1 || ["id", "url", "label"].some((key) => item.peek(key).present);
  const hasLogin = [...item.fields().keys()].some(isSecretKey);
  const inner = isRelated && !hasLogin ? item.peek("address", "value", "slug", "name") : undefined;
  return inner?.isScalar ? item.holding(inner.verbatim()) : item;
}

const entriesOf = (item: Item) => (item.isList ? item.list() : item.isMap ? [...item.fields().values()] : []);

/** The MACs in a list or map of interfaces, without that of a BMC. */
function macsWithin(item: Item, roster: Roster): Item[] {
  if (item.isScalar) return isMacValue(item.loose() ?? "") || (/mac/i.test(item.label) && item.tryMac()) ? [item] : [];
  const names = [item.label, ...entriesOf(item).flatMap((value) => (value.isScalar ? (value.loose() ?? []) : []))];
  const isForeign = (name: string) => roster.vocabulary.term(name).bmcWord ?? /switch|link|lldp/i.test(name);
  if (item.isMap && names.some((name) => !/\d\./.test(name) && roster.vocabulary.read(name).bmcWord)) return [];
  return entriesOf(item).flatMap((inner) => (isForeign(inner.label) ? [] : macsWithin(inner, roster)));
}

const NICS = /^(network[_ -]?)?(interfaces?|nics?|ports|networks?)$/i;
const BMC_SECTION = /[_ -]?(driver[_ -]?)?(info|credentials|creds|details|access)$/i;

/** A host's values by key, with `bmc: { address }` as `bmc_address`, and the MACs in `nics` as `nics_mac`. */
export function flatten(fields: Iterable<[string, Item]>, roster: Roster): [string, Item][] {
  return [...fields].flatMap(([key, written]): [string, Item][] => {
    const item = collapse(written);
    if (key === "custom_fields" && item.isMap)
      return [...item.fields()].map(([inner, value]) => [`cf_${inner}`, collapse(value)]);
    const macs = !item.isScalar && NICS.test(key) ? macsWithin(item, roster) : [];
    if (macs.length > 0) {
      const list: [string, Item] = [`${key}_mac`, new Item(item.file, item.line, key, { kind: "list", items: macs })];
      return item.isList && item.list().every((entry) => entry.isScalar) ? [list] : [[key, item], list];
    }
    const owner = key.replace(BMC_SECTION, "");
    if (!item.isMap || roster.vocabulary.term(`${owner} address`).meaning !== "bmcAddress" || !owner)
      return [[key, item]];
    return [...item.fields()].map(([inner, value]) => [
      roster.vocabulary.term(inner).bmcWord ? inner : `${owner}_${inner}`,
      value,
    ]);
  });
}

export function columnsOf(fields: [string, Item][], roster: Roster): Column[] {
  return fields.map(([key, item], index) => {
    const samples = item.oneOrMany().flatMap((value) => (value.isScalar ? (value.loose() ?? []) : []));
    const term = roster.vocabulary.term(key);
    return { ...term, meaning: item.isMap && term.meaning !== "rootDevice" ? undefined : term.meaning, index, samples };
  });
}

const cellsOf =
  (fields: [string, Item][], where: Item) =>
  ({ index }: Column) =>
    fields[index]?.[1] ?? where.holding(undefined);

/** Reads a host that is a map of keys to values, as a table of one row. */
export function readFlatHost(
  layout: Layout,
  fields: [string, Item][],
  where: Item,
  roster: Roster,
  known: { name?: string; vars?: Bag; omitted?: string[] } = {},
): void {
  const cell = cellsOf(fields, where);
  const others = layout.others.filter(({ heading }) => !known.omitted?.includes(heading));
  const vars = Object.fromEntries(others.map((column) => [column.heading, cell(column).data()]));
  for (const warning of layout.warnings) roster.report(warning);
  readRecord(layout, { where, cell, name: known.name, vars: { ...vars, ...known.vars }, used: known.omitted }, roster);
}

function isHost(item: Item, roster: Roster): boolean {
  if (!item.isMap) return false;
  const meanings = new Set(flatten(item.fields(), roster).map(([key]) => roster.vocabulary.term(key).meaning));
  return meanings.has("bmcAddress") && meanings.size > 1;
}

/** The lists and maps of hosts in a document: itself, or what it holds under any key. */
function tablesOf(root: Item, roster: Roster): Item[] {
  const isTable = (item: Item) => entriesOf(item).some((entry) => isHost(entry, roster));
  if (isTable(root)) return [root];
  return root.isMap ? [...root.fields().values()].filter(isTable) : [];
}

export const isHostList = (root: Item, roster: Roster) => tablesOf(root, roster).length > 0;

const SHARED: Meaning[] = ["netmask", "gateway", "rootDevice"];

/** A site's own list in YAML or JSON, or NetBox's, whose keys are what a sheet's headings would be. */
export function readHostList(root: Item, roster: Roster): void {
  if (root.isMap && root.peek("results").isList && root.peek("next").present) {
    root.peek("next").fail("shows that this is only one page of NetBox's answer; ask again with limit=0");
  }
  const tables = tablesOf(root, roster);
  const beside = (root.isMap && !tables.includes(root) ? [...root.fields()] : []).filter(
    ([, item]) => !tables.includes(item),
  );
  // A login, a disk or a network's settings beside the list hold for each host that has none.
  const shared = beside.filter(([key, item]) => {
    const { meaning, bmcWord } = roster.vocabulary.term(key);
    if (meaning === "dns") return !item.isMap;
    return item.isScalar && meaning && (bmcWord ? meaning !== "bmcAddress" : SHARED.includes(meaning));
  });
  const others = beside.filter((field) => !shared.includes(field) && !field[1].content?.anchored);
  const entries = tables.flatMap((table): [string | undefined, Item][] =>
    table.isList ? table.list().map((item) => [undefined, item]) : [...table.fields()],
  );
  function laidOut(host: Item) {
    const own = flatten(host.fields(), roster);
    const meanings = own.map(([key]) => roster.vocabulary.term(key).meaning);
    const fields = [...own, ...shared.filter(([key]) => !meanings.includes(roster.vocabulary.term(key).meaning))];
    return { fields, layout: new Layout(columnsOf(fields, roster), host, roster, "key") };
  }
  const hasNoBmcs = entries.every(([, host]) => {
    const { fields, layout } = laidOut(host);
    return hasEmptyBmc(layout, cellsOf(fields, host));
  });
  for (const [key, host] of entries) {
    const { fields, layout } = laidOut(host);
    if (hasNoBmcs) layout.dropBmc();
    if (!layout.get("bmcAddress") && layout.macs.length === 0) host.fail("has neither a BMC address nor a MAC");
    for (const [key, item] of others) roster.noteUnused(key, item);
    readFlatHost(layout, fields, host, roster, { name: layout.get("name") ? undefined : key });
  }
}
