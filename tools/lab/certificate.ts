import { readFileSync } from "node:fs";
import { join } from "node:path";
import { ensurePrograms } from "./install";
import { run } from "./process";

/** Writes a self-signed certificate for 127.0.0.1 and localhost into `folder`. */
export async function createCertificate(folder: string) {
  await ensurePrograms({ openssl: "openssl" });
  const certFile = join(folder, "cert.pem");
  const keyFile = join(folder, "key.pem");
  await run("openssl", [
    ...["req", "-x509", "-nodes", "-days", "30", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:prime256v1"],
    ...["-subj", "/CN=localhost", "-addext", "subjectAltName=IP:127.0.0.1,DNS:localhost"],
    ...["-keyout", keyFile, "-out", certFile],
  ]);
  return { certFile, keyFile, pem: readFileSync(certFile, "utf8") };
}
