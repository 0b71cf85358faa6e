import { FLEET_PARALLEL } from "../safety/plan-file";

/** Steps that end sooner than this would not gain much from more slots. */
const FULL_MS = 30_000;

/** Says once that slow machines hold every slot of Pulumi's default `--parallel`, so that the rest of a fleet waits. */
export class Slots {
  private busy = 0;
  private timer?: NodeJS.Timeout;
  private said = false;

  /** `count` gives the number of slots, unless the user has chosen it. */
  constructor(private readonly count: () => number | undefined) {}

  async hold<T>(warn: (text: string) => void, work: () => Promise<T>): Promise<T> {
    const count = this.count();
    if (++this.busy === count && !this.said) {
      this.timer = setTimeout(() => {
        this.said = true;
        warn(
          `Pulumi works on ${count} resources at once by default, and all ${count} are waiting for slow steps. For a larger fleet, give --parallel ${FLEET_PARALLEL}, or run \`pulumi-baremetal apply\`.`,
        );
      }, FULL_MS);
    }
    try {
      return await work();
    } finally {
      this.busy--;
      clearTimeout(this.timer);
    }
  }
}
