import { ProviderError } from "../../../core/runtime/errors";
import type { Keepalive } from "../rpc/connection";

const EVERYWHERE = ["name", "keepalive_interval", "keepalive_count"];

/** The parameters that each transport understands. */
const PARAMETERS = {
  unix: ["socket", "mode"],
  ssh: ["socket", "mode", "command", "keyfile", "known_hosts", "no_verify", "no_tty", "netcat", "proxy"],
  tcp: [],
  tls: ["pkipath", "no_verify"],
} satisfies Record<string, string[]>;

const CHOICES: Record<string, string[]> = {
  mode: ["auto", "direct", "legacy"],
  proxy: ["auto", "native", "netcat"],
  no_verify: ["0", "1"],
};

export interface Address {
  transport: keyof typeof PARAMETERS;
  host: string;
  port?: number;
  user?: string;
  /** Whether it names a user's own daemon rather than the system's. */
  session: boolean;
  /** The URI as the daemon itself is to see it, such as "qemu:///system". */
  driverUri: string;
  parameters: Record<string, string | undefined>;
  keepalive: Keepalive;
  /** Tells one daemon from another, whatever the transport and its tuning. */
  server: string;
}

/** Reads a connection URI as libvirt spells them. What it does not understand is an error, never a guess. */
export function parseUri(uri: string): Address {
  const url = URL.canParse(uri) && /^[^/]+:\/\//.test(uri) ? new URL(uri) : undefined;
  if (!url) throw new ProviderError('is not a libvirt URI; write it like "qemu:///system" or "qemu+ssh://host/system"');
  if (url.password) throw new ProviderError("holds a password, which no transport uses; log in with a key");

  const host = url.hostname.replace(/^\[|\]$/g, "");
  const [driver, transport = host ? "tls" : "unix", ...more] = url.protocol.slice(0, -1).split("+");
  if (driver !== "qemu") throw new ProviderError(`names the driver "${driver}", but only "qemu" is supported`);
  if (!isTransport(transport) || more.length > 0) {
    throw new ProviderError(`names the transport "${transport}"; use unix, ssh, tcp or tls`);
  }
  if (transport === "unix" && host) {
    throw new ProviderError(`names the host "${host}", but a Unix socket is local; is a "/" missing?`);
  }
  if (!["/system", "/session"].includes(url.pathname) || url.hash) {
    const hint = ["system", "session"].includes(host) ? `; did you mean "qemu:///${host}"?` : "";
    throw new ProviderError(`must end in /system or /session${hint}`);
  }
  if (transport !== "unix" && !host) throw new ProviderError(`needs a host, as in "qemu+${transport}://host/system"`);

  const parameters = readParameters(url, [...PARAMETERS[transport], ...EVERYWHERE]);
  const user = decodeURIComponent(url.username) || undefined;
  const session = url.pathname === "/session";
  const where = `${session && user ? `${user}@` : ""}${url.host.toLowerCase()}${url.pathname}`;
  return {
    transport,
    host,
    port: url.port ? Number(url.port) : undefined,
    user,
    session,
    driverUri: parameters.name ?? `qemu://${url.pathname}`,
    parameters,
    keepalive: {
      intervalMs: positive(parameters, "keepalive_interval", 5) * 1000,
      count: positive(parameters, "keepalive_count", 6),
    },
    server: `qemu://${where}${parameters.socket ? `?socket=${parameters.socket}` : ""}`,
  };
}

function isTransport(name: string): name is Address["transport"] {
  return Object.hasOwn(PARAMETERS, name);
}

function readParameters(url: URL, known: string[]): Address["parameters"] {
  // In libvirt's URIs a plus sign is itself, not a space.
  const parameters = Object.fromEntries(new URLSearchParams(url.search.replaceAll("+", "%2B")));
  for (const [name, value] of Object.entries(parameters)) {
    if (!known.includes(name)) {
      throw new ProviderError(`has the parameter "${name}", but this transport takes only ${known.join(", ")}`);
    }
    if (!value) throw new ProviderError(`gives "${name}" no value`);
    if (CHOICES[name]?.includes(value) === false) {
      throw new ProviderError(`has ${name}=${value}; use ${CHOICES[name].join(", ")}`);
    }
  }
  return parameters;
}

function positive(parameters: Address["parameters"], name: string, otherwise: number): number {
  const value = Number(parameters[name] ?? otherwise);
  if (!(value > 0 && value <= 86_400)) throw new ProviderError(`has ${name}=${parameters[name]}; use a number above 0`);
  return value;
}
