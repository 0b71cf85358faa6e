// How a guest reaches a volume, which depends on the volume's pool.
import { ProviderError } from "../../../core/runtime/errors";
import { volumeId } from "../../client/fields";
import type { Host } from "../../client/host";
import type { VolumeRef } from "../../client/rpc/procedures";
import { Xml } from "../../client/xml";
import { driverFormat, type Facts } from "./facts";
import { lookUpPool } from "./pools";

export interface DiskSource {
  /** For `<disk type>`. */
  type: "file" | "block" | "network";
  /** For `<driver type>`. */
  format: string;
  /** What `<source>` has as its `file`, `dev` or `name`, and what `volumeAt` finds the volume by. */
  path: string;
  /** The disk's `<source>`, with any servers and login. */
  source: Xml;
}

/** Takes what `requireVolume` returns. */
export async function diskSourceOf(host: Host, facts: Facts & { volume: VolumeRef }): Promise<DiskSource> {
  const pool = facts.type === "network" ? await lookUpPool(host, facts.volume.pool) : undefined;
  return diskSourceIn(pool && Xml.parse(await host.call("poolXml", pool, 0)), facts);
}

/** `pool` is needed only for a volume on the network. */
export function diskSourceIn(pool: Xml | undefined, facts: Facts & { volume: VolumeRef }): DiskSource {
  const { type, path, volume } = facts;
  const format = driverFormat(facts);
  if (type === "file") return { type, path, format, source: Xml.of("source", { file: path }) };
  if (type === "block") return { type, path, format, source: Xml.of("source", { dev: path }) };
  if (pool?.get("@type") !== "rbd") {
    throw new ProviderError(
      `The volume ${volumeId(volume)} is no file, block device or Ceph image. Attach it through \`extraXml\`.`,
    );
  }
  const name = `${pool.get("source/name")}/${volume.name}`;
  const hosts = pool.all("source/host").map((one) => Xml.of("host", one.attributes));
  const [username, secret] = [pool.get("source/auth@username"), pool.find("source/auth/secret")];
  // A pool has the secret's type on <auth>, and a disk on <secret>.
  const auth = secret && Xml.of("auth", { username }, Xml.of("secret", { type: "ceph", ...secret.attributes }));
  return { type: "network", path: name, format, source: Xml.of("source", { protocol: "rbd", name }, auth, ...hosts) };
}
