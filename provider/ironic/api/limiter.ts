import type { Operation } from "../../core/operation";

const FEWEST = 2;
const INITIAL = 8;
const MOST = 32;
// One overload fails every request in flight, and should count once.
const BACK_OFF_EVERY_MS = 500;

/** Bounds the requests in flight. Like TCP, it halves the bound on a sign of strain and raises it slowly. */
export class Limiter {
  private limit = INITIAL;
  private running = 0;
  private backedOff = 0;
  private readonly queue = new Set<() => void>();

  async run<T>(operation: Operation, work: () => Promise<T>): Promise<T> {
    let admit = () => {};
    const turn = new Promise<void>((resolve) => {
      admit = resolve;
    });
    this.queue.add(admit);
    this.advance();
    try {
      await operation.wait(turn);
      return await work();
    } finally {
      if (!this.queue.delete(admit)) this.running--;
      this.advance();
    }
  }

  eased(): void {
    if (this.queue.size > 0) this.limit = Math.min(MOST, this.limit + 1 / this.limit);
  }

  strained(): void {
    if (Date.now() - this.backedOff < BACK_OFF_EVERY_MS) return;
    this.backedOff = Date.now();
    this.limit = Math.max(FEWEST, this.limit / 2);
  }

  private advance(): void {
    for (const admit of this.queue) {
      if (this.running + 1 > this.limit) return;
      this.queue.delete(admit);
      this.running++;
      admit();
    }
  }
}
