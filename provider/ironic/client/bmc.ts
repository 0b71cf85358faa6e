import { isIP } from "node:net";
import { z } from "zod";
import { ProviderError } from "../../core/runtime/errors";
import { type Bag, compact } from "../../core/runtime/values";
import { flagged, object, optional, parsedBy, required, text } from "../../core/schema/fields";

/** A BMC address, taken apart. */
interface Address {
  scheme: Scheme;
  transport: "http" | "https";
  /** An IPv6 address has no brackets here. */
  host: string;
  port?: string;
  path: string;
  query: URLSearchParams;
  /** Transport, host and port. */
  origin: string;
}

/** How a driver spells a BMC in `driver_info`. */
interface Dialect {
  /** Each prefix gets `_username` and `_password`; the first also `_verify_ca`, if the BMC speaks TLS. */
  prefixes: string[];
  tls: boolean;
  locate(address: Address): Bag;
}

interface Scheme {
  driver: string;
  dialect: Dialect;
  interfaces: Record<string, string>;
}

const dialect = (prefixes: string[], locate: Dialect["locate"], tls = true): Dialect => ({ prefixes, locate, tls });

const IPMI = dialect(
  ["ipmi"],
  ({ host, port, query }) => ({
    ipmi_address: host,
    ipmi_port: port ?? "623",
    ipmi_priv_level: query.get("privilegelevel")?.toUpperCase() ?? "ADMINISTRATOR",
  }),
  false,
);
const REDFISH = dialect(["redfish"], ({ origin, path }) => ({
  redfish_address: origin,
  // Without a system, Ironic takes the BMC's only one.
  redfish_system_id: /^(\/redfish\/v1)?\/?$/.test(path) ? undefined : path,
}));
const DRAC = dialect(["drac"], ({ host, port, path, transport }) => ({
  drac_address: host,
  drac_port: port,
  drac_path: path || undefined,
  drac_protocol: transport,
}));
const IBMC = dialect(["ibmc"], ({ origin, path }) => ({ ibmc_address: origin + path }));
const ILO = dialect(["ilo"], ({ host, port }) => ({ ilo_address: host, client_port: port }));
const IRMC = dialect(["irmc", "ipmi"], ({ host, port }) => ({
  irmc_address: host,
  irmc_port: port,
  ipmi_address: host,
}));

const row = (driver: string, dialect: Dialect, interfaces: Record<string, string>) => ({ driver, dialect, interfaces });
const ON_REDFISH = { raid: "redfish", firmware: "redfish" };
const ON_IDRAC = {
  ...Object.fromEntries(["management", "power", "bios", "vendor", "raid"].map((kind) => [kind, "idrac-redfish"])),
  firmware: "redfish",
};

/** The schemes of Metal3's BareMetalHost, with those that it has dropped and older sites still use. */
const SCHEMES = new Map<string, Scheme>([
  ["ipmi", row("ipmi", IPMI, { boot: "ipxe", raid: "no-raid" })],
  ["libvirt", row("ipmi", IPMI, { boot: "ipxe", raid: "no-raid" })],
  ["redfish", row("redfish", REDFISH, { boot: "ipxe", ...ON_REDFISH })],
  ["redfish-virtualmedia", row("redfish", REDFISH, { boot: "redfish-virtual-media", ...ON_REDFISH })],
  ["redfish-uefihttp", row("redfish", REDFISH, { boot: "redfish-https", ...ON_REDFISH })],
  ["ilo5-redfish", row("redfish", REDFISH, { boot: "ipxe", ...ON_REDFISH })],
  ["ilo5-virtualmedia", row("redfish", REDFISH, { boot: "redfish-virtual-media", ...ON_REDFISH })],
  ["idrac-redfish", row("idrac", REDFISH, { boot: "ipxe", ...ON_IDRAC })],
  ["idrac-virtualmedia", row("idrac", REDFISH, { boot: "idrac-redfish-virtual-media", ...ON_IDRAC })],
  ["idrac", row("idrac", DRAC, { boot: "ipxe", raid: "idrac-wsman" })],
  ["ibmc", row("ibmc", IBMC, { boot: "ipxe", management: "ibmc", power: "ibmc" })],
  ["ilo4", row("ilo", ILO, { boot: "ilo-ipxe" })],
  ["ilo4-virtualmedia", row("ilo", ILO, { boot: "ilo-virtual-media" })],
  ["ilo5", row("ilo5", ILO, { boot: "ilo-ipxe", raid: "ilo5" })],
  ["irmc", row("irmc", IRMC, { boot: "ipxe", power: "ipmitool", raid: "irmc" })],
]);

export const BMC_SCHEMES = [...SCHEMES.keys()];

const PRIVILEGE_LEVELS = ["ADMINISTRATOR", "CALLBACK", "OPERATOR", "USER"];
const HOST_NAME = /^(?![\d.]+$)[a-z\d_][\w-]*(\.[a-z\d_][\w-]*)*\.?$/i;

/** Splits off the scheme. A bare "host" or "host:623" is IPMI, and "scheme:host" needs no slashes. */
function splitScheme(address: string): [scheme: string, rest: string] {
  if (isIP(address) === 6) return ["ipmi", `[${address}]`];
  const [, scheme, rest] = /^([a-z][a-z\d+-]*):(?:\/\/|(?!\d*(?:[/?]|$)))(.*)$/is.exec(address) ?? [];
  return scheme === undefined ? ["ipmi", address] : [scheme.toLowerCase(), rest ?? ""];
}

/** No message quotes the address: one that is malformed may hold a password. */
function parseAddress(address: string): Address {
  if (address.includes("@")) throw new ProviderError("must not hold credentials; give them as username and password");
  const [fullName, rest] = splitScheme(address.trim());
  const [, name = fullName, transport] = /^(.+)\+(https?)$/.exec(fullName) ?? [];
  const scheme = SCHEMES.get(name);
  if (/^https?$/.test(name)) {
    throw new ProviderError(`does not say how to drive the BMC; start it with redfish+${name}:// or another scheme`);
  }
  if (!scheme) {
    const shown = address.includes("://") ? `the unknown scheme "${fullName}"` : "an unknown scheme";
    throw new ProviderError(`has ${shown}; use one of ${BMC_SCHEMES.join(", ")}`);
  }
  if (transport && (!scheme.dialect.tls || (transport === "http" && [ILO, IRMC].includes(scheme.dialect)))) {
    throw new ProviderError(`cannot use +${transport} with ${name}`);
  }

  const [, authority = "", path = "", query] = /^([^/?]*)([^?]*)(?:\?(.*))?$/s.exec(rest) ?? [];
  const [, bracketed, plain, port] = /^(?:\[(.*)\]|([^:]*))(?::([^:]*))?$/.exec(authority) ?? [];
  const host = bracketed ?? plain;
  if (host === undefined) throw new ProviderError("needs brackets around an IPv6 address, like [fd00::1]:443");
  if (bracketed === undefined ? !isIP(host) && !HOST_NAME.test(host) : isIP(host) !== 6) {
    throw new ProviderError("has no valid host; give an IP address or a DNS name");
  }
  if (port && !(/^\d+$/.test(port) && Number(port) >= 1 && Number(port) <= 65535)) {
    throw new ProviderError("has a port that is not a number from 1 to 65535");
  }
  if (/[\s#]/.test(path)) throw new ProviderError("has a space or a # in its path");
  const parameters = new URLSearchParams(query);
  const level = parameters.get("privilegelevel");
  if (level !== null && !PRIVILEGE_LEVELS.includes(level.toUpperCase())) {
    throw new ProviderError(`has an unknown privilegelevel; use one of ${PRIVILEGE_LEVELS.join(", ")}`);
  }
  const protocol = transport === "http" ? "http" : "https";
  const origin = `${protocol}://${authority.replace(/:$/, "")}`;
  return { scheme, transport: protocol, host, port: port || undefined, path, query: parameters, origin };
}

/** A login that is read from a file ends in a line break, and may begin with a byte order mark. Spaces are its own. */
export const trimLogin = (value: string) => value.replace(/^[\uFEFF\r\n]+|[\r\n]+$/g, "");

export const login = flagged(
  z.string().refine((value) => !/[\r\n]/.test(trimLogin(value)), "has several lines; give only the one with the login"),
  { canonical: trimLogin },
);

export const bmc = object(
  "Bmc",
  {
    address: required(
      parsedBy(parseAddress),
      'The BMC\'s URL, whose scheme picks the driver: "ipmi://10.0.0.5", "redfish-virtualmedia://bmc.example/redfish/v1/Systems/1".',
    ),
    username: optional(login, "The BMC's user. Leave it out if the BMC asks for none."),
    password: optional(login, "The user's password.", { secret: true }),
    disableCertificateVerification: optional(z.boolean(), "Whether Ironic accepts any certificate from the BMC."),
    caPath: optional(text, "The file or folder, on Ironic's conductor, with the CA that signed the BMC's certificate."),
    verify: optional(
      z.boolean(),
      "Whether to have Ironic log in to the BMC after its address or credentials change, so that a wrong one fails the update.",
      { local: true },
    ),
  },
  ({ caPath, disableCertificateVerification }, complain) => {
    if (caPath && disableCertificateVerification)
      complain("caPath", "has no effect with disableCertificateVerification");
    if (caPath?.includes("-----BEGIN")) complain("caPath", "must be a path on Ironic's conductor, not PEM");
  },
);

export type Bmc = z.output<typeof bmc>;

export interface BmcSettings {
  driver: string;
  driverInfo: Record<string, unknown>;
  /** What the scheme implies, keyed "boot", "raid" and so on. The rest are left to Ironic. */
  interfaces: Record<string, string>;
}

/** A BMC in Ironic's own terms. */
export function bmcSettings(value: Bmc): BmcSettings {
  const address = parseAddress(value.address);
  const { driver, dialect, interfaces } = address.scheme;
  const driverInfo = dialect.locate(address);
  for (const prefix of dialect.prefixes) {
    driverInfo[`${prefix}_username`] = value.username || undefined;
    driverInfo[`${prefix}_password`] = value.password || undefined;
  }
  if (dialect.tls) {
    driverInfo[`${dialect.prefixes[0]}_verify_ca`] = value.disableCertificateVerification ? false : value.caPath;
  }
  return { driver, driverInfo: compact(driverInfo), interfaces: { ...interfaces } };
}
