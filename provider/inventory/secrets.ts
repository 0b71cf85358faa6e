import { isBag, mapValues } from "../core/runtime/values";
import { isCredential, isCredentialKey } from "../core/schema/credentials";
import type { Host } from "./host";
import { Unreadable } from "./unreadable";

/** Headings are in the site's language, which the keys of an API are not. */
export const FOREIGN_PASSWORD =
  /passwort|kennwort|wachtwoord|mot.?de.?passe|contrase|senha|has[lł]o|heslo|l[oö]senord|salasana|пароль|密码|密碼|パスワード|비밀번호/i;

export const isSecretKey = (key: string) => isCredentialKey(key) || FOREIGN_PASSWORD.test(key);

/** A copy of a host in which `wrap` has replaced each credential, and `refuse` each argument that cannot be declared. */
export function withSecrets(
  { node, deployment, vars, ...plain }: Host,
  wrap: (secret: unknown) => unknown,
  refuse: (argument: Unreadable) => unknown = (argument) => argument,
): object {
  function convert(value: unknown, key = ""): unknown {
    if (value instanceof Unreadable) return refuse(value);
    if (isCredential(value, FOREIGN_PASSWORD.test(key) ? "password" : key)) return wrap(value);
    if (Array.isArray(value)) return value.map((item) => convert(item));
    return isBag(value) ? mapValues(value, convert) : value;
  }
  return { ...plain, ...mapValues({ node, deployment, vars }, (part) => convert(part)) };
}
