import type { Action } from "../schema/actions";

/** "erase": data is lost. "interrupt": something that runs is stopped or cut off. */
export const HARMS = ["erase", "interrupt", "none"] as const;
export type Harm = (typeof HARMS)[number];

/** The causes of a removal, for `because`. */
export const REMOVED = "removed from the program";
export const REPLACED = "replaced";

/** The name of an object whose real name a preview does not know yet. */
export const UNNAMED = "(not known yet)";

/** What one step does to a machine, a volume or a guest. */
export interface Effect {
  harm: Harm;
  action: Action;
  /** The device that the action is about, where its words have a place for one. */
  part?: string;
  /** What is harmed, which need not be the resource's own object. `id` is its identity, never a spelling. */
  object: { noun: string; name: string; id?: string };
  /** The inputs that ask for it, or the `because` of a `Removal`. */
  because: string[];
  /** What is lost: "its root disk". */
  erases?: string;
  /** What stays: "its other disks". */
  keeps?: string;
  /** The rule that picks the disk which is written. A saved plan is bound to it. */
  disk?: string;
  /** The rollout in which it takes a turn. A saved plan is bound to it. */
  rollout?: { group: string; maxUnavailable: number };
  /** The machine was already on when Ironic first reached it, so it may be somebody's server. */
  poweredOn?: true;
  /** Though harmless now, this removal would let a later run do harm, so it must be named. */
  needsNaming?: true;
  /** Ends the sentence in place of `because`: "to make it available". */
  purpose?: string;
  /** Why it may not happen: "image is not known yet". It is shown and counted all the same. */
  uncertainty?: string;
  /** The step is certain, and the `uncertainty` is only about its harm, which no read of the server can settle. */
  unverifiable?: true;
  /**
   * Identifies the data or system that is harmed, so that an old plan cannot harm what has since replaced it.
   * It stays the same until the harm is done, and is never made from a secret. Absent if nothing is known to be there.
   */
  fingerprint?: string;
  /** The actions that an earlier run began and this one completes. A saved plan that lists one of them permits it. */
  finishes?: Action[];
  /** The actions that this one follows from, and whose cause it shares. */
  partOf?: Action[];
  /** The object has no name yet, and another effect of this preview already counts it against the limit. */
  counted?: boolean;
}

/** An input whose value an effect brings to the object. Secrets in `old` and `new` read "[secret]". */
export interface InputChange {
  input: string;
  /** Absent if it was not set, and in a first provisioning. */
  old?: unknown;
  new?: unknown;
  /** The new value is not known yet. */
  unknown?: true;
  /** The new value holds a secret, which may be what changed. */
  secret?: true;
  /** For a secret: stands for the old value under the key in state, so that a plan permits one change and not the next. */
  from?: string;
}

/** An effect as `pulumi-baremetal plan` lists it. */
export interface ListedEffect extends Omit<Effect, "object" | "action" | "part" | "partOf" | "uncertainty"> {
  /** The action's words, with its part filled in. */
  action: string;
  object: Effect["object"] & { server: string };
  certain: boolean;
  /** The effect's `uncertainty`, under the key that saved plans have. */
  doubt?: string;
  /** The URN of the resource that has the effect. */
  resource: string;
  /** Absent for a removal. */
  changes?: InputChange[];
  /** A digest of the inputs that say how it is done, such as a rollout's hooks. */
  terms?: string;
}

type AnyEffect = Effect | ListedEffect;

export const verbOf = (effect: AnyEffect): string =>
  effect.action.replace("{}", () => ("part" in effect && effect.part) || "");

export const isHarmful = ({ harm }: Pick<Effect, "harm">): boolean => harm !== "none";

export const titleOf = ({ object }: Pick<Effect, "object">): string => `${object.noun} ${object.name}`;

export function isSameObject(a: Effect["object"], b: Effect["object"]): boolean {
  return a.noun === b.noun && (a.id && b.id ? a.id === b.id : a.name === b.name);
}

export function reasonOf({ because, purpose }: AnyEffect): string {
  if (purpose !== undefined) return purpose;
  if (because.includes(REMOVED)) return `since it was ${REMOVED}`;
  if (because.includes(REPLACED)) return `since it is ${REPLACED}`;
  return because.length > 0 ? `for the change to ${because.join(" and ")}` : "";
}

/** Such as "re-image node n0, erasing its root disk, for the change to image". */
export function phraseOf(effect: AnyEffect): string {
  const reason = reasonOf(effect);
  const loss = effect.erases ? `, erasing ${effect.erases}${reason && ","}` : "";
  const { noun, name } = effect.object;
  const title = name === UNNAMED ? `a ${noun} whose name is not known yet` : titleOf(effect);
  return `${verbOf(effect)} ${title}${loss}${reason && ` ${reason}`}`;
}

export function sentenceOf(effect: ListedEffect): string {
  if (effect.object.name === UNNAMED) return `may ${phraseOf(effect)}`;
  return effect.doubt ? `may ${phraseOf(effect)}: ${effect.doubt}` : `will ${phraseOf(effect)}`;
}
