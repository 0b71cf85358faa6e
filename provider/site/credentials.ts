// The login and the certificates of an Ironic. Each is made once, and then kept.
import { randomBytes, X509Certificate } from "node:crypto";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { rootCertificates } from "node:tls";
import { readIfThere, writeIfChanged } from "./files";
import type { IronicConfig } from "./ironic-config";
import { run } from "./programs";
import { shipped } from "./python";

export const USERNAME = "admin";

/** Ironic checks the hash on every request. bcrypt's lowest cost is enough for a long random password. */
const HASH = "import bcrypt, sys; print(bcrypt.hashpw(sys.stdin.buffer.read(), bcrypt.gensalt(4)).decode())";

export const credentialsIn = (folder: string) => ({
  password: join(folder, "password"),
  htpasswd: join(folder, "htpasswd"),
  caCert: join(folder, "ca.crt"),
  /** These two hold a certificate and its key. */
  authority: join(folder, "ca.pem"),
  server: join(folder, "server.pem"),
  agentRoots: join(folder, "agent-roots.crt"),
});

export type Credentials = ReturnType<typeof credentialsIn>;

export async function writeHtpasswd(python: string, path: string, username: string, password: string): Promise<void> {
  writeIfChanged(path, `${username}:${await run(python, ["-I", "-c", HASH], { input: password })}`);
}

export async function ensureLogin(python: string, files: Credentials): Promise<void> {
  if (existsSync(files.password) && existsSync(files.htpasswd)) return;
  const password = readIfThere(files.password) ?? randomBytes(24).toString("hex");
  await writeHtpasswd(python, files.htpasswd, USERNAME, password);
  writeIfChanged(files.password, password);
}

/** A new address gets a new certificate from the same CA. */
export async function ensureCertificates(python: string, files: Credentials, address: string): Promise<void> {
  const [authority, server] = [readIfThere(files.authority), readIfThere(files.server)];
  const fits = authority && server && new X509Certificate(server).checkIP(address);
  const pems: { authority: string; server: string } = fits
    ? { authority, server }
    : JSON.parse(await run(python, ["-I", shipped("certificates.py"), address], { input: authority }));
  writeIfChanged(files.authority, pems.authority);
  writeIfChanged(files.server, pems.server);
  const caCert = new X509Certificate(pems.authority).toString();
  writeIfChanged(files.caCert, caCert);
  // These roots replace the agent's own, also for downloading an image.
  writeIfChanged(files.agentRoots, `${caCert}${rootCertificates.join("\n")}\n`);
}

export const loginConfig = ({ htpasswd }: Credentials): IronicConfig => ({
  DEFAULT: { auth_strategy: "http_basic", http_basic_auth_user_file: htpasswd },
});

export const tlsConfig = ({ server, agentRoots }: Credentials): IronicConfig => ({
  api: { enable_ssl_api: true, cert_file: server, key_file: server },
  agent: { api_ca_file: agentRoots },
});
