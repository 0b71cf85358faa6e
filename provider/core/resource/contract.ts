import { z } from "zod";
import type { Operation, WriteOperation } from "../runtime/operation";
import type { Session } from "../runtime/session";
import type { Bag } from "../runtime/values";
import type { Action } from "../schema/actions";
import { optional, type Rule, strictObject } from "../schema/fields";
import type { Causes } from "./causes";
import type { Digests } from "./digests";
import type { Effect } from "./effect";
import type { Mark } from "./mark";

export const ADOPT_POLICIES = ["unowned", "never", "always"] as const;
export const DELETE_POLICIES = ["delete", "release"] as const;

type Awaitable<T> = T | Promise<T>;

/** The values that a set of fields accepts. */
export type Values<Fields extends z.ZodRawShape> = z.output<z.ZodObject<Fields, z.core.$strict>>;

/** What `plan` and `apply` are to bring about. Inputs are valid and canonical. */
export interface Change<Inputs, Found> {
  /** "adopt" meets an object that was not ours; "resume" one that is ours but missing from state. */
  kind: "create" | "adopt" | "resume" | "update";
  inputs: Inputs;
  /** What the program has asked for. A step that erases or interrupts needs a cause from here. */
  causes: Causes;
  /** Makes the digests for the mark. */
  digests: Digests;
  /** What earlier runs wrote, so that a key taken out of the program can be removed. Empty unless updating. */
  written: Partial<Inputs>;
  /** The last run failed part-way, so a value that cannot be read back may be either the old or the new one. */
  unfinished: boolean;
  /** A refresh found it lost (see `isLost`). If it is still absent and the plan has no steps, it stays lost. */
  lost?: boolean;
  /** In an update, the object as it was last seen. */
  state?: Bag;
  /** In a preview, the inputs that are not known yet. `inputs` holds their previous values, if any. */
  unknown: (keyof Inputs)[];
  /** Absent when creating, remaking, or lost. By the time of `apply` it carries `mark`. */
  found: Found | undefined;
  /** In an update, the id that the object must keep. */
  id?: string;
  /** To be written by the very request that creates the object. */
  mark: Mark;
  /** Report the object as soon as it exists, and after each step: should the run fail, state gets the latest. */
  saw(found: Found): void;
  /** Adds to the plan's `deferred` the inputs that only `apply` found the object still to lack. */
  defer(...inputs: string[]): void;
}

/** A preview that cannot see the object: its name is not known yet, the look-up failed, or it is deleted first. */
export interface BlindChange<Inputs, Outputs> {
  /** The inputs that are known, and the previous values of the others. */
  inputs: Partial<Inputs>;
  unknown: (keyof Inputs)[];
  /** In an update: what state holds, and the inputs that differ from it. */
  old?: { id: string; state: Partial<Inputs & Outputs>; written: Partial<Inputs>; edited: string[] };
  causes: Causes;
  /** The object of this name is deleted just before this create. */
  deletedFirst?: boolean;
  /** For each effect's `uncertainty`. */
  uncertainty: string;
}

export interface Removal<Inputs, Found> {
  found: Found;
  /** The inputs that the program declared. */
  written: Partial<Inputs>;
  /** "delete", or one of the resource's own `deletePolicies`. */
  policy: string;
  /** The mark that this resource would write. */
  mark: Mark;
  /** For each effect's `because`. */
  because: string[];
  /** The command is `pulumi destroy`, with no target or exclusion. */
  wholeDestroy: boolean;
  /** For `observe`: whether `baremetal:writeOff` lists this id. */
  isWrittenOff(id: string): Promise<boolean>;
  /** For `observe`: whether this run deletes or releases that object too, now or later. */
  willRemove(token: string, id: string): Promise<boolean>;
  /** Like `willRemove`, but false for a release, and wherever state does not tell. */
  willDelete(token: string, id: string): Promise<boolean>;
  /** Whether this is a plain destroy, and the object with this mark may be one that a killed run made and `apply --destroy` would remove. */
  mayBeOrphan(token: string, id: string, mark: Mark): Promise<boolean>;
  /**
   * Does the delete of an object that `willRemove`, or joins it. Imported resources have no order in state,
   * and a delete that only waited for another could hold the very slot that the other needs.
   */
  removeFirst(token: string, id: string, operation: WriteOperation): Promise<void>;
}

/** A resource extends this with what its `apply` needs to know. */
export interface Step {
  effect?: Effect;
}

export interface Plan<S extends Step = Step> {
  steps: S[];
  /** What else a preview should say. */
  notes?: string[];
  /** The inputs with a `harm` flag that the object will still lack. Every other such input counts as applied after the run. */
  deferred?: string[];
  /** The first provisioning cannot finish in this run, and so stays a cause. */
  unprovisioned?: boolean;
}

export interface Identity {
  id: string;
  /** How messages name the object, after the noun. */
  label: string;
  mark: Mark | undefined;
  /** The object or its mark shows that the create which marked it never finished. */
  unfinished?: boolean;
  /** A removal is under way or was cut short, and may have taken the mark. With no mark, it is still ours to remove. */
  removing?: boolean;
}

/** Only `observe` reads, only `apply` writes, and `plan` does neither. */
export interface Procedure<Goal, Seen, S extends Step, Result> {
  /** Reads what else `plan` needs, and checks all that can be checked before any harm. Runs in previews too. */
  observe?(goal: Goal, operation: Operation): Promise<Seen>;
  /** Pure. Names every effect that `apply` may have, or throws `Refusal`. */
  plan(goal: Goal, seen: Seen): Plan<S>;
  /** Carries out the steps. Throws `ConflictError` where they no longer fit, and the core observes and plans anew. */
  apply(goal: Goal, steps: S[], operation: WriteOperation, seen: Seen): Promise<Result>;
}

export interface Remover<Inputs, Outputs, Found, Seen = undefined, S extends Step = Step>
  extends Procedure<Removal<Inputs, Found>, Seen, S, void> {
  /** A cheaper `get`, for a delete or release that needs less of the object. */
  get?(id: string, operation: Operation, known: Partial<Inputs & Outputs>): Promise<Found | undefined>;
  /** The worst that a removal can do, from state alone, for a preview whose look-up failed. The core adds `uncertainty`. */
  worstCase?(id: string, state: Partial<Inputs & Outputs>, removal: { policy: string; because: string[] }): Effect[];
}

/** Where a resource's objects are. "Not found" from another place than the one last written to drops nothing from state. */
export interface Server {
  address(operation: Operation): Awaitable<string>;
  /** What else decides which objects that address shows: "host UUID", "project ID". */
  scope(operation: Operation): Awaitable<string | undefined>;
  /** Whether a stored scope that differs from the present one stands for the same place. */
  hadScope?(stored: string, sameAddress: boolean, operation: Operation): Promise<boolean>;
  /** The address, where the provider's settings alone tell it. A diff then notices a resource's new provider. */
  configuredAddress?(session: Session): string | undefined;
}

/** What a comparison of inputs and state gets wrong by itself. */
export interface DiffCorrections<Inputs> {
  /** The inputs that differ from the state in spelling alone, such as a name given for a UUID. */
  equivalent?: (keyof Inputs & string)[];
  /** The inputs whose goal the state shows as not reached, though they compare equal. */
  drift?: (keyof Inputs & string)[];
}

/** The `scope` of a login from which the server hides nothing. */
export const SEES_ALL = "*";

/** Whether a `scope` is that of a login to which the server denies that other projects' objects exist. */
export const isOneProject = (scope: string | undefined): boolean => scope?.startsWith("project ") === true;

/** Whether the stack's state holds a resource of this type and id. `undefined` if that cannot be told. */
export type InState = (token: string, id: string) => Promise<boolean | undefined>;

/**
 * All that a resource supplies. The core does the rest: validation, diff, ownership, the gate, secrets and partial results.
 * `Found` is whatever the resource likes to hold of an object on the server.
 * The three look-ups return `undefined` only when the server itself said that there is no such object.
 */
export interface Behaviour<Inputs, Outputs, Found, Seen = undefined, S extends Step = Step>
  extends Procedure<Change<Inputs, Found>, Seen, S, Found> {
  /** What the inputs claim, each unique on one server ("node n0", "MAC …"), to catch two resources naming one object. */
  names(inputs: Partial<Inputs>): string[];
  server: Server;
  /** The object that these inputs name, at create. */
  find(inputs: Inputs, operation: Operation): Promise<Found | undefined>;
  /** For a preview: what `find` will give once the replaced object, which has this id, is deleted. */
  findWithout?(id: string, inputs: Inputs, operation: Operation): Promise<Found | undefined>;
  /** The object with a stored id. `known` is what state holds of it. */
  get(id: string, operation: Operation, known: Partial<Inputs & Outputs>): Promise<Found | undefined>;
  /** The object that an import id names. */
  lookup(reference: string, operation: Operation): Promise<Found | undefined>;
  identify(found: Found): Identity;
  /**
   * The object as inputs and outputs: this is its state, what the diff compares against, and what an import declares.
   * `known` is what was last written. Repeat from it what the server masks, or holds under another spelling.
   */
  describe(found: Found, known: Partial<Inputs>, causes: Causes): Partial<Inputs> & Outputs;
  /** The worst that the change can do, if it can do harm. The core adds `uncertainty`. */
  worstCase?(change: BlindChange<Inputs, Outputs>, operation: Operation): Effect[];
  /** Writes the mark, or removes it, and changes nothing else. */
  writeMark(found: Found, mark: Mark | undefined, operation: WriteOperation): Promise<void>;
  removal: Remover<Inputs, Outputs, Found, unknown>;
  /** Pure. */
  diff?(inputs: Partial<Inputs>, state: Partial<Inputs & Outputs>): DiffCorrections<Inputs>;
  /** Whether this update deletes the object and makes it anew, so that an earlier run may have ended in between. */
  remakes?(change: Pick<Change<Inputs, Found>, "inputs" | "written" | "unfinished">): boolean;
  /** With the state lost: the inputs that the mark shows to have been edited since they were applied or accepted. Pure. */
  editsSinceMark?(change: Pick<Change<Inputs, Found>, "inputs" | "causes">, found: Found): string[];
  /** Whether an existing object awaits its first provisioning. One that this run makes, or that is `unfinished`, always does. */
  awaitsProvisioning?(change: Pick<Change<Inputs, Found>, "inputs" | "written" | "causes">, found: Found): boolean;
  /** Whether an object that the server no longer knows may live on with its data. It then stays in state, as lost. */
  isLost?(id: string, state: Partial<Inputs & Outputs>, operation: Operation, inState: InState): Promise<boolean>;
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
  /** The actions that make up its first provisioning, for which declaring the resource is cause enough. */
  provisioning?: readonly Action[];
  /** Further values of `onDelete`, each with its meaning. */
  deletePolicies?: Record<string, string>;
  /** Ends the refusal of an object that another stack owns, where taking it over needs more than `adopt: "always"`. */
  handover?: string;
  /** In minutes, where `customTimeouts` sets none. */
  timeouts: { create: number; update: number; delete: number };
}

export interface Resource
  extends Omit<Definition<z.ZodRawShape, z.ZodRawShape>, "inputs" | "outputs" | "check">,
    Behaviour<Bag, Bag, unknown, unknown> {
  inputs: z.ZodObject;
  outputs: z.ZodObject;
}

export function defineResource<In extends z.ZodRawShape, Out extends z.ZodRawShape, Found, Seen, S extends Step>(
  { check, ...definition }: Definition<In, Out>,
  behaviour: Behaviour<Values<In>, Values<Out>, Found, Seen, S>,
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
    ...(behaviour as unknown as Behaviour<Bag, Bag, unknown, unknown>),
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
