import { cpSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { userInfo } from "node:os";
import { join } from "node:path";
import { startDaemon } from "./daemon";
import { ensureDebianPackages, ensureMade } from "./install";
import type { Json } from "./ironic-api";
import { type IronicConfig, renderConfig } from "./ironic-config";
import { CACHE } from "./paths";
import { freePort, run, tempFolder } from "./process";

const PASSWORD = "keystone-admin-secret";

const named = (name: string) => ({ name, domain: { id: "default" } });

export type Keystone = Awaited<ReturnType<typeof startKeystone>>;

function writeConfig(folder: string, tokenSeconds: number): string {
  const keys = { key_repository: join(folder, "keys") };
  const config = {
    DEFAULT: { use_stderr: true },
    database: { connection: `sqlite:///${join(folder, "keystone.db")}`, sqlite_synchronous: false },
    identity: { password_hash_rounds: 4 },
    auth: { methods: "password,token,application_credential,totp" },
    token: { expiration: tokenSeconds },
    fernet_tokens: keys,
    fernet_receipts: keys,
    credential: keys,
  };
  const path = join(folder, "keystone.conf");
  writeFileSync(path, renderConfig([config]));
  return path;
}

/** A database with the administrator in it, and keys. Copying them is many seconds faster than making them. */
async function ensureTemplate(): Promise<string> {
  await ensureDebianPackages(["python3-keystone"]);
  const folder = join(CACHE, "schemas", "keystone");
  return ensureMade(folder, await run("dpkg-query", ["--show", "python3-keystone"]), async () => {
    rmSync(folder, { recursive: true, force: true });
    mkdirSync(join(folder, "keys"), { mode: 0o700, recursive: true });
    const config = writeConfig(folder, 3600);
    const manage = (...args: string[]) => run("keystone-manage", ["--config-file", config, ...args]);
    const { uid, gid } = userInfo();
    await manage("db_sync");
    // In SQLite's default mode, one of Keystone's own readers can lock out its writer.
    const wal = "import sqlite3, sys; sqlite3.connect(sys.argv[1]).execute('pragma journal_mode=wal')";
    await run("/usr/bin/python3", ["-c", wal, join(folder, "keystone.db")]);
    await manage("fernet_setup", `--keystone-user=${uid}`, `--keystone-group=${gid}`);
    await manage("bootstrap", `--bootstrap-password=${PASSWORD}`, "--bootstrap-region-id=one");
  });
}

/** Starts Debian's Keystone, with the user "admin" as administrator of the system and of the project "admin". */
export async function startKeystone({ tokenSeconds = 3600 } = {}) {
  const folder = tempFolder("keystone");
  const file = (name: string) => join(folder.path, name);
  cpSync(await ensureTemplate(), folder.path, { recursive: true });
  writeConfig(folder.path, tokenSeconds);
  const port = await freePort();
  const url = `http://127.0.0.1:${port}/v3`;
  const daemon = startDaemon("keystone-wsgi-public", ["--host", "127.0.0.1", "--port", String(port)], {
    log: file("keystone.log"),
    env: { OS_KEYSTONE_CONFIG_FILES: file("keystone.conf") },
  });
  await daemon.ready(async () => (await fetch(url)).ok);

  async function call(method: string, path: string, body?: object, headers = {}) {
    const request = { method, headers: { "content-type": "application/json", ...headers }, body: JSON.stringify(body) };
    const response = await fetch(url + path, request);
    if (!response.ok) throw new Error(`${method} ${path}: ${response.status} ${await response.text()}`);
    return response;
  }

  /** A new token, by default the administrator's for the project "admin". */
  async function token(name = "admin", scope: object = { project: named("admin") }): Promise<string> {
    const identity = { methods: ["password"], password: { user: { ...named(name), password: PASSWORD } } };
    const response = await call("POST", "/auth/tokens", { auth: { identity, scope } });
    return response.headers.get("x-subject-token") ?? "";
  }

  /** Calls the API as the administrator. */
  async function api(method: string, path: string, body?: object, headers = {}): Promise<Json> {
    const text = await (await call(method, path, body, { "x-auth-token": await token(), ...headers })).text();
    return text && JSON.parse(text);
  }

  const { service } = await api("POST", "/services", { service: { type: "identity", name: "keystone" } });
  for (const kind of ["public", "internal"]) {
    await api("POST", "/endpoints", { endpoint: { service_id: service.id, interface: kind, region_id: "one", url } });
  }

  /** Lists an Ironic in the catalogue, without which a login from the shell is not sent to it. */
  async function listIronic(endpoint: string) {
    const { id } = (await api("POST", "/services", { service: { type: "baremetal", name: "ironic" } })).service;
    await api("POST", "/endpoints", {
      endpoint: { service_id: id, interface: "public", region_id: "one", url: endpoint },
    });
  }

  const createProject = async (name: string): Promise<string> =>
    (await api("POST", "/projects", { project: { name, domain_id: "default" } })).project.id;

  /** Makes a user who has one role, with those that it implies, on the system or on the project of this id. */
  async function createLogin(role: string, project: string | "system") {
    const name = `${role}-${project}`;
    const { user } = await api("POST", "/users", { user: { name, password: PASSWORD, domain_id: "default" } });
    const known = (await api("GET", `/roles?name=${role}`)).roles[0];
    const { id } = known ?? (await api("POST", "/roles", { role: { name: role } })).role;
    const system = project === "system";
    await api("PUT", `${system ? "/system" : `/projects/${project}`}/users/${user.id}/roles/${id}`);
    const scope: Record<string, string> = system ? { OS_SYSTEM_SCOPE: "all" } : { OS_PROJECT_ID: project };
    return {
      env: { OS_AUTH_URL: url, OS_USERNAME: name, OS_PASSWORD: PASSWORD, ...scope },
      token: await token(name, system ? { system: { all: true } } : { project: { id: project } }),
    };
  }

  /** Makes an Ironic check its tokens here. */
  const ironicConfig: IronicConfig = {
    DEFAULT: { auth_strategy: "keystone" },
    oslo_policy: { enforce_scope: true, enforce_new_defaults: true },
    keystone_authtoken: {
      www_authenticate_uri: url,
      auth_type: "password",
      auth_url: url,
      username: "admin",
      password: PASSWORD,
      user_domain_id: "default",
      system_scope: "all",
      // So that it notices a revoked token at once.
      token_cache_time: -1,
    },
  };

  return {
    url,
    log: file("keystone.log"),
    password: PASSWORD,
    token,
    api,
    createProject,
    listIronic,
    createLogin,
    ironicConfig,
    stop: () => daemon.stop().then(folder.remove),
  };
}
