import { z } from "zod";
import type { Mark } from "../core/resource/mark";
import type { Operation } from "../core/runtime/operation";
import { authorize } from "../core/safety/permit";
import { parseVolumeId, volumeId } from "./client/fields";
import { changeHost, type Host, onHost } from "./client/host";
import { readMetadata } from "./client/metadata";
import { ignore } from "./client/rpc/errors";
import type { VolumeRef } from "./client/rpc/procedures";
import { cloudInitDisk, isSeed } from "./resources/cloud-init-disk";
import { domain } from "./resources/domain";
import { allDomains } from "./resources/domain/all";
import { domainNotes } from "./resources/domain/found";
import { network } from "./resources/network";
import { loadNetwork } from "./resources/network/load";
import { release } from "./resources/network/reservations";
import { pool } from "./resources/pool";
import { snapshot } from "./resources/snapshot";
import { loadSnapshot } from "./resources/snapshot/found";
import { isExternal, snapshotId, snapshotsOf } from "./resources/snapshot/list";
import { type FoundPool, loadPool, lookUpPool } from "./resources/storage/pools";
import { changing } from "./resources/storage/probe";
import { RecordSlot, recordsUnder } from "./resources/storage/records";
import { findVolume } from "./resources/storage/volumes";
import { volume } from "./resources/volume";

const WITH_SNAPSHOTS = 4096;

export interface Surveyed {
  /** The token of the resource that would manage it. */
  type: string;
  name: string;
  /** What `pulumi import` takes. */
  id: string;
  mark: Mark | undefined;
}

/** Every pool, volume, network, domain and internal snapshot on the host. The volumes of a stopped pool cannot be listed. */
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
      const listed = found.active ? await host.call("poolVolumes", found, true, 0).catch(changing(found)) : [];
      entries.push(...(await volumesOf(host, listed)));
    }
    for (const found of await Promise.all(networks.map((one) => loadNetwork(host, one)))) {
      if (found) entries.push({ type: network.token, name: found.name, id: found.uuid, mark: found.mark });
    }
    for (const { domain: ref, xml } of domains.filter(({ live }) => !live)) {
      entries.push({ type: domain.token, name: ref.name, id: ref.uuid, mark: readMetadata(xml, domainNotes).mark });
    }
    for (const ref of await host.call("domainList", true, WITH_SNAPSHOTS)) {
      for (const one of (await snapshotsOf(host, ref)).filter(({ xml }) => !isExternal(xml))) {
        const { mark } = await loadSnapshot(host, one);
        entries.push({ type: snapshot.token, name: `${ref.name}-${one.name}`, id: snapshotId(one), mark });
      }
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

/** An object that carries a mark, or a mark that is kept in a libvirt secret and has outlived its object. */
export interface Marked extends Surveyed {
  mark: Mark;
  /** The key of the secret that holds the mark. Domains and networks hold their own. */
  record?: string;
  /** Why libvirt cannot tell whether a volume is still there. */
  hidden?: string;
}

/** The id of a pool, or of the domain that reserved an address. */
const recordNotes = z.object({ uuid: z.string().optional(), domain: z.string().optional() });
const slotAt = <H extends Host>(host: H, key: string) => new RecordSlot(host, key, recordNotes);

/** All that `owner` has marked on the host. It opens no volume, so a seed is given as a `Volume`. */
export function surveyMarks(owner: string, operation: Operation): Promise<Marked[]> {
  return onHost(operation, async (host) => {
    const [networks, domains, records] = await Promise.all([
      host.call("networkList", true, 0).then((all) => Promise.all(all.map((one) => loadNetwork(host, one)))),
      allDomains(host),
      // A daemon may have no secret driver, and then has no marked pool or volume.
      recordsUnder(host, "").catch(ignore()),
    ]);
    const entries: (Surveyed & Partial<Marked>)[] = [];
    for (const found of networks) {
      if (found) entries.push({ type: network.token, name: found.name, id: found.uuid, mark: found.mark });
    }
    for (const { domain: ref, xml } of domains.filter(({ live }) => !live)) {
      entries.push({ type: domain.token, name: ref.name, id: ref.uuid, mark: readMetadata(xml, domainNotes).mark });
    }
    const pools = new Map<string, Promise<FoundPool | undefined>>();
    function poolNamed(name: string) {
      if (!pools.has(name))
        pools.set(
          name,
          lookUpPool(host, name).then((ref) => loadPool(host, ref)),
        );
      return pools.get(name);
    }
    const read = [...(records?.keys() ?? [])].map(async (record) => {
      const { mark, notes } = (await slotAt(host, record).read()) ?? {};
      const [, kind, name = ""] = /^(\w+)\/(.*)$/s.exec(record) ?? [];
      if (mark?.owner !== owner) return;
      if (kind === "pool") entries.push({ type: pool.token, name, id: notes?.uuid ?? name, mark, record });
      if (kind === "volume") {
        const its = await poolNamed(parseVolumeId(name).pool);
        const hidden = its?.active ? undefined : `its pool is ${its ? "stopped" : "no longer defined"}`;
        entries.push({ type: volume.token, name, id: name, mark, record, hidden });
      }
      if (kind === "snapshot") {
        const named = name.replace(
          /^[^/]*/,
          (uuid) => domains.find((one) => one.domain.uuid === uuid)?.domain.name ?? uuid,
        );
        entries.push({ type: snapshot.token, name: named, id: name, mark, record });
      }
      if (kind === "address" && notes?.domain && !domains.some((one) => one.domain.uuid === notes.domain)) {
        entries.push({ type: domain.token, name: `DHCP entry ${name}`, id: notes.domain, mark, record });
      }
    });
    await Promise.all(read);
    return entries.filter((entry): entry is Marked => entry.mark?.owner === owner);
  });
}

/** Whether a volume is a cloud-init seed. One that cannot be read counts as a plain volume. */
export function holdsSeed(id: string, operation: Operation): Promise<boolean> {
  return onHost(operation, async (host) => {
    const found = await findVolume(host, parseVolumeId(id));
    return found?.facts?.format === "iso" && isSeed(host, found);
  }).catch(() => false);
}

/** Erases a mark whose object is gone, with the DHCP entry that it stands for, unless it has been written anew. */
export function eraseMark(record: string, { claim }: Mark, operation: Operation): Promise<void> {
  // It is authorized for no effect, so it can get no permit to harm.
  return changeHost(
    authorize(operation, [], () => {}),
    async (host) => {
      const slot = slotAt(host, record);
      const held = await slot.read();
      if (held?.mark?.claim !== claim) return;
      const [, network, mac] = /^address\/(.*)\/([^/]+)$/s.exec(record) ?? [];
      await (network && mac ? release(host, { network, mac }) : slot.erase(held));
    },
  );
}
