import { copyFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { startDaemon } from "./daemon";
import { ensureMade, ensureVenv } from "./install";
import type { Json } from "./ironic-api";
import { type IronicConfig, renderConfig } from "./ironic-config";
import { CACHE } from "./paths";
import { freePort, run, tempFolder } from "./process";

const NEUTRON = "neutron==29.0.0";

/** Neutron's migrations alter constraints, which SQLite cannot, so the tables come from its models. */
const CREATE_TABLES = `
import sys, sqlalchemy
from neutron.db.migration.models import head
engine = sqlalchemy.create_engine("sqlite:///" + sys.argv[1])
head.get_metadata().create_all(engine)
engine.raw_connection().execute("pragma journal_mode=wal")
engine.dispose()`;

/** Neutron ships its API as a WSGI application alone. One thread keeps SQLite free of locks. */
const SERVE = `
import sys
from wsgiref.simple_server import make_server
port = int(sys.argv.pop())
from neutron.wsgi.api import application
make_server("127.0.0.1", port, application).serve_forever()`;

/** Starts Neutron's API, with one flat network. No agent runs, so it keeps ports and their bindings and wires nothing. */
export async function startNeutron() {
  // It imports eventlet through oslo.service, which leaves installing that to its users.
  const bin = await ensureVenv("neutron", [NEUTRON, "eventlet"]);
  const python = join(bin, "python");
  const env = { PYTHONDONTWRITEBYTECODE: undefined };
  const template = join(CACHE, "schemas", "neutron.db");
  await ensureMade(template, NEUTRON, async () => {
    rmSync(template, { force: true });
    await run(python, ["-c", CREATE_TABLES, template], { env });
  });
  const folder = tempFolder("neutron");
  const file = (name: string) => join(folder.path, name);
  copyFileSync(template, file("neutron.db"));
  const config = {
    DEFAULT: {
      core_plugin: "ml2",
      auth_strategy: "noauth",
      transport_url: "fake:/",
      rpc_workers: 0,
      api_paste_config: join(bin, "../etc/neutron/api-paste.ini"),
      notify_nova_on_port_status_changes: false,
      notify_nova_on_port_data_changes: false,
      state_path: folder.path,
      use_stderr: true,
    },
    database: { connection: `sqlite:///${file("neutron.db")}`, sqlite_synchronous: false },
    oslo_concurrency: { lock_path: folder.path },
    oslo_policy: { policy_file: file("policy.yaml") },
    ml2: { type_drivers: "flat,local" },
  };
  // A site gives Ironic's login the service role, which binding a port takes. Here there are no logins.
  writeFileSync(file("policy.yaml"), 'service_api: "@"\n');
  writeFileSync(file("neutron.conf"), renderConfig([config]));
  const port = await freePort();
  const url = `http://127.0.0.1:${port}`;
  const daemon = startDaemon(python, ["-c", SERVE, String(port)], {
    log: file("neutron.log"),
    env: { ...env, OS_NEUTRON_CONFIG_DIR: folder.path, OS_NEUTRON_CONFIG_FILES: "neutron.conf" },
  });

  async function api(method: string, path: string, body?: object): Promise<Json> {
    const headers = { "content-type": "application/json" };
    const response = await fetch(`${url}/v2.0${path}`, { method, headers, body: JSON.stringify(body) });
    const text = await response.text();
    if (!response.ok) throw new Error(`${method} ${path}: ${response.status} ${text}`);
    return text && JSON.parse(text);
  }
  await daemon.ready(() => api("GET", "/networks"));

  const project_id = "lab";
  const flat = { "provider:network_type": "flat", "provider:physical_network": "lab" };
  const { network } = await api("POST", "/networks", { network: { name: "tenant", project_id, ...flat } });
  const subnet = { network_id: network.id, project_id, ip_version: 4, cidr: "192.0.2.0/24", enable_dhcp: false };
  await api("POST", "/subnets", { subnet });

  /** Gives an Ironic the `flat` network interface, on this Neutron. */
  const ironicConfig: IronicConfig = {
    DEFAULT: { enabled_network_interfaces: "flat,noop", default_network_interface: "noop" },
    neutron: { auth_type: "none", endpoint_override: url, cleaning_network: network.id },
  };

  return {
    url,
    log: file("neutron.log"),
    api,
    ironicConfig,
    createPort: async (name: string): Promise<Json> =>
      (await api("POST", "/ports", { port: { name, project_id, network_id: network.id } })).port,
    port: async (id: string): Promise<Json> => (await api("GET", `/ports/${id}`)).port,
    stop: () => daemon.stop().then(folder.remove),
  };
}
