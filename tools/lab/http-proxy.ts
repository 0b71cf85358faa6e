import { once } from "node:events";
import http from "node:http";
import type { AddressInfo } from "node:net";
import { buffer } from "node:stream/consumers";
import { FaultPlan, type Recorded } from "./faults";
import type { Json } from "./ironic-api";

export interface Answer {
  status: number;
  headers?: http.OutgoingHttpHeaders;
  body?: string | Buffer;
}

const page = (status: number, headers: http.OutgoingHttpHeaders = {}): Answer => {
  const title = `${status} ${http.STATUS_CODES[status]}`;
  return {
    status,
    headers: { "content-type": "text/html", ...headers },
    body: `<html>\r\n<head><title>${title}</title></head>\r\n<body><h1>${title}</h1></body>\r\n</html>\r\n`,
  };
};

/** What a gateway in front of Ironic says on its own. The request never reaches Ironic. */
const ANSWERS = {
  "500": { status: 500, headers: { "content-type": "text/plain" }, body: "Internal Server Error" },
  "502": page(502),
  "503": page(503),
  "429": page(429, { "retry-after": "1" }),
  "foreign-404": page(404),
} satisfies Record<string, Answer>;

/**
 * `reset` and `stall` strike before the request is forwarded. `drop-reply`, `truncate` and `stall-reply` strike after
 * Ironic has acted on it. A stall lasts until the client hangs up or `dropConnections` is called.
 */
export const HTTP_FAULTS = [
  ...(Object.keys(ANSWERS) as (keyof typeof ANSWERS)[]),
  ...(["reset", "stall", "drop-reply", "truncate", "stall-reply"] as const),
];

export type HttpFault = (typeof HTTP_FAULTS)[number] | Answer;

export interface HttpRequest extends Recorded {
  method: string;
  /** Without the query. */
  path: string;
  query: URLSearchParams;
  headers: http.IncomingHttpHeaders;
  body: string;
  /** The body, parsed, if it is JSON. */
  json?: Json;
  /** The server's status if the request was forwarded, else that of the injected answer. */
  status?: number;
  fault?: HttpFault;
}

function parseJson(text: string): Json {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

export class HttpProxy extends FaultPlan<HttpRequest, HttpFault> {
  endpoint = "";
  private port = 0;
  private readonly server = http.createServer({ keepAliveTimeout: 600_000 }, (incoming, response) =>
    this.serve(incoming, response),
  );

  constructor(private readonly upstream: string) {
    super();
  }

  /** The requests that could change something, whether or not they were forwarded. */
  get writes(): HttpRequest[] {
    return this.requests.filter(({ method }) => method !== "GET" && method !== "HEAD");
  }

  /** After `stop`, it listens on the same port again. */
  async listen(): Promise<this> {
    await once(this.server.listen(this.port, "127.0.0.1"), "listening");
    this.port = (this.server.address() as AddressInfo).port;
    this.endpoint = `http://127.0.0.1:${this.port}`;
    return this;
  }

  dropConnections(): void {
    this.server.closeAllConnections();
  }

  /** From then on connections are refused, as by a server that is down. */
  async stop(): Promise<void> {
    const closed = new Promise((resolve) => this.server.close(resolve));
    this.dropConnections();
    await closed;
  }

  private async serve(incoming: http.IncomingMessage, response: http.ServerResponse) {
    const hangUp = () => void (incoming.socket.destroyed || incoming.socket.resetAndDestroy());
    const bytes = await buffer(incoming).catch(() => undefined);
    if (!bytes) return hangUp();
    const { method = "GET", headers } = incoming;
    const { pathname: path, searchParams: query } = new URL(this.endpoint + incoming.url);
    const body = bytes.toString();
    const [request, { fault, before, after }] = this.admit({
      method,
      path,
      query,
      headers,
      body,
      json: parseJson(body),
    });
    response.once("close", () => this.settle(request));
    const send = (answer: Answer) => void response.writeHead(answer.status, answer.headers).end(answer.body);

    await before?.(request);
    if (fault === "reset") return hangUp();
    if (fault === "stall") return;
    const injected = typeof fault === "object" ? fault : (ANSWERS as Record<string, Answer>)[fault ?? ""];
    if (injected) {
      request.status = injected.status;
      return send(injected);
    }

    await this.showToWatchers(request);
    const answer = await this.forward(incoming, bytes).catch(() => undefined);
    if (!answer) return hangUp();
    request.forwarded = true;
    request.status = answer.status;
    await after?.(request);
    if (fault === "stall-reply") return;
    if (fault === "drop-reply") return hangUp();
    if (fault !== "truncate") return send(answer);
    // An answer with no body is cut in its header.
    if (answer.body.length === 0) return void incoming.socket.end(`HTTP/1.1 ${answer.status} `);
    response.writeHead(answer.status, { ...answer.headers, "content-length": answer.body.length });
    response.write(answer.body.subarray(0, answer.body.length >> 1), () => incoming.socket.end());
  }

  /** The Host header passes unchanged, so that the links in Ironic's answers lead back here. */
  private async forward({ method, url, headers }: http.IncomingMessage, body: Buffer) {
    const reply = await new Promise<http.IncomingMessage>((resolve, reject) => {
      const options = { method, path: url, headers: { ...headers, connection: "close" }, agent: false };
      http.request(this.upstream, options, resolve).on("error", reject).end(body);
    });
    const { connection: _, "transfer-encoding": __, ...replyHeaders } = reply.headers;
    return { status: reply.statusCode ?? 502, headers: replyHeaders, body: await buffer(reply) };
  }
}

/** A recording, fault-injecting proxy in front of the plain HTTP server at `upstream`. */
export const startHttpProxy = (upstream: string) => new HttpProxy(upstream).listen();
