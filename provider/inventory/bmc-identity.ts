import { type Bag, isBag } from "../core/runtime/values";
import { type Bmc, bmcSettings } from "../ironic/client/bmc";
import { tryIp } from "../network/address";
import { prefixesOf } from "./drivers";

const AUTHORITY = /^(?:[\w+]+:\/\/)?(?:[^/]*@)?(?:\[(.*)\]|([^:/]*))(?::(\d+))?/;

/** The start of the keys in `driver_info` that hold a node's BMC. Generated files have those of other drivers too. */
export function bmcPrefix(driver: unknown, driverInfo: Bag): string | undefined {
  return prefixesOf(String(driver)).find((prefix) => driverInfo[`${prefix}_address`]);
}

/** A node's BMC, whether it is given as `bmc` or in Ironic's keys. */
export function bmcOf(node: Bag) {
  const settings = isBag(node.bmc) ? bmcSettings({ address: (node.bmc as Bmc).address }) : undefined;
  const info = { ...settings?.driverInfo, ...(node.driverInfo as Bag | undefined) };
  const prefix = bmcPrefix(node.driver ?? settings?.driver, info);
  if (!prefix) return undefined;
  const login = (node.bmc ?? {}) as Bag;
  const address = String(info[`${prefix}_address`]).toLowerCase();
  // A bare IPv6 address has no port.
  const [, bracketed, plain, ownPort] = tryIp(address) ? [] : (AUTHORITY.exec(address) ?? []);
  const host = bracketed ?? plain ?? address;
  const port = String(ownPort ?? info[`${prefix}_port`] ?? info.client_port ?? "");
  const bridged = ["transit_channel", "transit_address", "target_channel", "target_address"].map(
    (key) => info[`ipmi_${key}`],
  );
  const system = [info[`${prefix}_system_id`], ...bridged].filter((part) => part != null).join(" ");
  const origin = tryIp(host)?.toString() ?? host.replace(/\.$/, "");
  return {
    prefix,
    host,
    /** Address, port and system, in one spelling. */
    identity: [origin, /^(623|443|80|)$/.test(port) ? "" : `port ${port}`, system.replace(/\/+$/, "")]
      .filter(Boolean)
      .join(" "),
    username: login.username ?? info[`${prefix}_username`],
    hasPassword: Boolean(login.password ?? info[`${prefix}_password`]),
  };
}
