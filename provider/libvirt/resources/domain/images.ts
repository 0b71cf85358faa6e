import { parseVolumeId, volumeId } from "../../client/fields";
import type { Host } from "../../client/host";
import { ignore } from "../../client/rpc/errors";
import type { VolumeRef } from "../../client/rpc/procedures";
import { Xml } from "../../client/xml";
import { diskSourceOf } from "../storage/disk-source";
import {
  declaredFormat,
  driverFormat,
  type Facts,
  listedVolume,
  nameVolume,
  readFacts,
  volumeAt,
} from "../storage/volumes";
import { allDomains } from "./all";
import type { Definition, DomainNotes, Image } from "./found";
import { isCdrom, RBD, sourceOf } from "./xml/disks";

const DEEPEST_CHAIN = 200;

function atPath(path: string, format: string, block: boolean): Image {
  return {
    path,
    format,
    type: block ? "block" : "file",
    source: Xml.of("source", block ? { dev: path } : { file: path }),
  };
}

/** Guesses a disk's format and type from its path, for a file that no pool lists. */
export const byName = (path: string) =>
  atPath(path, path.endsWith(".qcow2") ? "qcow2" : "raw", path.startsWith("/dev/"));

/**
 * libvirt tells a file's format by its first bytes, and in a raw disk the guest writes those. Taken for qcow2, it could
 * name any file of the host as its base. So what was declared counts: by the volume's maker, or by a domain that has it.
 */
async function formatOf(host: Host, volume: VolumeRef, facts: Facts & { declared?: boolean }): Promise<string> {
  if (facts.declared) return driverFormat(facts);
  const declared = await declaredFormat(host, volume, facts);
  if (declared) return driverFormat({ format: declared });
  if (driverFormat(facts) === "raw") return "raw";
  const disks = (await allDomains(host, facts.path, volume.name)).flatMap(({ xml }) => xml.all("devices/disk"));
  const isRaw = (disk: Xml) =>
    [facts.path, volumeId(volume)].includes(sourceOf(disk) ?? "") &&
    !isCdrom(disk) &&
    disk.get("driver@type") === "raw";
  return disks.some(isRaw) ? "raw" : driverFormat(facts);
}

/** `undefined` for the id of a volume that no running pool lists. */
export async function imageOf(host: Host, reference: string): Promise<Image | undefined> {
  const isPath = reference.startsWith("/");
  const volume = isPath ? await volumeAt(host, reference) : await nameVolume(host, parseVolumeId(reference));
  const facts = isPath
    ? volume && (await readFacts(host, volume).catch(ignore()))
    : await listedVolume(host, reference);
  if (!volume || !facts) return isPath ? byName(reference) : undefined;
  const format = await formatOf(host, volume, facts);
  if (isPath) return atPath(reference, format, facts.type === "block");
  const image = await diskSourceOf(host, { ...facts, volume });
  return { ...image, format, path: image.type === "network" ? RBD + image.path : image.path };
}

/** The files under an overlay, as its pool tells. `undefined` if it is in none. */
async function backingInPool(host: Host, top: string): Promise<string[] | undefined> {
  const factsAt = async (path: string) => {
    const volume = await volumeAt(host, path);
    return volume && readFacts(host, volume).catch(ignore());
  };
  let facts = await factsAt(top);
  if (!facts) return undefined;
  const chain: string[] = [];
  for (; facts?.backingPath && chain.length < DEEPEST_CHAIN; facts = await factsAt(facts.backingPath)) {
    chain.push(facts.backingPath);
  }
  return chain;
}

/** A pool does not list the overlay that a snapshot makes until its next rescan, but the snapshot names it. */
async function backingInSnapshots(host: Host, domain: Xml, top: string): Promise<string[] | undefined> {
  const ref = { name: domain.get("name") ?? "", uuid: domain.get("uuid") ?? "" };
  const snapshots = (await host.call("snapshotList", ref, true, 0).catch(ignore())) ?? [];
  const below = new Map<string | undefined, string | undefined>();
  for (const text of await Promise.all(snapshots.map((one) => host.call("snapshotXml", one, 0).catch(ignore())))) {
    const snapshot = Xml.parse(text ?? "<domainsnapshot/>");
    for (const overlay of snapshot.all("disks/disk").filter((disk) => disk.get("@snapshot") === "external")) {
      const base = snapshot.all("domain/devices/disk").find((disk) => disk.get("target@dev") === overlay.get("@name"));
      below.set(sourceOf(overlay), base && sourceOf(base));
    }
  }
  const chain: string[] = [];
  for (let file = below.get(top); file && !chain.includes(file); file = below.get(file)) chain.push(file);
  const lowest = chain.at(-1);
  return lowest ? [...chain, ...((await backingInPool(host, lowest)) ?? [])] : undefined;
}

function backingInXml(element: Xml | undefined): string[] {
  const below = element?.find("backingStore");
  const source = below && sourceOf(below);
  return source ? [source, ...backingInXml(below)] : [];
}

/** The volume ids and backing chains of the disks in these views of one domain. */
export async function readImages(
  host: Host,
  views: Xml[],
  notes: DomainNotes,
): Promise<Pick<Definition, "volumeIds" | "backing">> {
  const disks = views.flatMap((xml) => xml.all("devices/disk"));
  const attached = disks.flatMap((disk) => sourceOf(disk) ?? []);
  const backing: Definition["backing"] = {};
  for (const disk of disks) {
    const top = sourceOf(disk);
    if (!top || top in notes.files || backing[top] || isCdrom(disk) || disk.get("driver@type") !== "qcow2") continue;
    const stated = backingInXml(disk);
    const lowest = stated.at(-1) ?? top;
    const rest =
      lowest in notes.files || !lowest.startsWith("/")
        ? undefined
        : ((await backingInPool(host, lowest)) ?? (await backingInSnapshots(host, views[0] as Xml, lowest)));
    if (stated.length > 0 || rest)
      backing[top] = [...stated, ...(rest ?? [])].filter((path) => !attached.includes(path));
  }

  const stored = views[0]?.all("devices/disk").flatMap((disk) => sourceOf(disk) ?? []) ?? [];
  const pairs = [...stored, ...Object.values(backing).flat()].map(async (source) => {
    if (!source.startsWith("/") && !source.startsWith(RBD)) {
      return [(await readFacts(host, parseVolumeId(source)).catch(ignore()))?.path, source];
    }
    const noted = notes.files[source];
    if (noted && noted !== source) return [source, noted];
    const volume = await volumeAt(host, source.startsWith(RBD) ? source.slice(RBD.length) : source);
    return [source, volume && volumeId(volume)];
  });
  return { backing, volumeIds: Object.fromEntries((await Promise.all(pairs)).filter(([path, id]) => path && id)) };
}
