import { isBag, mapValues } from "../core/runtime/values";

const SECRET_KEY =
  /pass(word|wd|phrase|wort)|kennwort|mot.?de.?passe|contrase|senha|(^|[^a-z])(pass|pwd?|psk)($|[^a-z])|secret|token|community|(kg|priv|private|auth|api)[_-]?key|(user|vendor)_?data/i;

export const isSecretKey = (key: string) => SECRET_KEY.test(key);

/** A copy of `value` in which `wrap` has replaced whatever is under a key that names a secret. */
export function wrapSecrets(value: unknown, wrap: (secret: unknown) => unknown): unknown {
  if (Array.isArray(value)) return value.map((item) => wrapSecrets(item, wrap));
  if (!isBag(value)) return value;
  return mapValues(value, (inner, key) =>
    isSecretKey(key) && inner != null && typeof inner !== "boolean" ? wrap(inner) : wrapSecrets(inner, wrap),
  );
}
