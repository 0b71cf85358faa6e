import type { Bag } from "../../core/runtime/values";
import { given } from "../host";
import type { Item } from "../item";
import type { Roster } from "../roster";
import { type BmcItems, readBmc, readBootMode } from "./bmc";

/** Metal3's hints in Ironic's terms. A model or vendor matches by substring, the rest exactly. */
export function readHints(hints: Item): Bag {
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

/** The fields that OpenShift's hosts share with Metal3's BareMetalHost. */
export function readMetal3Node(host: Item, bmc: BmcItems, roster: Roster): Bag {
  const mac = host.get("bootMACAddress");
  return {
    bmc: bmc.address.text() && readBmc(bmc, roster),
    ports: mac.text() && [{ address: roster.mac(mac) }],
    bootMode: readBootMode(host.get("bootMode")) ?? "uefi",
    rootDevice: readHints(host.get("rootDeviceHints")),
  };
}
