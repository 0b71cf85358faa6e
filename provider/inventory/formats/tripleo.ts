import type { Bag } from "../../core/runtime/values";
import { given } from "../host";
import type { Item } from "../item";
import { checkLeftovers } from "../records/leftovers";
import type { Roster } from "../roster";
import { readBmc } from "./bmc";
import { nameOf, readDriverInfo, readNode } from "./node";

/** A `pm_type` is a hardware type, or one of the drivers that came before those. */
const SCHEMES: [RegExp, string][] = [
  [/ipmi/, "ipmi"],
  [/redfish/, "redfish"],
  [/drac/, "idrac-redfish"],
  [/ilo5/, "ilo5"],
  [/ilo/, "ilo4"],
  [/irmc/, "irmc"],
];
const WITHOUT_BMC: [RegExp, string][] = [
  [/^(fake_pxe|manual-management)$/, "manual-management"],
  [/^fake(-hardware)?$/, "fake-hardware"],
];
const DRIVER_KEY = /^(ipmi|redfish|drac|ilo|irmc)_/i;

export const isTripleONode = (item: Item) => item.isMap && item.peek("pm_type", "pm_addr").present;

function readPower(item: Item, roster: Roster): Bag {
  const type = item.get("pm_type");
  const written = type.text()?.toLowerCase() ?? "ipmi";
  const verification = item.get("redfish_verify_ca");
  const caPath = verification.text()?.startsWith("/") ? verification.text() : undefined;
  const items = {
    address: item.get("pm_addr"),
    port: item.get("pm_port"),
    system: item.get("pm_system_id"),
    username: item.get("pm_user"),
    password: item.get("pm_password"),
    insecure: !caPath && verification.boolean() === false,
  };
  const driver = WITHOUT_BMC.find(([pattern]) => pattern.test(written))?.[1];
  if (driver) return { driver };
  const scheme = SCHEMES.find(([pattern]) => pattern.test(written))?.[1];
  if (!scheme)
    return type.fail(`is ${written}, a driver that Ironic no longer has; use ipmi, redfish, idrac, ilo or irmc`);
  if (scheme === "idrac-redfish")
    roster.warn(`pm_type ${written} is driven by Redfish, since Ironic has dropped WS-Man`);
  return { bmc: { ...readBmc({ ...items, scheme }, roster), ...given({ caPath }) } };
}

/** Capabilities are "key:value,key:value", or a map. */
function readCapabilities(item: Item): string | undefined {
  if (!item.isMap) return item.text();
  return [...item.fields()].map(([key, value]) => `${key}:${value.required()}`).join(",") || undefined;
}

/** A node of TripleO's instackenv.json or nodes.yaml. */
export function addTripleONode(item: Item, roster: Roster): void {
  const identity = item.peek("name", "uuid", "ports").present
    ? undefined
    : (item.peek("mac").oneOrMany()[0]?.mac().replaceAll(":", "") ??
      [item.peek("pm_addr").required(), item.peek("pm_port").text()].filter(Boolean).join("-"));
  const name = identity ? `node-${identity.replace(/^\w+:\/\//, "").replace(/[^\w.]+/g, "-")}` : nameOf(item);
  const capabilities = readCapabilities(item.get("capabilities"));
  const own = readNode(item, name, roster);
  const power = readPower(item, roster);
  const ports = own.ports as Bag[];
  for (const mac of item.get("mac").oneOrMany()) {
    if (mac.text() && !ports.some(({ address }) => address === mac.mac())) ports.push({ address: roster.mac(mac) });
  }
  const ownKeys = item.left().filter(([key]) => DRIVER_KEY.test(key));
  for (const [key] of ownKeys) item.get(key);
  const node = {
    ...own,
    ...power,
    driverInfo: { ...(own.driverInfo as Bag), ...readDriverInfo(ownKeys, roster) },
    deployKernel: item.get("kernel_id").text(),
    deployRamdisk: item.get("ramdisk_id").text(),
    properties: given({
      cpus: item.get("cpu").number(),
      memory_mb: item.get("memory").number(),
      local_gb: item.get("disk").number(),
      cpu_arch: item.get("arch").text(),
      capabilities,
      root_device: item.get("root_device").bag(),
      ...(own.properties as Bag),
    }),
  };
  checkLeftovers(item, node, roster);
  const role = item.get("role").text() ?? /(?:^|,)\s*profile:([^,]+)/.exec(capabilities ?? "")?.[1]?.trim();
  roster.add(name, item.get("name"), { role, node, vars: item.rest() });
}
