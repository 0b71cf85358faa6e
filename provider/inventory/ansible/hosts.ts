import { basename, join } from "node:path";
import { documentsOf, type Files, kindAt } from "../folder";
import type { Item } from "../item";
import { LIMITS, TOO_MANY } from "../limits";
import { mapping } from "../options";
import { Layout } from "../records/layout";
import { columnsOf, flatten, readFlatHost } from "../records/maps";
import type { Roster } from "../roster";
import { isSecretKey } from "../secrets";
import { isVault } from "../syntax/text";
import type { Groups, Variables } from "./groups";

const REFERENCE = /\{\{\s*(\w+)\s*(?:\|\s*mandatory\s*)?\}\}/g;
const MOST_HOPS = 8;
const LONGEST_VALUE = 4096;

/** The variables in group_vars or host_vars, by the name of the group or host. Only those that are asked for are read. */
function variableFiles(folder: string, files: Files, roster: Roster): (name: string) => Variables {
  const paths = new Map<string, string[]>();
  for (const path of kindAt(folder) === "folder" ? files.list(folder) : []) {
    const name = basename(path).replace(/\.(ya?ml|json)$/, "");
    const inside =
      kindAt(path) === "folder"
        ? files.below(path).filter((file) => /^[^.]*$|\.(ya?ml|json)$/.test(basename(file)))
        : [path];
    // Ansible passes over a link that leads nowhere.
    paths.set(name, [...(paths.get(name) ?? []), ...inside.filter(kindAt)]);
  }
  const read = (file: string): [string, Item][] => {
    const text = files.text(file);
    if (isVault(text)) roster.report("skipped, as it is encrypted", file);
    return isVault(text) ? [] : documentsOf(file, text).flatMap((document) => [...document.fields()]);
  };
  const known = new Map<string, Variables>();
  return (name) => {
    const variables = known.get(name) ?? new Map(paths.get(name)?.flatMap(read));
    known.set(name, variables);
    return variables;
  };
}

/** Fills in templates that only name another variable. Any other stays, and is refused where it matters. */
function resolved(item: Item, name: string, variables: Variables): Item {
  const written = item.isScalar ? item.verbatim() : undefined;
  if (!written?.includes("{{")) return item;
  const lookUp = (whole: string, key: string) => {
    if (key === "inventory_hostname") return name;
    if (key === "inventory_hostname_short") return name.split(".")[0] ?? name;
    const value = variables.get(key);
    const text = value?.isScalar ? value.verbatim() : undefined;
    return text !== undefined && text.length <= LONGEST_VALUE ? text : whole;
  };
  let text = written;
  for (let hop = 0; hop < MOST_HOPS && text.length <= LONGEST_VALUE && text.includes("{{"); hop++)
    text = text.replace(REFERENCE, lookUp);
  return text.includes("{{") ? item : item.holding(text);
}

/** The variables that a password is made from, where their own names would not make them secret. */
function lendersOfSecrets(variables: Variables): string[] {
  const names = new Set([...variables.keys()].filter(isSecretKey));
  for (const name of names) {
    const item = variables.get(name);
    for (const [, lender = ""] of (item?.isScalar ? (item.verbatim() ?? "") : "").matchAll(REFERENCE))
      names.add(lender);
  }
  return [...names].filter((name) => !isSecretKey(name));
}

/** The hosts that have a BMC. `folder` is where group_vars and host_vars may be. */
export function addAnsibleHosts(groups: Groups, folder: string, files: Files, roster: Roster): void {
  const groupVars = variableFiles(join(folder, "group_vars"), files, roster);
  const hostVars = variableFiles(join(folder, "host_vars"), files, roster);
  let values = 0;
  for (const [name, host] of groups.hosts) {
    const names = groups.groupsOf(host);
    const sources = [
      ...names.map((group) => groups.group(group).variables),
      ...names.map(groupVars),
      host.variables,
      hostVars(name),
    ];
    const variables: Variables = new Map(sources.flatMap((source) => [...source]));
    values += variables.size;
    if (values > LIMITS.values) host.where.fail(`is one too many: with each host's inherited variables, ${TOO_MANY}`);
    const fields = flatten(variables, roster)
      .filter(([, item]) => item.present)
      .map(([key, item]): [string, Item] => [key, resolved(item, name, variables)]);
    const layout = new Layout(columnsOf(fields, roster), host.where, roster, "variable");
    if (layout.get("bmcAddress")) {
      const vars = { group_names: names.filter((group) => group !== "all").sort() };
      readFlatHost(layout, fields, host.where, roster, { name, vars, omitted: lendersOfSecrets(variables) });
    } else
      roster.report(
        `skipped, as no variable such as bmc_address or ipmi_address gives it a BMC; name another with ${mapping("its name", "bmcAddress")}`,
        name,
      );
  }
}
