import { distance } from "fastest-levenshtein";
import { tryMac } from "../../core/schema/mac";
import { tryIp } from "../../network/address";
import type { Meaning } from "../options";
import { FOREIGN_PASSWORD } from "../secrets";
import type { Term } from "./vocabulary";

const PASSWORD = /pass(w|\b)|\bpwd?\b|cred/;
const USER = /user|login|account|benutzer|gebruiker|utente|логин|пользовател|用户|账号|ユーザ/;
/** Whose value it is, where that is plainly neither the machine's NIC nor its BMC. */
export const OTHER_OWNER =
  /\b(switch|sw|tor|pdu|ups|lldp|uplink|ib|infiniband|kvm|vnc|snmp|bios|os|ssh|ansible|sudo|db|registry|proxy)\b/;
const NOT_AN_ENDPOINT =
  /mask|gateway|\bgw\b|dns|subnet|network|cidr|vlan|ntp|version|firmware|\bfw\b|terminal|console|\bsol\b|license/;

export const NOTHING = /^(-+|—|–|n\/?a|none|null)$/i;
/** Leaves the choice to Ironic, or tells under "Boot device" what the machine boots from. */
export const NO_DISK = /^(auto|any|default|i?pxe|network|disk|hdd|cd(rom)?|usb)$/i;

export const DISK_PATH = /^\/|dev\/|^(sd|vd|nvme)\w+$/i;

export const isMacValue = (value: string) => /[:-].*[:-]|\..*\./.test(value) && value.split(/[\s,;|]+/, 1).some(tryMac);
export const isIpValue = (value: string) =>
  /[.:]/.test(value) && tryIp(value.replace(/\/\d+$|(?<=\.\d+):\d+$/, "")) !== undefined;
/** An address that can only be a BMC's. */
export const isBmcUrl = (value: string) =>
  /^(ipmi|libvirt|redfish|idrac|ilo\d|irmc|ibmc)[\w+-]*:\/\/|\/redfish\/v1/i.test(value);
const isAddressValue = (value: string) => isIpValue(value) || /^https?:\/\/|^[a-z][\w-]*(\.[\w-]+)+$/i.test(value);

/** What a column or key that is not understood may be, going by its heading and its values. */
export function suspectedMeaning({ heading, words, bmcWord }: Term, values: string[]): Meaning | undefined {
  if (values.length === 0 || OTHER_OWNER.test(words)) return undefined;
  if (values.some(isMacValue) || (/\bmac/.test(words) && values.some(tryMac))) return bmcWord ? undefined : "mac";
  if (PASSWORD.test(words) || FOREIGN_PASSWORD.test(heading))
    return values.every((value) => /^(true|false|yes|no)$/i.test(value)) ? undefined : "password";
  if (USER.test(words)) return "username";
  if (NOT_AN_ENDPOINT.test(words)) return undefined;
  if (bmcWord && /\bport\b/.test(words))
    return values.every((value) => /^\d{3,5}$/.test(value)) ? "bmcPort" : undefined;
  if (values.some(isBmcUrl) || values.some(isIpValue)) return "bmcAddress";
  return bmcWord && (values.some(isAddressValue) || /\b(ip|addr|address|host|url)\b/.test(words))
    ? "bmcAddress"
    : undefined;
}

const letters = (key: string) => key.toLowerCase().replace(/[^a-z\d]/g, "");
const sorted = (text: string) => [...text].sort().join("");

/** The one of `known` that a key misses by one letter, or by two that changed places. */
export function misspelt<Key extends string>(key: string, known: Key[]): Key | undefined {
  const typed = letters(key);
  return known.find((candidate) => {
    const right = letters(candidate);
    if (typed.length < 6 || Math.abs(typed.length - right.length) > 1) return false;
    // ipv6_address is no slip for ipv4_address.
    if (typed.replace(/\d/g, "") === right.replace(/\d/g, "")) return false;
    const edits = distance(typed, right);
    return edits === 1 || (edits === 2 && sorted(typed) === sorted(right));
  });
}

export const NOUNS: Partial<Record<Meaning, string>> = {
  mac: "a MAC",
  username: "a BMC's user",
  password: "a BMC's password",
  bmcAddress: "a BMC address",
  bmcPort: "a BMC's port",
};
