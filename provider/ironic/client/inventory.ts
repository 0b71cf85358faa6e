// What a node's last inspection found in the machine.

import { z } from "zod";
import type { Operation } from "../../core/runtime/operation";
import { flatten } from "../../core/runtime/text";
import { type Bag, child, compact, valueAt } from "../../core/runtime/values";
import { object, optional, required } from "../../core/schema/fields";
import { tryMac } from "../../core/schema/mac";
import { Denied } from "./answers";
import { clientOf } from "./client";
import { snakeCase } from "./spelling";
import { labelOf, type Node } from "./types";

export const INVENTORY_SINCE = 81;

const words = (description: string) => optional(z.string(), description);

export const disk = object("Disk", {
  name: required(z.string(), 'Its name at the inspection, such as "/dev/sda". Another boot may give it another.'),
  size: required(z.number(), "Its size in bytes."),
  model: words("Its model."),
  vendor: words("Its vendor."),
  serial: words("Its serial number."),
  wwn: words("Its WWN."),
  wwnWithExtension: words("Its WWN with the vendor's extension."),
  wwnVendorExtension: words("The vendor's extension of its WWN."),
  hctl: words("Its SCSI address: host, channel, target and LUN."),
  byPath: words("Its path under /dev/disk/by-path."),
  rotational: optional(z.boolean(), "Whether it is a spinning disk."),
});

export const nic = object("Nic", {
  mac: required(z.string(), "Its MAC address."),
  name: words("Its name at the inspection."),
  carrier: optional(z.boolean(), "Whether it had a link."),
  speed: optional(z.number(), "Its speed in Mbit/s."),
  addresses: optional(z.array(z.string()), "The IP addresses that the agent had on it."),
  switchName: words("The switch at its other end, by LLDP."),
  switchPort: words("The port of that switch, by LLDP."),
});

export type Disk = z.output<typeof disk>;
export type Nic = z.output<typeof nic>;

export interface Inventory {
  inventory: Bag;
  plugin_data: Bag;
}

export interface Hardware {
  /** Only the agent tells of disks as Linux sees them. A BMC's list has other names, and no WWNs. */
  disks?: Disk[];
  nics: Nic[];
  /** In bytes. */
  memory?: number;
  cpus?: number;
  architecture?: string;
  manufacturer?: string;
  /** The report came from an agent older than 11.2, which began to list each disk's transport. */
  oldAgent: boolean;
}

const listAt = (root: unknown, key: string): unknown[] => [child(root, key) ?? []].flat();
const textAt = (root: unknown, ...path: string[]) => z.string().trim().min(1).safeParse(valueAt(root, path)).data;
const numberAt = (root: unknown, ...path: string[]) => z.number().positive().safeParse(valueAt(root, path)).data;
const flagAt = (root: unknown, key: string) => z.boolean().safeParse(child(root, key)).data;

function diskIn(reported: unknown): Disk[] {
  const [name, size] = [textAt(reported, "name"), numberAt(reported, "size")];
  if (!name?.startsWith("/dev/") || !size) return [];
  const texts = Object.keys(disk.shape).map((field) => [field, textAt(reported, snakeCase(field))]);
  return [compact({ ...Object.fromEntries(texts), name, size, rotational: flagAt(reported, "rotational") }) as Disk];
}

function nicIn(reported: unknown, lldp: unknown): Nic[] {
  const [mac, name] = [tryMac(textAt(reported, "mac_address") ?? ""), textAt(reported, "name")];
  if (!mac) return [];
  const addresses = ["ipv4_address", "ipv6_address"].flatMap((key) => textAt(reported, key)?.split("%")[0] ?? []);
  return [
    compact({
      ...{ mac, name, carrier: flagAt(reported, "has_carrier"), speed: numberAt(reported, "speed_mbps") },
      addresses: addresses.length > 0 ? addresses : undefined,
      switchName: textAt(lldp, name ?? "", "switch_system_name"),
      switchPort: textAt(lldp, name ?? "", "switch_port_id"),
    }),
  ];
}

export function hardwareIn({ inventory, plugin_data }: Inventory): Hardware {
  const reported = listAt(inventory, "disks");
  const disks = reported.flatMap(diskIn);
  const mib = numberAt(inventory, "memory", "physical_mb");
  const byAgent = valueAt(plugin_data, ["configuration", "managers"]) !== undefined;
  return {
    disks: disks.length > 0 || byAgent ? disks : undefined,
    nics: listAt(inventory, "interfaces").flatMap((one) => nicIn(one, child(plugin_data, "parsed_lldp"))),
    memory: mib ? mib * 2 ** 20 : numberAt(inventory, "memory", "total"),
    cpus: numberAt(inventory, "cpu", "count"),
    architecture: textAt(inventory, "cpu", "architecture"),
    manufacturer: textAt(inventory, "system_vendor", "manufacturer"),
    oldAgent: byAgent && reported.some((one) => child(one, "tran") === undefined),
  };
}

export function readInventory(node: Node, operation: Operation): Promise<Inventory | undefined> {
  const request = { action: `read the inventory of node ${labelOf(node)}`, path: ["nodes", node.uuid, "inventory"] };
  return clientOf(operation).callIfThere<Inventory>(request, operation);
}

/** Absent until an inspection has finished, where Ironic keeps no inventories, and where the login may not read them. */
export async function readHardware(node: Node, operation: Operation): Promise<Hardware | undefined> {
  if (!node.uuid || !node.inspection_finished_at) return undefined;
  const client = clientOf(operation);
  if ((await client.version(operation)).minor < INVENTORY_SINCE) return undefined;
  return client.cache.share("inventory", `${node.uuid} ${node.inspection_finished_at}`, operation, async () => {
    const stored = await readInventory(node, operation).catch(Denied.ignore);
    return stored && hardwareIn(stored);
  });
}

const details = (...parts: unknown[]) => parts.filter(Boolean).join(", ");

/** Such as "/dev/sda (447.1 GiB, Samsung MZ7, serial S45P)". */
export function labelOfDisk({ name, size, model, serial, wwn }: Disk): string {
  const identifier = serial ? `serial ${serial}` : wwn && `WWN ${wwn}`;
  return flatten(`${name} (${details(`${Number((size / 2 ** 30).toFixed(1))} GiB`, model, identifier)})`);
}

/** Such as "52:54:00:12:34:56 (eth0, carrier, 10000 Mbit/s)". */
export function labelOfNic({ mac, name, carrier, speed, switchName, switchPort }: Nic): string {
  const link = carrier === undefined ? "carrier unknown" : carrier ? "carrier" : "no carrier";
  const peer = [switchName, switchPort].filter(Boolean).join(" ");
  return flatten(`${mac} (${details(name, link, speed && `${speed} Mbit/s`, peer && `switch ${peer}`)})`);
}
