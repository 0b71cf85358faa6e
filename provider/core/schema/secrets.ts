import { type Bag, isBag, mapValues, UNKNOWN } from "../runtime/values";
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

/** Makes secret what the definition says is, however the program gave it. */
export function protect(declared: Shape | undefined, value: unknown): unknown {
  if (!declared || value == null || value === UNKNOWN || isSecret(value)) return value;
  const shape = narrow(declared, value);
  const rule = shape.secret;
  if (rule === true) return secret(value);
  if (Array.isArray(value)) return value.map((item, index) => protect(memberShape(shape, index), item));
  if (!isBag(value)) return value;
  return mapValues(value, (member, key) =>
    rule?.test(key) && member != null ? secret(member) : protect(memberShape(shape, key), member),
  );
}

/** Every string inside a secret. */
export function secretTexts(value: unknown, inside = false): string[] {
  if (isSecret(value)) return secretTexts(value.value, true);
  if (typeof value === "string") return inside ? [value] : [];
  return typeof value === "object" && value !== null
    ? Object.values(value).flatMap((member) => secretTexts(member, inside))
    : [];
}

// Blanking a shorter secret would mangle ordinary words, and thereby show what it is.
const SHORTEST = 4;

/** Blanks secrets in a message, also where a server quotes them escaped. */
export function scrub(message: string, secrets: Iterable<string>): string {
  const spellings = [...secrets]
    .filter(({ length }) => length >= SHORTEST)
    .flatMap((plain) => [plain, JSON.stringify(plain).slice(1, -1), plain.replaceAll("\n", "\\n")])
    .sort((a, b) => b.length - a.length);
  return spellings.reduce((clean, spelling) => clean.replaceAll(spelling, "[secret]"), message);
}
