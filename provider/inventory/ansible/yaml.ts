import type { Item } from "../item";
import type { Groups } from "./groups";

const isGroup = (item: Item) => item.isMap && (item.peek("hosts").isMap || item.peek("children").isMap);

/** An inventory in YAML, or what `ansible-inventory --list` prints. */
export const isAnsibleYaml = (root: Item) =>
  root.isMap && !root.peek("kind").isScalar && (root.peek("_meta").isMap || [...root.fields().values()].some(isGroup));

/** Members are a map with their variables, or in a listing only names. */
const membersOf = (item: Item): [string, Item][] =>
  item.isMap ? [...item.fields()] : item.oneOrMany().map((name) => [name.required(), name.holding(undefined)]);

function addGroup(name: string, group: Item, groups: Groups): void {
  if (group.isList) {
    for (const [host, where] of membersOf(group)) groups.addHosts(host, where, name, new Map());
    return;
  }
  for (const [key, value] of group.get("vars").fields()) groups.group(name).variables.set(key, value);
  for (const [host, variables] of membersOf(group.get("hosts")))
    groups.addHosts(host, variables, name, variables.fields());
  for (const [child, inner] of membersOf(group.get("children"))) {
    groups.group(child).parents.add(name);
    addGroup(child, inner, groups);
  }
  // A host that is indented wrongly would be lost.
  for (const [, stray] of group.left())
    if (stray.isMap) stray.fail("is neither hosts, children nor vars; check its indentation");
}

export function readAnsibleYaml(root: Item, groups: Groups): void {
  for (const [name, group] of root.fields()) {
    if (name !== "_meta" && !group.isScalar && !(group.content?.anchored && !isGroup(group)))
      addGroup(name, group, groups);
  }
  for (const [host, variables] of root.peek("_meta").get("hostvars").fields()) {
    groups.addHosts(host, variables, "all", variables.fields());
  }
}
