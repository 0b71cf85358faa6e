// Ironic as sites run it: an API and several conductors, each a process of its own, on MariaDB.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { startDaemon } from "./daemon";
import { ironicApi, type Json } from "./ironic-api";
import { baseConfig, type IronicConfig, renderConfig } from "./ironic-config";
import { ensureIronic, startIronicMariaDb } from "./ironic-database";
import { freePort, tempFolder } from "./process";

/** The defaults take over two minutes to notice a dead conductor. */
const QUICK_TAKEOVER: IronicConfig = {
  DEFAULT: { hash_ring_reset_interval: 3 },
  conductor: { heartbeat_interval: 2, heartbeat_timeout: 20, check_provision_state_interval: 5 },
};

export async function startIronicCluster(config: IronicConfig = {}) {
  const bin = await ensureIronic();
  const database = await startIronicMariaDb(bin);
  const folder = tempFolder("ironic-cluster");
  const file = (name: string) => join(folder.path, name);
  const port = await freePort();
  // A conductor's name is its address. On any RPC port but the default, Ironic mangles that name.
  const conductors = [2, 3].map((last) => `127.${port >> 8}.${port & 255}.${last}`);
  const endpoint = `http://127.0.0.1:${port}`;
  const api = ironicApi({ endpoint });

  function launch(program: string, host: string) {
    const own = {
      DEFAULT: { host, rpc_transport: "json-rpc" },
      json_rpc: { host_ip: host, auth_strategy: "noauth" },
      database: { connection: database.url },
    };
    writeFileSync(file(`${host}.conf`), renderConfig([baseConfig(folder.path, port, []), QUICK_TAKEOVER, own, config]));
    return startDaemon(join(bin, program), ["--config-file", file(`${host}.conf`)], {
      log: file(`${host}.log`),
      env: { PYTHONDONTWRITEBYTECODE: undefined },
    });
  }
  const server = launch("ironic-api", "127.0.0.1");
  const daemons = new Map(conductors.map((host) => [host, launch("ironic-conductor", host)]));
  await server.ready(() => api.get("/"));
  const living = async (): Promise<string[]> =>
    (await api.get("/v1/conductors")).conductors.flatMap(({ alive, hostname }: Json) => (alive ? [hostname] : []));
  for (const [host, daemon] of daemons) {
    await daemon.ready(async () => (await living()).includes(host));
  }

  return {
    endpoint,
    api,
    /** Ends a conductor as a crash would. `name` is as in a node's `conductor`. */
    kill: (name: string) => daemons.get(name)?.stop(),
    async stop() {
      await Promise.all([server, ...daemons.values()].map((daemon) => daemon.stop()));
      await database.stop();
      folder.remove();
    },
  };
}
