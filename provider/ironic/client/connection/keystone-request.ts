import { ProviderError } from "../../../core/runtime/errors";
import type { Bag } from "../../../core/runtime/values";
import type { Settings } from "./settings";

/** One way of logging in to Keystone. */
export interface KeystoneMethod {
  description: string;
  /** The `auth` of a request for a token. Absent when `token` is to be used as it is. */
  auth?: Bag;
  /** The token that the user gave. Nothing that comes of it outlives it. */
  token?: string;
}

/** The keys that show a login to be meant for Keystone. */
export const KEYSTONE_KEYS = [
  ..."project domain user_domain project_domain default_domain application_credential"
    .split(" ")
    .flatMap((prefix) => [`${prefix}_id`, `${prefix}_name`]),
  ...["user_id", "trust_id", "system_scope", "application_credential_secret"],
];

const UNDER_AUTH = [
  ...KEYSTONE_KEYS,
  ..."auth_url username user_name password token auth_token tenant_id tenant_name default_domain".split(" "),
  // These belong beside `auth`, but mean the same under it.
  ..."auth_type endpoint baremetal_endpoint_override region_name interface cacert cert key insecure verify".split(" "),
];

function need(settings: Settings, key: string): string {
  const value = settings.value(key);
  if (value) return value;
  throw new ProviderError(
    `The Keystone login (from ${settings.origins("auth_url")}) has no ${key}: set ${settings.howToSet(key)}.${settings.unusedLogin}`,
  );
}

/** As in openstacksdk, an id under any of the prefixes comes before a name. */
function reference(settings: Settings, ...prefixes: string[]): Bag | undefined {
  const [id, name] = ["id", "name"].map((by) => prefixes.map((one) => settings.value(`${one}_${by}`)).find(Boolean));
  if (id) return { id };
  return name ? { name } : undefined;
}

function domainOf(settings: Settings, owner: "user" | "project"): Bag {
  // Beside a project, `domain` is no scope but a default. The v3 logins take no `default_domain`.
  const defaults = [
    ...(reference(settings, "project") ? ["domain"] : []),
    ...(settings.value("auth_type")?.startsWith("v3") ? [] : ["default_domain"]),
  ];
  return (
    reference(settings, `${owner}_domain`, ...defaults) ??
    reference(settings, "domain", "default_domain") ?? { id: settings.value("default_domain") ?? "default" }
  );
}

function user(settings: Settings): Bag {
  const [id, name] = [settings.get("user_id"), settings.get("username")];
  if (id && !(name && name.rank < id.rank)) return { id: id.value };
  return { name: need(settings, "username"), domain: domainOf(settings, "user") };
}

/** One key for each scope that the settings name. */
function scopeKeys(settings: Settings): string[] {
  const kinds = [["project_id", "project_name", "domain_id", "domain_name"], ["trust_id"], ["system_scope"]];
  return kinds.flatMap((keys) => keys.find((key) => settings.get(key)) ?? []);
}

function scope(settings: Settings): Bag | undefined {
  const keys = scopeKeys(settings);
  if (keys.length > 1) {
    const labels = keys.map((key) => settings.label(key)).join(" and ");
    throw new ProviderError(`A Keystone login has one scope, but ${labels} each name one. Keep only one of them.`);
  }
  const [system, trust] = [settings.value("system_scope"), settings.value("trust_id")];
  if (system && system !== "all") throw new ProviderError(`${settings.label("system_scope")} must be "all".`);
  if (system) return { system: { all: true } };
  if (trust) return { "OS-TRUST:trust": { id: trust } };
  const project = reference(settings, "project");
  if (project) return { project: project.id ? project : { ...project, domain: domainOf(settings, "project") } };
  const domain = reference(settings, "domain");
  return domain && { domain };
}

function password(settings: Settings): KeystoneMethod {
  const who = user(settings);
  const identity = { methods: ["password"], password: { user: { ...who, password: need(settings, "password") } } };
  return {
    description: `Keystone user "${who.name ?? who.id}" (from ${settings.origins("user_id", "username", "password")})`,
    auth: { identity, scope: scope(settings) },
  };
}

function applicationCredential(settings: Settings): KeystoneMethod {
  const prefix = "application_credential";
  const [scoped] = scopeKeys(settings);
  if (scoped) {
    throw new ProviderError(
      `An application credential has a project of its own, so it cannot go with ${settings.label(scoped)}. Remove that setting.`,
    );
  }
  const which = reference(settings, prefix) ?? { id: need(settings, `${prefix}_id`) };
  const credential = {
    ...which,
    ...(!which.id && { user: user(settings) }),
    secret: need(settings, `${prefix}_secret`),
  };
  const origins = settings.origins(`${prefix}_id`, `${prefix}_name`, `${prefix}_secret`);
  return {
    description: `application credential "${which.id ?? which.name}" (from ${origins})`,
    auth: { identity: { methods: [prefix], [prefix]: credential } },
  };
}

function token(settings: Settings): KeystoneMethod {
  const id = need(settings, "token").trim();
  const scoped = scope(settings);
  return {
    description: `a Keystone token (from ${settings.origins("token")})`,
    auth: scoped && { identity: { methods: ["token"], token: { id } }, scope: scoped },
    token: id,
  };
}

const METHODS = new Map([
  ["password", password],
  ["applicationcredential", applicationCredential],
  ["token", token],
]);

/** openstacksdk assumes a password. Another secret is used only if there is none, or it comes from a stronger source. */
function impliedMethod(settings: Settings): KeystoneMethod {
  const rank = (...keys: string[]) => Math.min(...keys.map((key) => settings.get(key)?.rank ?? Infinity));
  const credential = rank("application_credential_id", "application_credential_name");
  if (credential < rank("password")) return applicationCredential(settings);
  return rank("token") < rank("password") ? token(settings) : password(settings);
}

export function keystoneMethod(settings: Settings): KeystoneMethod {
  const type = settings.value("auth_type");
  const method = type ? METHODS.get(type.toLowerCase().replace(/^v3|_/g, "")) : impliedMethod;
  if (!method) {
    if (settings.get("token")) return token(settings);
    throw new ProviderError(
      `The login "${type}" (from ${settings.origins("auth_type")}) is not supported. Use password, v3applicationcredential, token, http_basic or none, or set OS_TOKEN to the result of \`openstack token issue -f value -c id\`.${settings.unusedLogin}`,
    );
  }
  // Keys that are left from another kind of login do a token no harm.
  const unknown = method === token ? [] : (settings.cloud?.authKeys.filter((key) => !UNDER_AUTH.includes(key)) ?? []);
  if (unknown.length === 0) return method(settings);
  throw new ProviderError(
    `The cloud "${settings.cloud?.name}" has ${unknown.join(" and ")} under "auth", which this provider does not support. Correct the spelling, or take it out.`,
  );
}
