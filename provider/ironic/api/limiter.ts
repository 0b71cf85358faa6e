import type { Operation } from "../../core/operation";

const FEWEST = 2;
const INITIAL = 8;
const MOST = 32;
// One overload fails every request in flight, and should count once.
const BACK_OFF_EVERY_MS = 500;
/** A read is slow when it takes this long, and so many times as long as the quickest: a distant Ironic is not busy. */
const SLOW_MS = 400;
const SLOW_FACTOR = 8;
/** However much work is under way, one turn in so many goes to work that has yet to begin. */
const NEW_WORK_EVERY = 16;

type Admit = () => void;

/**
 * Bounds the requests in flight. Like TCP, it halves the bound on a sign of strain and raises it slowly.
 * Work that is under way goes first, so that a write follows closely on the read that decided it.
 */
export class Limiter {
  private limit = INITIAL;
  private running = 0;
  private backedOff = 0;
  private passedOver = 0;
  private quickestMs = Number.POSITIVE_INFINITY;
  private readonly underWay = new Set<Admit>();
  private readonly newWork = new Set<Admit>();
  private readonly servedOperations = new WeakSet<Operation>();
  private readonly servedObjects = new Set<string>();

  /** `object` is what the request is about. Through it, a deployment carries on where its node left off. */
  async run<T>(operation: Operation, object: string | undefined, work: () => Promise<T>): Promise<T> {
    const begun = this.servedOperations.has(operation) || (object !== undefined && this.servedObjects.has(object));
    const queue = begun ? this.underWay : this.newWork;
    let admit = () => {};
    const turn = new Promise<void>((resolve) => {
      admit = resolve;
    });
    queue.add(admit);
    this.advance();
    try {
      await operation.wait(turn);
      this.servedOperations.add(operation);
      if (object !== undefined) this.servedObjects.add(object);
      return await work();
    } finally {
      if (!queue.delete(admit)) this.running--;
      // Not at once: the caller's next request may be about to join the queue.
      setImmediate(() => this.advance());
    }
  }

  /** Hears how long a read of one object took. All cost Ironic about the same, so a long one has queued there. */
  timed(milliseconds: number): void {
    this.quickestMs = Math.min(this.quickestMs, milliseconds);
    if (milliseconds > Math.max(SLOW_MS, SLOW_FACTOR * this.quickestMs)) this.strained();
    else this.eased();
  }

  eased(): void {
    if (this.underWay.size + this.newWork.size > 0) this.limit = Math.min(MOST, this.limit + 1 / this.limit);
  }

  strained(): void {
    if (Date.now() - this.backedOff < BACK_OFF_EVERY_MS) return;
    this.backedOff = Date.now();
    this.limit = Math.max(FEWEST, this.limit / 2);
  }

  private advance(): void {
    while (this.running + 1 <= this.limit) {
      const newWorksTurn = this.newWork.size > 0 && (this.underWay.size === 0 || ++this.passedOver >= NEW_WORK_EVERY);
      if (newWorksTurn) this.passedOver = 0;
      const queue = newWorksTurn ? this.newWork : this.underWay;
      const [admit] = queue;
      if (!admit) return;
      queue.delete(admit);
      this.running++;
      admit();
    }
  }
}
