// What the two proxies share: the record of requests, and the rules that choose which of them fail.

export interface Recorded {
  /** Its place in `requests`, from 0. */
  index: number;
  /** When it arrived, and when it was answered or given up, on the clock of `performance.now()`. */
  startedAt: number;
  endedAt?: number;
  /** Whether it reached the server. */
  forwarded: boolean;
}

export interface Rule<Request, Fault> {
  /** The index of the first request to hit, or a test of each. The default is the next request. */
  at?: number | ((request: Request) => unknown);
  /** How many requests to hit. The default is 1; `Infinity` is "from then on". */
  times?: number;
  /** With no fault the request passes, and only the hooks run. */
  fault?: Fault;
  /** Awaited before the request is forwarded or failed. */
  before?(request: Request): unknown;
  /** Awaited once the server has answered, before the client hears of it. */
  after?(request: Request): unknown;
}

export interface Injection<Request> {
  hits: Request[];
  /** Resolves when the first request is hit. */
  reached: Promise<Request>;
  remove(): void;
}

export class FaultPlan<Request extends Recorded & { fault?: Fault }, Fault> {
  readonly requests: Request[] = [];
  /** The most requests that have awaited an answer at one time. */
  peakInFlight = 0;
  private readonly inFlight = new Set<Request>();
  private readonly rules = new Map<Rule<Request, Fault>, (request: Request) => boolean>();

  /** Awaited just before each request goes to the server, whatever the rules. `reset` leaves them in place. */
  readonly watchers: ((request: Request) => unknown)[] = [];

  /** Adds a rule. Where several match a request, the oldest wins. */
  inject(rule: Rule<Request, Fault>): Injection<Request> {
    const { at = 0, times = 1 } = rule;
    const hits: Request[] = [];
    const reached = new Promise<Request>((resolve) => {
      this.rules.set(rule, (request) => {
        if (hits.length >= times || !(typeof at === "number" ? request.index >= at : at(request))) return false;
        hits.push(request);
        resolve(request);
        return true;
      });
    });
    return { hits, reached, remove: () => void this.rules.delete(rule) };
  }

  /** Removes every rule. */
  heal(): void {
    this.rules.clear();
  }

  /** Removes every rule and empties the record, so that the next request has index 0. */
  reset(): void {
    this.heal();
    this.requests.length = 0;
    this.inFlight.clear();
    this.peakInFlight = 0;
  }

  /** Records a request, and returns it with the rule that applies, which may be empty. */
  protected admit(fields: Omit<Request, keyof Recorded>): [Request, Rule<Request, Fault>] {
    const stamp: Recorded = { index: this.requests.length, startedAt: performance.now(), forwarded: false };
    const request = { ...fields, ...stamp } as Request;
    this.requests.push(request);
    this.peakInFlight = Math.max(this.peakInFlight, this.inFlight.add(request).size);
    const rule = [...this.rules].find(([, hits]) => hits(request))?.[0] ?? {};
    request.fault = rule.fault;
    return [request, rule];
  }

  protected async showToWatchers(request: Request): Promise<void> {
    for (const watcher of this.watchers) await watcher(request);
  }

  protected settle(request: Request): void {
    request.endedAt ??= performance.now();
    this.inFlight.delete(request);
  }
}
