import { z } from "zod";
import { object, optional, required, text } from "../../../core/schema/fields";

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

export const raid = object("Raid", {
  logicalDisks: required(z.array(logicalDisk), "The volumes to build. An empty list removes all RAID volumes."),
});
