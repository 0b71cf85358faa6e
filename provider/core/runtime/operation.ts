import { setMaxListeners } from "node:events";
import { setTimeout as delay } from "node:timers/promises";
import { formatDuration } from "./duration";
import { Interrupted, TimedOut } from "./errors";
import type { Session } from "./session";
import type { Bag } from "./values";

export type Severity = "progress" | "info" | "warning";
export type Log = (severity: Severity, message: string) => void;

export interface OperationOptions {
  timeoutMs: number;
  /** The time limit is a default, not the user's, so it counts from the last sign of progress. */
  elastic?: boolean;
  /** Nothing will be written, so answers may come from a recent snapshot. True in previews, refreshes and imports. */
  readOnly?: boolean;
  preview?: boolean;
  signal?: AbortSignal;
  log?: Log;
  /** The secrets among the resource's inputs. */
  secrets?: string[];
  stackProviders?(): Promise<Bag[]> | undefined;
}

// setTimeout fires at once when given more than this.
const LONGEST_TIMER_MS = 2 ** 31 - 1;
// A step that ends at once needs no status, and without a terminal each status is a line of output.
const QUIET_START_MS = 1000;
const REPEAT_MS = 10_000;
/** A request or a queue shows on the line once it has taken this long. */
const SLOW_MS = 5000;
/** It shows again each time it has lasted so many times as long. In a large fleet, a thousand requests queue for minutes. */
const REPEAT_FACTOR = 4;

declare const writes: unique symbol;

/** What every call that changes a server must be given. The core makes one only for a plan that the gate has passed. */
export type WriteOperation = Operation & { readonly [writes]: true };

/** One call from the engine: its deadline, its cancellation and its line in the display. By itself it can only read. */
export class Operation {
  readonly readOnly: boolean;
  readonly preview: boolean;
  /** Aborts, with an `Interrupted` as its reason, at the deadline or when the run is cancelled. */
  readonly signal: AbortSignal;
  private readonly controller = new AbortController();
  private readonly started = Date.now();
  private deadline: number;
  private timer?: NodeJS.Timeout;
  private doing?: string;
  private progressAt = 0;
  private readonly waits = new Set<{ what: string; slow: boolean }>();
  private shown?: { doing: string; at: number };

  constructor(
    readonly session: Session,
    private readonly options: OperationOptions,
  ) {
    this.preview = options.preview ?? false;
    this.readOnly = options.readOnly ?? this.preview;
    this.signal = this.controller.signal;
    setMaxListeners(0, this.signal);
    this.deadline = this.started + options.timeoutMs;
    this.arm();
    if (options.signal?.aborted) this.cancel();
    options.signal?.addEventListener("abort", this.cancel);
  }

  get remainingMs(): number {
    return this.deadline - Date.now();
  }

  /** Shows on the resource's line what is being waited for. A timeout quotes the latest of these, without `remark`. */
  progress(doing: string, remark?: string): void {
    this.doing = doing;
    this.progressAt = Date.now();
    this.show(remark ? `${doing}: ${remark}` : doing);
  }

  /** For work that is usually quick. If it is not, the line and a timeout say "waiting for `what`". */
  async waitingFor<T>(what: string, work: Promise<T>): Promise<T> {
    const wait = { what: `waiting for ${what}`, slow: false };
    let [lastedMs, repeatAtMs] = [0, 0];
    const timer = setInterval(() => {
      lastedMs += SLOW_MS;
      // Work that reports its own progress says more than `what` does.
      wait.slow = Date.now() - this.progressAt >= SLOW_MS;
      if (this.slowWait !== wait || (this.shown?.doing === wait.what && lastedMs < repeatAtMs)) return;
      repeatAtMs = lastedMs * REPEAT_FACTOR;
      this.show(wait.what);
    }, SLOW_MS).unref();
    this.waits.add(wait);
    try {
      return await work;
    } finally {
      clearInterval(timer);
      this.waits.delete(wait);
      if (this.shown?.doing === wait.what) this.clearLine();
    }
  }

  /** Of several slow waits the latest, which the earlier ones may well be waiting for. */
  private get slowWait() {
    return [...this.waits].findLast(({ slow }) => slow);
  }

  private clearLine(): void {
    if (this.shown) this.options.log?.("progress", "");
    this.shown = undefined;
  }

  private show(doing: string): void {
    const now = Date.now();
    if (now - this.started < QUIET_START_MS || (doing === this.shown?.doing && now - this.shown.at < REPEAT_MS)) return;
    this.shown = { doing, at: now };
    this.options.log?.("progress", `${doing} (${formatDuration(now - this.started)})`);
  }

  /** The server has shown that the work goes on. */
  advanced(): void {
    if (!this.options.elastic || this.signal.aborted || !this.timer) return;
    this.deadline = Date.now() + this.options.timeoutMs;
    this.arm();
  }

  /** Every message is blanked of these. Code that cuts a quote short must blank them first. */
  get secrets(): string[] {
    return [...(this.options.secrets ?? []), ...this.session.concealed];
  }

  /** The settings of each of our providers in the stack's state. The first call of a run starts the Pulumi CLI. */
  async stackProviders(): Promise<Bag[]> {
    return (await this.wait(Promise.resolve(this.options.stackProviders?.()))) ?? [];
  }

  get log(): Log | undefined {
    return this.options.log;
  }

  info(message: string): void {
    this.options.log?.("info", message);
  }

  warn(message: string): void {
    this.options.log?.("warning", message);
  }

  async sleep(milliseconds: number): Promise<void> {
    await delay(milliseconds, undefined, { signal: this.signal }).catch(() => this.signal.throwIfAborted());
  }

  /** Waits for work that is shared with other operations, and so cannot itself be aborted by this one. */
  wait<T>(work: Promise<T>): Promise<T> {
    return new Promise((resolve, reject) => {
      const abort = () => reject(this.signal.reason);
      if (this.signal.aborted) abort();
      this.signal.addEventListener("abort", abort);
      work.then(resolve, reject).finally(() => this.signal.removeEventListener("abort", abort));
    });
  }

  /** Stops the clock while queueing behind other resources. */
  async untimed<T>(work: Promise<T>): Promise<T> {
    const remaining = this.remainingMs;
    this.disarm();
    try {
      return await this.wait(work);
    } finally {
      this.deadline = Date.now() + remaining;
      this.arm();
    }
  }

  /** Runs clean-up under a deadline of its own, even after this operation was interrupted. */
  async aside<T>(timeoutMs: number, work: (operation: this) => Promise<T>): Promise<T> {
    const operation = new Operation(this.session, { timeoutMs, log: this.options.log, secrets: this.options.secrets });
    try {
      return await work(operation as this);
    } finally {
      operation.end();
    }
  }

  end(): void {
    // Otherwise the last status would stay on the finished resource's line.
    this.clearLine();
    this.waits.clear();
    this.disarm();
    this.options.signal?.removeEventListener("abort", this.cancel);
  }

  private disarm(): void {
    clearTimeout(this.timer);
    this.timer = undefined;
  }

  private arm(): void {
    this.disarm();
    const expire = () => this.interrupt(TimedOut, `Timed out after ${formatDuration(this.options.timeoutMs)}`);
    this.timer = setTimeout(expire, Math.min(this.remainingMs, LONGEST_TIMER_MS));
  }

  private readonly cancel = () => this.interrupt(Interrupted, "Cancelled");

  private interrupt(Reason: typeof Interrupted, why: string): void {
    const wait = this.slowWait ?? (this.doing ? undefined : [...this.waits].at(-1));
    const doing = [this.doing, wait?.what].filter(Boolean).join("; ");
    this.controller.abort(new Reason(doing ? `${why}: ${doing}.` : `${why}.`));
  }
}
