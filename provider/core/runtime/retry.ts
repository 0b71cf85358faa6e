import pRetry from "p-retry";
import { Transient } from "./errors";
import type { Operation } from "./operation";

/**
 * Repeats `attempt` with jittered backoff while it throws `Transient`, until the operation ends.
 * An attempt that writes must look first: the reply to the one before may merely have been lost.
 */
export function retrying<T>(operation: Operation, attempt: (number: number) => Promise<T>): Promise<T> {
  return pRetry(attempt, {
    retries: Number.POSITIVE_INFINITY,
    minTimeout: 50,
    maxTimeout: 4000,
    randomize: true,
    signal: operation.signal,
    shouldRetry: ({ error }) => error instanceof Transient,
    onFailedAttempt: async ({ error }) => {
      if (!(error instanceof Transient)) return;
      operation.progress(`retrying after: ${error.message}`);
      if (error.retryAfterMs > 0) await operation.sleep(error.retryAfterMs);
    },
  });
}
