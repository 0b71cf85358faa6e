// The one answer to "did the program ask for this?". It comes from the inputs, their `harm` flags and the baseline in state.
import { randomBytes } from "node:crypto";
import { type Bag, compact, filterValues, mapValues } from "../runtime/values";
import type { Action } from "../schema/actions";
import type { HarmRule } from "../schema/fields";
import { holdsSecret, withoutSecrets } from "../schema/secrets";
import type { Shape } from "../schema/shape";
import { Digests, plainDigest } from "./digests";
import type { Effect, InputChange } from "./effect";

/** One value of an input. `shown` is what a plan may print of it. */
interface Noted {
  digest: string;
  shown?: unknown;
}

/** What state remembers of the inputs that can do harm. An input that is in neither map is never an edit. */
export interface Baseline {
  /** The key under which marks digest secret inputs. */
  key: string;
  /** The values that the object was last given. */
  applied: Record<string, Noted>;
  /** The values that were declared at an adoption or an import, and never applied. */
  accepted: Record<string, Noted>;
  /** The first provisioning has not finished. */
  provisioning?: true;
  /** The actions of a run that had a cause for them, began, and failed. */
  begun?: Action[];
}

export const newBaseline = (): Baseline => ({ key: randomBytes(16).toString("hex"), applied: {}, accepted: {} });

export interface Cause {
  kind: "edit" | "trigger" | "drift" | "first provisioning" | "finishing";
  input?: string;
}

/**
 * Why a run takes every declared value as given, so that none is an edit: it adopts or imports the object,
 * claims an object that the stack already owned, or is the first to update state of format 1.
 */
export type Acceptance = "adoption" | "claim" | "upgrade";

export interface Situation {
  fields: Record<string, Shape>;
  /** In canonical form, with no secret tags. */
  inputs: Bag;
  /** The same inputs with their secret tags. */
  tagged: Bag;
  /** In a preview, the inputs that are not known yet. */
  unknown?: string[];
  baseline: Baseline;
  accepts?: Acceptance;
  /** The inputs that are known to be edits, and so are not accepted. Their old values need not be known. */
  edits?: string[];
  /** The actions that make up the resource's first provisioning. */
  provisioning?: readonly Action[];
}

const ABSENT = "none";

export class Causes {
  readonly accepts: Acceptance | undefined;
  readonly digests: Digests;
  private readonly rules: Record<string, readonly HarmRule[]>;
  private readonly declared: Record<string, Noted>;
  private readonly baseline: Baseline;

  constructor(private readonly situation: Situation) {
    const { fields, inputs, tagged, baseline, accepts, edits = [] } = situation;
    this.accepts = accepts;
    this.digests = new Digests(baseline.key, (input) => holdsSecret(tagged[input]));
    this.rules = compact(mapValues(fields, ({ harm }) => harm)) as Causes["rules"];
    this.declared = mapValues(this.rules, (_, input) =>
      inputs[input] === undefined
        ? { digest: ABSENT }
        : { digest: plainDigest(input, inputs[input]), shown: withoutSecrets(tagged[input]) },
    );
    const isNew = (input: string) => !baseline.applied[input] && !baseline.accepted[input];
    const accepted = filterValues(
      this.declared,
      (_, input) => (accepts !== undefined || isNew(input)) && !edits.includes(input),
    );
    const earlier = Object.fromEntries(edits.map((input) => [input, { digest: "earlier" }]));
    this.baseline = {
      ...baseline,
      applied: { ...earlier, ...baseline.applied },
      accepted: { ...baseline.accepted, ...accepted },
    };
  }

  /** Whether the program changed this input, and the object has not been given the new value. */
  isEdited(input: string): boolean {
    return input in this.rules && !this.isApplied(input) && !this.holds("accepted", input);
  }

  /** Whether the object was given the declared value. If it differs all the same, somebody else changed it. */
  isApplied(input: string): boolean {
    return this.holds("applied", input);
  }

  get isFirstProvisioning(): boolean {
    return this.baseline.provisioning === true;
  }

  /** Whether a run that had a cause for this action began and failed. */
  hasBegun(action: Action): boolean {
    return this.baseline.begun?.includes(action) ?? false;
  }

  /** The causes for starting an action. */
  for(action: Action): Cause[] {
    const first = this.isFirstProvisioning && this.situation.provisioning?.includes(action);
    return [
      ...(first ? [{ kind: "first provisioning" } as const] : []),
      ...Object.entries(this.rules).flatMap(([input, rules]) =>
        rules.flatMap((rule) => (rule.may.includes(action) && this.causeIn(input, rule)) || []),
      ),
    ];
  }

  /** The inputs that are a cause for an action. */
  inputsFor(action: Action): string[] {
    return [...new Set(this.for(action).flatMap(({ input }) => input ?? []))];
  }

  /** The edited inputs whose harm has a policy, and whose policy allows it. */
  get allowedByPolicy(): string[] {
    const allows = (input: string, rule: HarmRule) =>
      typeof rule.when === "object" && this.causeIn(input, rule)?.kind === "edit";
    return Object.keys(filterValues(this.rules, (rules, input) => rules.some((rule) => allows(input, rule))));
  }

  /** The causes of an effect. One that blames some inputs has no cause in any other. */
  of({ action, finishes = [], partOf = [], because }: Effect): Cause[] {
    const actions = [action, ...finishes, ...partOf];
    return [
      ...actions.flatMap((one) => this.for(one)),
      ...(actions.some((one) => this.hasBegun(one)) ? [{ kind: "finishing" } as const] : []),
    ].filter(({ input }: Cause) => input === undefined || because.length === 0 || because.includes(input));
  }

  /** The values that an effect brings to the object, which a plan shows and binds. */
  changesBehind({ action, partOf = [] }: Effect): InputChange[] {
    const { unknown = [], tagged, provisioning } = this.situation;
    const first = this.isFirstProvisioning && provisioning?.includes(action);
    const actions = [action, ...partOf];
    return Object.entries(this.rules).flatMap(([input, rules]): InputChange[] => {
      if (!first && !rules.some(({ may }) => may.some((one) => actions.includes(one)))) return [];
      const old = first ? undefined : (this.baseline.applied[input] ?? this.situation.baseline.accepted[input]);
      if (unknown.includes(input)) return [{ input, old: old?.shown, unknown: true }];
      const { digest, shown } = this.declared[input] as Noted;
      if (first ? digest === ABSENT : !this.isEdited(input)) return [];
      const secret = holdsSecret(tagged[input]) || undefined;
      const from = secret && old && this.digests.keyed(input, old.digest);
      return [{ input, old: old?.shown, new: shown, secret, from }];
    });
  }

  /** A digest of the inputs that say how harm is done, such as a rollout's hooks. Absent if there are none. */
  get terms(): string | undefined {
    const { fields, tagged, unknown = [] } = this.situation;
    const bound = Object.keys(fields).filter((input) => fields[input]?.term);
    if (bound.length === 0 || bound.some((input) => unknown.includes(input))) return undefined;
    return plainDigest(
      "terms",
      bound.map((input) => withoutSecrets(tagged[input])),
    );
  }

  /** The baseline after a run that succeeded, and left the `deferred` inputs unapplied. */
  afterSuccess({ deferred = [], unprovisioned }: { deferred?: string[]; unprovisioned?: boolean }): Baseline {
    const { key, applied, accepted, provisioning } = this.baseline;
    return {
      key,
      applied: { ...applied, ...filterValues(this.declared, (_, input) => !deferred.includes(input)) },
      accepted: filterValues(accepted, (_, input) => deferred.includes(input)),
      provisioning: unprovisioned ? provisioning : undefined,
    };
  }

  /** The baseline after a run that failed. Its edits are still edits, and what it accepted stays accepted. */
  afterFailure(begun: Action[]): Baseline {
    const all = [...new Set([...(this.baseline.begun ?? []), ...begun])];
    return { ...this.baseline, begun: all.length > 0 ? all : undefined };
  }

  private holds(map: "applied" | "accepted", input: string): boolean {
    return input in this.rules && this.baseline[map][input]?.digest === this.declared[input]?.digest;
  }

  private causeIn(input: string, { when, drift }: HarmRule): Cause | undefined {
    const { inputs, fields } = this.situation;
    const isSet = inputs[input] !== undefined;
    if (typeof when === "object" && (inputs[when.policy] ?? fields[when.policy]?.default) !== when.allows)
      return undefined;
    if (!this.isEdited(input)) return drift === "always" || (drift && isSet) ? { kind: "drift", input } : undefined;
    if (when !== "trigger") return { kind: "edit", input };
    return isSet ? { kind: "trigger", input } : undefined;
  }
}
