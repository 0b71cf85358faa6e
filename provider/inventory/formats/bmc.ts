import { messageOf } from "../../core/runtime/errors";
import type { Bag } from "../../core/runtime/values";
import { bmcSettings } from "../../ironic/client/bmc";
import { given } from "../host";
import type { Item } from "../item";

interface BmcItems {
  address: Item;
  username: Item;
  password: Item;
  /** The scheme for an address that has none. */
  scheme?: string;
  insecure?: boolean;
}

/** Gives a bare host its scheme, and turns the URL that a browser shows into a BMC address. */
function complete(address: string, scheme: string | undefined): string {
  const [, written, rest = address] = /^([a-z][a-z\d+-]*):\/\/(.*)$/is.exec(address) ?? [];
  const own = written?.toLowerCase();
  if (own === "http" || own === "https") {
    const driver = scheme ?? (/\/redfish\/v1/.test(rest) ? "redfish" : undefined);
    if (driver === "ipmi") return `ipmi://${rest.replace(/\/.*/s, "")}`;
    return driver ? `${driver.replace(/\+.*/, "")}+${own}://${rest}` : address;
  }
  if (own) return `${own}://${rest}`;
  const isBareIpv6 = /^[\da-f:]*:[\da-f]*:[\da-f:.]*$/i.test(address);
  if (isBareIpv6) return `${scheme ?? "ipmi"}://[${address}]`;
  return /^[a-z][a-z\d+-]*:(?!\d*(?:[/?]|$))/i.test(address) ? address : `${scheme ?? "ipmi"}://${address}`;
}

/** The `bmc` input of a node. */
export function readBmc(items: BmcItems): Bag {
  const address = complete(items.address.required(), items.scheme);
  try {
    bmcSettings({ address });
  } catch (error) {
    items.address.fail(messageOf(error));
  }
  const [username, password] = [items.username.text(), items.password.password()];
  if (username && !password) items.password.fail("is missing, though there is a user");
  if (password && !username) items.username.fail("is missing, though there is a password");
  return given({ address, username, password, disableCertificateVerification: items.insecure || undefined });
}

const BOOT_MODES = new Map([
  ["uefi", "uefi"],
  ["uefisecureboot", "uefi-secure"],
  ["uefisecure", "uefi-secure"],
  ["legacy", "bios"],
  ["bios", "bios"],
]);

export function readBootMode(item: Item): string | undefined {
  const text = item.text()?.toLowerCase();
  return text && (BOOT_MODES.get(text.replace(/[^a-z]/g, "")) ?? item.fail("must be UEFI, UEFISecureBoot or legacy"));
}
