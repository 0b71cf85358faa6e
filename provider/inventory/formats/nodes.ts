import { type Bag, compact } from "../../core/runtime/values";
import { BMC_SCHEMES } from "../../ironic/client/bmc";
import { driverNamed, isScheme } from "../drivers";
import { given } from "../host";
import type { Item } from "../item";
import { checkLeftovers } from "../records/leftovers";
import type { Roster } from "../roster";
import { readBmc, readBootMode } from "./bmc";
import { declarable, isExported, isRunning } from "./export";
import { nameOf, readDeployment, readNode, readProperties } from "./node";
import { addTripleONode, isTripleONode } from "./tripleo";

/** What dev-scripts writes differently: `driver` is a BMC scheme, and the keys of `driver_info` have no prefix. */
function devScriptsFields(node: Item, roster: Roster): Bag {
  const info = node.get("driver_info");
  const driver = node.get("driver").text()?.toLowerCase();
  const scheme = driver && (isScheme(driver) ? driver : driverNamed(driver)?.scheme);
  if (driver && !scheme && !info.get("address").required().includes("://")) {
    node.get("driver").fail(`must be one of ${BMC_SCHEMES.join(", ")}, since the address has no scheme`);
  }
  const verification = info.get("redfish_verify_ca");
  const caPath = verification.text()?.startsWith("/") ? verification.text() : undefined;
  const unverified = !caPath && verification.boolean() === false;
  const bmc = readBmc(
    {
      address: info.get("address"),
      username: info.get("username", "user"),
      password: info.get("password"),
      scheme,
      insecure: info.get("disable_certificate_verification").boolean() ?? unverified,
    },
    roster,
  );
  // Generated files give a Redfish host the port of an IPMI emulator too, which is not its own.
  const port = info.get("port");
  if (port.text() && /^(ipmi|libvirt):\/\/(\[.*\]|[^:/?]*)$/.test(String(bmc.address)))
    bmc.address += `:${port.number()}`;

  const properties = node.get("properties");
  return {
    driver: undefined,
    bmc: given({ ...bmc, caPath: bmc.disableCertificateVerification ? undefined : caPath }),
    bootMode: readBootMode(properties.get("boot_mode")) ?? "uefi",
    deployKernel: info.get("deploy_kernel").text(),
    deployRamdisk: info.get("deploy_ramdisk").text(),
    driverInfo: compact(info.rest()),
    properties: readProperties(properties),
  };
}

export function addNode(written: Item, roster: Roster, chassis?: Item): void {
  if (isTripleONode(written)) {
    addTripleONode(written, roster);
    return;
  }
  const exported = isExported(written);
  const item = exported ? declarable(written, roster) : written;
  const name = nameOf(item);
  const node = readNode(item, name, roster);
  // The two formats share their root key.
  if (item.get("driver_info").get("address").present) Object.assign(node, devScriptsFields(item, roster));
  else if (!exported) item.get("driver").required();
  else if (!node.driver) roster.warn("the list has only names and UUIDs; `baremetal node list --long` gives the rest");
  node.chassisUuid ??= chassis?.get("uuid").text()?.toLowerCase();
  const role = item.get("role").text();
  const deployment = readDeployment(item.get("instance_info"), roster);
  const running = isRunning(item);
  checkLeftovers(item, node, roster);
  const vars = { ...given({ chassis: chassis?.rest() }), ...item.rest() };
  roster.add(name, item.get("name"), { role, node, deployment, running, isExported: exported, vars });
}

const isNode = (item: Item) =>
  item.isMap &&
  (isTripleONode(item) ||
    isExported(item) ||
    item.peek("driver_info").present ||
    (item.peek("driver").present && !item.peek("bmc_address", "bmc_ip").present));

function nodesOf(root: Item): Item {
  return root.isMap ? root.peek("nodes", "nodes_json") : root;
}

const isOneNode = (root: Item) =>
  isExported(root) || (root.isMap && root.peek("driver").isScalar && root.peek("driver_info").isMap);

export function isNodeList(root: Item): boolean {
  if (isOneNode(root) || (root.isMap && root.peek("chassis").isList)) return true;
  const nodes = nodesOf(root);
  return nodes.isList && (nodes.list().length === 0 || nodes.list().some(isNode));
}

/** The file of `baremetal create`, dev-scripts' ironic_nodes.json, TripleO's, Ironic's own, or a bare list of any. */
export function readNodeList(root: Item, roster: Roster): void {
  for (const chassis of root.isMap ? root.get("chassis").list() : []) {
    for (const node of chassis.get("nodes").list()) addNode(node, roster, chassis);
  }
  for (const node of isOneNode(root) ? [root] : nodesOf(root).list()) addNode(node, roster);
}
