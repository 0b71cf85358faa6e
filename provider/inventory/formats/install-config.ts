import type { Bag } from "../../core/runtime/values";
import { given, type Roster } from "../host";
import type { Item } from "../item";
import { readBmc, readBootMode } from "./bmc";

/** Metal3's hints in Ironic's terms. A model or vendor matches by substring, the rest exactly. */
function readHints(hints: Item): Bag {
  const match = (operator: string, key: string) => hints.get(key).text() && `${operator} ${hints.get(key).text()}`;
  const byPath = hints.get("deviceName").text()?.startsWith("/dev/disk/by-path/");
  const size = hints.get("minSizeGigabytes").number();
  const rootDevice = given({
    [byPath ? "byPath" : "name"]: match("s==", "deviceName"),
    hctl: match("s==", "hctl"),
    model: match("<in>", "model"),
    vendor: match("<in>", "vendor"),
    serial: match("s==", "serialNumber"),
    size: size ? `>= ${size}` : undefined,
    wwn: match("s==", "wwn"),
    wwnWithExtension: match("s==", "wwnWithExtension"),
    wwnVendorExtension: match("s==", "wwnVendorExtension"),
    rotational: hints.get("rotational").boolean(),
  });
  // A misspelt hint that was passed over would put the image on another disk.
  for (const key of Object.keys(hints.rest())) hints.get(key).fail("is not a root device hint");
  return rootDevice;
}

/** The fields that OpenShift's hosts share with Metal3's BareMetalHost. `login` holds the user and password. */
export function readMetal3Node(host: Item, login: { username: Item; password: Item }, roster: Roster): Bag {
  const bmc = host.get("bmc");
  const mac = host.get("bootMACAddress");
  return {
    bmc: readBmc({
      address: bmc.present ? bmc.get("address") : bmc,
      ...login,
      insecure: bmc.get("disableCertificateVerification").boolean(),
    }),
    ports: mac.text() && [{ address: roster.mac(mac) }],
    bootMode: readBootMode(host.get("bootMode")) ?? "uefi",
    rootDevice: readHints(host.get("rootDeviceHints")),
  };
}

/** The list of hosts, in a whole install-config.yaml or in a part cut out of one. */
function hostsOf(root: Item): Item[] | undefined {
  let item = root;
  for (const key of ["platform", "baremetal", "hosts"]) {
    if (item.isMap && item.get(key).present) item = item.get(key);
  }
  if (!item.isList) return undefined;
  const hosts = item.list();
  return item !== root || hosts.some((host) => host.isMap && host.get("bmc").present) ? hosts : undefined;
}

export const isInstallConfig = (root: Item) => hostsOf(root) !== undefined;

export function readInstallConfig(root: Item, roster: Roster): void {
  for (const host of hostsOf(root) ?? []) {
    const name = host.get("name");
    const bmc = host.get("bmc");
    const node = readMetal3Node(host, { username: bmc.get("username"), password: bmc.get("password") }, roster);
    roster.add(name.required(), name, { role: host.get("role").text(), node, vars: host.rest() });
  }
}
