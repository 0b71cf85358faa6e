// Who would suffer if a volume changed. libvirt itself deletes a volume whoever uses it.
import { Refusal, Transient } from "../../../core/runtime/errors";
import { volumeId } from "../../client/fields";
import type { Caller, Host } from "../../client/host";
import { hasCode, ignore } from "../../client/rpc/errors";
import type { VolumeRef } from "../../client/rpc/procedures";
import type { Xml } from "../../client/xml";
import { allDomains, type DomainView } from "../domain/all";
import { rescan } from "./pools";
import { parseFacts } from "./volumes";

const LIST = { activePools: 2, folderPools: 64 };

export interface Attachment extends Omit<DomainView, "xml"> {
  /** The disk's name in the domain, or `undefined` where the volume only backs a disk. */
  target?: string;
}

export async function attachmentsOf(host: Host, volume: VolumeRef, path: string): Promise<Attachment[]> {
  const isIt = (source: Xml | undefined) =>
    [source?.get("@file"), source?.get("@dev")].includes(path) ||
    (source?.get("@pool") === volume.pool && source.get("@volume") === volume.name);
  const backs = (disk: Xml | undefined): boolean =>
    disk !== undefined && (isIt(disk.find("source")) || backs(disk.find("backingStore")));
  return (await allDomains(host, path, volume.name)).flatMap(({ xml, ...view }) =>
    xml
      .all("devices/disk")
      .filter(backs)
      .map((disk) => ({ ...view, target: isIt(disk.find("source")) ? disk.get("target@dev") : undefined })),
  );
}

/** The ids of the volumes, in any running pool, that are overlays on the file. */
export async function overlaysOn(host: Host, path: string): Promise<string[]> {
  const folders = await host.batched("folder pools", (caller) =>
    caller.call("poolList", true, LIST.activePools | LIST.folderPools),
  );
  // An overlay made with qemu-img shows only after a rescan. A pool that is busy or broken must not hold this up.
  await Promise.all(
    folders.map((pool) =>
      rescan(host, pool).catch((error) => {
        if (!hasCode(error) && error.constructor !== Transient) throw error;
      }),
    ),
  );
  const overlays = await host.batched("all overlays", allOverlays);
  return overlays.filter(({ base }) => base === path).map(({ id }) => id);
}

async function allOverlays(caller: Caller) {
  const pools = await caller.call("poolList", true, LIST.activePools);
  const volumes = await Promise.all(pools.map((pool) => caller.call("poolVolumes", pool, true, 0).catch(ignore())));
  const found = await Promise.all(
    volumes.flat().map(async (volume) => {
      const text = volume && (await caller.call("volumeXml", volume, 0).catch(ignore()));
      return volume && text?.includes("<backingStore")
        ? [{ id: volumeId(volume), base: parseFacts(text).backingPath }]
        : [];
    }),
  );
  return found.flat();
}

/** Refuses to `verb` a volume that an overlay or a domain depends on. With `liveOnly`, a stopped domain may. */
export async function assertUnused(
  host: Host,
  volume: VolumeRef,
  path: string,
  { verb, remedy, liveOnly = false }: { verb: string; remedy: string; liveOnly?: boolean },
): Promise<void> {
  const [overlays, attachments] = await Promise.all([overlaysOn(host, path), attachmentsOf(host, volume, path)]);
  const domains = new Map<string, string>();
  for (const { domain, live } of attachments) {
    if (live) domains.set(domain.uuid, `running domain ${domain.name}`);
    else if (!liveOnly && !domains.has(domain.uuid)) domains.set(domain.uuid, `domain ${domain.name}`);
  }
  const users = [...overlays.map((id) => `overlay ${id}`), ...domains.values()];
  if (users.length > 0) {
    throw new Refusal(`Will not ${verb} volume ${volumeId(volume)}: it is in use by ${users.join(", ")}. ${remedy}`);
  }
}
