import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { ensurePrograms } from "./install";
import { run } from "./process";

/** A private certificate authority whose files are in `folder`. */
export async function createAuthority(folder: string, name = "ca") {
  await ensurePrograms({ openssl: "openssl" });
  const config = join(folder, "empty.cnf");
  writeFileSync(config, "");

  async function create(subject: string, extensions: string[], signing: string[] = []) {
    const [certFile, keyFile] = [join(folder, `${subject}.crt`), join(folder, `${subject}.key`)];
    await run("openssl", [
      ...["req", "-x509", "-nodes", "-days", "30", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:prime256v1"],
      ...["-config", config, "-subj", `/CN=${subject}`, "-keyout", keyFile, "-out", certFile, ...signing],
      ...extensions.flatMap((extension) => ["-addext", extension]),
    ]);
    return { certFile, keyFile, cert: readFileSync(certFile, "utf8"), key: readFileSync(keyFile, "utf8") };
  }

  const root = await create(name, ["basicConstraints=critical,CA:TRUE", "keyUsage=critical,keyCertSign"]);
  return {
    ...root,
    /** A certificate for a client, or for a server on loopback. */
    issue: (subject: string, names = "IP:127.0.0.1,IP:::1,DNS:localhost") =>
      create(subject, [`subjectAltName=${names}`], ["-CA", root.certFile, "-CAkey", root.keyFile]),
  };
}
