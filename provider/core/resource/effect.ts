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
  /** A verb that takes the object: "clean", "re-image", "reboot". `maxWipesPerRun` counts every erase but "delete". */
  action: string;
  /** What is harmed, which need not be the resource's own object. `id` is its identity, never a spelling. */
  object: { noun: string; name: string; id?: string };
  /** The inputs that ask for it, or the `because` of a `Removal`. */
  because: string[];
  /** What is lost: "its root disk". */
  erases?: string;
  /** Ends the sentence in place of `because`: "to make it available". */
  purpose?: string;
  /** Why it may not happen: "image is not known yet". It is shown and counted all the same. */
  doubt?: string;
  /**
   * Tells what is harmed from whatever takes its place, so that an old plan cannot harm that.
   * It stays the same until the harm is done, and is never made from a secret. Absent if nothing is known to be there.
   */
  fingerprint?: string;
  /** The actions that an earlier run began and this one completes. A saved plan that lists one of them permits it. */
  finishes?: string[];
  /** The object has no name yet, and another effect of this preview already counts it against the limit. */
  counted?: boolean;
}

/** An effect as `pulumi-baremetal plan` lists it. */
export interface ListedEffect extends Omit<Effect, "object"> {
  object: Effect["object"] & { server: string };
  certain: boolean;
  /** The URN of the resource that has the effect. */
  resource: string;
}

export const isHarmful = ({ harm }: Pick<Effect, "harm">): boolean => harm !== "none";

export const titleOf = ({ object }: Pick<Effect, "object">): string => `${object.noun} ${object.name}`;

export function isSameObject(a: Effect["object"], b: Effect["object"]): boolean {
  return a.noun === b.noun && (a.id && b.id ? a.id === b.id : a.name === b.name);
}

function reasonOf({ because, purpose }: Effect): string {
  if (purpose !== undefined) return purpose;
  if (because.includes(REMOVED)) return `since it was ${REMOVED}`;
  if (because.includes(REPLACED)) return `since it is ${REPLACED}`;
  return because.length > 0 ? `for the change to ${because.join(" and ")}` : "";
}

/** Such as "re-image node n0, erasing its root disk, for the change to image". */
export function phraseOf(effect: Effect): string {
  const reason = reasonOf(effect);
  const loss = effect.erases ? `, erasing ${effect.erases}${reason && ","}` : "";
  return `${effect.action} ${titleOf(effect)}${loss}${reason && ` ${reason}`}`;
}

export function sentenceOf(effect: Effect): string {
  return effect.doubt ? `may ${phraseOf(effect)}: ${effect.doubt}` : `will ${phraseOf(effect)}`;
}
