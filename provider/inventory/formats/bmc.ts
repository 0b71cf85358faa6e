import { messageOf } from "../../core/runtime/errors";
import type { Bag } from "../../core/runtime/values";
import { bmcSettings } from "../../ironic/client/bmc";
import { tryIp } from "../../network/address";
import { given } from "../host";
import type { Item } from "../item";
import type { Roster } from "../roster";

export interface BmcItems {
  address: Item;
  username: Item;
  password: Item;
  port?: Item;
  /** The Redfish system, as a path or an id. */
  system?: Item;
  /** The scheme for an address that has none. */
  scheme?: string;
  insecure?: boolean;
  /** The format commonly keeps passwords in another place. */
  mayLackPassword?: boolean;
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

/** Adds the port and the system that the file gives beside an address. */
function extend(address: string, { port, system }: BmcItems): string {
  const [, scheme = "", host = "", own, path = "", query = ""] =
    /^([^:]+):\/\/(\[.*\]|[^:/?]*)(?::([^/?]*))?([^?]*)(.*)$/s.exec(address) ?? [];
  if (!scheme) return address;
  const isIpmi = /^(ipmi|libvirt)$/.test(scheme);
  // Files that serve several tools give a Redfish host the port of IPMI too, and an IPMI host that of its web page.
  const isForeign = isIpmi
    ? /^(80|443)$/.test(port?.text() ?? "")
    : port?.text() === "623" || /ipmi_port/i.test(port?.label ?? "");
  const number = isForeign ? undefined : port?.number();
  if (own && number && Number(own) !== number) port?.fail("differs from the port in the BMC's address");
  const isUsual = number === (isIpmi ? 623 : scheme.endsWith("+http") ? 80 : 443);
  const chosen = own ?? (isUsual ? undefined : number);
  const id = isIpmi || /\/Systems\/./i.test(path) ? undefined : system?.text();
  const target = id && (id.includes("/") ? id.replace(/^\/?/, "/") : `/redfish/v1/Systems/${id}`);
  return `${scheme}://${host}${chosen === undefined ? "" : `:${chosen}`}${target ?? path}${query}`;
}

/** The file's login, with the option's in place of what is absent or a placeholder. */
export function readLogin(
  { username, password }: Pick<BmcItems, "username" | "password">,
  { options: { login } }: Roster,
) {
  return {
    username: login?.username && username.isBlank ? login.username : username.username(),
    password: login && password.isBlank ? login.password : password.password(),
  };
}

/** The `bmc` input of a node. */
export function readBmc(items: BmcItems, roster: Roster): Bag {
  // An address manager writes the length of the network's prefix after an address.
  const written = items.address.required().replace(/^(.+)\/\d{1,3}$/, (whole, ip) => (tryIp(ip) ? ip : whole));
  const address = extend(complete(written, items.scheme), items);
  try {
    bmcSettings({ address });
  } catch (error) {
    items.address.fail(messageOf(error));
  }
  const { username, password } = readLogin(items, roster);
  if (username && !password && !items.mayLackPassword)
    items.password.fail("is missing, though there is a user; add it, or give the option login");
  if (password && !username) items.username.fail("is missing, though there is a password");
  return {
    ...given({ address, username, disableCertificateVerification: items.insecure || undefined }),
    ...(password ? { password } : {}),
  };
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
