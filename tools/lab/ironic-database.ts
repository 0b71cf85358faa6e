// An empty database for Ironic. Each kind is made once for each installation: copying is seconds faster than creating.
import { copyFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { digest, ensureMade, ensureVenv } from "./install";
import { renderConfig } from "./ironic-config";
import { startMariaDb } from "./mariadb";
import { CACHE } from "./paths";
import { run } from "./process";

const IRONIC = "ironic==39.0.0";

export const ensureIronic = () => ensureVenv("ironic", [IRONIC]);
export const ensureIronicForMariaDb = () => ensureVenv("ironic-mariadb", [IRONIC, "pymysql"]);

const versionOf = (bin: string) => String(statSync(join(bin, "ironic-dbsync")).mtimeMs);

async function createSchema(bin: string, connection: string) {
  const file = join(CACHE, "schemas", `${digest(connection)}.conf`);
  writeFileSync(file, renderConfig([{ database: { connection } }]));
  await run(join(bin, "ironic-dbsync"), ["--config-file", file, "create_schema"]).finally(() => rmSync(file));
}

export async function copyIronicSqlite(bin: string, path: string): Promise<void> {
  const template = join(CACHE, "schemas", `${digest(bin)}.db`);
  await ensureMade(template, versionOf(bin), async () => {
    for (const suffix of ["", "-wal", "-shm"]) rmSync(template + suffix, { force: true });
    await createSchema(bin, `sqlite:///${template}`);
  });
  copyFileSync(template, path);
}

export const startIronicMariaDb = (bin: string) =>
  startMariaDb({ name: digest(bin), version: versionOf(bin), create: (url) => createSchema(bin, url) });
