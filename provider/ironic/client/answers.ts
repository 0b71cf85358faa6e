import { messageOf, ProviderError, Transient } from "../../core/runtime/errors";
import { flatten } from "../../core/runtime/text";
import { child } from "../../core/runtime/values";
import type { HttpResponse } from "./connection";
import { lacking } from "./rights";

function failure(action: string, status: number, reason = "something in front of Ironic answered"): string {
  return `Could not ${action}: ${reason} (HTTP ${status})`;
}

/** Ironic itself said no. */
export class Rejected extends ProviderError {
  constructor(
    action: string,
    readonly status: number,
    readonly reason: string,
  ) {
    super(failure(action, status, reason));
  }
}

/** Ironic's policy does not let this login do that. Its status is 403, even where Ironic sent a 500. */
export class Denied extends Rejected {
  constructor(
    action: string,
    /** Such as "baremetal:node:create". A few of Ironic's denials name none. */
    readonly right: string | undefined,
  ) {
    super(action, 403, right ? lacking(right) : "Ironic's policy does not allow it to this login");
  }

  /** For `catch`, where the work can do without the answer. */
  static ignore(error: unknown): undefined {
    if (!(error instanceof Denied)) throw error;
  }
}

/** An answer that may well be different next time. */
export class RetryableStatus extends Transient {
  constructor(
    readonly action: string,
    readonly status: number,
    /** Ironic's own words, if the answer came from it and not from something in front of it. */
    readonly reason: string | undefined,
    retryAfterMs = 0,
  ) {
    super(failure(action, status, reason), retryAfterMs);
  }
}

/** A failure that is probably lasting, but is also how a restart can look. It gets a few seconds to clear. */
export class Inconclusive extends Transient {}

/** No conductor serves the node's driver or group. */
export class NoConductor extends Inconclusive {}

const LOCKED = /is locked by host/;
// Ironic sends this as a 404, which must not be taken for the node's.
const NO_CONDUCTOR = /^No valid host was found/;
// Ironic answers 500 to these, though they are about the node's settings.
const LASTING = /^Failed to validate|^Failed to set node power state/;
/** Ironic 39 trips over this variable in a `rebuild` of a node that has no `image_source`. */
export const REBUILD_BUG = /local variable 'auto_lessee'/;
// Not every 403 is the policy's: a protected node gives one too. A login of the wrong scope gets a 500.
const DENIED =
  /^Access was denied to|^Not authorized|requires a scope of .* request was made with|disallowed by policy/s;
// Ironic quoting another service's policy, such as Neutron's.
const DENIED_ELSEWHERE = /ForbiddenException: 403/;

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
  return typeof reason === "string" ? flatten(reason.split(/\nTraceback/)[0] ?? "") : undefined;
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
      throw new Inconclusive(`Could not ${action}: the answer is not JSON (${messageOf(error).slice(0, 80)}).`);
    }
  }
  const reason = reasonIn(text);
  const message = failure(action, status, reason);
  if (reason && DENIED_ELSEWHERE.test(reason)) throw new Rejected(action, status, reason);
  if (reason && DENIED.test(reason)) throw new Denied(action, /baremetal(:\w+)+/.exec(reason)?.[0]);
  if (reason && NO_CONDUCTOR.test(reason)) throw new NoConductor(message);
  const passing = status === 408 || status === 429 || status >= 500 || (status === 409 && LOCKED.test(reason ?? ""));
  if (passing && ![LASTING, REBUILD_BUG].some((words) => words.test(reason ?? "")))
    throw new RetryableStatus(action, status, reason, retryAfterMs(headers["retry-after"]));
  if (reason) throw new Rejected(action, status, reason);
  if (status === 404) throw new Inconclusive(`${message}. Check that baremetal:ironicEndpoint leads to Ironic.`);
  const redirect = headers.location
    ? ` It redirects to ${headers.location}; set baremetal:ironicEndpoint to match.`
    : "";
  throw new ProviderError(`${message}.${redirect}`);
}

export function isRejected(error: unknown, ...statuses: number[]): error is Rejected {
  return error instanceof Rejected && statuses.includes(error.status);
}
