import { type Effect, isHarmful, isSameObject, phraseOf, titleOf } from "../resource/effect";
import { ConflictError, Refusal } from "../runtime/errors";
import type { Operation, WriteOperation } from "../runtime/operation";
import type { Action } from "../schema/actions";

type Assessment = Effect | Effect[] | undefined;

/** A request that can erase or interrupt. */
export interface Call {
  /** Reads the object afresh, and says what sending this request would do to it, and to what depends on it. */
  assess(): Assessment | Promise<Assessment>;
}

declare const issued: unique symbol;

/** A client sends a `Call` only from inside one of these, and only `permit` makes one. */
export interface Permit<C extends Call = Call> {
  readonly [issued]: true;
  readonly call: C;
}

interface Authorization {
  planned: Effect[];
  admit(effect: Effect): void;
  /** The objects whose data this operation has erased, so that their fingerprints no longer apply. */
  erased: Effect["object"][];
  /** The planned actions, from the moment of the first permit. */
  begun: Action[];
}

const authorizations = new WeakMap<Operation, Authorization>();

/** Lets an operation write, and ask for permits for the effects of its plan. */
export function authorize(operation: Operation, planned: Effect[], admit: Authorization["admit"]): WriteOperation {
  if (operation.readOnly) throw new Error("A preview or a refresh cannot write.");
  authorizations.set(operation, { planned, admit, erased: [], begun: begunIn(operation) });
  return operation as WriteOperation;
}

/** The harmful actions that an operation has begun. */
export const begunIn = (operation: Operation): Action[] => authorizations.get(operation)?.begun ?? [];

/**
 * Asks the gate for a permit to send a call, just before sending it.
 * A call that would do harm must be in this operation's plan, for the object as it is now.
 */
export async function permit<C extends Call>(operation: WriteOperation, call: C): Promise<Permit<C>> {
  const effects = [(await call.assess()) ?? []].flat();
  const authorization = authorizations.get(operation);
  for (const effect of effects.filter(isHarmful)) {
    if (!authorization)
      throw new Refusal(
        `Refused to ${phraseOf(effect)}: no plan of this run names that step. Preview again, and report a bug if this repeats.`,
      );
    admitPlanned(authorization, effect);
  }
  if (authorization)
    authorization.begun = [...new Set([...authorization.begun, ...authorization.planned.map(({ action }) => action)])];
  return { call } as Permit<C>;
}

function admitPlanned(authorization: Authorization, effect: Effect): void {
  const erased = authorization.erased.some((object) => isSameObject(object, effect.object));
  const planned = authorization.planned.find(
    ({ harm, action, part, object, fingerprint, poweredOn }) =>
      (harm === "erase" || harm === effect.harm) &&
      action === effect.action &&
      part === effect.part &&
      isSameObject(object, effect.object) &&
      (erased || (fingerprint === effect.fingerprint && (poweredOn || !effect.poweredOn))),
  );
  if (!planned) {
    throw new ConflictError(
      `Refused to ${phraseOf(effect)}: ${titleOf(effect)} is no longer as it was when planned. Preview again to see what has changed.`,
    );
  }
  authorization.admit(planned);
  if (effect.harm === "erase") authorization.erased.push(effect.object);
}
