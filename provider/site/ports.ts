import { once } from "node:events";
import { connect, createServer } from "node:net";
import { networkInterfaces } from "node:os";
import { connect as connectTls } from "node:tls";
import { messageOf, ProviderError } from "../core/runtime/errors";
import { hostPort } from "./folder";

function ownAddresses(): string {
  const all = Object.entries(networkInterfaces()).flatMap(([name, addresses = []]) =>
    addresses.filter(({ internal, scopeid }) => !internal && !scopeid).map(({ address }) => `${address} (${name})`),
  );
  return all.join(", ") || "only loopback";
}

/** Fails unless a server could listen there. `flag` is the option that names another port. */
export async function requireFreePort(address: string, port: number, flag: string): Promise<void> {
  const server = createServer().listen(port, address);
  try {
    await once(server, "listening");
    await once(server.close(), "close");
  } catch (error) {
    const reasons: Record<string, string> = {
      EADDRNOTAVAIL: `This host does not have the address ${address}. It has ${ownAddresses()}. Give --address the one that the machines and their BMCs can reach.`,
      EADDRINUSE: `Port ${port} of ${address} is in use by another program. Stop that program, or give another port with ${flag}.`,
      EACCES: `Only root may listen on port ${port}. Give a port above 1023 with ${flag}.`,
    };
    const reason = reasons[(error as NodeJS.ErrnoException).code ?? ""];
    throw new ProviderError(reason ?? `Cannot listen on ${hostPort(address, port)}: ${messageOf(error)}`);
  }
}

/** With `ca` it finishes a TLS handshake, since Ironic logs a broken one as an error. */
export async function isListening(host: string, port: number, ca?: string): Promise<boolean> {
  const socket = ca ? connectTls({ host, port, ca }) : connect(port, host);
  try {
    await once(socket, ca ? "secureConnect" : "connect", { signal: AbortSignal.timeout(10_000) });
    return true;
  } catch (error) {
    return (error as NodeJS.ErrnoException).code !== "ECONNREFUSED";
  } finally {
    socket.destroy();
  }
}
