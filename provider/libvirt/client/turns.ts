const settled = (work: Promise<unknown>) =>
  work.then(
    () => {},
    () => {},
  );

/** Orders work that would collide on the daemon, by a key such as a pool's name. */
export class Turns {
  private readonly lanes = new Map<string, { sole: Promise<unknown>; all: Promise<unknown> }>();
  private readonly batches = new Map<string, Promise<unknown>>();

  /** Runs once all earlier work under the key is done, and before any later work starts. */
  alone<T>(key: string, work: () => Promise<T>): Promise<T> {
    const lane = this.lane(key);
    const result = lane.all.then(work);
    lane.sole = lane.all = settled(result);
    return result;
  }

  /** Runs beside other such work, but never beside work that runs `alone`. */
  together<T>(key: string, work: () => Promise<T>): Promise<T> {
    const lane = this.lane(key);
    const result = lane.sole.then(work);
    lane.all = settled(Promise.allSettled([lane.all, result]));
    return result;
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

  private lane(key: string) {
    const lane = this.lanes.get(key) ?? { sole: Promise.resolve(), all: Promise.resolve() };
    this.lanes.set(key, lane);
    return lane;
  }
}
