import { ProviderError } from "../runtime/errors";
import { type Bag, isBag, mapValues } from "../runtime/values";
import { holdsSecret, protect, reveal, secret } from "../schema/secrets";
import { memberShape, shapeOf } from "../schema/shape";
import type { Baseline } from "./causes";
import type { Resource } from "./contract";
import type { Mark } from "./mark";

/** Format 1 has no baseline. A record stays in that format until its first update, which is an adoption. */
export const STATE_FORMAT = 2;
const RECORD_KEY = "__state";

/** The provider's own notes in a resource's state. They are kept as one secret, since `written` holds passwords. */
export interface StateRecord {
  claim: string;
  /** Until an imported object is first written to: the claim that it came with, or `null` if it had no mark. */
  inherited?: string | null;
  origin: Mark["origin"];
  /** Where the object was last seen. */
  server: string;
  /** The host or the login's project, where the address alone does not say which objects can be seen. */
  scope?: string;
  /** The server no longer knows the object, which may live on with its data. */
  lost?: boolean;
  /** The inputs last applied, in canonical form. */
  written: Bag;
  /** The last run failed part-way. Unlike the engine's own flag, this one survives a refresh. */
  unfinished?: boolean;
  baseline?: Baseline;
}

export interface Stored {
  /** The object as last seen: its inputs and outputs. */
  view: Bag;
  record: StateRecord;
}

export function hasRecord(state: Bag): boolean {
  return state[RECORD_KEY] !== undefined;
}

export function decodeState(state: Bag): Stored {
  const { [RECORD_KEY]: encoded, ...view } = reveal(state);
  if (typeof encoded !== "string") {
    throw new ProviderError(
      `The resource's state lacks "${RECORD_KEY}". Drop it with \`pulumi state delete\`, and \`pulumi up\` will find the object again.`,
    );
  }
  const { format, ...record } = JSON.parse(encoded) as StateRecord & { format: number };
  if (format > STATE_FORMAT) {
    throw new ProviderError(
      `The resource's state has format ${format}, which a later release wrote. Upgrade pulumi-baremetal to open it.`,
    );
  }
  return { view, record };
}

export function encodeState(resource: Resource, { view, record }: Stored, secretIn: Bag[]): Bag {
  // A string, because Pulumi's values would lose nulls and keys that start with two underscores.
  const encoded = JSON.stringify({ format: record.baseline ? STATE_FORMAT : 1, ...record });
  return { ...protectOutputs(resource, view, secretIn), [RECORD_KEY]: secret(encoded) };
}

/** An output is secret as a whole if any part is: the server may reorder a list, and so move the secret part. */
export function protectOutputs(resource: Resource, view: Bag, secretIn: Bag[]): Bag {
  const shapes = [shapeOf(resource.inputs), shapeOf(resource.outputs)];
  return mapValues(view, (value, key) => {
    const flagged = shapes.some((shape) => holdsSecret(protect(memberShape(shape, key), value)));
    return flagged || secretIn.some((bag) => holdsSecret(bag[key])) ? secret(value) : value;
  });
}

/**
 * What may be on the object after an update that failed: the old values, so that the change is tried again,
 * and the new keys, so that they are removed if the program drops them.
 */
export function possiblyWritten(resource: Resource, before: Bag, attempted: Bag): Bag {
  const { fields } = shapeOf(resource.inputs);
  const merged = { ...before };
  for (const [name, value] of Object.entries(attempted)) {
    const [old, field] = [before[name], fields[name]];
    if (!field || field.local) continue;
    if (field.kind === "map" && isBag(old) && isBag(value)) merged[name] = { ...value, ...old };
    else if (field.key && Array.isArray(old) && Array.isArray(value)) {
      const keys = old.map(field.key);
      merged[name] = [...old, ...value.filter((item) => !keys.includes(field.key?.(item) ?? ""))];
    } else merged[name] = old ?? value;
  }
  return merged;
}
