import { mkdirSync, writeFileSync } from "node:fs";
import { userInfo } from "node:os";
import { join } from "node:path";
import { startDaemon } from "./daemon";
import { ensureDebianPackages } from "./install";
import type { Json } from "./ironic-api";
import { type IronicConfig, renderConfig } from "./ironic-config";
import { freePort, run, tempFolder } from "./process";

const PASSWORD = "keystone-admin-secret";

export type Keystone = Awaited<ReturnType<typeof startKeystone>>;

/** Starts Debian's Keystone, with the user "admin" as administrator of the system and of the project "admin". */
export async function startKeystone({ tokenSeconds = 3600 } = {}) {
  await ensureDebianPackages(["python3-keystone"]);
  const folder = tempFolder("keystone");
  const file = (name: string) => join(folder.path, name);
  const port = await freePort();
  const url = `http://127.0.0.1:${port}/v3`;
  mkdirSync(file("keys"), { mode: 0o700 });
  const keys = { key_repository: file("keys") };
  const config = {
    DEFAULT: { use_stderr: true },
    database: { connection: `sqlite:///${file("keystone.db")}`, sqlite_synchronous: false },
    identity: { password_hash_rounds: 4 },
    token: { expiration: tokenSeconds },
    fernet_tokens: keys,
    fernet_receipts: keys,
    credential: keys,
  };
  writeFileSync(file("keystone.conf"), renderConfig([config]));
  const manage = (...args: string[]) => run("keystone-manage", ["--config-file", file("keystone.conf"), ...args]);
  const { uid, gid } = userInfo();
  await manage("db_sync");
  // In SQLite's default mode, one of Keystone's own readers can lock out its writer.
  const wal = "import sqlite3, sys; sqlite3.connect(sys.argv[1]).execute('pragma journal_mode=wal')";
  await run("/usr/bin/python3", ["-c", wal, file("keystone.db")]);
  await manage("fernet_setup", `--keystone-user=${uid}`, `--keystone-group=${gid}`);
  await manage(
    "bootstrap",
    `--bootstrap-password=${PASSWORD}`,
    "--bootstrap-region-id=one",
    ...["public", "internal"].map((kind) => `--bootstrap-${kind}-url=${url}`),
  );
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

  /** A new token for the project "admin". */
  async function token(): Promise<string> {
    const admin = { name: "admin", domain: { id: "default" } };
    const identity = { methods: ["password"], password: { user: { ...admin, password: PASSWORD } } };
    const response = await call("POST", "/auth/tokens", { auth: { identity, scope: { project: admin } } });
    return response.headers.get("x-subject-token") ?? "";
  }

  /** Calls the API as the administrator. */
  async function api(method: string, path: string, body?: object, headers = {}): Promise<Json> {
    const text = await (await call(method, path, body, { "x-auth-token": await token(), ...headers })).text();
    return text && JSON.parse(text);
  }

  /** Makes an Ironic check its tokens here. */
  const ironicConfig: IronicConfig = {
    DEFAULT: { auth_strategy: "keystone" },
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
    ironicConfig,
    stop: () => daemon.stop().then(folder.remove),
  };
}
