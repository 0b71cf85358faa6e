import { createHash } from "node:crypto";
import { ProviderError } from "../../../core/runtime/errors";
import type { Session } from "../../../core/runtime/session";
import type { Address } from "./address";
import { KeystoneLogin } from "./keystone";
import { KEYSTONE_KEYS, keystoneMethod } from "./keystone-request";
import type { Login } from "./login";
import type { Settings } from "./settings";

export const anonymous: Login = {
  description: "no credentials",
  remedy: "Set baremetal:ironicUsername and baremetal:ironicPassword, or baremetal:cloud for Keystone.",
  headers: () => ({}),
};

function basic(settings: Settings, address: Address | undefined, session: Session): Login {
  const inUrl = address?.credentials;
  const own = settings.get("username");
  const fromUrl = inUrl && !own?.origin.startsWith("baremetal:");
  const username = fromUrl ? inUrl.username : own?.value;
  const password = (fromUrl && inUrl.password) || settings.value("password");
  const origins = fromUrl ? address?.origin : settings.origins("username", "password");
  if (!username || !password) {
    const missing = username ? "password: set baremetal:ironicPassword" : "user: set baremetal:ironicUsername";
    throw new ProviderError(
      `Ironic's login (from ${origins || settings.origins("auth_type")}) has no ${missing}.${settings.unusedLogin}`,
    );
  }
  if (username.includes(":"))
    throw new ProviderError(
      `An HTTP basic user (from ${origins}) cannot contain a colon. Give the user and the password separately.`,
    );
  const encoded = Buffer.from(`${username}:${password}`).toString("base64");
  session.conceal(encoded);
  const headers = { authorization: `Basic ${encoded}` };
  return {
    description: `HTTP basic user "${username}" (from ${origins})`,
    remedy: "Check the user and password.",
    headers: () => headers,
  };
}

function fixedToken(settings: Settings): Login {
  const token = settings.value("token")?.trim();
  if (!token)
    throw new ProviderError(
      `The login (from ${settings.origins("auth_type")}) has no token: set ${settings.howToSet("token")}.${settings.unusedLogin}`,
    );
  return {
    description: `a token (from ${settings.origins("token")})`,
    remedy: "It may have expired; a password or an application credential is renewed by itself.",
    headers: () => ({ "x-auth-token": token }),
    // Only Keystone could tell its project, so no other token counts as the same.
    sight: () => ({ of: "unknown", scope: `token ${createHash("sha256").update(token).digest("hex").slice(0, 12)}` }),
  };
}

/** The login that `auth_type` names, or else the one that the other settings imply. */
export function chooseLogin(settings: Settings, address: Address | undefined, session: Session): Login {
  const type = settings.value("auth_type")?.toLowerCase();
  const has = (key: string) => settings.get(key) !== undefined;
  const ownUser = address?.credentials || /^(baremetal:|IRONIC_)/.test(settings.get("username")?.origin ?? "");
  if (type === "http_basic" || address?.credentials) return basic(settings, address, session);
  if (type === "none" || type === "noauth") return ownUser ? basic(settings, address, session) : anonymous;
  if (type === "admin_token" || type === "token_endpoint") return fixedToken(settings);
  if (has("auth_url")) return new KeystoneLogin(settings, keystoneMethod(settings), session);
  if (type?.endsWith("token") || (!type && has("token") && !ownUser)) return fixedToken(settings);
  const ownPassword = /^(baremetal:|IRONIC_)/.test(settings.get("password")?.origin ?? "");
  // A password for Keystone must not go to Ironic as HTTP basic.
  const keystoneKey = type ? "auth_type" : !ownUser && !ownPassword && has("username") && KEYSTONE_KEYS.find(has);
  if (keystoneKey) {
    throw new ProviderError(
      `${settings.label(keystoneKey)} is for a Keystone login, which needs Keystone's address: set ${settings.howToSet("auth_url")}. For an Ironic without Keystone, set ${settings.howToSet("auth_type", "http_basic")}.`,
    );
  }
  return has("username") || ownPassword ? basic(settings, address, session) : anonymous;
}
