import { ProviderError } from "../../../core/runtime/errors";
import type { Host } from "../../client/host";
import { CODE, ignore } from "../../client/rpc/errors";
import type { Ref, VolumeRef } from "../../client/rpc/procedures";
import { Xml } from "../../client/xml";
import { memoised } from "./memo";
import { lookUpPool } from "./pools";

/** The pool that a volume is to be made in. */
export interface Place extends Ref {
  type: string;
  /** Whether its volumes are files, which have formats and holes, rather than block devices. */
  files: boolean;
  /** The bytes that were free at the last rescan. */
  free: number;
  /** The size of its file system. */
  fileSystem?: number;
}

export async function placeOf(host: Host, volume: VolumeRef): Promise<Place> {
  const pool = await lookUpPool(host, volume.pool);
  const text = pool && (await host.call("poolXml", pool, 0).catch(ignore(CODE.noPool)));
  if (!pool || !text)
    throw new ProviderError(
      `There is no pool ${volume.pool} to put the volume ${volume.name} in. Correct \`pool\`, or declare the Pool and pass its \`name\`.`,
    );
  return { name: pool.name, uuid: pool.uuid, ...parsePlace(text) };
}

const parsePlace = memoised((text) => {
  const xml = Xml.parse(text);
  const type = xml.get("@type") ?? "";
  const files = ["dir", "fs", "netfs", "gluster", "vstorage"].includes(type);
  return { type, files, free: xml.number("available") ?? 0, fileSystem: files ? xml.number("capacity") : undefined };
});
