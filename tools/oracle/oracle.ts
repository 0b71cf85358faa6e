import assert from "node:assert/strict";
import { describeHarm, describePlan, type Harm, type Judge, type Named, unnamedIn } from "./harm";

/** Watches the lab's proxies for requests that erase or interrupt. docs/contributing/testing.md has the method. */
export class Oracle {
  /** Since it began: the harmful requests that a server accepted. */
  readonly tally = { erase: 0, interrupt: 0 };
  private readonly judges: Judge<never>[] = [];
  private seen: { harm: Harm; accepted(): boolean }[] = [];
  private blindness: Error | undefined;

  watch<Request>(proxy: { watchers: ((request: Request) => unknown)[] }, judge: Judge<Request>): this {
    this.judges.push(judge);
    proxy.watchers.push(async (request) => {
      try {
        const harm = await judge.harmOf(request);
        if (harm) this.seen.push({ harm, accepted: () => judge.accepted(request) });
      } catch (error) {
        this.blindness ??= error as Error;
      }
    });
    return this;
  }

  /** The harm that was done since the last call. Throws if a request could not be judged. */
  take(): Harm[] {
    if (this.blindness) throw new Error(`The oracle could not judge a request: ${this.blindness.message}`);
    const harms = this.seen.filter(({ accepted }) => accepted()).map(({ harm }) => harm);
    this.seen = [];
    for (const { harm } of harms) this.tally[harm]++;
    for (const judge of this.judges) judge.handOver?.();
    return harms;
  }

  /** Fails on harm, since the last call, that `plan` does not name. Returns the harm that it does. */
  assertWithin(plan: Named[]): Harm[] {
    const harms = this.take();
    const unnamed = unnamedIn(plan, harms).map(describeHarm);
    assert(unnamed.length === 0, `Not in the plan: ${unnamed.join("; ")}.\nIt names ${describePlan(plan)}.`);
    return harms;
  }

  /** For the rerun of a program that had converged: fails on any harm at all, done or planned. */
  assertHarmless(plan: Named[] = []): void {
    const done = this.take().map(describeHarm);
    assert(done.length === 0, `A rerun of an unchanged program did harm: ${done.join("; ")}.`);
    const planned = plan.filter(({ harm }) => harm !== "none");
    assert(planned.length === 0, `A rerun of an unchanged program plans harm: ${describePlan(planned)}.`);
  }
}
