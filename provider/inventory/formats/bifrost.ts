import type { Bag } from "../../core/runtime/values";
import { given } from "../host";
import type { Item } from "../item";
import { addressing, serversOf } from "../networks/single-address";
import { checkLeftovers } from "../records/leftovers";
import type { Roster } from "../roster";
import { isRunning } from "./export";
import { driverKeys, readDeployment, readNode, readProperties } from "./node";

/** A host's static address, if it has one and a NIC to put it on. */
function staticAddress(host: Item) {
  const address = host.get("ipv4_address").text();
  const [nic] = host.get("nics").oneOrMany();
  const named = host.get("ipv4_interface_mac");
  const macItem = named.present ? named : nic?.isMap ? nic.get("mac", "address") : nic;
  if (!address || !macItem) return undefined;
  return {
    address,
    mac: macItem.mac(),
    mtu: host.get("network_mtu").number(),
    vlan: host.get("vlan_id").number(),
    netmask: host.get("ipv4_subnet_mask").text() ?? "255.255.255.0",
    gateway: host.get("ipv4_gateway").text(),
    servers: host.get("ipv4_nameserver"),
  };
}

type StaticAddress = NonNullable<ReturnType<typeof staticAddress>>;

function typedNetwork({ address, mac, mtu, vlan, netmask, gateway, servers }: StaticAddress): Bag {
  const keys = addressing(address, netmask, gateway);
  return given({
    interfaces: [given({ mac, mtu, ...(vlan ? {} : keys) })],
    vlans: vlan ? [{ id: vlan, link: mac, ...keys }] : [],
    dns: given({ servers: serversOf(servers) }),
  });
}

/** Running machines hold the fingerprint of exactly this, so it is not made from the typed network. */
function networkData({ address, mac, mtu, vlan, netmask, gateway, servers }: StaticAddress): Bag {
  const links = [given({ id: "nic0", type: "phy", ethernet_mac_address: mac, mtu })];
  if (vlan) links.push({ id: "vlan0", type: "vlan", vlan_id: vlan, vlan_link: "nic0", vlan_mac_address: mac });
  const network = {
    id: "network0",
    network_id: "network0",
    type: "ipv4",
    link: vlan ? "vlan0" : "nic0",
    ip_address: address,
    netmask,
    routes: gateway ? [{ network: "0.0.0.0", netmask: "0.0.0.0", gateway }] : [],
  };
  return {
    links,
    networks: [network],
    services: servers.oneOrMany().map((item) => ({ type: "dns", address: item.required() })),
  };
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
    const deployment = readDeployment(host.get("instance_info"));
    const role = host.get("role").text();
    // Taken before groups and addresses are read, since programs have their own uses for those.
    const vars = host.rest();
    const groups = host.get("host_groups").oneOrMany();
    deployment.networkData ??= host.get("node_network_data").bag();
    const address = deployment.networkData ? undefined : staticAddress(host);
    if (address) deployment.networkData = networkData(address);
    host.get("ipv4_interface_mac");
    checkLeftovers(host, node, roster);
    roster.add(name, host.get("name").present ? host.get("name") : host, {
      role: role ?? groups.map((group) => group.required()).find((group) => group.toLowerCase() !== "baremetal"),
      node,
      deployment,
      network: address && typedNetwork(address),
      running: isRunning(host),
      vars,
    });
  }
}
