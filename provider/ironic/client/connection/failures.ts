import { messageOf, ProviderError, Transient } from "../../../core/runtime/errors";

/** A request got no whole answer. */
export class ConnectionLost extends Transient {
  constructor(
    message: string,
    /** False only if the server cannot have seen the request. */
    readonly maybeSent: boolean,
  ) {
    super(message);
  }
}

/** Neither config, environment nor a cloud names an Ironic. */
export class NoEndpoint extends ProviderError {}

/** Ironic or Keystone did not accept the credentials. */
export class LoginRefused extends ProviderError {}

export interface Diagnosis {
  reason: string;
  /** Present when trying again cannot help. */
  remedy?: string;
  /** The server took the connection and then closed it. */
  hungUp?: boolean;
}

const REASONS: Record<string, string> = {
  ECONNREFUSED: "connection refused",
  ECONNRESET: "connection reset",
  EPIPE: "connection reset",
  UND_ERR_SOCKET: "the connection closed before the whole answer came",
  UND_ERR_RES_CONTENT_LENGTH_MISMATCH: "the answer was cut short",
  ENOTFOUND: "no such host",
  EAI_AGAIN: "the host name could not be looked up",
  EHOSTUNREACH: "no route to host",
  ENETUNREACH: "network unreachable",
  ETIMEDOUT: "the connection timed out",
  UND_ERR_CONNECT_TIMEOUT: "the connection timed out",
};

const TRUST = "Set baremetal:ironicCaCert to the CA that signed it, or baremetal:ironicInsecure to skip the check.";
const IDENTIFY = "Set baremetal:ironicClientCert and ironicClientKey to a certificate that the server accepts.";

/** Failures that will not pass, by their code. The first match counts. */
const LASTING: [RegExp, (message: string) => Diagnosis][] = [
  [/ANSWER_TOO_LARGE/, (reason) => ({ reason, remedy: "Check that this is the service's address." })],
  [/WRONG_VERSION_NUMBER|PACKET_LENGTH_TOO_LONG/, () => ({ reason: "it does not speak TLS", remedy: "Try http://." })],
  [
    /ALERT_(CERTIFICATE_|BAD_CERTIFICATE|UNKNOWN_CA)/,
    () => ({ reason: "it demands a client certificate that it trusts", remedy: IDENTIFY }),
  ],
  [/ALERT_HANDSHAKE_FAILURE/, () => ({ reason: "it refused the TLS handshake", remedy: IDENTIFY })],
  [
    /ALTNAME_INVALID/,
    (message) => ({
      reason: `its TLS certificate is for another name (${message})`,
      remedy: "Use a name that the certificate has, or set baremetal:ironicInsecure to skip the check.",
    }),
  ],
  [
    /CERT_HAS_EXPIRED|CERT_NOT_YET_VALID/,
    (message) => ({
      reason: `its TLS certificate is out of date (${message})`,
      remedy: "Renew it, check this machine's clock, or set baremetal:ironicInsecure to skip the check.",
    }),
  ],
  [
    /CERT|UNABLE_TO_VERIFY|INVALID_CA|INVALID_PURPOSE/,
    (message) => ({ reason: `its TLS certificate is not trusted (${message.split(";")[0]})`, remedy: TRUST }),
  ],
];

/** Puts a network error into a few words. */
export function diagnose(error: unknown): Diagnosis {
  if (error instanceof AggregateError && error.errors[0]) return diagnose(error.errors[0]);
  const { code = "", cause, name } = error as NodeJS.ErrnoException;
  if (cause instanceof Error) return diagnose(cause);
  const message = messageOf(error).trim();
  const tunnel = /^Proxy (?:response|Authentication Required) \((\d+)\)/.exec(message);
  if (tunnel) return diagnoseProxy(Number(tunnel[1]));
  if (name === "HTTPParserError") return { reason: "its answer is not whole, valid HTTP" };
  const lasting = LASTING.find(([pattern]) => pattern.test(code));
  if (lasting) return lasting[1](message);
  const reason = REASONS[code] ? `${REASONS[code]} (${code})` : message;
  return { reason, hungUp: ["ECONNRESET", "EPIPE", "UND_ERR_SOCKET"].includes(code) };
}

export function diagnoseProxy(status: number): Diagnosis {
  const reason = `the proxy answered HTTP ${status}`;
  if (status === 407) return { reason, remedy: "Put the proxy's user and password in its URL, or use NO_PROXY." };
  return status >= 500 ? { reason } : { reason, remedy: "Have the proxy allow this host, or add it to NO_PROXY." };
}
