// Who would suffer if a volume changed. libvirt itself deletes a volume whoever uses it.
import { posix } from "node:path";
import { Refusal } from "../../../core/runtime/errors";
import { volumeId } from "../../client/fields";
import type { Host } from "../../client/host";
import type { VolumeRef } from "../../client/rpc/procedures";
import { type Attachment, allAttachments, titlesOf } from "./attachments";
import { type Facts, readFacts } from "./facts";
import { type HostFile, takeInventory } from "./inventory";
import { isAbout, volumeSlot } from "./notes";

export interface Users {
  attachments: Attachment[];
  overlays: string[];
  blindSpots: string[];
}

export async function usersOf(host: Host, volume: VolumeRef): Promise<Users> {
  const [before, attachments] = await Promise.all([readFacts(host, volume), allAttachments(host)]);
  if (!before) return { attachments: [], overlays: [], blindSpots: [] };
  const { files, hidden, blindSpots } = await takeInventory(
    host,
    attachments.flatMap(({ path }) => path ?? []),
  );
  const after = (await readFacts(host, volume)) ?? before;
  const aliases: HostFile[] = [];
  for (const file of files) {
    if (looksLike(file, before, after) && file.path !== before.path && !(await isOwnFile(host, file)))
      aliases.push(file);
  }
  const paths = new Set([...spellingsOf(before), ...aliases.map(({ path }) => path)].map(posix.normalize));
  const ids = new Set([volume, ...aliases.flatMap((file) => file.volume ?? [])].map(volumeId));
  const isIt = (path?: string) => path !== undefined && paths.has(posix.normalize(path));
  return {
    attachments: attachments.filter((one) => isIt(one.path) || (one.volume && ids.has(volumeId(one.volume)))),
    overlays: [
      ...new Set([...files, ...hidden].filter(({ backingPath }) => isIt(backingPath)).map(({ label }) => label)),
    ],
    blindSpots,
  };
}

/** libvirt follows symlinks but tells no inode, so a file is known by its ctime, which a guest may be moving on. */
function looksLike(file: Facts, before: Facts, after: Facts): boolean {
  const between = (key: "changed" | "length") =>
    (before[key] ?? Number.NaN) <= (file[key] ?? Number.NaN) && (file[key] ?? Number.NaN) <= (after[key] ?? Number.NaN);
  return file.type === before.type && file.mode === after.mode && between("changed") && between("length");
}

/** Two volumes made in the same instant look alike, but what a stack made is no symlink. */
async function isOwnFile(host: Host, file: HostFile): Promise<boolean> {
  const record = file.volume && (await volumeSlot(host, file.volume).read());
  return record?.mark?.origin === "created" && isAbout(record.notes, file);
}

/** An LVM volume has several names under /dev. */
function spellingsOf({ path, type }: Facts): string[] {
  const parts = type === "block" ? /^\/dev\/([^/]+)\/([^/]+)$/.exec(path)?.slice(1) : undefined;
  const mapped = parts?.map((part) => part.replaceAll("-", "--")).join("-");
  return mapped ? [path, `/dev/mapper/${mapped}`, `/dev/disk/by-id/dm-name-${mapped}`] : [path];
}

const REMEDIES = {
  delete: 'Remove what uses it first, or set onDelete: "release" to keep the volume.',
  rebuild: "Stop or remove what uses it first.",
};

/** Refuses if an overlay or a domain depends on the volume. A domain that is shut off may have its disk rebuilt. */
export async function assertUnused(host: Host, volume: VolumeRef, verb: keyof typeof REMEDIES): Promise<void> {
  const { attachments, overlays, blindSpots } = await usersOf(host, volume);
  const users = [
    ...overlays.map((id) => `overlay ${id}`),
    ...titlesOf(attachments.filter(({ live, saved, backs }) => verb === "delete" || live || saved || backs)),
  ];
  const refuse = (why: string) => new Refusal(`Will not ${verb} volume ${volumeId(volume)}: ${why}`);
  if (users.length > 0) throw refuse(`it is in use by ${users.join(", ")}. ${REMEDIES[verb]}`);
  if (blindSpots.length > 0) {
    throw refuse(`${blindSpots.join(", and ")}, so something there may depend on it. Mend that and run again.`);
  }
}
