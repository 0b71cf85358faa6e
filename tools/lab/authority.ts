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

  const root = await create(name, ["basicConstraints=critical,CA:TRUE", "keyUsage=critical,keyCertSign,cRLSign"]);
  return {
    ...root,
    /** A certificate for a client, or for a server on loopback. */
    issue: (subject: string, names = "IP:127.0.0.1,IP:::1,DNS:localhost") =>
      create(subject, [`subjectAltName=${names}`], ["-CA", root.certFile, "-CAkey", root.keyFile]),
    /** A revocation list, in PEM, that names these certificates. */
    async revoke(...certFiles: string[]) {
      const [database, settings] = [join(folder, `${name}.index`), join(folder, `${name}.cnf`)];
      writeFileSync(database, "");
      writeFileSync(settings, `[ca]\ndefault_ca=own\n[own]\ndatabase=${database}\ndefault_md=sha256\n`);
      const ca = (...args: string[]) =>
        run("openssl", ["ca", "-config", settings, "-cert", root.certFile, "-keyfile", root.keyFile, ...args]);
      for (const file of certFiles) await ca("-revoke", file);
      return ca("-gencrl", "-crldays", "30");
    },
  };
}
