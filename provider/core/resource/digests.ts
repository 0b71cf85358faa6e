import { createHash, createHmac } from "node:crypto";
import { isBag } from "../runtime/values";

/** JSON with its keys in order, so that equal values give equal text. */
function spell(value: unknown): string {
  return JSON.stringify(value, (_, member) =>
    isBag(member) ? Object.fromEntries(Object.entries(member).sort(([a], [b]) => (a < b ? -1 : 1))) : member,
  );
}

/** Anybody can test a guess against this digest, so it is only for values that are not secret. */
export function plainDigest(salt: string, value: unknown): string {
  return createHash("sha256")
    .update(`${salt}\n${spell(value)}`)
    .digest("hex")
    .slice(0, 32);
}

/** Makes the digests that a mark holds. That of a secret input is an HMAC, whose key is only in state. */
export class Digests {
  constructor(
    private readonly key: string,
    readonly isSecret: (input: string) => boolean,
  ) {}

  /** The digest of `value`, which was made from the named inputs. */
  of(inputs: string | string[], salt: string, value: unknown): string {
    return [inputs].flat().some(this.isSecret) ? this.keyed(salt, value) : plainDigest(salt, value);
  }

  /** Whether `digest` is that of `value`. `undefined` if it was made under a key that this state does not have. */
  matches(digest: string, salt: string, value: unknown): boolean | undefined {
    if (!digest.includes(".")) return digest === plainDigest(salt, value);
    const ours = this.keyed(salt, value);
    return digest.split(".")[0] === ours.split(".")[0] ? digest === ours : undefined;
  }

  /**
   * What a mark should hold from now on in place of `digest`. One under another key cannot be compared, so `value` is accepted.
   * One that differs stays, unless it has no key and may be that of an earlier secret.
   */
  renew(digest: string, inputs: string | string[], salt: string, value: unknown): string {
    if (this.matches(digest, salt, value) !== false) return this.of(inputs, salt, value);
    return /^[\da-f]{32}$/.test(digest) && [inputs].flat().some(this.isSecret) ? "other" : digest;
  }

  /** Starts with the id of its key. */
  keyed(salt: string, value: unknown): string {
    const hmac = (text: string) => createHmac("sha256", this.key).update(text).digest("hex");
    return `${hmac("id").slice(0, 8)}.${hmac(`${salt}\n${spell(value)}`).slice(0, 32)}`;
  }
}
