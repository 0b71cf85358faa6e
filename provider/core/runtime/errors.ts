/** An expected failure. Its message is shown as it is: what failed, on which object, why, and what to do next. */
export class ProviderError extends Error {}

/** The provider will not do what the program asks. Unlike other errors, this one also fails a preview. */
export class Refusal extends ProviderError {}

/** The server was never reached, so nothing is known about any object on it. */
export class Unreachable extends ProviderError {}

/** A failure that may pass, which `retrying` therefore tries again. */
export class Transient extends ProviderError {
  constructor(
    message: string,
    /** The least time to wait, where the server named one. */
    readonly retryAfterMs = 0,
  ) {
    super(message);
  }
}

/** The operation ran out of time or was cancelled. It is the reason that `Operation.signal` carries. */
export class Interrupted extends ProviderError {}

/** The operation ran out of time. */
export class TimedOut extends Interrupted {}

/** The object appeared, changed or got a new owner since it was looked up. The core then looks it up and plans again. */
export class ConflictError extends ProviderError {}

/** A failed create or update whose object exists, and so belongs in state. */
export class PartialFailure extends ProviderError {
  constructor(
    message: string,
    readonly result: { id: string; state: Record<string, unknown> },
  ) {
    super(message);
  }
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
