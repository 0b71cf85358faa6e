// How many calls are under way at once. A daemon by default works on five of a client's calls, and meanwhile reads
// nothing more from it, not even pings. Calls that wait in its socket cost no round trip, but must not wait for long.
import { Semaphore } from "async-mutex";
import type { ProcedureName } from "./procedures";

/** As many as leave the daemon reading. */
export const NARROW = 4;

const QUICK_WRITES: ProcedureName[] = [
  "secretDefine",
  "secretUndefine",
  "domainDefine",
  "domainUndefine",
  "volumeDelete",
];
/** It may wait for a guest's agent. */
const SLOW_READ: ProcedureName = "domainAddresses";

export class Lanes {
  private readonly slow = new Semaphore(NARROW);
  /** Kept short, since a write that has been sent outlives a Ctrl-C. */
  private readonly writes = new Semaphore(24);
  private readonly reads = new Semaphore(256);
  /** For a daemon on which quick calls have turned out slow. */
  narrow = false;

  of(name: ProcedureName, writes: boolean): Semaphore {
    if (this.narrow || name === SLOW_READ) return this.slow;
    return writes ? (QUICK_WRITES.includes(name) ? this.writes : this.slow) : this.reads;
  }
}
