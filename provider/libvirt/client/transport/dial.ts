import { once } from "node:events";
import { connect, type Socket } from "node:net";
import { messageOf, ProviderError, Transient } from "../../../core/runtime/errors";
import type { Environment } from "../../../core/runtime/session";
import { type Channel, Connection } from "../rpc/connection";
import { Disconnected } from "../rpc/errors";
import { connectSsh } from "./ssh";
import { connectTls } from "./tls";
import { connectUnix } from "./unix";
import type { Address } from "./uri";

const AUTH = { none: 0, polkit: 2 };
const MAY_PASS = /^(ENOENT|ECONNREFUSED|ECONNRESET|EPIPE|EAGAIN|EAI_AGAIN|ETIMEDOUT|EHOSTUNREACH|ENETUNREACH)$/;
const SSH_GAVE_UP = /Permission denied|Host key verification failed|Could not resolve|cannot run|not found/;

/** Connects, logs in and opens the driver. Throws `Transient` where a later try may succeed. */
export async function dial(address: Address, env: Environment, timeoutMs: number): Promise<Connection> {
  const signal = AbortSignal.timeout(timeoutMs);
  const silence = new Disconnected(`no answer within ${Math.round(timeoutMs / 1000)} s`);
  let connection: Connection | undefined;
  const giveUp = () => connection?.close(silence);
  signal.addEventListener("abort", giveUp);
  try {
    connection = new Connection(await openChannel(address, env, signal), address.keepalive);
    await logIn(connection);
    await connection.call("open", [address.driverUri, 0]);
    return connection;
  } catch (error) {
    connection?.close();
    throw signal.aborted ? silence : classify(error);
  } finally {
    signal.removeEventListener("abort", giveUp);
  }
}

async function openChannel(address: Address, env: Environment, signal: AbortSignal): Promise<Channel> {
  if (address.transport === "ssh") return connectSsh(address, env);
  if (address.transport === "tls") return overSocket(await connectTls(address, env, signal));
  const socket =
    address.transport === "unix" ? connectUnix(address, env) : connect(address.port ?? 16509, address.host);
  try {
    await once(socket, "connect", { signal });
    return overSocket(socket);
  } catch (error) {
    socket.destroy();
    throw error;
  }
}

function overSocket(socket: Socket): Channel {
  return {
    stream: socket.setNoDelay(),
    hold(busy) {
      // A closed socket would add a listener each time, for a connection that never comes, and Node warns of that.
      if (!socket.destroyed) socket[busy ? "ref" : "unref"]();
    },
  };
}

async function logIn(connection: Connection): Promise<void> {
  const offered = await connection.call("authList", []);
  if (offered.includes(AUTH.polkit)) await connection.call("authPolkit", []);
  else if (offered.length > 0 && !offered.includes(AUTH.none)) {
    throw new ProviderError("the daemon asks for a SASL login, which is not supported; use qemu+ssh or qemu+tls");
  }
}

function classify(error: unknown): Error {
  if (error instanceof Transient && SSH_GAVE_UP.test(error.message)) return new ProviderError(error.message);
  if (error instanceof ProviderError) return error;
  const { code = "", message } = error as NodeJS.ErrnoException;
  if (MAY_PASS.test(code)) return new Disconnected(message || code);
  const hint = code === "EACCES" ? '; is this user in the "libvirt" group?' : "";
  return new ProviderError(messageOf(error).trim() + hint);
}
