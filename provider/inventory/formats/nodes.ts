import { type Bag, compact } from "../../core/runtime/values";
import { BMC_SCHEMES } from "../../ironic/client/bmc";
import { given, type Roster } from "../host";
import type { Item } from "../item";
import { readBmc, readBootMode } from "./bmc";
import { nameOf, readDeployment, readNode, readProperties } from "./node";

/** What dev-scripts writes differently: `driver` is a BMC scheme, and the keys of `driver_info` have no prefix. */
function devScriptsFields(node: Item): Bag {
  const info = node.get("driver_info");
  const driver = node.get("driver").text()?.toLowerCase();
  const scheme = BMC_SCHEMES.includes(driver?.replace(/\+.*/, "") ?? "") ? driver : undefined;
  if (driver && !scheme && !info.get("address").required().includes("://")) {
    node.get("driver").fail(`must be one of ${BMC_SCHEMES.join(", ")}, since the address has no scheme`);
  }
  const verification = info.get("redfish_verify_ca");
  const caPath = verification.text()?.startsWith("/") ? verification.text() : undefined;
  const unverified = !caPath && verification.boolean() === false;
  const bmc = readBmc({
    address: info.get("address"),
    username: info.get("username", "user"),
    password: info.get("password"),
    scheme,
    insecure: info.get("disable_certificate_verification").boolean() ?? unverified,
  });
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

function addNode(item: Item, roster: Roster, chassis?: Item): void {
  const name = nameOf(item);
  const node = readNode(item, name, roster);
  // The two formats share their root key.
  if (item.get("driver_info").get("address").present) Object.assign(node, devScriptsFields(item));
  else item.get("driver").required();
  node.chassisUuid ??= chassis?.get("uuid").text()?.toLowerCase();
  const role = item.get("role").text();
  const deployment = readDeployment(item.get("instance_info"));
  const vars = { ...given({ chassis: chassis?.rest() }), ...item.rest() };
  roster.add(name, item.get("name"), { role, node, deployment, vars });
}

export const isNodeList = (root: Item) =>
  root.isList || (root.isMap && (root.get("nodes").isList || root.get("chassis").isList));

/** The file of `baremetal create`, dev-scripts' ironic_nodes.json, or a bare list of the nodes of either. */
export function readNodeList(root: Item, roster: Roster): void {
  for (const chassis of root.isMap ? root.get("chassis").list() : []) {
    for (const node of chassis.get("nodes").list()) addNode(node, roster, chassis);
  }
  for (const node of (root.isMap ? root.get("nodes") : root).list()) addNode(node, roster);
}
