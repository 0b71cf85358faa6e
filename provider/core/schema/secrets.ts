import { unescape as percentDecoded } from "node:querystring";
import { flatten } from "../runtime/text";
import { type Bag, isBag, mapValues, UNKNOWN } from "../runtime/values";
import { blankCredentials, credentialsInUrls, isCredential } from "./credentials";
import { memberShape, narrow, type Shape } from "./shape";

// How Pulumi tags a secret on the wire.
const SIGNATURE = "4dabf18193072939515e22adb298388d";
const SECRET = "1b47061264138c4ac30d75fd1eb44270";

export function isSecret(value: unknown): value is { value: unknown } {
  return isBag(value) && value[SIGNATURE] === SECRET;
}

export function secret(value: unknown): Bag {
  return { [SIGNATURE]: SECRET, value: reveal(value) };
}

export function reveal<T>(value: T): T {
  if (isSecret(value)) return reveal(value.value) as T;
  if (Array.isArray(value)) return value.map(reveal) as T;
  return isBag(value) ? (mapValues(value, reveal) as T) : value;
}

export function holdsSecret(value: unknown): boolean {
  return isSecret(value) || (typeof value === "object" && value !== null && Object.values(value).some(holdsSecret));
}

/** Makes secret what the definition says is, and every credential at any depth, however the program gave it. */
export function protect(declared: Shape | undefined, value: unknown, key = ""): unknown {
  if (value == null || value === UNKNOWN || isSecret(value)) return value;
  const shape = declared && narrow(declared, value);
  if (shape?.secret || isCredential(value, key)) return secret(value);
  const inner = (member: string | number) => shape && memberShape(shape, member);
  if (Array.isArray(value)) return value.map((item, index) => protect(inner(index), item));
  // A field's own flag decides, whatever its name.
  return isBag(value)
    ? mapValues(value, (member, name) => protect(inner(name), member, shape?.kind === "object" ? "" : name))
    : value;
}

/** Every string inside a secret, and the parts of its URLs that a server may quote alone. */
export function secretTexts(value: unknown, inside = false): string[] {
  if (isSecret(value)) return secretTexts(value.value, true);
  if (typeof value === "string")
    return inside ? [value, ...credentialsInUrls(value).flatMap((part) => [part, percentDecoded(part)])] : [];
  return typeof value === "object" && value !== null
    ? Object.values(value).flatMap((member) => secretTexts(member, inside))
    : [];
}

/** A value as anybody may read it. */
export function withoutSecrets(value: unknown): unknown {
  if (isSecret(value)) return BLANK;
  if (Array.isArray(value)) return value.map(withoutSecrets);
  return isBag(value) ? mapValues(value, withoutSecrets) : value;
}

// Blanking a shorter secret everywhere would mangle ordinary words, and so show what it is. It is blanked between quotes.
const SHORTEST = 4;
const BLANK = "[secret]";

const flattened = (plain: string) => [flatten(plain)].filter(({ length }) => length >= SHORTEST);

/** Blanks secrets in a message, also where a server quotes them escaped, or the message has them on one line. */
export function scrub(message: string, secrets: Iterable<string>): string {
  const spellings = [...secrets]
    // A secret that was read from a file is sent without its line break.
    .flatMap((plain) => [plain, plain.trim()])
    .filter(Boolean)
    .flatMap((plain) =>
      plain.length < SHORTEST
        ? [`'${plain}'`, `"${plain}"`]
        : [plain, JSON.stringify(plain).slice(1, -1), plain.replaceAll("\n", "\\n"), ...flattened(plain)],
    )
    .sort((a, b) => b.length - a.length);
  const known = spellings.reduce((clean, spelling) => clean.replaceAll(spelling, BLANK), message);
  return blankCredentials(known, BLANK);
}
