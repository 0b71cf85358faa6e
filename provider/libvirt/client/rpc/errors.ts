import { ProviderError, Transient } from "../../../core/runtime/errors";
import { flatten } from "../../../core/runtime/text";
import { int, maybe, Reader, string, struct } from "./xdr";

/** The values of libvirt's virErrorNumber that decide something here. */
export const CODE = {
  unsupported: 3,
  systemError: 38,
  noDomain: 42,
  noNetwork: 43,
  noPool: 49,
  noVolume: 50,
  invalidOperation: 55,
  noSecret: 66,
  lockTimeout: 68,
  noSnapshot: 72,
  volumeExists: 90,
} as const;

/** The daemon's own answer to a call. */
export class LibvirtError extends ProviderError {
  /** The daemon's words on one line, for messages. */
  readonly reason: string;

  constructor(
    readonly code: number,
    readonly verbatim: string,
    action: string,
  ) {
    super(`libvirt could not ${action}: ${flatten(verbatim)}`);
    this.reason = flatten(verbatim);
  }
}

/** The connection ended, so a call that was under way may or may not have happened. */
export class Disconnected extends Transient {}

const remoteError = struct({ code: int, subsystem: int, message: maybe(string) });

// libvirt reports these under general codes, which it also uses for what never passes.
const BUSY = /has asynchronous jobs running|is still in use\.|is still being allocated|' is starting up/;

export function decodeError(body: Buffer, action: string): Error {
  const { code, message = `error ${code}` } = remoteError.decode(new Reader(body));
  const error = new LibvirtError(code, message.trim(), action);
  return code === CODE.lockTimeout || BUSY.test(message) ? new Transient(error.message) : error;
}

export function hasCode(error: unknown, ...codes: number[]): error is LibvirtError {
  return error instanceof LibvirtError && (codes.length === 0 || codes.includes(error.code));
}

/** For `catch`: the daemon's answer with one of these codes, or with any if none is given, becomes `undefined`. */
export function ignore(...codes: number[]): (error: unknown) => undefined {
  return (error) => {
    if (!hasCode(error, ...codes)) throw error;
  };
}
