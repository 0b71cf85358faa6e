import { MARK_KEY } from "../../ironic/client/spelling";
import { Item } from "../item";
import { MASK } from "../placeholders";
import type { Roster } from "../roster";
import { isInUse } from "./states";

const stateOf = (node: Item) => node.use("provision_state", "Provisioning State");

/** A node as `baremetal node list` or `show` prints it, or as Ironic's API gives it. */
export const isExported = (node: Item) => node.isMap && stateOf(node).isScalar && node.peek("uuid").present;

export const isRunning = (node: Item) => node.use("instance_uuid").present || isInUse(stateOf(node).loose());

const isLinks = (item: Item) => item.isList && item.list().some((link) => link.isMap && link.peek("href").present);

/** A copy without what only the server may write: masked secrets, links, and the mark of the stack that owns it. */
export function declarable(map: Item, roster: Roster): Item {
  const fields = new Map<string, Item>();
  for (const [key, value] of map.fields()) {
    if (value.isScalar && value.verbatim() === MASK) {
      const isReplaced = roster.options.login && /_password$/.test(key);
      if (isReplaced) fields.set(key, value);
      else
        roster.warn(`Ironic has masked ${key}, so it is left out, and a node that is already enrolled keeps its value`);
    } else if (key !== MARK_KEY && !isLinks(value)) fields.set(key, value.isMap ? declarable(value, roster) : value);
  }
  return new Item(map.file, map.line, map.label, { kind: "map", fields });
}
