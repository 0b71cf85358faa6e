import { isIP } from "node:net";
import type { Bag } from "../../core/runtime/values";

/** Which machine a node's `driver_info` leads to, however it is spelt. Host names are not resolved. */
export interface MachineAddress {
  host: string;
  /** Empty for the protocol's usual one, so that IPMI and Redfish on one BMC are the same machine. */
  port: string;
  /** A Redfish system or an IPMI bridge target. Empty for the BMC's only machine. */
  system: string;
}

const PROTOCOLS = ["redfish", "ipmi", "drac", "ilo", "irmc", "ibmc"];

export function locateMachine(info: Bag): MachineAddress | undefined {
  const protocol = PROTOCOLS.find((name) => typeof info[`${name}_address`] === "string");
  if (!protocol) return undefined;
  const given = String(info[`${protocol}_address`]).trim();
  const text = given.includes("://") ? given : `https://${isIP(given) === 6 ? `[${given}]` : given}`;
  if (!URL.canParse(text)) return undefined;
  const url = new URL(text);
  const port = String(info[`${protocol}_port`] ?? url.port);
  const system =
    protocol === "ipmi"
      ? [info.ipmi_target_channel, info.ipmi_target_address].filter((part) => part != null).join(" ")
      : (/\/Systems\/([^/]+)/i.exec(String(info.redfish_system_id ?? url.pathname))?.[1] ?? "");
  return {
    host: url.hostname.replace(/\.$/, ""),
    port: ["623", "443", "80"].includes(port) ? "" : port,
    system: system.toLowerCase(),
  };
}

export function isSameMachine(a: MachineAddress, b: MachineAddress): boolean {
  return a.host === b.host && a.port === b.port && (!a.system || !b.system || a.system === b.system);
}
