import type { Operation } from "../../core/runtime/operation";

const FEWEST = 2;
const INITIAL = 4;
const MOST = 32;
/** Work that is under way may have so many times the bound in flight, up to `MOST`. */
const HEADROOM = 4;
/** After an overload there is no headroom. So many answers bring all of it back. */
const RECOVERY_ANSWERS = 50;
// One overload fails every request in flight, and should count once.
const BACK_OFF_EVERY_MS = 500;
/** A request is slow when it takes this long, and so many times the quickest of its kind: distance is no strain. */
const SLOW_MS = 150;
const SLOW_FACTOR = 4;
/** A write queues for a conductor's workers even on a healthy Ironic. One that takes this long shows a queue that keeps growing. */
const SLOW_WRITE_MS = 2000;
/** A request this old is waiting on something, such as a dead BMC, and must not keep other nodes out. */
const STUCK_MS = 5000;
/** Where answers are that slow too, the request is only in Ironic's queue. It is stuck after so many times the latest answer's time. */
const STUCK_FACTOR = 2;
/** One turn in so many goes to the request that has waited longest, so that none starves. */
const FAIR_TURN_EVERY = 32;
/** With a shorter queue, all work begins soon anyway, and holding a node back would only add to its lag. */
const LONG_QUEUE = 50;

export interface QueuedRequest {
  /** What the request is about. Through it, a deployment counts as work under way if its node was. */
  object?: string;
  write?: boolean;
}

/**
 * The lanes of the queue, in the order in which they are served. A write follows closely on the read that decided it.
 * Work that is `finishing` keeps no machine waiting.
 */
const LANES = ["write", "underWay", "finishing", "new"] as const;
type Lane = (typeof LANES)[number];

interface Ticket {
  admit(): void;
}

/**
 * Bounds the requests in flight. Like TCP, it halves the bound on a sign of strain and raises it slowly.
 * New work begins only below the bound, which leaves Ironic room to take the next step of work under way at once.
 */
export class Limiter {
  private limit = INITIAL;
  private headroom = HEADROOM;
  private backedOff = 0;
  private turns = 0;
  private readonly quickestMs = new Map<string, number>();
  private readonly latestMs = { read: 0, write: 0 };
  private readonly queue = new Set<Ticket>();
  private readonly lanes = Object.fromEntries(LANES.map((lane) => [lane, new Set()])) as Record<Lane, Set<Ticket>>;
  private readonly running = new Set<Ticket>();
  private readonly stuck = new Set<Ticket>();
  private readonly stages = new WeakMap<Operation, "underWay" | "sentBack" | "finishing">();
  private readonly objectsUnderWay = new Set<string>();

  /** How many requests are queued or in flight. */
  get backlog(): number {
    return this.queue.size + this.running.size;
  }

  async run<T>(operation: Operation, { object, write }: QueuedRequest, work: () => Promise<T>): Promise<T> {
    const lane = this.lanes[this.laneOf(operation, { object, write })];
    const ticket = { admit: () => {} };
    const leaveQueue = () => this.queue.delete(ticket) && lane.delete(ticket);
    const turn = new Promise<void>((resolve) => {
      ticket.admit = () => {
        leaveQueue();
        this.running.add(ticket);
        if (this.stages.get(operation) !== "finishing") this.stages.set(operation, "underWay");
        if (object !== undefined) this.objectsUnderWay.add(object);
        resolve();
      };
    });
    this.queue.add(ticket);
    lane.add(ticket);
    this.advance();
    let timer: NodeJS.Timeout | undefined;
    try {
      await operation.wait(turn);
      const patienceMs = Math.max(STUCK_MS, STUCK_FACTOR * this.latestMs[write ? "write" : "read"]);
      timer = setTimeout(() => {
        this.stuck.add(ticket);
        this.advance();
      }, patienceMs);
      return await work();
    } finally {
      clearTimeout(timer);
      leaveQueue();
      // Not at once: the caller's next request may be about to join the queue.
      setImmediate(() => {
        this.running.delete(ticket);
        this.stuck.delete(ticket);
        this.advance();
      });
    }
  }

  /** Hears how long a request took. Those of one `kind` cost Ironic about the same, so a long one has queued there. */
  timed(kind: string, milliseconds: number, write = false): void {
    const quickest = Math.min(this.quickestMs.get(kind) ?? milliseconds, milliseconds);
    this.quickestMs.set(kind, quickest);
    this.latestMs[write ? "write" : "read"] = milliseconds;
    this.headroom = Math.min(HEADROOM, this.headroom + HEADROOM / RECOVERY_ANSWERS);
    if (milliseconds > Math.max(write ? SLOW_WRITE_MS : SLOW_MS, SLOW_FACTOR * quickest)) this.strained();
    else if (this.queue.size > 0) this.limit = Math.min(MOST, this.limit + 1 / this.limit);
  }

  /** If much new work waits, puts an operation and its object behind it. The operation's writes still go first. */
  sendToBack(operation: Operation, object: string): void {
    if (this.lanes.new.size < LONG_QUEUE) return;
    this.stages.set(operation, "sentBack");
    this.objectsUnderWay.delete(object);
  }

  /** The operation's machine is done, so what it still has to send gives way to the steps of other machines. */
  giveWay(operation: Operation): void {
    this.stages.set(operation, "finishing");
  }

  /** Requests are being lost or turned away, so work under way must slow down too. */
  overloaded(): void {
    this.headroom = 1;
    this.strained();
  }

  strained(): void {
    if (Date.now() - this.backedOff < BACK_OFF_EVERY_MS) return;
    this.backedOff = Date.now();
    this.limit = Math.max(FEWEST, this.limit / 2);
  }

  private laneOf(operation: Operation, { object, write }: QueuedRequest): Lane {
    const stage = this.stages.get(operation);
    if (stage === "finishing") return stage;
    // Work that begins with a write is new work all the same.
    if (stage && write) return "write";
    return stage === "underWay" || (object && this.objectsUnderWay.has(object)) ? "underWay" : "new";
  }

  private advance(): void {
    const hasRoom = (bound: number) => this.running.size + 1 <= Math.min(MOST, bound + this.stuck.size);
    while (hasRoom(this.headroom * this.limit)) {
      const lane = LANES.find((one) => this.lanes[one].size > 0);
      const isFairTurn = (this.turns + 1) % FAIR_TURN_EVERY === 0;
      const mayUseHeadroom = isFairTurn || lane === "write" || lane === "underWay";
      if (!lane || !(mayUseHeadroom || hasRoom(this.limit))) return;
      const [next] = isFairTurn ? this.queue : this.lanes[lane];
      this.turns++;
      next?.admit();
    }
  }
}
