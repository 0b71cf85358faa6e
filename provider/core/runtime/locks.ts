import type { Operation } from "./operation";

/** Runs work under one key at a time, in order of arrival. */
export class Locks {
  private readonly tails = new Map<string, Promise<unknown>>();

  async hold<T>(key: string, operation: Operation, work: () => Promise<T>): Promise<T> {
    const ahead = this.tails.get(key) ?? Promise.resolve();
    const mine = operation.wait(ahead).then(work);
    // One that gives up while queueing must not let the next overtake the holder.
    const tail = Promise.allSettled([ahead, mine]).then(() => {
      if (this.tails.get(key) === tail) this.tails.delete(key);
    });
    this.tails.set(key, tail);
    return mine;
  }
}
