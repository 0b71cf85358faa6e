// The one HTTP set-up, for Ironic, Keystone, image checks, hooks, readiness probes and downloads.
import type { IncomingHttpHeaders, IncomingMessage } from "node:http";
import { BlockList, isIP } from "node:net";
import { unescape as percentDecoded } from "node:querystring";
import type { Readable } from "node:stream";
import type { SecureContext } from "node:tls";
import type { Dispatcher } from "undici";
import { ProviderError } from "./errors";
import type { Environment, Session } from "./session";

const MOST_REDIRECTS = 10;
const LOOPBACK = ["127.0.0.0/8", "::1", "0.0.0.0", "::"];

export const USER_AGENT = "pulumi-baremetal";

export interface ProxyChoice {
  /** May hold a login. */
  url: URL;
  variable: string;
}

export interface Trust {
  secureContext?: SecureContext;
  rejectUnauthorized?: boolean;
}

/** The connections to one server. Nothing times a request on them: the caller does. */
export interface Route {
  dispatcher: Dispatcher;
  /** The proxy that requests have gone through. */
  proxy(): ProxyChoice | undefined;
}

const unbracketed = (host: string) => host.replace(/^\[(.*)\]$/, "$1");
const familyOf = (address: string) => (isIP(address) === 4 ? "ipv4" : "ipv6");
const noProxyOf = (env: Environment) => env.no_proxy || env.NO_PROXY || "";

function isInNetwork(host: string, network: string): boolean {
  const [base = "", bits = isIP(base) === 4 ? 32 : 128] = network.split("/");
  const list = new BlockList();
  try {
    list.addSubnet(base, Number(bits), familyOf(base));
  } catch {
    return false;
  }
  return list.check(host, familyOf(host));
}

/**
 * The proxy that the environment names for a URL. undici's agent then applies `no_proxy`, but it knows nothing of
 * loopback or of networks such as 172.22.0.0/24, and would send a login for such an address to the proxy.
 */
export function proxyFor(target: URL, env: Environment): ProxyChoice | undefined {
  const names = [`${target.protocol.slice(0, -1)}_proxy`, "all_proxy"].flatMap((name) => [name, name.toUpperCase()]);
  const variable = names.find((name) => env[name]);
  const host = unbracketed(target.hostname);
  if (!variable || /(^|\.)localhost\.?$/.test(host)) return undefined;
  if (isIP(host) && [...LOOPBACK, ...noProxyOf(env).split(/[\s,]+/)].some((network) => isInNetwork(host, network)))
    return undefined;

  const value = env[variable]?.trim() ?? "";
  const url = URL.parse(value.includes("://") ? value : `http://${value}`);
  if (!url || !/^(https?|socks5h?):$/.test(url.protocol)) {
    throw new ProviderError(
      `${variable} is not the URL of an HTTP or SOCKS5 proxy. Write it like http://proxy.example:3128, or unset it.`,
    );
  }
  return { url: new URL(url.href.replace(/^socks5h:/, "socks5:")), variable };
}

export async function openRoute(target: URL, session: Session, tls?: Trust): Promise<Route> {
  const proxy = proxyFor(target, session.env);
  const { Agent, buildConnector, EnvHttpProxyAgent } = await import("undici");
  const untimed = { headersTimeout: 0, bodyTimeout: 0 };
  const connect = buildConnector({ ...tls, autoSelectFamily: true });
  if (!proxy) return { dispatcher: new Agent({ ...untimed, connect }), proxy: () => undefined };

  const { href, password } = proxy.url;
  for (const spelling of [password, percentDecoded(password)]) session.conceal(spelling);
  let exempt = false;
  const dispatcher = new EnvHttpProxyAgent({
    ...untimed,
    httpProxy: href,
    httpsProxy: href,
    noProxy: noProxyOf(session.env),
    proxyTunnel: false,
    requestTls: tls,
    proxyTls: tls,
    // The agent uses this connector only for a server that `no_proxy` lists.
    connect(options, callback) {
      exempt = true;
      connect(options, callback);
    },
  });
  return { dispatcher, proxy: () => (exempt ? undefined : proxy) };
}

export interface Request {
  method?: "GET" | "HEAD" | "POST";
  json?: object;
  signal: AbortSignal;
  /** How long the server may say nothing. Without it, only `signal` ends the wait. */
  silenceMs?: number;
  followRedirects?: boolean;
  /** Ignores the proxy variables, for a caller that would take a proxy's answer for the server's. */
  direct?: boolean;
  tls?: Trust;
}

/** An answer whose body is still to be read. The caller closes it. */
export interface Answer {
  status: number;
  /** Unknown for a chunked body. */
  length?: number;
  contentType?: string;
  body: AsyncIterable<Buffer>;
  close(): Promise<unknown>;
}

interface Message {
  method: NonNullable<Request["method"]>;
  headers: Record<string, string>;
  body?: string;
}

interface Reply {
  statusCode?: number;
  headers: IncomingHttpHeaders;
  body: Readable;
  close(): Promise<unknown>;
}

/** Compiling undici's parser takes memory that a volume's upload cannot spare, so only a proxy is reached through it. */
async function sendDirect(
  url: URL,
  { body, ...message }: Message,
  { signal, silenceMs, tls }: Request,
): Promise<Reply> {
  const client = url.protocol === "https:" ? await import("node:https") : await import("node:http");
  const options = { ...message, ...tls, signal, agent: false, timeout: silenceMs };
  const answer = await new Promise<IncomingMessage>((resolve, reject) => {
    const sent = client.request(url.origin + url.pathname + url.search, options, resolve);
    sent.on("error", reject).on("timeout", () => sent.destroy(new Error("the server has gone silent")));
    sent.end(body);
  });
  return { statusCode: answer.statusCode, headers: answer.headers, body: answer, close: async () => answer.destroy() };
}

async function sendProxied(url: URL, message: Message, options: Request, session: Session): Promise<Reply> {
  const { dispatcher } = await openRoute(url, session, options.tls);
  const close = () => dispatcher.destroy();
  const { signal, silenceMs = 0 } = options;
  const target = { origin: url.origin, path: url.pathname + url.search };
  const reply = await dispatcher
    .request({ ...target, ...message, signal, headersTimeout: silenceMs, bodyTimeout: silenceMs })
    .catch((error) => close().then(() => Promise.reject(error)));
  return { ...reply, close };
}

/** Sends one request on a connection of its own. A login in the URL is sent to that URL's origin alone. */
export async function request(first: URL, session: Session, options: Request): Promise<Answer> {
  const { method = "GET", json, direct, followRedirects } = options;
  const login = Buffer.from(`${percentDecoded(first.username)}:${percentDecoded(first.password)}`).toString("base64");
  for (let url = first, redirects = 0; ; redirects++) {
    const headers: Message["headers"] = { "user-agent": USER_AGENT };
    if (first.username && url.origin === first.origin) headers.authorization = `Basic ${login}`;
    if (json) headers["content-type"] = "application/json";
    const send = !direct && proxyFor(url, session.env) ? sendProxied : sendDirect;
    const reply = await send(url, { method, headers, body: json && JSON.stringify(json) }, options, session);
    const { statusCode: status = 0, body, close } = reply;
    const { location, "content-length": length, "content-type": contentType } = reply.headers;
    body.on("error", () => {});
    if (!followRedirects || Math.floor(status / 100) !== 3 || !location || redirects === MOST_REDIRECTS)
      return { status, length: length ? Number(length) : undefined, contentType, body, close };
    await close();
    url = new URL(location, url);
  }
}

/** The start of a body as text. `cut` says that there was more than `mostBytes`, which is left unread. */
export async function readStart(body: AsyncIterable<Buffer> | Iterable<Buffer>, mostBytes: number) {
  const chunks: Buffer[] = [];
  let bytes = 0;
  for await (const chunk of body) {
    // A source may reuse its buffer.
    chunks.push(Buffer.from(chunk));
    bytes += chunk.length;
    if (bytes > mostBytes) break;
  }
  return { text: new TextDecoder().decode(Buffer.concat(chunks, Math.min(bytes, mostBytes))), cut: bytes > mostBytes };
}
