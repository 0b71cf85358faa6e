// What a lifecycle is made of. ironic/ and libvirt/ hold the tables.
import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";

export interface Step {
  name: string;
  /** The resources to bring to these inputs, all in one run. */
  up?: [resource: Handle, inputs: object][];
  destroy?: Handle;
  /** The physical actions that the server must have accepted, each exactly once, in any order. */
  effects?: string[];
  /** The error that the step is meant to end with. */
  fails?: RegExp;
  /** By id, the fields that a cleanup must leave with other values than they had before the stack first ran. */
  leaves?: Record<string, object>;
  /** Asks a witness whether the server is as declared. */
  check(): Promise<unknown>;
}

export interface Lifecycle {
  name: string;
  /** "neutron" is an Ironic with Neutron behind it. */
  service: "ironic" | "neutron" | "libvirt";
  /** Makes by hand what the steps need. Every run has a context, and so names, of its own. */
  begin(context: Context): Promise<Step[]>;
}

// biome-ignore lint/suspicious/noExplicitAny: the lab's harnesses are untyped
type Untyped = any;
export type Handle = Untyped;
/** `stack`, `proxy`, `name`, `later(cleanUp)`, and the service's witnesses. */
export type Context = Untyped;

export const unique = (prefix: string) => `${prefix}-${randomBytes(4).toString("hex")}`;
export const uniqueMac = () => ["52", ...(randomBytes(5).toString("hex").match(/../g) ?? [])].join(":");

function pick(actual: Untyped, expected: Untyped): unknown {
  if (expected?.constructor !== Object || actual?.constructor !== Object) return actual;
  return Object.fromEntries(Object.keys(expected).map((key) => [key, pick(actual[key], expected[key])]));
}

/** Compares at the keys of `expected` alone. A key that is `undefined` there must be absent. */
export function assertHas(actual: unknown, expected: unknown): void {
  assert.deepEqual(pick(actual, expected), expected);
}
