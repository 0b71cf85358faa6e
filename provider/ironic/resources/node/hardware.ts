import { z } from "zod";
import { isBag } from "../../../core/runtime/values";
import { object, optional, required, text } from "../../../core/schema/fields";
import { isHttp } from "../../client/image-servers";

export const STOP_KEEPING = "stop keeping the disk {} of";

const hint = (what: string) =>
  optional(text, `${what} May start with an operator: s==, s!=, s>=, s>, s<=, s<, <in> or <or>.`);

const SIZE_HINT = /^(?:(?:==|!=|>=|<=|=|>|<)\s*)?\d+$|^(?:<or>\s*\d+\s*)+$/;

export const rootDevice = object(
  "RootDevice",
  {
    name: hint('The device\'s name, such as "/dev/sda".'),
    byPath: hint("Its path under /dev/disk/by-path."),
    hctl: hint("Its SCSI address: host, channel, target and LUN."),
    model: hint("Its model."),
    vendor: hint("Its vendor."),
    serial: hint("Its serial number."),
    wwn: hint("Its WWN."),
    wwnWithExtension: hint("Its WWN with the vendor's extension."),
    wwnVendorExtension: hint("The vendor's extension of its WWN."),
    size: optional(
      z
        .union([z.int(), z.string()], 'must be a whole number of GiB, or a comparison such as ">= 100"')
        .refine(
          (size) => size !== 0 && SIZE_HINT.test(String(size).trim()),
          'must be a whole number of GiB, or a comparison such as ">= 100"',
        ),
      'Its size in GiB, or a comparison such as ">= 100".',
    ),
    rotational: optional(z.boolean(), "Whether it is a spinning disk."),
  },
  (hints, complain) => {
    if (Object.keys(hints).length === 0) complain([], "needs at least one hint");
  },
);

const logicalDisk = object("LogicalDisk", {
  raidLevel: required(z.enum(["JBOD", "0", "1", "2", "5", "6", "1+0", "5+0", "6+0"]), "The RAID level."),
  sizeGb: required(
    z.union([z.int().positive(), z.enum(["MAX"])], 'must be a whole number of GiB, or "MAX"'),
    'The size in GiB, or "MAX".',
  ),
  volumeName: optional(text, "The volume's name."),
  isRootVolume: optional(z.boolean(), "Whether the image goes on this volume."),
  controller: optional(text, 'The controller, or "software" for software RAID.'),
  physicalDisks: optional(z.array(z.unknown()), "The disks to use: their ids, or root device hints for software RAID."),
  numberOfPhysicalDisks: optional(z.int().positive(), "How many disks to use."),
  diskType: optional(z.enum(["hdd", "ssd"]), "The kind of disks to use."),
  interfaceType: optional(z.enum(["sata", "scsi", "sas"]), "The interface of the disks to use."),
  sharePhysicalDisks: optional(z.boolean(), "Whether other volumes may use the same disks."),
});

const SOFTWARE_LEVELS = ["0", "1", "1+0", "5", "6"];

export const isSoftware = (layout?: { logicalDisks: { controller?: string }[] }) =>
  layout?.logicalDisks.some(({ controller }) => controller === "software") ?? false;

export const raid = object(
  "Raid",
  { logicalDisks: required(z.array(logicalDisk), "The volumes to build. An empty list removes all RAID volumes.") },
  // The agent checks these rules only after it has deleted the old array.
  ({ logicalDisks: disks }, complain) => {
    if (disks.filter(({ isRootVolume }) => isRootVolume).length > 1)
      complain("logicalDisks", "may have one root volume");
    if (!isSoftware({ logicalDisks: disks })) return;
    if (disks.length > 2) complain("logicalDisks", "may have two volumes at most with software RAID");
    if (disks.filter(({ sizeGb }) => sizeGb === "MAX").length > 1)
      complain("logicalDisks", 'may have one volume of size "MAX" with software RAID');
    disks.forEach(({ controller, raidLevel, physicalDisks: hints }, index) => {
      const at = (input: string) => ["logicalDisks", index, input];
      const levels = index === 0 ? ["1"] : SOFTWARE_LEVELS;
      if (controller !== "software") complain(at("controller"), 'must be "software" in every volume, or in none');
      if (!levels.includes(raidLevel)) complain(at("raidLevel"), `must be ${levels.join(" or ")} with software RAID`);
      if (hints && (hints.length < 2 || !hints.every(isBag)))
        complain(at("physicalDisks"), "must be two or more root device hints with software RAID");
    });
  },
);

export const firmwareImage = object(
  "Firmware",
  {
    component: required(
      text.regex(/^(bios|bmc|nic:.+)$/, 'must be "bios", "bmc" or "nic:<id>"'),
      'What to flash: "bios", "bmc" or "nic:<id>".',
    ),
    url: required(
      text.refine((url) => URL.canParse(url), "must be a URL"),
      "Where the BMC fetches the file.",
    ),
    version: required(
      text,
      "The version that the component reports once it has the file. If it does, nothing is flashed.",
    ),
    checksum: optional(
      text.regex(/^((sha256:)?[\da-f]{64}|(sha512:)?[\da-f]{128})$/i, "must be a SHA-256 or SHA-512 digest"),
      "The file's SHA-256 or SHA-512 digest. The provider downloads the file and checks it before flashing.",
    ),
  },
  ({ url, checksum }, complain) => {
    if (checksum && !isHttp(url)) complain("checksum", "can be checked only for an http or https url");
  },
);
