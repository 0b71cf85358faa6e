// A write to a file that is the base of an overlay corrupts the overlay, and libvirt does not prevent it.

import { posix } from "node:path";
import type { Host } from "../../client/host";
import { allAttachments, titlesOf } from "./attachments";
import { listedFiles } from "./inventory";
import { volumeSlot } from "./notes";
import { namesAnyOf } from "./users";

/** The paths that may be bases. A run reads the pools for them once, so that each of many new guests does not. */
const candidates = (): { listed?: Promise<unknown>; paths: Set<string> } => ({ paths: new Set() });

export const noteBase = (host: Host, path: string) =>
  void host.operation.session.service(candidates).paths.add(posix.normalize(path));

const chainsOn = (host: Host) => Promise.all([listedFiles(host), allAttachments(host)]);

async function mayBeBase(host: Host, path: string): Promise<boolean> {
  const known = host.operation.session.service(candidates);
  known.listed ??= chainsOn(host).then(
    ([{ files }, attachments]) => {
      for (const { backingPath } of files) if (backingPath) noteBase(host, backingPath);
      for (const one of attachments) if (one.backs && one.path) noteBase(host, one.path);
    },
    (error) => {
      known.listed = undefined;
      throw error;
    },
  );
  await known.listed;
  return known.paths.has(posix.normalize(path));
}

/** What depends on the file as a base. An overlay that no domain names and no stack owns is left from a merged snapshot. */
export async function dependantsOfBase(host: Host, path: string): Promise<string[]> {
  if (!(await mayBeBase(host, path))) return [];
  const [{ files }, attachments] = await chainsOn(host);
  const [isIt, current] = [namesAnyOf([{ path }]), attachments.filter(({ snapshot }) => snapshot === undefined)];
  const isNeeded = async (overlay: (typeof files)[number]) =>
    current.some(namesAnyOf([overlay])) ||
    files.some(({ backingPath }) => namesAnyOf([overlay])({ path: backingPath })) ||
    (overlay.volume && (await volumeSlot(host, overlay.volume).read()));
  const found: string[] = [];
  for (const file of files)
    if (isIt({ path: file.backingPath }) && (await isNeeded(file))) found.push(`overlay ${file.label}`);
  return found.length > 0
    ? found
    : titlesOf(current.filter((one) => one.backs && isIt(one))).map((title) => `a disk of ${title}`);
}
