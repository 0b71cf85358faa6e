import type { Operation } from "../core/runtime/operation";
import { clientOf } from "../ironic/client/client";
import { labelOf, type Node } from "../ironic/client/types";
import type { Invocation, Option } from "./command";

/** The filters that only nodes have, with the field that each compares. */
const FIELDS = {
  state: "provision_state",
  driver: "driver",
  "resource-class": "resource_class",
  "conductor-group": "conductor_group",
  project: "owner",
};

export const NODE_FILTERS: Record<"name" | keyof typeof FIELDS, Option> = {
  name: { value: "PATTERN", help: 'only these names; * and ? are wildcards, as in "rack1-*"' },
  state: { value: "STATE", help: 'only nodes in this provision state, such as "active"' },
  driver: { value: "NAME", help: "only nodes with this driver" },
  "resource-class": { value: "NAME", help: "only nodes of this resource class" },
  "conductor-group": { value: "NAME", help: "only nodes of this conductor group" },
  project: { value: "ID", help: "only nodes whose owner in Ironic is this project" },
};

export const filtersNodes = ({ has }: Invocation) => Object.keys(FIELDS).some(has);

/** Whether a value passes an option. Patterns given twice, or with commas, are alternatives. */
export function matcher({ values }: Invocation, option: string): (value: unknown) => boolean {
  const patterns = values(option).flatMap((value) => value.split(","));
  if (patterns.length === 0) return () => true;
  const escaped = patterns.map((pattern) => pattern.trim().replace(/[\\^$.+()[\]{}|]/g, "\\$&"));
  const expression = new RegExp(`^(?:${escaped.join("|").replace(/\*+/g, ".*").replaceAll("?", ".")})$`, "s");
  return (value) => expression.test(String(value ?? ""));
}

export const byName = new Intl.Collator("en", { numeric: true }).compare;

/** The nodes that pass the filters, in order of name, with `more` fields than those filtered by. */
export async function listNodes(invocation: Invocation, more: string[], operation: Operation): Promise<Node[]> {
  const client = clientOf(operation);
  const version = await client.version(operation);
  const fields = ["uuid", "name", "extra", ...Object.values(FIELDS), ...more];
  const query = { fields: fields.filter((field) => version.has("nodes", field)).join(",") };
  const named = matcher(invocation, "name");
  const filters = Object.entries(FIELDS).map(([option, field]) => ({ field, passes: matcher(invocation, option) }));
  return (await client.list("nodes", { query }, operation))
    .filter((node) => named(labelOf(node)) && filters.every(({ field, passes }) => passes(node[field])))
    .sort((a, b) => byName(labelOf(a), labelOf(b)));
}
