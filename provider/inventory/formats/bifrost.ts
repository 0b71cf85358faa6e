import type { Bag } from "../../core/runtime/values";
import type { Item } from "../item";
import { singleAddress } from "../networks/single-address";
import { checkLeftovers } from "../records/leftovers";
import type { Roster } from "../roster";
import { isRunning } from "./export";
import { driverKeys, readDeployment, readNode, readProperties } from "./node";

function readNetwork(host: Item): Bag | undefined {
  const ip = host.get("ipv4_address");
  if (!ip.text()) return undefined;
  const [nic] = host.get("nics").oneOrMany();
  const named = host.get("ipv4_interface_mac");
  const mac = named.present ? named : nic?.isMap ? nic.get("mac", "address") : nic;
  const [netmask, gateway] = [host.get("ipv4_subnet_mask"), host.get("ipv4_gateway")];
  const values = {
    ip,
    netmask: netmask.holding(netmask.text() ?? "255.255.255.0"),
    gateway: gateway.holding(gateway.text()),
    dns: [host.get("ipv4_nameserver")],
    vlan: host.get("vlan_id"),
  };
  return singleAddress(values, { mac: mac?.mac(), mtu: host.get("network_mtu").number() });
}

/** Keys such as ".defaults" or "x-common" only hold anchors. */
const isTemplate = (key: string) => /^([._]|x-)/i.test(key);

const looksLikeHost = (item: Item) => item.isMap && item.get("driver", "driver_info", "nics").present;

export const isBifrost = (root: Item) => root.isMap && [...root.fields().values()].some(looksLikeHost);

/** Whether an entry only lends its keys to others: it has an anchor, and nothing that tells one machine from another. */
function isDefaults(item: Item): boolean {
  if (!item.content?.anchored) return false;
  if (!item.isMap) return true;
  const keys = driverKeys(item.get("driver_info").fields()).map(([key]) => key);
  const hasBmc = keys.some((key) => /_(address|system_id)$/.test(key));
  return !item.get("name", "uuid", "nics").present && !hasBmc;
}

/** bifrost's map of host name to host. */
export function readBifrost(root: Item, roster: Roster): void {
  for (const [key, host] of root.fields()) {
    if (isTemplate(key) || isDefaults(host)) continue;
    if (!host.isMap || !host.get("driver").present)
      host.fail("has no driver, which every host of a bifrost file needs");
    const name = host.get("name").text() ?? key;
    const node = {
      ...readNode(host, name, roster),
      properties: readProperties(host.get("properties")),
      deployKernel: host.get("ipa_kernel_url").text(),
      deployRamdisk: host.get("ipa_ramdisk_url").text(),
    };
    const deployment = readDeployment(host.get("instance_info"), roster);
    const role = host.get("role").text();
    // Taken before groups and addresses are read, since programs have their own uses for those.
    const vars = host.rest();
    const groups = host.get("host_groups").oneOrMany();
    deployment.networkData ??= host.get("node_network_data").bag();
    const network = deployment.networkData ? undefined : readNetwork(host);
    host.get("ipv4_interface_mac");
    const running = isRunning(host);
    checkLeftovers(host, node, roster);
    roster.add(name, host.get("name").present ? host.get("name") : host, {
      role: role ?? groups.map((group) => group.required()).find((group) => group.toLowerCase() !== "baremetal"),
      node,
      deployment,
      network,
      running,
      vars,
    });
  }
}
