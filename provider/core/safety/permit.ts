import { type Effect, isHarmful, isSameObject, phraseOf, titleOf } from "../resource/effect";
import { LookAgain, Refusal } from "../runtime/errors";
import type { Operation } from "../runtime/operation";

declare const issued: unique symbol;

/** What a call that can erase or interrupt must be given. Only `permit` makes one. */
export interface Permit {
  readonly [issued]: true;
  readonly effect: Effect;
}

interface Clearance {
  planned: Effect[];
  admit(effect: Effect): void;
  /** What these held is gone, so their fingerprints no longer tell anything. */
  erased: Effect["object"][];
}

const clearances = new WeakMap<Operation, Clearance>();

/** Lets an operation ask for permits for the effects of its plan. */
export function clear(operation: Operation, planned: Effect[], admit: Clearance["admit"]): void {
  clearances.set(operation, { planned, admit, erased: [] });
}

/**
 * The one way to a `Permit`. Ask just before the call: `look` reads the object afresh and says what the call would do to it.
 * If that is harmless it passes. Otherwise it must be in this operation's plan, and the gate must admit it.
 */
export async function permit(operation: Operation, look: () => Effect | Promise<Effect>): Promise<Permit> {
  const effect = await look();
  if (!isHarmful(effect)) return { effect } as Permit;

  const clearance = operation.readOnly ? undefined : clearances.get(operation);
  if (!clearance) throw new Refusal(`Refused to ${phraseOf(effect)}: no plan of this run names that.`);
  const erased = clearance.erased.some((object) => isSameObject(object, effect.object));
  const planned = clearance.planned.find(
    ({ harm, action, object, fingerprint }) =>
      (harm === "erase" || harm === effect.harm) &&
      action === effect.action &&
      isSameObject(object, effect.object) &&
      (erased || fingerprint === effect.fingerprint),
  );
  if (!planned) {
    throw new LookAgain(`Refused to ${phraseOf(effect)}: ${titleOf(effect)} is no longer as it was when planned.`);
  }
  clearance.admit(planned);
  if (effect.harm === "erase") clearance.erased.push(effect.object);
  return { effect } as Permit;
}
