import * as pulumi from "@pulumi/pulumi";

/** Where a value holds secrets: all of it, the keys of a map that match, or parts of an object (or of each in a list). */
export type Secrets = true | RegExp | { [property: string]: Secrets };

export function isPlain(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !(value instanceof Promise) && !pulumi.Output.isInstance(value);
}

/** The provider marks the same values, also inside outputs. Marking them here too keeps them out of the engine's logs. */
function markSecrets(value: unknown, secrets: Secrets | undefined): unknown {
  if (secrets === undefined || value == null) return value;
  if (secrets === true) return pulumi.secret(value);
  if (Array.isArray(value)) return value.map((item) => markSecrets(item, secrets));
  if (!isPlain(value)) return value;
  const inner = (key: string) => (secrets instanceof RegExp ? secrets.test(key) || undefined : secrets[key]);
  return Object.fromEntries(Object.entries(value).map(([key, member]) => [key, markSecrets(member, inner(key))]));
}

/** What to register a resource with. Unknown arguments are passed on, so that the provider can name the misspelling. */
export function properties(args: object | undefined, outputs: string[], secrets: Secrets): pulumi.Inputs {
  return { ...Object.fromEntries(outputs.map((key) => [key, undefined])), ...(markSecrets(args, secrets) as object) };
}

/** A free-form value. */
// biome-ignore lint/suspicious/noExplicitAny: as in Pulumi's own SDKs, so that `node.extra.rack` needs no cast
export type Json = any;
