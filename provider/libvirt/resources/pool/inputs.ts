import { z } from "zod";
import type { Change, Values } from "../../../core/resource/contract";
import type { HarmRule } from "../../../core/schema/fields";
import { object, optional, required } from "../../../core/schema/fields";
import { fragmentOf } from "../../client/extra-xml";
import { hostPath, isUuid, line, objectName } from "../../client/fields";
import type { FoundPool } from "../storage/pools";

const server = object("PoolHost", {
  name: required(line, "A host name or address."),
  port: optional(z.int().min(1).max(65535), "The port, where it is not the protocol's own."),
});

const login = object("PoolAuth", {
  username: required(line, 'The Ceph user, without "client.", or the CHAP user.'),
  secret: required(
    line,
    "The UUID or the usage name of the libvirt secret that holds the key. The key itself stays on the host.",
    {
      canonical: (text) => (isUuid(text) ? text.toLowerCase() : text),
    },
  ),
});

const source = object("PoolSource", {
  name: optional(line, "The LVM volume group, the ZFS pool or dataset, or the Ceph pool."),
  hosts: optional(z.array(server), "The NFS server, or Ceph's monitors."),
  dir: optional(line, "The path that the NFS server exports.", { canonical: (path) => path.replace(/(.)\/+$/, "$1") }),
  devices: optional(z.array(line), 'The device to mount, for an "fs" pool.'),
  format: optional(line, 'Such as "nfs", "cifs" or "xfs".'),
  auth: optional(login, "The login to Ceph or iSCSI."),
});

const MOVES: HarmRule[] = [{ may: ["stop"], when: "always" }];

export const poolInputs = {
  name: required(objectName, "The pool's name."),
  path: optional(
    hostPath,
    "The folder on the libvirt host, which is made if it is missing. Required for a new directory pool, and as the mount point of an NFS pool.",
    { harm: MOVES },
  ),
  type: optional(
    line,
    'libvirt\'s pool type, such as "logical" (LVM), "zfs", "netfs" (NFS) or "rbd" (Ceph). Storage other than a folder must exist already, and is never formatted or wiped.',
    { default: "dir" },
  ),
  source: optional(source, "Where a pool that is not a directory has its storage.", { harm: MOVES }),
  autostart: optional(z.boolean(), "Whether the pool starts with the host. True for a new pool."),
  extraXml: optional(
    fragmentOf("pool"),
    "XML to merge into the definition, such as `<source>` or `<target><permissions>`.",
    { harm: MOVES },
  ),
};

export type PoolInputs = Values<typeof poolInputs>;
export type PoolChange = Change<PoolInputs, FoundPool>;

/** What each type cannot do without. LVM and ZFS default to the pool's own name. */
const NEEDS: Record<string, (keyof NonNullable<PoolInputs["source"]>)[]> = {
  netfs: ["hosts", "dir"],
  rbd: ["hosts", "name"],
  fs: ["devices"],
};

export function checkPool(
  { path, type = "dir", source, extraXml }: PoolInputs,
  complain: (path: string | string[], message: string) => void,
) {
  if (type === "dir" && source) complain("source", 'needs a `type` other than "dir"');
  if (type === "dir" || extraXml) return;
  if (!source && !path) complain("source", `must say where the storage of a "${type}" pool is`);
  if (!source) return;
  for (const key of NEEDS[type] ?? [])
    if (String(source[key] ?? "") === "") complain(["source", key], `is needed for a "${type}" pool`);
  if (!path && ["netfs", "fs"].includes(type)) complain("path", `is needed as the mount point of a "${type}" pool`);
  if (source.auth && !/^(rbd|iscsi)/.test(type)) complain(["source", "auth"], `is of no use to a "${type}" pool`);
}
