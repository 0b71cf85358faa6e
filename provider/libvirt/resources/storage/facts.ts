// What libvirt says of a volume.
import { parseSize } from "../../../core/schema/units";
import type { Caller } from "../../client/host";
import { CODE, ignore } from "../../client/rpc/errors";
import type { VolumeRef } from "../../client/rpc/procedures";
import { Xml } from "../../client/xml";
import { memoised } from "./memo";

export interface Facts {
  key: string;
  path: string;
  /** "file", "block", "network" or "dir". */
  type: string;
  format: string;
  capacity: number;
  /** The length of the file. */
  length: number;
  /** What it takes up in its pool. */
  allocation: number;
  mode?: string;
  owner?: number;
  group?: number;
  modified?: string;
  /** The file's ctime, in seconds. */
  changed?: number;
  backingPath?: string;
  /** The format that libvirt takes it for, where it is in truth a raw disk. */
  posesAs?: string;
  /** A ZFS volume that libvirt has made since the last rescan. Until the next, it has the size of the pool's last volume. */
  unscanned?: boolean;
}

const ZVOLS = "/dev/zvol/";

/** libvirt keys a new ZFS volume by its path, and after a rescan by its dataset. Marks hold either. */
export const isKeyOf = (key: string | undefined, current: string | undefined) =>
  key !== undefined && (key === current || ZVOLS + key === current);

export const parseFacts = memoised((text): Readonly<Facts> => {
  const xml = Xml.parse(text);
  const target = xml.ensure("target");
  const [key = "", path = "", format = "raw"] = [xml.get("key"), target.get("path"), target.get("format@type")];
  const capacity = xml.number("capacity") ?? 0;
  const length = xml.number("physical") ?? capacity;
  // libvirt takes a LUKS header off the capacity. With no secret for it, the header is the guest's, which sees the whole disk.
  const guestEncrypts =
    format === "raw" && target.get("encryption@format") === "luks" && !target.find("encryption/secret");
  return {
    key: isKeyOf(key, path) ? path : key,
    path,
    type: xml.get("@type") ?? "file",
    format,
    capacity: guestEncrypts ? length : capacity,
    length,
    posesAs: guestEncrypts ? "luks" : undefined,
    unscanned: key.startsWith(ZVOLS) || undefined,
    allocation: xml.number("allocation") ?? capacity,
    mode: target.get("permissions/mode"),
    owner: target.number("permissions/owner"),
    group: target.number("permissions/group"),
    modified: target.get("timestamps/mtime"),
    changed: target.number("timestamps/ctime"),
    backingPath: xml.get("backingStore/path"),
  };
});

/** Throws if the pool is stopped: that says nothing about the volume. */
export function readFacts(host: Caller, volume: VolumeRef): Promise<Facts | undefined> {
  return host.call("volumeXml", volume, 0).then(parseFacts, ignore(CODE.noVolume, CODE.noPool));
}

/** As the format of a LUN libvirt gives its partition table, and of a partition its type. */
const RAW_FORMATS = /^(iso|none|unknown|dos|dvh|gpt|mac|bsd|pc98|sun|lvm2|linux(-\w+)?|fat16|fat32|extended)$/;

/** The format under the name that QEMU knows it by. */
export const driverFormat = ({ format }: Pick<Facts, "format">) => (RAW_FORMATS.test(format) ? "raw" : format);

/** A guest may write any header to a raw disk, and libvirt then believes that header's format, size and base. */
export function asDeclared(facts: Facts, format: string | undefined): Facts {
  if (format === undefined || driverFormat({ format }) !== "raw" || driverFormat(facts) === "raw") return facts;
  return { ...facts, format: "raw", capacity: facts.length, backingPath: undefined, posesAs: facts.format };
}

/** Whether a volume of this capacity is what asking for `size` gives. qcow2 rounds up to a KiB, and LVM to an extent. */
export function hasSize(capacity: number, size: string | number): boolean {
  const bytes = parseSize(size);
  return [1, 512, 1024, 4 * 2 ** 20].some((unit) => capacity === Math.ceil(bytes / unit) * unit);
}
