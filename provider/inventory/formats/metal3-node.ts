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

const byName = (path: string) => ({ name: `s== ${path}` });

/** The disk that each of Metal3's hardware profiles names. OpenShift's installer calls "unknown" "default". */
export const PROFILES = new Map<string, Bag>([
  ["unknown", byName("/dev/sda")],
  ["default", byName("/dev/sda")],
  ["libvirt", byName("/dev/vda")],
  ["openstack", byName("/dev/vdb")],
  ["dell", { hctl: "s== 0:0:0:0" }],
  ["dell-raid", { hctl: "s== 0:2:0:0" }],
  ["empty", {}],
]);

/** The host's own hints, or else those of its hardware profile. */
function readRootDevice(host: Item, roster: Roster): Bag {
  const [hints, profile] = [host.get("rootDeviceHints"), roster.optional(host, "hardwareProfile")];
  const name = profile.loose()?.toLowerCase();
  if (hints.present || !name) return readHints(hints);
  const known = PROFILES.get(name);
  if (!known) {
    const cause = `${profile.label} is none of ${[...PROFILES.keys()].join(", ")}; give rootDeviceHints`;
    roster.refuse("rootDevice", profile, cause);
  }
  return { ...known };
}

/** Kubernetes' names for what Ironic calls otherwise. "multi" is said of a cluster, and names no processor. */
const ARCHITECTURES = new Map([
  ["amd64", "x86_64"],
  ["arm64", "aarch64"],
  ["multi", ""],
]);

/** The fields that OpenShift's hosts share with Metal3's BareMetalHost. */
export function readMetal3Node(host: Item, bmc: BmcItems, roster: Roster): Bag {
  const mac = host.get("bootMACAddress");
  const architecture = roster.optional(host, "architecture", "cpuArchitecture").text()?.toLowerCase();
  return {
    description: roster.optional(host, "description").loose(),
    properties: architecture && given({ cpu_arch: (ARCHITECTURES.get(architecture) ?? architecture) || undefined }),
    disablePowerOff: roster.optional(host, "disablePowerOff").boolean() || undefined,
    bmc: bmc.address.text() && readBmc(bmc, roster),
    ports: mac.text() && [{ address: roster.mac(mac) }],
    bootMode: readBootMode(host.get("bootMode")) ?? "uefi",
    rootDevice: readRootDevice(host, roster),
  };
}
