// Each version of Ironic has a database of its own, under database/VERSION. The newest is the one in use.
import { createReadStream, writeFileSync } from "node:fs";
import { join } from "node:path";
import { messageOf, ProviderError } from "../core/runtime/errors";
import { moveInto, namesIn, store } from "./files";
import type { Progress, SiteFolder } from "./folder";
import { databaseConfig, type IronicConfig, renderConfig } from "./ironic-config";
import { run } from "./programs";

const FILE = "ironic.db";
const byVersion = new Intl.Collator("en", { numeric: true }).compare;

export const databaseFile = (site: SiteFolder, version: string) => site.path("database", version, FILE);

/** The version of the database in use, if there is one. Fails if Ironic `pinned` is too old to open it. */
export function databaseVersion(site: SiteFolder, pinned: string): string | undefined {
  const versions = namesIn(site.path("database")).filter((name) => /^\d+(\.\d+)+$/.test(name));
  const newest = versions.sort(byVersion).at(-1);
  if (!newest || byVersion(newest, pinned) <= 0) return newest;
  throw new ProviderError(
    `The site's database is from Ironic ${newest}, and this pulumi-baremetal installs the older ${pinned}. Upgrade the package.`,
  );
}

/** Runs `ironic-dbsync`, with a config file that it writes in `scratch`. */
export async function dbsync(bin: string, scratch: string, config: IronicConfig, command: string): Promise<void> {
  const file = join(scratch, "dbsync.conf");
  writeFileSync(file, renderConfig([config]));
  // oslo.config lets this variable override the file, and it could name somebody's real database.
  const env = { OS_DATABASE__CONNECTION: undefined, PYTHONPATH: undefined, PYTHONDONTWRITEBYTECODE: undefined };
  await run(join(bin, "ironic-dbsync"), ["--config-file", file, command], { env });
}

/** Makes the database of `version`: an empty one, or an upgraded copy of that of `from`. Ironic must be stopped. */
export async function makeDatabase(
  site: SiteFolder,
  { bin, version, from }: { bin: string; version: string; from: string | undefined },
  progress: Progress,
): Promise<void> {
  const [folder, scratch] = [site.stage(), site.stage()];
  const sync = (command: string) => dbsync(bin, scratch, databaseConfig(join(folder, FILE)), command);
  if (from) {
    progress(`Upgrading a copy of the database from Ironic ${from} to ${version}`);
    // After a crash, the latest changes are in the file ironic.db-wal.
    for (const name of namesIn(site.path("database", from))) {
      await store(createReadStream(site.path("database", from, name)), join(folder, name));
    }
    await sync("upgrade")
      .then(() => sync("online_data_migrations"))
      .catch((error) => {
        throw new ProviderError(
          `Could not upgrade the database to Ironic ${version}. The database of Ironic ${from} is unchanged, and works with the pulumi-baremetal that you had before. ${messageOf(error)}`,
        );
      });
  } else {
    progress("Creating the database");
    // Ironic's migrations cannot build a SQLite database from nothing.
    await sync("create_schema");
  }
  moveInto(folder, site.path("database", version));
}
