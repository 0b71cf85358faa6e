import { messageOf, ProviderError, Transient } from "../../core/runtime/errors";
import { child } from "../../core/runtime/values";
import type { HttpResponse } from "./connection";

/** Ironic itself said no. */
export class Rejected extends ProviderError {
  constructor(
    action: string,
    readonly status: number,
    readonly reason: string,
  ) {
    super(`Could not ${action}: ${reason} (HTTP ${status})`);
  }
}

/** An answer that may well be different next time. */
export class RetryableStatus extends Transient {
  constructor(
    message: string,
    readonly status: number,
    /** Ironic's own words, if the answer came from it and not from something in front of it. */
    readonly reason: string | undefined,
    retryAfterMs = 0,
  ) {
    super(message, retryAfterMs);
  }
}

/** A failure that is probably lasting, but is also how a restart can look. It gets a few seconds to clear. */
export class Doubtful extends Transient {}

/** No conductor serves the node's driver or group. */
export class NoConductor extends Doubtful {}

const LOCKED = /is locked by host/;
// Ironic sends this as a 404, which must not be taken for the node's.
const NO_CONDUCTOR = /^No valid host was found/;
// Ironic answers 500 to these, though they are about the node's settings.
const LASTING = /^Failed to validate|^Failed to set node power state/;

function parse(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** The reason in Ironic's error body, which is JSON inside JSON. No other server answers in this form. */
function reasonIn(text: string): string | undefined {
  const error = child(parse(text), "error_message");
  const reason = child(typeof error === "string" ? parse(error) : error, "faultstring") ?? error;
  return typeof reason === "string" ? (reason.split(/\nTraceback/)[0] ?? "").trim().slice(0, 1000) : undefined;
}

function retryAfterMs(header = ""): number {
  const wait = /^\d+$/.test(header) ? Number(header) * 1000 : Date.parse(header) - Date.now();
  return Math.max(wait, 0);
}

/** The body of a good answer, or the error that says whether trying again can help. */
export function interpret(action: string, { status, headers, text }: HttpResponse): unknown {
  if (status >= 200 && status < 300) {
    try {
      return text ? JSON.parse(text) : {};
    } catch (error) {
      throw new Doubtful(`Could not ${action}: the answer is not JSON (${messageOf(error).slice(0, 80)}).`);
    }
  }
  const reason = reasonIn(text);
  const message = `Could not ${action}: ${reason ?? "something in front of Ironic answered"} (HTTP ${status})`;
  if (reason && NO_CONDUCTOR.test(reason)) throw new NoConductor(message);
  const passing = status === 408 || status === 429 || status >= 500 || (status === 409 && LOCKED.test(reason ?? ""));
  if (passing && !LASTING.test(reason ?? ""))
    throw new RetryableStatus(message, status, reason, retryAfterMs(headers["retry-after"]));
  if (reason) throw new Rejected(action, status, reason);
  if (status === 404) throw new Doubtful(`${message}. Check that baremetal:ironicEndpoint leads to Ironic.`);
  const redirect = headers.location
    ? ` It redirects to ${headers.location}; set baremetal:ironicEndpoint to match.`
    : "";
  throw new ProviderError(`${message}.${redirect}`);
}

export function isRejected(error: unknown, ...statuses: number[]): error is Rejected {
  return error instanceof Rejected && statuses.includes(error.status);
}
