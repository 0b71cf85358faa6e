import { Semaphore } from "async-mutex";

/** Far more than a daemon works on at once. Work that runs alone takes them all. */
const PLACES = 256;

/** Orders work that would collide on the daemon, by a key such as a pool's name. */
export class Turns {
  private readonly lanes = new Map<string, Semaphore>();
  private readonly batches = new Map<string, Promise<unknown>>();

  /** Runs once all earlier work under the key is done, and before any later work starts. */
  alone<T>(key: string, work: () => Promise<T>): Promise<T> {
    return this.lane(key).runExclusive(work, PLACES);
  }

  /** Runs beside other such work, but never beside work that runs `alone`. */
  together<T>(key: string, work: () => Promise<T>): Promise<T> {
    return this.lane(key).runExclusive(work);
  }

  /** Like `alone`, but all who wait for their turn share one run. No caller gets a run that began before it asked. */
  batched<T>(key: string, work: () => Promise<T>): Promise<T> {
    let batch = this.batches.get(key) as Promise<T> | undefined;
    if (!batch) {
      batch = this.alone(key, () => {
        this.batches.delete(key);
        return work();
      });
      this.batches.set(key, batch);
    }
    return batch;
  }

  private lane(key: string): Semaphore {
    const lane = this.lanes.get(key) ?? new Semaphore(PLACES);
    this.lanes.set(key, lane);
    return lane;
  }
}
