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

function need(settings: Settings, key: string): string {
  const value = settings.value(key);
  if (value) return value;
  throw new ProviderError(
    `The Keystone login (from ${settings.origins("auth_url")}) has no ${key}: set it in clouds.yaml, or set OS_${key.toUpperCase()}.${settings.unusedLogin}`,
  );
}

function reference(settings: Settings, prefix: string): Bag | undefined {
  const [id, name] = [settings.value(`${prefix}_id`), settings.value(`${prefix}_name`)];
  if (id) return { id };
  return name ? { name } : undefined;
}

function domainOf(settings: Settings, owner: "user" | "project"): Bag {
  const named = [`${owner}_domain`, "domain", "default_domain"].map((prefix) => reference(settings, prefix));
  return named.find(Boolean) ?? { id: settings.value("default_domain") ?? "default" };
}

function user(settings: Settings): Bag {
  const id = settings.value("user_id");
  return id ? { id } : { name: need(settings, "username"), domain: domainOf(settings, "user") };
}

function scope(settings: Settings): Bag | undefined {
  if (settings.get("system_scope")) return { system: { all: true } };
  const trust = settings.value("trust_id");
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
  const which = reference(settings, prefix) ?? { id: need(settings, `${prefix}_id`) };
  const credential = {
    ...which,
    ...(!which.id && { user: user(settings) }),
    secret: need(settings, `${prefix}_secret`),
  };
  const origins = settings.origins(`${prefix}_id`, `${prefix}_name`, `${prefix}_secret`);
  return {
    description: `application credential "${which.id ?? which.name}" (from ${origins})`,
    // It carries its own scope, and Keystone refuses a request that names one.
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

export function keystoneMethod(settings: Settings): KeystoneMethod {
  const type = settings.value("auth_type");
  if (!type) {
    if (settings.get("application_credential_id") || settings.get("application_credential_name")) {
      return applicationCredential(settings);
    }
    return settings.get("token") && !settings.get("password") ? token(settings) : password(settings);
  }
  const method = METHODS.get(type.toLowerCase().replace(/^v3|_/g, ""));
  if (method) return method(settings);
  throw new ProviderError(
    `The login "${type}" (from ${settings.origins("auth_type")}) is not supported. Use password, v3applicationcredential, token, http_basic or none; \`openstack token issue\` turns any other into a token.`,
  );
}
