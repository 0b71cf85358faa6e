// The files and volumes that a domain's XML names, wherever in it they stand.
import type { VolumeRef } from "../../client/rpc/procedures";
import type { Xml } from "../../client/xml";

/** Text for people and tools, which libvirt does not act on. */
const PROSE = ["metadata", "description", "title", "resource", "cookies"];
const FILE_ATTRIBUTES = ["file", "dev", "path", "template"];

export interface NamedFile {
  /** A path on the host, or the name of an image on a network such as Ceph. */
  path?: string;
  volume?: VolumeRef;
  /** The disk's name in the domain, if this is the top image of a disk. */
  target?: string;
  /** The format that such a disk is read in. */
  format?: string;
  /** Whether another image is an overlay on it. */
  backs: boolean;
  readOnly: boolean;
}

/** What a guest writes to a transient disk goes to an overlay that libvirt discards. */
export const isReadOnly = (disk: Xml) => (disk.find("readonly") ?? disk.find("transient")) !== undefined;

export function filesNamedBy(domain: Xml): NamedFile[] {
  function walk(element: Xml, ancestors: Xml[]): NamedFile[] {
    if (PROSE.includes(element.name)) return [];
    const { attributes, children, name } = element;
    const disk = name === "source" && ancestors[0]?.name === "disk" ? ancestors[0] : undefined;
    const role = {
      target: disk?.get("target@dev"),
      format: disk?.get("driver@type"),
      backs: ancestors.some((one) => one.name === "backingStore"),
      readOnly: disk !== undefined && isReadOnly(disk),
    };
    const paths = [...FILE_ATTRIBUTES.map((key) => attributes[key]), children.length === 0 ? element.text : undefined];
    // QEMU's own arguments, such as "file=/a/b,if=none" or {"filename":"/a/b"}.
    if (element.namespace) paths.push(...(attributes.value?.match(/(?<=^|[=":,])\/[^,"]+/g) ?? []));
    const { pool, volume, protocol } = attributes;
    return [
      ...paths.flatMap((path) => (path?.startsWith("/") ? [{ ...role, path }] : [])),
      ...(protocol && attributes.name ? [{ ...role, path: attributes.name }] : []),
      ...(pool && volume ? [{ ...role, volume: { pool, name: volume } }] : []),
      ...children.flatMap((child) => walk(child, [element, ...ancestors])),
    ];
  }
  return walk(domain, []);
}
