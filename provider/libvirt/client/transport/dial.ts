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

/**
 * Connects, logs in and opens the driver. Throws `Transient` where a later try may succeed.
 * Returns the address to dial again: while a modular daemon restarts, the socket that is left is another daemon's.
 */
export async function dial(address: Address, env: Environment, timeoutMs: number) {
  const signal = AbortSignal.timeout(timeoutMs);
  const silence = new Disconnected(`no answer within ${Math.round(timeoutMs / 1000)} s`);
  let connection: Connection | undefined;
  const giveUp = () => connection?.close(silence);
  signal.addEventListener("abort", giveUp);
  try {
    const channel = await openChannel(address, env, signal);
    connection = new Connection(channel, address.keepalive);
    await logIn(connection);
    await connection.call("open", [address.driverUri, 0]);
    const mode = channel.mode?.() ?? address.parameters.mode;
    return { connection, address: { ...address, parameters: { ...address.parameters, mode } } };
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
  const { socket, mode } =
    address.transport === "unix"
      ? connectUnix(address, env)
      : { socket: connect(address.port ?? 16509, address.host), mode: undefined };
  try {
    await once(socket, "connect", { signal });
    return { ...overSocket(socket), mode: () => mode };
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
