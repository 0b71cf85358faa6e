import { cpSync, rmSync } from "node:fs";
import { userInfo } from "node:os";
import { join } from "node:path";
import { startDaemon } from "./daemon";
import { ensureMade, ensurePrograms } from "./install";
import { CACHE } from "./paths";
import { run, tempFolder } from "./process";

const PROGRAMS = { mariadbd: "mariadb-server-core", mariadb: "mariadb-client-core" };
/** Small, and in no need of outliving a crash of the machine. */
const SETTINGS = [
  `--user=${userInfo().username}`,
  "--innodb-log-file-size=8M",
  "--innodb-flush-log-at-trx-commit=0",
  "--innodb-use-native-aio=0",
];

/** A server on `data` that only its socket, in a private folder, leads to. */
async function serve(data: string, folder: string) {
  const socket = join(folder, "mariadb.sock");
  const args = [`--datadir=${data}`, `--socket=${socket}`, "--skip-networking", "--skip-grant-tables"];
  const daemon = startDaemon("mariadbd", ["--no-defaults", ...SETTINGS, ...args, "--max-connections=500"], {
    log: join(folder, "mariadb.log"),
  });
  const sql = (statement: string) => run("mariadb", ["--no-defaults", `--socket=${socket}`, "-Ne", statement]);
  await daemon.ready(() => sql("SELECT 1"));
  /** For SQLAlchemy. */
  const url = `mysql+pymysql://lab@localhost/lab?charset=utf8&unix_socket=${socket}`;
  return { daemon, sql, url };
}

export interface Schema {
  name: string;
  /** The tables are made again when this changes. */
  version: string;
  create(url: string): Promise<unknown>;
}

/** Starts MariaDB with one database. Its tables are made once, and copied from the cache after that. */
export async function startMariaDb(schema: Schema) {
  await ensurePrograms(PROGRAMS);
  const folder = tempFolder("mariadb");
  const template = join(CACHE, "schemas", `mariadb-${schema.name}`);
  await ensureMade(template, schema.version + (await run("mariadbd", ["--version"])), async () => {
    rmSync(template, { recursive: true, force: true });
    await run("mariadb-install-db", ["--no-defaults", ...SETTINGS, `--datadir=${template}`, "--skip-test-db"]);
    const { daemon, sql, url } = await serve(template, folder.path);
    try {
      await sql("CREATE DATABASE lab CHARACTER SET utf8");
      await schema.create(url);
    } finally {
      await daemon.stop("SIGTERM");
    }
  });
  const data = join(folder.path, "data");
  cpSync(template, data, { recursive: true });
  const { daemon, url } = await serve(data, folder.path);
  return { url, stop: () => daemon.stop().then(folder.remove) };
}
