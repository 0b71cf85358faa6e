import { Mutex } from "async-mutex";
import type { Operation } from "./operation";

/** Runs work under one key at a time, in order of arrival. */
export class Locks {
  private readonly mutexes = new Map<string, Mutex>();

  /** `holder` names who has the lock, for the line of an operation that waits long. */
  async hold<T>(key: string, operation: Operation, work: () => Promise<T>, holder?: string): Promise<T> {
    const mutex = this.mutexes.get(key) ?? new Mutex();
    this.mutexes.set(key, mutex);
    const turn = mutex.acquire();
    try {
      await (holder ? operation.waitingFor(holder, operation.wait(turn)) : operation.wait(turn));
      return await work();
    } finally {
      // One that gave up while queueing still gets its turn, and passes it on.
      void turn.then((release) => {
        release();
        if (!mutex.isLocked()) this.mutexes.delete(key);
      });
    }
  }
}
