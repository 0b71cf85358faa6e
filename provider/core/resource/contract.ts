import { z } from "zod";
import type { Operation } from "../runtime/operation";
import type { Bag } from "../runtime/values";
import { optional, type Rule, strictObject } from "../schema/fields";
import type { Mark } from "./mark";

export const ADOPT_POLICIES = ["unowned", "never", "always"] as const;
export const DELETE_POLICIES = ["delete", "release"] as const;

type Awaitable<T> = T | Promise<T>;

/** The values that a set of fields accepts. */
export type Values<Fields extends z.ZodRawShape> = z.output<z.ZodObject<Fields, z.core.$strict>>;

/** What `plan` and `converge` are to bring about. Inputs are valid and canonical. */
export interface Change<Inputs, Found> {
  /** "adopt" meets an object that was not ours; "resume" one that is ours but missing from state. */
  kind: "create" | "adopt" | "resume" | "update";
  inputs: Inputs;
  /** What earlier runs wrote, so that a key taken out of the program can be removed. Empty unless updating. */
  written: Partial<Inputs>;
  /** The last run failed part-way, so a value that cannot be read back may be either the old or the new one. */
  unfinished: boolean;
  /** In a preview, the inputs that are not known yet. `inputs` holds their previous values, if any. */
  unknown: (keyof Inputs)[];
  /** Absent when creating, or remaking. By the time of `converge` it carries `mark`. */
  found: Found | undefined;
  /** In an update, the id that the object must keep. */
  id?: string;
  /** To be written by the very request that creates the object. */
  mark: Mark;
  /** Report the object as soon as it exists, and after each step: should the run fail, state gets the latest. */
  saw(found: Found): void;
}

export interface Removal<Inputs> {
  /** The inputs that the program declared. */
  written: Partial<Inputs>;
  /** "delete", or one of the resource's own `deletePolicies`. */
  policy: string;
  /** The mark that this resource would write. */
  mark: Mark;
}

export interface Identity {
  id: string;
  /** How messages name the object, after the noun. */
  label: string;
  mark: Mark | undefined;
}

/**
 * All that a resource supplies. The core does the rest: validation, diff, ownership, secrets and partial results.
 * `Found` is whatever the resource likes to hold of an object on the server.
 * The three look-ups return `undefined` only when the server itself said that there is no such object.
 */
export interface Behaviour<Inputs, Outputs, Found> {
  /** What the inputs claim, each unique on one server ("node n0", "MAC …"), to catch two resources naming one object. */
  names(inputs: Partial<Inputs>): string[];
  /** Which server this is. "Not found" from another than the one last written to drops nothing from state. */
  server(operation: Operation): Awaitable<string>;
  /** The object that these inputs name, at create. */
  find(inputs: Inputs, operation: Operation): Promise<Found | undefined>;
  /** The object with a stored id. `known` is what state holds of it. */
  get(id: string, operation: Operation, known: Partial<Inputs & Outputs>): Promise<Found | undefined>;
  /** A cheaper `get`, for a delete or release that needs less of the object. */
  getForRemoval?(id: string, operation: Operation, known: Partial<Inputs & Outputs>): Promise<Found | undefined>;
  /** The object that an import id names. */
  lookup(reference: string, operation: Operation): Promise<Found | undefined>;
  identify(found: Found): Identity;
  /**
   * The object as inputs and outputs: this is its state, what the diff compares against, and what an import declares.
   * `known` is what was last written. Repeat from it what the server masks, or holds under another spelling.
   */
  describe(found: Found, known: Partial<Inputs>): Partial<Inputs> & Outputs;
  /** Runs in previews and before every `converge`, and writes nothing. Returns effects ("will reboot …") or throws `Refusal`. */
  plan?(change: Change<Inputs, Found>, operation: Operation): Awaitable<string[]>;
  /** Creates the object or makes it match, from any state. Throws `LookAgain` if somebody else created it first. */
  converge(change: Change<Inputs, Found>, operation: Operation): Promise<Found>;
  /** Writes the mark, or removes it, and changes nothing else. */
  setMark(found: Found, mark: Mark | undefined, operation: Operation): Promise<void>;
  remove(found: Found, removal: Removal<Inputs>, operation: Operation): Promise<void>;
  /** The inputs whose goal the state shows as not reached, though they compare equal. Pure. */
  shortfall?(inputs: Partial<Inputs>, state: Partial<Inputs & Outputs>): (keyof Inputs & string)[];
  /** The inputs that differ from the state in spelling alone, such as a name given for a UUID. Pure. */
  equivalent?(inputs: Partial<Inputs>, state: Partial<Inputs & Outputs>): (keyof Inputs & string)[];
  /** What `remove` does to data ("will clean …"). The engine previews no deletes, so only a replacement shows it. */
  removalEffect?(state: Partial<Inputs & Outputs>): string;
  /** Whether this update deletes the object and makes it anew, so that an earlier run may have ended in between. */
  remakes?(change: Pick<Change<Inputs, Found>, "inputs" | "written" | "unfinished">): boolean;
  /** Whether an object without its mark is still ours to remove, because an unfinished removal took the mark. */
  halfRemoved?(found: Found): boolean;
}

export interface Definition<In extends z.ZodRawShape, Out extends z.ZodRawShape> {
  /** Such as "baremetal:ironic:Node". */
  token: string;
  /** What messages call it: "node". */
  noun: string;
  description: string;
  /** What `pulumi import` accepts, for the reference: "name or UUID". */
  importId: string;
  /** Without `adopt` and `onDelete`, which every resource has. */
  inputs: In;
  /** Rules across inputs. */
  check?: Rule<In>;
  /** What the server adds. Every input is an output as well, and is listed here only if it is always present. */
  outputs: Out;
  /** Whether `name` defaults to the Pulumi name. */
  named: boolean;
  /** Further values of `onDelete`, each with its meaning. */
  deletePolicies?: Record<string, string>;
  /** In minutes, where `customTimeouts` sets none. */
  timeouts: { create: number; update: number; delete: number };
}

export interface Resource
  extends Omit<Definition<z.ZodRawShape, z.ZodRawShape>, "inputs" | "outputs" | "check">,
    Behaviour<Bag, Bag, unknown> {
  inputs: z.ZodObject;
  outputs: z.ZodObject;
}

export function defineResource<In extends z.ZodRawShape, Out extends z.ZodRawShape, Found>(
  { check, ...definition }: Definition<In, Out>,
  behaviour: Behaviour<Values<In>, Values<Out>, Found>,
): Resource {
  const further = Object.entries(definition.deletePolicies ?? {});
  const policies = {
    adopt: optional(
      z.enum(ADOPT_POLICIES),
      `Whether to take on an existing ${definition.noun}: "unowned" unless another stack owns it, "never", or "always". Defaults to the provider's \`adopt\`.`,
      { local: true },
    ),
    onDelete: optional(
      z.enum([...DELETE_POLICIES, ...further.map(([policy]) => policy)]),
      [
        `What deleting the resource does: "delete" the ${definition.noun}, or "release" it and leave it as it is.`,
        ...further.map(([policy, meaning]) => `"${policy}" ${meaning}.`),
        "By default, what the stack created or imported is deleted, and what it adopted is released.",
      ].join(" "),
      { local: true },
    ),
  };
  return {
    ...definition,
    // The core hands each resource only values that passed its own schema, or that it returned itself.
    ...(behaviour as unknown as Behaviour<Bag, Bag, unknown>),
    inputs: strictObject<z.ZodRawShape>({ ...definition.inputs, ...policies }, check as Rule<z.ZodRawShape>),
    outputs: z.object(definition.outputs),
  };
}

/** A look-up that programs call, such as `ironic.getNode`. It never writes. */
export interface ProviderFunction {
  token: string;
  description: string;
  inputs: z.ZodObject;
  outputs: z.ZodObject;
  invoke(inputs: Bag, operation: Operation): Promise<Bag>;
}

export function defineFunction<In extends z.ZodRawShape, Out extends z.ZodRawShape>(definition: {
  token: string;
  description: string;
  inputs: In;
  outputs: Out;
  invoke(inputs: Values<In>, operation: Operation): Promise<Values<Out>>;
}): ProviderFunction {
  return {
    ...(definition as unknown as ProviderFunction),
    inputs: z.strictObject(definition.inputs),
    outputs: z.object(definition.outputs),
  };
}

/** What one service contributes to the provider. */
export interface Module {
  config: z.ZodObject;
  resources: Resource[];
  functions: ProviderFunction[];
}
