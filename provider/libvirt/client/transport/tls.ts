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
  "clientcert.pem": "/etc/pki/libvirt",
  "clientkey.pem": "/etc/pki/libvirt/private",
};

/** Connects with the certificates that virsh would use. */
export async function connectTls(address: Address, env: Environment, signal: AbortSignal): Promise<Socket> {
  const { pkipath, no_verify } = address.parameters;
  const pem = (file: keyof typeof SYSTEM_FOLDERS) => {
    const folders = pkipath ? [pkipath] : [join(env.HOME ?? homedir(), ".pki/libvirt"), SYSTEM_FOLDERS[file]];
    const path = folders.map((folder) => join(folder, file)).find((candidate) => existsSync(candidate));
    if (!path) {
      throw new ProviderError(`there is no ${file} in ${folders.join(" or ")}; name its folder with ?pkipath=`);
    }
    return readFileSync(path);
  };
  const { connect } = await import("node:tls");
  const socket = connect({
    host: address.host,
    port: address.port ?? 16514,
    ca: pem("cacert.pem"),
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
    throw error;
  }
}
