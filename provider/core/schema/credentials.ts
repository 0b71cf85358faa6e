// The one rule for what is secret without being declared so. The provider, the SDK and the host files all use it.

const KEY =
  /pass(word|wd|phrase)|admin_?pass|(^|[^a-z])(pass|pwd?|psk)($|[^a-z])|secret|token|community|key_contents|(auth|priv|private|kg|encryption|api|access)[_-]?key|configdrive|(user|vendor)[_-]?data/i;
const SIGNATURE = /^(.*[-_])?(sig|signature|key)$/i;

// A password may hold an unescaped "@", so a login ends at the last one before the path.
const LOGIN = /(?<=([a-z]{0,5}):\/\/)[^\s/"<>]+(?=@)/gi;
const PARAMETER = /[?&]([\w.-]+)=([^\s&#"'<>]+)/g;
const SETTING = /(?<![\w.-])([\w.-]+)(["']?)[ \t]*[:=][ \t]*(?=("[^"\n]*"|'[^'\n]*'|[^\s,;&]{1,256}))/g;
// A BIOS setting, as Ironic quotes a step that failed.
const NAMED_VALUE = /(["']name["']:\s*["']([^"'\n]*)["'],\s*["']value["']:\s*)("[^"\n]*"|'[^'\n]*')/g;

export const isCredentialKey = (key: string): boolean => KEY.test(key);

/** A lone name is a user's in an ssh URI, and often a token over HTTP. */
function secretOfLogin(login: string, scheme: string): string {
  if (login.includes(":")) return login.slice(login.indexOf(":") + 1);
  return /https?$/i.test(scheme) ? login : "";
}

const isSigning = (parameter: string) => isCredentialKey(parameter) || SIGNATURE.test(parameter);

/** The passwords and signatures of the URLs in a text. */
export function credentialsInUrls(text: string): string[] {
  if (!text.includes("://")) return [];
  return [
    ...[...text.matchAll(LOGIN)].map(([login, scheme = ""]) => secretOfLogin(login, scheme)),
    ...[...text.matchAll(PARAMETER)].map(([, name = "", value = ""]) => (isSigning(name) ? value : "")),
  ].filter(Boolean);
}

/** Whether a value is secret as a whole: by its key, by a URL in it, or as text that sets a password. */
export function isCredential(value: unknown, key = ""): boolean {
  if (value == null || typeof value === "boolean") return false;
  if (isCredentialKey(key)) return true;
  if (typeof value !== "string" || !/[:=]/.test(value)) return false;
  if (credentialsInUrls(value).length > 0) return true;
  // In a URL, a host's name before a port would look like a setting.
  return [...value.replace(/:\/\/\S*/g, " ").matchAll(SETTING)].some(([, name = ""]) => isCredentialKey(name));
}

/** A URL less its password and signatures, which say who may fetch a file and not which file it is. */
export const withoutCredentials = (url: string): string => blankCredentials(url, "");

/** Blanks the credentials that a server quotes, whether or not the program gave them. */
export function blankCredentials(message: string, blank: string): string {
  const quoted = [...message.matchAll(SETTING)].flatMap(([whole, name = "", quote, value = ""]) =>
    quote && isCredentialKey(name) && /^["']/.test(value) ? [[whole + value, whole + blank] as const] : [],
  );
  return quoted
    .reduce((text, [pair, blanked]) => text.replace(pair, () => blanked), message)
    .replace(NAMED_VALUE, (whole, start, name) => (isCredentialKey(name) ? start + blank : whole))
    .replace(
      LOGIN,
      (login, scheme) =>
        login.slice(0, login.length - secretOfLogin(login, scheme).length) + (secretOfLogin(login, scheme) && blank),
    )
    .replace(PARAMETER, (whole, name, value) => (isSigning(name) ? whole.slice(0, -value.length) + blank : whole));
}
