import type { Bag } from "../../core/runtime/values";
import { driverNamed, isScheme, needsNoBmc, noSuchDriver, viaRedfish } from "../drivers";
import { given } from "../host";
import type { Item } from "../item";
import { checkLeftovers } from "../records/leftovers";
import type { Roster } from "../roster";
import { readBmc } from "./bmc";
import { nameOf, readDriverInfo, readNode } from "./node";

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
  const driver = driverNamed(written);
  if (driver && needsNoBmc(driver)) return { driver: driver.type };
  const scheme = driver?.scheme ?? (isScheme(written) ? written : type.fail(noSuchDriver(written)));
  if (driver?.type === "idrac") roster.warn(viaRedfish(written));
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
  const role = item.get("role").text() ?? /(?:^|,)\s*profile:([^,]+)/.exec(capabilities ?? "")?.[1]?.trim();
  checkLeftovers(item, node, roster);
  roster.add(name, item.get("name"), { role, node, vars: item.rest() });
}
