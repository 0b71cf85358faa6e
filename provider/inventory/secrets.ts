import { isBag, mapValues } from "../core/runtime/values";
import { isCredential, isCredentialKey } from "../core/schema/credentials";
import type { Host } from "./host";

/** Headings are in the site's language, which the keys of an API are not. */
export const FOREIGN_PASSWORD =
  /passwort|kennwort|wachtwoord|mot.?de.?passe|contrase|senha|has[lł]o|heslo|l[oö]senord|salasana|пароль|密码|密碼|パスワード|비밀번호/i;

export const isSecretKey = (key: string) => isCredentialKey(key) || FOREIGN_PASSWORD.test(key);

function wrapSecrets(value: unknown, wrap: (secret: unknown) => unknown, key = ""): unknown {
  if (isCredential(value, FOREIGN_PASSWORD.test(key) ? "password" : key)) return wrap(value);
  if (Array.isArray(value)) return value.map((item) => wrapSecrets(item, wrap));
  return isBag(value) ? mapValues(value, (inner, name) => wrapSecrets(inner, wrap, name)) : value;
}

/** A copy of a host in which `wrap` has replaced each credential. */
export function withSecrets({ node, deployment, vars, ...plain }: Host, wrap: (secret: unknown) => unknown): object {
  return { ...plain, ...mapValues({ node, deployment, vars }, (part) => wrapSecrets(part, wrap)) };
}
