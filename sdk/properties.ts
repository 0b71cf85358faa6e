import * as pulumi from "@pulumi/pulumi";
import { isCredential } from "../provider/core/schema/credentials";

/** Where a value holds secrets: all of it, any key of a free-form value, or parts of an object (or of each in a list). */
export type Secrets = true | "by key" | { [property: string]: Secrets };

export function isPlain(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !(value instanceof Promise) && !pulumi.Output.isInstance(value);
}

/** The provider marks the same values, also inside outputs. Marking them here too keeps them out of the engine's logs. */
function markSecrets(value: unknown, secrets: Secrets | undefined, key = ""): unknown {
  if (value == null) return value;
  if (secrets === true || isCredential(value, key)) return pulumi.secret(value);
  if (Array.isArray(value)) return value.map((item) => markSecrets(item, secrets));
  if (!isPlain(value) || pulumi.Resource.isInstance(value)) return value;
  const mark = (name: string, member: unknown) =>
    secrets === "by key" ? markSecrets(member, secrets, name) : markSecrets(member, secrets?.[name]);
  return Object.fromEntries(Object.entries(value).map(([name, member]) => [name, mark(name, member)]));
}

/** What to register a resource with. Unknown arguments are passed on, so that the provider can name the misspelling. */
export function properties(args: object | undefined, outputs: string[], secrets: Secrets): pulumi.Inputs {
  return { ...Object.fromEntries(outputs.map((key) => [key, undefined])), ...(markSecrets(args, secrets) as object) };
}

/** A free-form value. */
// biome-ignore lint/suspicious/noExplicitAny: as in Pulumi's own SDKs, so that `node.extra.rack` needs no cast
export type Json = any;
