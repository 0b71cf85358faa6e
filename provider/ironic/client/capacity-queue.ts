import type { Operation } from "../../core/runtime/operation";

const PAUSE_MS = 250;

/**
 * Ironic cleans and deploys only so many nodes at once, and refuses the rest. They try again from here, one at a time,
 * so that a thousand of them cost it no more than a few do.
 */
export class CapacityQueue {
  private readonly waiting = new Set<() => void>();
  private advances = 0;
  private readonly heard = new WeakMap<Operation, number>();
  private timer?: NodeJS.Timeout;

  async pass(operation: Operation): Promise<void> {
    if (this.heard.get(operation) !== this.advances) operation.advanced();
    this.heard.set(operation, this.advances);
    let release = () => {};
    const turn = new Promise<void>((resolve) => {
      release = resolve;
    });
    this.waiting.add(release);
    this.timer ??= setInterval(() => this.release(1), PAUSE_MS);
    await operation.wait(turn).finally(() => this.waiting.delete(release));
  }

  /** A node that takes up room has shown progress, which is progress for those who wait for its place. */
  advanced(): void {
    this.advances++;
  }

  /** One that passed was accepted, so there may be room for more. */
  accepted(): void {
    this.release(2);
  }

  private release(count: number): void {
    for (const release of [...this.waiting].slice(0, count)) {
      this.waiting.delete(release);
      release();
    }
    if (this.waiting.size > 0) return;
    clearInterval(this.timer);
    this.timer = undefined;
  }
}
