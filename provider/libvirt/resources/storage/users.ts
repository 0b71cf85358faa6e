// Who would suffer if a volume changed. libvirt itself deletes a volume whoever uses it.

import { posix } from "node:path";
import { Refusal } from "../../../core/runtime/errors";
import { volumeId } from "../../client/fields";
import type { Host, WriteHost } from "../../client/host";
import type { VolumeRef } from "../../client/rpc/procedures";
import { type Attachment, allAttachments, titlesOf } from "./attachments";
import { type Facts, readFacts } from "./facts";
import type { Overlay } from "./hidden-overlays";
import { type HostFile, type Inventory, listedFiles, takeInventory } from "./inventory";
import { isAbout, volumeSlot } from "./notes";

export interface Users {
  attachments: Attachment[];
  overlays: Overlay[];
  blindSpots: string[];
}

/** The users that libvirt knows of without a rescan. */
export const listedUsers = (host: Host, volume: VolumeRef) => usersAmong(host, volume, () => listedFiles(host));

/** All users that can be found. This rescans pools, so only a run does it. */
export const searchUsers = (host: WriteHost, volume: VolumeRef) =>
  usersAmong(host, volume, (named) => takeInventory(host, named));

/** What a preview says in place of that search. */
export const searchNote = (volume: VolumeRef) =>
  `could not look for every user of volume ${volumeId(volume)}, since a preview rescans no pool; the run searches first, and refuses if it is in use`;

async function usersAmong(
  host: Host,
  volume: VolumeRef,
  list: (named: string[]) => Promise<Inventory>,
): Promise<Users> {
  const [before, attachments] = await Promise.all([readFacts(host, volume), allAttachments(host)]);
  if (!before) return { attachments: [], overlays: [], blindSpots: [] };
  const { files, hidden, blindSpots } = await list(attachments.flatMap(({ path }) => path ?? []));
  const after = (await readFacts(host, volume)) ?? before;
  const aliases: HostFile[] = [];
  for (const file of files) {
    if (looksLike(file, before, after) && file.path !== before.path && !(await isOwnFile(host, file)))
      aliases.push(file);
  }
  const [isIt, mayBeIt] = [namesAnyOf([{ ...before, volume }]), namesAnyOf(aliases)];
  const among = <T>(users: T[], fileOf: (user: T) => File) =>
    users.flatMap((user) => (isIt(fileOf(user)) ? [user] : mayBeIt(fileOf(user)) ? [{ ...user, guessed: true }] : []));
  return {
    attachments: among(attachments, (one) => one),
    overlays: among<Overlay>([...files, ...hidden], ({ backingPath }) => ({ path: backingPath })),
    blindSpots,
  };
}

type File = Pick<Attachment, "path" | "volume">;

export function namesAnyOf(files: File[]): (file: File) => boolean {
  const paths = new Set(files.flatMap(({ path }) => (path ? spellingsOf(posix.normalize(path)) : [])));
  const ids = new Set(files.flatMap(({ volume }) => (volume ? volumeId(volume) : [])));
  return ({ path, volume }) => (path ? paths.has(posix.normalize(path)) : !!volume && ids.has(volumeId(volume)));
}

/** The attachments that name the file itself, which takes no search of the pools. */
export const attachmentsOf = async (host: Host, file: File) => (await allAttachments(host)).filter(namesAnyOf([file]));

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
function spellingsOf(path: string): string[] {
  const parts = /^\/dev\/([^/]+)\/([^/]+)$/.exec(path)?.slice(1);
  const mapped = parts?.map((part) => part.replaceAll("-", "--")).join("-");
  return mapped ? [path, `/dev/mapper/${mapped}`, `/dev/disk/by-id/dm-name-${mapped}`] : [path];
}

const REMEDIES = {
  delete: 'Remove what uses it first, or set onDelete: "release" to keep the volume.',
  rebuild: "Stop or remove what uses it first.",
};

/** Refuses if an overlay or a domain depends on the volume. A domain that is shut off may have its disk rebuilt. */
export function assertUnused(volume: VolumeRef, found: Users, verb: keyof typeof REMEDIES, hint = ""): void {
  const { attachments, overlays, blindSpots } = found;
  const users = [
    ...new Set(overlays.map(({ label }) => `overlay ${label}`)),
    ...titlesOf(attachments.filter(({ live, saved, backs }) => verb === "delete" || live || saved || backs)),
  ];
  const refuse = (why: string) => new Refusal(`Will not ${verb} volume ${volumeId(volume)}: ${why}`);
  if (users.length > 0) throw refuse(`it is in use by ${users.join(", ")}. ${REMEDIES[verb]}${hint}`);
  if (blindSpots.length > 0) {
    throw refuse(
      `${blindSpots.join(", and ")}, so something there may depend on it. Make that storage available, and run again.`,
    );
  }
}

/** A domain states the format of each disk, and would go on reading a rebuilt volume in the old one. */
export function assertAttachedAs(volume: VolumeRef, { attachments }: Users, format: string): void {
  const others = attachments.filter((one) => one.format && one.format !== format && !one.snapshot);
  if (others.length === 0) return;
  throw new Refusal(
    `Will not rebuild volume ${volumeId(volume)} as ${format}: ${titlesOf(others).join(", ")} attaches it as ${others[0]?.format}, and could not read it. The volume was left as it is. ` +
      `Give an image in that format, or first set format: "${format}" on that disk, with the domain shut off, in a run of its own.`,
  );
}
