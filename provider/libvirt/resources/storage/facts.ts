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
}

export const parseFacts = memoised((text): Readonly<Facts> => {
  const xml = Xml.parse(text);
  const capacity = xml.number("capacity") ?? 0;
  const target = xml.ensure("target");
  return {
    key: xml.get("key") ?? "",
    path: target.get("path") ?? "",
    type: xml.get("@type") ?? "file",
    format: target.get("format@type") ?? "raw",
    capacity,
    length: xml.number("physical") ?? capacity,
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

/** The format under the name that QEMU knows it by. */
export const driverFormat = ({ format }: Pick<Facts, "format">) =>
  ["iso", "none", "unknown"].includes(format) ? "raw" : format;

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
