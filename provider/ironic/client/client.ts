import { ProviderError, Transient, Unreachable } from "../../core/runtime/errors";
import type { Operation, WriteOperation } from "../../core/runtime/operation";
import { retrying } from "../../core/runtime/retry";
import type { Session } from "../../core/runtime/session";
import { type Bag, child, compact } from "../../core/runtime/values";
import type { Call, Permit } from "../../core/safety/permit";
import { Denied, Inconclusive, interpret, isRejected, NoConductor, Rejected, RetryableStatus } from "./answers";
import { Cache } from "./cache";
import { CapacityQueue } from "./capacity-queue";
import { type Connection, ConnectionLost, connection, type HttpResponse } from "./connection";
import { Limiter } from "./limiter";
import { blankRedacted } from "./redaction";
import { ServerErrors } from "./server-errors";
import type { Collection, Collections } from "./types";
import { NEWEST, OLDEST, Version } from "./versions";

export interface Request {
  /** Completes "Could not …". */
  action: string;
  method?: "POST" | "PUT" | "PATCH" | "DELETE";
  /** The steps after `/v1`. Each is escaped. */
  path: readonly string[];
  query?: Record<string, string | number | boolean | undefined>;
  body?: unknown;
  /** Skips the queue: one poll serves many waiters, and a call to a dead BMC must not hold up other nodes. */
  unqueued?: boolean;
  /** Its time depends on how many rows it returns, and so says nothing of strain. */
  variableCost?: boolean;
}

export interface Read extends Request {
  method?: undefined;
}

/** A request that changes something, and can neither erase nor interrupt. */
export interface Write extends Request {
  method: NonNullable<Request["method"]>;
  assess?: never;
}

/** A request that can erase or interrupt. The client sends one only from inside a permit. */
export type GuardedRequest = Omit<Write, "assess"> & Call;

export type Sendable = Write | Permit<GuardedRequest>;

/** Types cannot tell a harmful path from a harmless one, so a request that came without a permit is checked here. */
function assertHarmless({ path: [collection, , part, kind = ""], method, action }: Request): void {
  const harmful =
    (part === "states" && method && ["provision", "power", "secure_boot"].includes(kind)) ||
    (part === "vifs" && method === "DELETE");
  if (collection === "nodes" && harmful)
    throw new Error(`The request to ${action} has no permit, so it was not sent. Report this as a bug.`);
}

const VERSION_HEADER = "x-openstack-ironic-api-version";
const BARE_MEANS_IPMI =
  'A BMC address with no scheme means IPMI. For Redfish, write it like "redfish-virtualmedia://10.0.0.5".';

const INCONCLUSIVE_MS = 4000;
const PAGE = 1000;

/** Ironic's REST API: versions, retries and a bound on requests in flight. */
export class Client {
  private readonly connection: Connection;
  readonly cache = new Cache();
  readonly limiter = new Limiter();
  readonly capacityQueue = new CapacityQueue();
  private negotiation?: Promise<Version>;
  private clockAheadMs = 0;

  constructor(session: Session) {
    this.connection = connection(session);
  }

  endpoint(operation: Operation): Promise<string> {
    return this.connection.endpoint(operation);
  }

  /** The time by Ironic's clock, to about a second. Ages are counted from this, since our own clock may differ. */
  now(): number {
    return Date.now() + this.clockAheadMs;
  }

  version(operation: Operation): Promise<Version> {
    return this.withRetries(operation, () => this.negotiated(operation));
  }

  /** Sends once. What it throws tells `withRetries` whether to go on. */
  attempt<T>(request: Read, operation: Operation): Promise<T>;
  attempt<T>(request: Sendable, operation: WriteOperation): Promise<T>;
  async attempt<T>(given: Read | Sendable, operation: Operation): Promise<T> {
    const request = "call" in given ? given.call : given;
    if (request === given) assertHarmless(request);
    const version = String(await this.negotiated(operation));
    const send = async () => {
      const started = Date.now();
      try {
        const response = await this.send(request, version, operation);
        const body = interpret(request.action, response);
        this.clockAheadMs = Date.parse(response.headers.date ?? "") - Date.now() || 0;
        if (!request.unqueued && !request.variableCost)
          this.limiter.timed(kindOf(request), Date.now() - started, request.method !== undefined);
        if (request.path[0] === "nodes") blankRedacted(body);
        return body as T;
      } catch (error) {
        const overloaded = error instanceof RetryableStatus && [429, 503, 504].includes(error.status);
        if (isAtCapacity(error)) this.limiter.strained();
        else if (overloaded || error instanceof ConnectionLost) this.limiter.overloaded();
        throw error;
      } finally {
        if (request.method) this.cache.clear("listing");
      }
    };
    const queued = { object: request.path[1], write: request.method !== undefined };
    const answer = request.unqueued ? send() : this.limiter.run(operation, queued, send);
    return operation.waitingFor(`Ironic to ${request.action}`, answer);
  }

  /** Repeats `attempt` while it fails in a way that may pass. */
  withRetries<T>(operation: Operation, attempt: (again: boolean) => Promise<T>): Promise<T> {
    let inconclusiveSince: number | undefined;
    let turnedAway = false;
    const serverErrors = new ServerErrors();
    return retrying(operation, async (number) => {
      try {
        if (turnedAway) await this.capacityQueue.pass(operation);
        const result = await attempt(number > 1);
        if (turnedAway) this.capacityQueue.accepted();
        return result;
      } catch (error) {
        turnedAway = isAtCapacity(error);
        if (serverErrors.outlasted(error)) {
          if (await this.isServing(operation)) throw new Rejected(error.action, error.status, error.reason);
          serverErrors.forgive();
        }
        if (!(error instanceof Inconclusive)) throw error;
        inconclusiveSince ??= Date.now();
        if (Date.now() - inconclusiveSince < INCONCLUSIVE_MS) throw error;
        if (!(error instanceof NoConductor)) throw new ProviderError(error.message);
        const drivers = await this.drivers(operation).catch(Denied.ignore);
        if (!drivers) throw new ProviderError(error.message);
        const hint = /driver ipmi/.test(error.message) && !drivers.includes("ipmi") ? ` ${BARE_MEANS_IPMI}` : "";
        if (drivers.length > 0)
          throw new ProviderError(`${error.message}. This Ironic has the drivers ${drivers.join(", ")}.${hint}`);
        inconclusiveSince = undefined;
        throw new Transient("no conductor has registered with Ironic yet");
      }
    });
  }

  /** For requests that are safe to repeat. */
  call<T>(request: Read, operation: Operation): Promise<T>;
  call<T>(request: Sendable, operation: WriteOperation): Promise<T>;
  call<T>(request: Read | Sendable, operation: Operation): Promise<T> {
    return this.withRetries(operation, () => this.attempt<T>(request as Read, operation));
  }

  /** As `call`, but gives `undefined` if Ironic itself says that there is no such thing. */
  callIfThere<T>(request: Read, operation: Operation): Promise<T | undefined>;
  callIfThere<T>(request: Sendable, operation: WriteOperation): Promise<T | undefined>;
  callIfThere<T>(request: Read | Sendable, operation: Operation): Promise<T | undefined> {
    return this.call<T>(request as Read, operation).catch((error) => {
      if (isRejected(error, 404)) return undefined;
      throw error;
    });
  }

  /** One page of a list, and the marker for the next. Ironic's own `next` link drops some filters. */
  async page<C extends Collection>(collection: C, request: Pick<Request, "query" | "unqueued">, operation: Operation) {
    const detail = !request.query?.fields && collection !== "allocations";
    const children = collection === "nodes" && (await this.version(operation)).has("nodes", "parent_node");
    const body = await this.call<Bag>(
      {
        ...request,
        action: `list ${collection}`,
        variableCost: true,
        path: detail ? [collection, "detail"] : [collection],
        query: { limit: PAGE, include_children: children || undefined, ...request.query },
      },
      operation,
    );
    const items = body[collection] as Collections[C][];
    return { items, marker: body.next ? items.at(-1)?.uuid : undefined };
  }

  async list<C extends Collection>(collection: C, request: Pick<Request, "query" | "unqueued">, operation: Operation) {
    const all: Collections[C][] = [];
    let marker: string | undefined;
    do {
      const page = await this.page(collection, { ...request, query: { ...request.query, marker } }, operation);
      all.push(...page.items);
      marker = page.marker;
    } while (marker);
    return all;
  }

  /** Throws `Denied` to a project's login. */
  async drivers(operation: Operation): Promise<string[]> {
    const { drivers } = await this.call<{ drivers: { name: string }[] }>(
      { action: "list drivers", path: ["drivers"] },
      operation,
    );
    return drivers.map(({ name }) => name).sort();
  }

  /** An Ironic that cannot even list a node is having an outage, whatever its error says. */
  private isServing(operation: Operation): Promise<boolean> {
    const request = { action: "list nodes", path: ["nodes"], query: { limit: 1, fields: "uuid" }, unqueued: true };
    return this.attempt(request, operation).then(
      () => true,
      (error) => error instanceof Rejected,
    );
  }

  private send(
    { method, path, query, body }: Omit<Request, "action">,
    version: string,
    operation: Operation,
  ): Promise<HttpResponse> {
    const search = new URLSearchParams(
      Object.entries(compact(query ?? {})).map(([key, value]): [string, string] => [key, String(value)]),
    );
    return this.connection.send(
      {
        method: method ?? "GET",
        path: `/v1/${path.map(encodeURIComponent).join("/")}${search.size > 0 ? `?${search}` : ""}`,
        headers: {
          [VERSION_HEADER]: version,
          accept: "application/json",
          ...(body !== undefined && { "content-type": "application/json" }),
        },
        body: body === undefined ? undefined : JSON.stringify(body),
      },
      operation,
    );
  }

  private async negotiated(operation: Operation): Promise<Version> {
    const shared = this.negotiation !== undefined;
    this.negotiation ??= this.negotiate(operation);
    const { negotiation } = this;
    try {
      return await operation.waitingFor("Ironic to answer", operation.wait(negotiation));
    } catch (error) {
      if (this.negotiation === negotiation) this.negotiation = undefined;
      // The shared request may have failed only because the operation that sent it was interrupted.
      const final = !shared || operation.signal.aborted || error instanceof Transient || error instanceof Unreachable;
      if (final) throw error;
      return this.negotiate(operation);
    }
  }

  private async negotiate(operation: Operation): Promise<Version> {
    const action = `reach Ironic at ${await this.endpoint(operation)}`;
    const response = await this.send({ path: [] }, "latest", operation);
    const bound = (which: string) => Number(response.headers[`x-openstack-ironic-api-${which}-version`]?.split(".")[1]);
    interpret(action, response);
    const newest = bound("maximum");
    if (!newest)
      throw new Inconclusive(`Could not ${action}: what answers there is not Ironic. Check baremetal:ironicEndpoint.`);
    if (newest < OLDEST || bound("minimum") > NEWEST) {
      throw new ProviderError(
        `This Ironic serves API 1.${bound("minimum")} to 1.${newest}, and the provider speaks 1.${OLDEST} to 1.${NEWEST}. Upgrade whichever is older.`,
      );
    }
    return new Version(Math.min(newest, NEWEST));
  }
}

function kindOf({ method, path: [collection, , ...rest], body }: Request): string {
  return [method, collection, ...rest, child(body, "target")].join(" ");
}

/** Ironic itself, and nothing in front of it, says that it has no room for more work of this kind. */
function isAtCapacity(error: unknown): boolean {
  return error instanceof RetryableStatus && error.status === 503 && error.reason !== undefined;
}

const create = (session: Session) => new Client(session);

export function clientOf({ session }: Operation): Client {
  return session.service(create);
}
