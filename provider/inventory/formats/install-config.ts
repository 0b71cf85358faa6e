import type { Bag } from "../../core/runtime/values";
import type { Item } from "../item";
import { kindOf } from "../kubernetes/secrets";
import { macsByName, readNmstate } from "../networks/nmstate";
import { checkLeftovers } from "../records/leftovers";
import type { Roster } from "../roster";
import { readMetal3Node } from "./metal3-node";

/** The list of hosts, in a whole install-config.yaml or in a part cut out of one. */
function hostsOf(root: Item): Item[] | undefined {
  let item = root;
  for (const key of ["platform", "baremetal", "hosts"]) {
    if (item.isMap && item.peek(key).present) item = item.peek(key);
  }
  if (!item.isList || (root.isMap && kindOf(root) === "AgentConfig")) return undefined;
  const hosts = item.list();
  const isWhole = root.isMap && root.peek("platform", "baremetal").present;
  const hasBmc = (host: Item) => host.isMap && host.peek("bmc").isMap && host.peek("bmc").peek("address").present;
  return isWhole || hosts.some(hasBmc) ? hosts : undefined;
}

export const isInstallConfig = (root: Item) => hostsOf(root) !== undefined;

export const isInstallConfigWithoutHosts = (root: Item) =>
  root.isMap && (root.peek("baseDomain").present || root.peek("platform").isMap);

/** Adds to a node's ports those of its interfaces. */
export function addPorts(node: Bag, interfaces: Item, roster: Roster): void {
  const ports = (node.ports ?? []) as Bag[];
  for (const mac of interfaces.list().map((nic) => nic.get("macAddress"))) {
    if (!ports.some(({ address }) => address === mac.mac())) ports.push({ address: roster.mac(mac) });
  }
  node.ports = ports;
}

/** A host of install-config.yaml or of agent-config.yaml, which differ in little but the key of its name. */
export function readOpenShiftHost(host: Item, roster: Roster) {
  const bmc = host.get("bmc");
  const items = {
    address: bmc.get("address"),
    username: bmc.get("username", "user"),
    password: bmc.get("password"),
    port: bmc.get("port"),
    insecure: bmc.get("disableCertificateVerification").boolean(),
  };
  const node = readMetal3Node(host, items, roster);
  checkLeftovers(bmc, node, roster, "bmc ");
  const network = readNmstate(host.use("networkConfig"), roster, macsByName(host.use("interfaces")));
  const role = host.get("role").text();
  checkLeftovers(host, node, roster);
  return { role, node, network };
}

export function readInstallConfig(root: Item, roster: Roster): void {
  for (const host of hostsOf(root) ?? []) {
    const name = host.get("name");
    roster.add(name.required(), name, { ...readOpenShiftHost(host, roster), vars: host.rest() });
  }
  if (root.isMap && root.peek("platform").peek("baremetal").peek("bmcVerifyCA").present) {
    roster.report("bmcVerifyCA is not carried over; put it on Ironic's conductor, and give its path as bmc.caPath");
  }
}
