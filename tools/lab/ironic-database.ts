// An empty database for Ironic. Each kind is made once for each installation: copying is seconds faster than creating.
import { copyFileSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { dbsync } from "../../provider/site/database";
import { installIronic, lockId } from "../../provider/site/python";
import { digest, ensureMade, ensureUv, say } from "./install";
import { startMariaDb } from "./mariadb";
import { CACHE } from "./paths";
import { run, tempFolder } from "./process";

/** The `bin` folder of the site's Python environment, with a driver for MariaDB added. */
export async function ensureIronic(): Promise<string> {
  const venv = join(CACHE, `ironic-${lockId()}`);
  await ensureMade(venv, "pymysql", async () => {
    const uv = await ensureUv();
    say("installing Ironic");
    rmSync(venv, { recursive: true, force: true });
    await installIronic(uv, venv);
    await run(uv, ["pip", "install", "--python", join(venv, "bin/python"), "pymysql"]);
  });
  return join(venv, "bin");
}

const versionOf = (bin: string) => String(statSync(join(bin, "ironic-dbsync")).mtimeMs);

async function createSchema(bin: string, connection: string) {
  const scratch = tempFolder("schema");
  await dbsync(bin, scratch.path, { database: { connection } }, "create_schema").finally(scratch.remove);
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
