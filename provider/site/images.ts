// The images that a site serves, each under its digest, so that a URL always leads to the same bytes.
import { createReadStream, existsSync, statSync } from "node:fs";
import { basename, join } from "node:path";
import { ProviderError } from "../core/runtime/errors";
import { makeFolder, moveInto, namesIn, remove, sha256Of, store } from "./files";
import { filesUrlOf, type Progress, requireSpace, type Settings, type SiteFolder } from "./folder";

/** What a Deployment's `image` takes. */
export interface Image {
  source: string;
  checksum: string;
}

const PARTIAL = /^partial-(\d+)$/;
const imagesFolder = (site: SiteFolder) => site.path("http", "images");

const imageAt = (settings: Settings, checksum: string, name: string): Image => ({
  source: `${filesUrlOf(settings)}/images/${checksum}/${name}`,
  checksum,
});

export function listImages(site: SiteFolder, settings: Settings): Image[] {
  return namesIn(imagesFolder(site))
    .filter((name) => /^[\da-f]{64}$/.test(name))
    .flatMap((digest) => namesIn(join(imagesFolder(site), digest)).map((name) => imageAt(settings, digest, name)));
}

function removePartialCopies(folder: string): void {
  for (const name of namesIn(folder)) {
    const [, pid] = PARTIAL.exec(name) ?? [];
    if (pid && !existsSync(`/proc/${pid}`)) remove(join(folder, name));
  }
}

export async function addImage(site: SiteFolder, file: string, progress: Progress): Promise<Image> {
  const settings = site.settings();
  const stats = statSync(file, { throwIfNoEntry: false });
  if (!stats?.isFile()) throw new ProviderError(`There is no file ${file}. Give the path of an image on this host.`);
  if (stats.size === 0) throw new ProviderError(`${file} is empty. Give the path of a complete image.`);
  progress(`Reading ${file}`);
  const checksum = await sha256Of(file);
  const folder = makeFolder(imagesFolder(site));
  // The same bytes keep their first name, since a new URL would ask for a re-image.
  const [name = basename(file).replace(/[^\w.-]+/g, "_")] = namesIn(join(folder, checksum));
  const target = join(folder, checksum, name);
  if (existsSync(target) && (await sha256Of(target)) === checksum) return imageAt(settings, checksum, name);

  removePartialCopies(folder);
  requireSpace(folder, file, stats.size);
  progress("Copying the image into the site");
  const partial = join(folder, `partial-${process.pid}`);
  try {
    if ((await store(createReadStream(file), partial)) !== checksum) {
      throw new ProviderError(`${file} changed while it was read. Add it again when it is complete.`);
    }
    moveInto(partial, target);
  } finally {
    remove(partial);
  }
  return imageAt(settings, checksum, name);
}
