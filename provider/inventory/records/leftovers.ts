import type { Bag } from "../../core/runtime/values";
import { bmcOf } from "../bmc-identity";
import type { Item } from "../item";
import { mapping } from "../options";
import type { Roster } from "../roster";
import { misspelt, NOUNS, suspectedMeaning } from "./doubts";
import { columnsOf } from "./maps";
import { RANK } from "./vocabulary";

/** Keys that decide a machine's network, disk or running state. */
const DECISIVE = [
  ...["rootDeviceHints", "root_device", "networkConfig", "nodeNetwork", "networkData", "userData", "instance_info"],
  ...["externallyProvisioned", "consumerRef", "provision_state", "ipv4_address", "ipv4_gateway", "ipv4_subnet_mask"],
];

/**
 * Looks through the keys of a host that its format does not have. One that may hold what the node lacks is refused,
 * and a MAC becomes a port if the node has none or the options say so. The roster settles the rest.
 */
export function checkLeftovers(host: Item, node: Bag, roster: Roster, prefix = ""): void {
  const fields = host.unused().map(([key, item]): [string, Item] => [prefix + key, item]);
  for (const column of columnsOf(fields, roster)) {
    const item = fields[column.index]?.[1];
    const ports = (node.ports ?? []) as Bag[];
    if (!item || column.meaning === "ignore") continue;
    const meant = item.present && misspelt(column.heading, DECISIVE);
    if (meant) item.fail(`may be a misspelt ${meant}; correct it, or give ${mapping(column.heading, "ignore")}`);
    if (
      column.meaning === "mac" &&
      (column.rank === RANK.mapped || (ports.length === 0 && column.samples.length > 0))
    ) {
      node.ports = [...ports, ...item.oneOrMany().map((mac) => ({ address: roster.mac(mac) }))];
      continue;
    }
    const meaning = suspectedMeaning(column, column.samples);
    const isSuspect = meaning === "mac" || (meaning !== undefined && column.bmcWord !== undefined);
    roster.noteUnused(column.heading, item, isSuspect);
    if (!isSuspect) continue;
    const cause = `looks like ${NOUNS[meaning]}, but is not a key of this format`;
    const bmc = bmcOf(node);
    if (meaning === "mac") {
      const message = `${cause}; say what it is with ${mapping(column.heading, "mac", "ignore")}`;
      if (ports.length === 0) item.fail(message);
      if (!item.oneOrMany().every((mac) => ports.some(({ address }) => address === mac.tryMac())))
        roster.warn(`${item.label} ${message}`);
    } else {
      const has = { bmcAddress: bmc, username: bmc?.username, password: bmc?.hasPassword }[meaning as string];
      const message = `${cause}; move it to the format's own key, or give ${mapping(column.heading, "ignore")}`;
      if (has || meaning === "bmcPort" || (!bmc && meaning !== "bmcAddress") || /fake|manual/.test(String(node.driver)))
        roster.warn(`${item.label} ${message}`);
      else item.fail(message);
    }
  }
}
