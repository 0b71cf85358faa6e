import type { Mark } from "../core/resource/mark";
import type { Operation } from "../core/runtime/operation";
import { volumeId } from "./client/fields";
import { type Host, onHost } from "./client/host";
import { readMetadata } from "./client/metadata";
import type { VolumeRef } from "./client/rpc/procedures";
import { cloudInitDisk, isSeed } from "./resources/cloud-init-disk";
import { domain } from "./resources/domain";
import { allDomains } from "./resources/domain/all";
import { domainNotes } from "./resources/domain/found";
import { network } from "./resources/network";
import { loadNetwork } from "./resources/network/load";
import { pool } from "./resources/pool";
import { loadPool } from "./resources/storage/pools";
import { findVolume } from "./resources/storage/volumes";
import { volume } from "./resources/volume";

export interface Surveyed {
  /** The token of the resource that would manage it. */
  type: string;
  name: string;
  /** What `pulumi import` takes. */
  id: string;
  mark: Mark | undefined;
}

/** Every pool, volume, network and domain on the host. The volumes of a stopped pool cannot be listed. */
export function survey(operation: Operation): Promise<Surveyed[]> {
  return onHost(operation, async (host) => {
    const [pools, networks, domains] = await Promise.all([
      host.call("poolList", true, 0),
      host.call("networkList", true, 0),
      allDomains(host),
    ]);
    const entries: Surveyed[] = [];
    for (const found of await Promise.all(pools.map((one) => loadPool(host, one)))) {
      if (!found) continue;
      entries.push({ type: pool.token, name: found.name, id: found.uuid, mark: found.record?.mark });
      if (found.active) entries.push(...(await volumesOf(host, await host.call("poolVolumes", found, true, 0))));
    }
    for (const found of await Promise.all(networks.map((one) => loadNetwork(host, one)))) {
      if (found) entries.push({ type: network.token, name: found.name, id: found.uuid, mark: found.mark });
    }
    for (const { domain: ref, xml } of domains.filter(({ live }) => !live)) {
      entries.push({ type: domain.token, name: ref.name, id: ref.uuid, mark: readMetadata(xml, domainNotes).mark });
    }
    return entries;
  });
}

async function volumesOf(host: Host, volumes: VolumeRef[]): Promise<Surveyed[]> {
  const entries = volumes.map(async (ref) => {
    const found = await findVolume(host, ref);
    if (!found || found.facts?.type === "dir") return [];
    const { token } = found.facts?.format === "iso" && (await isSeed(host, found)) ? cloudInitDisk : volume;
    return [{ type: token, name: ref.name, id: volumeId(ref), mark: found.record?.mark }];
  });
  return (await Promise.all(entries)).flat();
}
