import type { IncomingMessage } from "node:http";
import type { Readable } from "node:stream";
import type { Environment } from "../../../core/runtime/session";

const MOST_REDIRECTS = 10;
const SILENCE_MS = 60_000;

interface Response {
  status: number;
  location?: string;
  length?: number;
  body: Readable;
  close(): Promise<unknown>;
}

type Headers = Record<string, string>;

/** Follows redirects. A login in the URL is sent to that URL's origin alone. */
export async function httpGet(first: URL, env: Environment, signal: AbortSignal): Promise<Response> {
  const login = Buffer.from([first.username, first.password].map(decodeURIComponent).join(":")).toString("base64");
  for (let url = new URL(first), redirects = 0; ; redirects++) {
    const headers: Headers = { "user-agent": "pulumi-baremetal" };
    if (first.username && url.origin === first.origin) headers.authorization = `Basic ${login}`;
    Object.assign(url, { username: "", password: "" });
    const proxy = url.protocol === "https:" ? (env.https_proxy ?? env.HTTPS_PROXY) : (env.http_proxy ?? env.HTTP_PROXY);
    const noProxy = env.no_proxy ?? env.NO_PROXY ?? "";
    const isLocal = /^(localhost|127\.[\d.]+|\[::1\])$/.test(url.hostname);
    const response = await (proxy && !isLocal
      ? proxied(url, headers, signal, proxy, noProxy)
      : direct(url, headers, signal));
    response.body.on("error", () => {});
    if (Math.floor(response.status / 100) !== 3 || !response.location || redirects === MOST_REDIRECTS) return response;
    await response.close();
    url = new URL(response.location, url);
  }
}

function described({ location, "content-length": length }: Record<string, string | string[] | undefined>) {
  return { location: location?.toString(), length: length === undefined ? undefined : Number(length) };
}

/** Over a long download, Node's own client takes about 45 MiB less memory than undici. */
async function direct(url: URL, headers: Headers, signal: AbortSignal): Promise<Response> {
  const { get } = url.protocol === "https:" ? await import("node:https") : await import("node:http");
  const body = await new Promise<IncomingMessage>((resolve, reject) => {
    const request = get(url, { headers, signal, agent: false, timeout: SILENCE_MS }, resolve);
    request.on("error", reject).on("timeout", () => request.destroy(new Error("the server has gone silent")));
  });
  return { status: body.statusCode ?? 0, ...described(body.headers), body, close: async () => body.destroy() };
}

async function proxied(
  url: URL,
  headers: Headers,
  signal: AbortSignal,
  proxy: string,
  noProxy: string,
): Promise<Response> {
  const { EnvHttpProxyAgent, request } = await import("undici");
  const dispatcher = new EnvHttpProxyAgent({ httpProxy: proxy, httpsProxy: proxy, noProxy, proxyTunnel: false });
  const close = () => dispatcher.destroy();
  const options = { dispatcher, headers, signal, headersTimeout: SILENCE_MS, bodyTimeout: SILENCE_MS };
  const response = await request(url, options).catch((error) => close().then(() => Promise.reject(error)));
  return { status: response.statusCode, ...described(response.headers), body: response.body, close };
}
