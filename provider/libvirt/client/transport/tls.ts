import { once } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import type { Socket } from "node:net";
import { homedir } from "node:os";
import { join } from "node:path";
import { ProviderError } from "../../../core/runtime/errors";
import type { Environment } from "../../../core/runtime/session";
import type { Address } from "./uri";

const SYSTEM_FOLDERS = {
  "cacert.pem": "/etc/pki/CA",
  "cacrl.pem": "/etc/pki/CA",
  "clientcert.pem": "/etc/pki/libvirt",
  "clientkey.pem": "/etc/pki/libvirt/private",
};

/** What OpenSSL says when it cannot tell from the lists that a certificate is still good. */
const CRL_FAULTS: Record<string, string> = {
  CERT_REVOKED: "revokes the daemon's certificate; give the daemon a new one",
  CRL_HAS_EXPIRED: "has expired; get the current list from the CA",
  UNABLE_TO_GET_CRL: "lacks the list of a CA in the daemon's chain; add a list from each CA in cacert.pem",
};

/** Node reads only the first list of a file, and a chain of CAs has one list for each. */
function revocationLists(path: string): string[] {
  const lists = readFileSync(path, "utf8").match(/-----BEGIN X509 CRL-----[^-]+-----END X509 CRL-----/g);
  if (!lists) throw new ProviderError(`${path} holds no revocation list in PEM`);
  return lists;
}

/** Connects with the certificates and the revocation list that virsh would use. */
export async function connectTls(address: Address, env: Environment, signal: AbortSignal): Promise<Socket> {
  const { pkipath, no_verify } = address.parameters;
  type File = keyof typeof SYSTEM_FOLDERS;
  const foldersOf = (file: File) =>
    pkipath ? [pkipath] : [join(env.HOME ?? homedir(), ".pki/libvirt"), SYSTEM_FOLDERS[file]];
  const find = (file: File) =>
    foldersOf(file)
      .map((folder) => join(folder, file))
      .find((candidate) => existsSync(candidate));
  const pem = (file: File) => {
    const path = find(file);
    if (path) return readFileSync(path);
    throw new ProviderError(`there is no ${file} in ${foldersOf(file).join(" or ")}; name its folder with ?pkipath=`);
  };
  const crlFile = find("cacrl.pem");
  const { connect } = await import("node:tls");
  const socket = connect({
    host: address.host,
    port: address.port ?? 16514,
    ca: pem("cacert.pem"),
    crl: crlFile && revocationLists(crlFile),
    cert: pem("clientcert.pem"),
    key: pem("clientkey.pem"),
    rejectUnauthorized: no_verify !== "1",
  });
  try {
    // The daemon sends one byte to say that it accepts our certificate, and otherwise hangs up.
    await once(socket, "secureConnect", { signal });
    await once(socket, "readable", { signal }).catch(() => signal.throwIfAborted());
    if (socket.read(1)?.[0] !== 1) throw new ProviderError("the daemon did not accept the client certificate");
    return socket;
  } catch (error) {
    socket.destroy();
    const fault = CRL_FAULTS[(error as NodeJS.ErrnoException).code ?? ""];
    throw fault ? new ProviderError(`${crlFile} ${fault}`) : error;
  }
}
