import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import {
  credentialsIn,
  ensureCertificates,
  loginConfig,
  tlsConfig,
  writeHtpasswd,
} from "../../provider/site/credentials";
import { type Daemon, startDaemon } from "./daemon";
import { ensurePrograms } from "./install";
import { type IronicAddress, type IronicApi, ironicApi } from "./ironic-api";
import { baseConfig, type Hardware, type IronicConfig, renderConfig } from "./ironic-config";
import { copyIronicSqlite, ensureIronic, startIronicMariaDb } from "./ironic-database";
import { freePort, tempFolder } from "./process";

export interface IronicOptions {
  /** Overrides of ironic.conf, by section. */
  config?: IronicConfig;
  /** Whole seconds that each call of a fake interface takes. `vendor` is the time that cleaning takes. */
  delays?: Partial<Record<"deploy" | "inspect" | "power" | "vendor" | "raid" | "bios" | "rescue", number>>;
  /** Hardware types to enable beside fake-hardware, with their usual interfaces. */
  hardware?: Hardware[];
  basicAuth?: { username: string; password: string };
  tls?: boolean;
  /** Keeps its data in MariaDB. SQLite starts sooner, but stalls under many writers. */
  mariadb?: boolean;
  /** Starts the API alone. It has no conductor until `startConductor()`. */
  apiOnly?: boolean;
  /** Serves the API of an older release, such as "2023.1". */
  pinRelease?: string;
  /** The folder that holds another installation's `ironic` and `ironic-dbsync`. */
  bin?: string;
  port?: number;
  /** Put before each command, to run it in another network namespace. */
  enter?: string[];
}

export interface Ironic extends IronicAddress {
  api: IronicApi;
  /** The path of its log. */
  log: string;
  caFile?: string;
  startConductor(): Promise<void>;
  /** Ends the processes, by default as a crash would, and keeps the database and the port for `resume`. */
  halt(signal?: NodeJS.Signals): Promise<void>;
  resume(): Promise<void>;
  restart(signal?: NodeJS.Signals): Promise<void>;
  stop(): Promise<void>;
}

export { ensureIronic };

export async function startIronic(options: IronicOptions = {}): Promise<Ironic> {
  const { hardware = [], enter = [], basicAuth, apiOnly } = options;
  if (hardware.includes("ipmi")) await ensurePrograms({ ipmitool: "ipmitool" });
  const bin = options.bin ?? (await ensureIronic());
  const folder = tempFolder("ironic", existsSync("/dev/shm") ? "/dev/shm" : undefined);
  const file = (name: string) => join(folder.path, name);
  const database = options.mariadb ? await startIronicMariaDb(bin) : undefined;
  if (!database) await copyIronicSqlite(bin, file("ironic.db"));

  const port = options.port ?? (await freePort());
  const credentials = credentialsIn(folder.path);
  const delays = Object.entries(options.delays ?? {}).map(([kind, seconds]) => [`${kind}_delay`, seconds]);
  const layers = [baseConfig(folder.path, port, hardware), { fake: Object.fromEntries(delays) }];
  if (database) layers.push({ database: { connection: database.url } });
  const python = join(await ensureIronic(), "python");
  if (basicAuth) {
    await writeHtpasswd(python, credentials.htpasswd, basicAuth.username, basicAuth.password);
    layers.push(loginConfig(credentials));
  }
  if (options.tls) {
    await ensureCertificates(python, credentials, "127.0.0.1");
    layers.push(tlsConfig(credentials));
  }
  if (apiOnly) {
    const json_rpc = { host_ip: "127.0.0.1", port: await freePort(), auth_strategy: "noauth" };
    layers.push({ DEFAULT: { rpc_transport: "json-rpc" }, json_rpc });
  }
  if (options.pinRelease) layers.push({ DEFAULT: { pin_release_version: options.pinRelease } });
  writeFileSync(file("ironic.conf"), renderConfig([...layers, options.config ?? {}]));

  const endpoint = `${options.tls ? "https" : "http"}://127.0.0.1:${port}`;
  const caFile = options.tls ? credentials.caCert : undefined;
  const address = { endpoint, ...basicAuth, caCert: caFile && readFileSync(caFile, "utf8") };
  const api = ironicApi(address);
  const log = file("ironic.log");
  let daemons: Daemon[] = [];
  let conductorWanted = false;

  async function launch(program: string, isReady: () => Promise<boolean>) {
    const daemon = startDaemon("env", [...enter, join(bin, program), "--config-file", file("ironic.conf")], {
      log,
      // Without cached bytecode, every start compiles Ironic again.
      env: { PYTHONDONTWRITEBYTECODE: undefined },
    });
    daemons.push(daemon);
    await daemon.ready(isReady);
  }
  const answers = async () => (await api.request("GET", "/")).status === 200;
  async function hasDrivers() {
    const { status, body } = await api.request("GET", "/v1/drivers");
    // A login that the witness does not have, such as Keystone's, hides the list.
    return status === 401 || body.drivers.length > 0;
  }
  function startConductor() {
    if (!apiOnly) throw new Error("This Ironic has its conductor already; start it with apiOnly");
    conductorWanted = true;
    return launch("ironic-conductor", hasDrivers);
  }
  async function resume() {
    await (apiOnly ? launch("ironic-api", answers) : launch("ironic", hasDrivers));
    if (conductorWanted) await startConductor();
  }
  async function halt(signal?: NodeJS.Signals) {
    await Promise.all(daemons.map((daemon) => daemon.stop(signal)));
    daemons = [];
  }

  await resume();
  return {
    ...address,
    api,
    log,
    caFile,
    startConductor,
    halt,
    resume,
    restart: (signal) => halt(signal).then(resume),
    stop: () => halt().then(database?.stop).then(folder.remove),
  };
}
