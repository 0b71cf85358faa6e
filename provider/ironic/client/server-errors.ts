import { RetryableStatus } from "./answers";

/** Longer than Ironic takes, by default, to pass a dead conductor's nodes to another. */
const PATIENCE_MS = 100_000;
/** An attempt may include a long wait for the node, which is no time spent failing. */
const LONGEST_ATTEMPT_MS = 65_000;
/** Ironic's API is up, but cannot reach a conductor or its database. */
const OUTAGE =
  /Unable to establish connection|Timed out waiting for a reply|MessagingTimeout|DBConnectionError|Can't connect to|database is locked/;

/** Times how long Ironic itself has been answering one request with a 500. */
export class ServerErrors {
  private failingMs = 0;
  private lastFailure?: number;

  /** Hears of every failed attempt. True once Ironic's own 500s have gone on for too long to be a passing fault. */
  outlasted(error: unknown): error is RetryableStatus & { reason: string } {
    const now = Date.now();
    const elapsed = now - (this.lastFailure ?? now);
    this.lastFailure = now;
    if (!(error instanceof RetryableStatus) || error.status !== 500 || !error.reason) return false;
    if (OUTAGE.test(error.reason)) return false;
    this.failingMs += Math.min(elapsed, LONGEST_ATTEMPT_MS);
    return this.failingMs >= PATIENCE_MS;
  }

  forgive(): void {
    this.failingMs = 0;
  }
}
