// Where an image comes from: a file on the machine that runs Pulumi, or a URL that this machine can reach.
import { open } from "node:fs/promises";
import { fileURLToPath } from "node:url";
import { messageOf, ProviderError } from "../../core/errors";
import type { Operation } from "../../core/operation";

const CHUNK_BYTES = 1024 * 1024;
const MOST_REDIRECTS = 10;

export interface Content {
  /** Unknown for a chunked response. */
  length?: number;
  /** A chunk is valid only until the next is asked for. */
  chunks: AsyncIterable<Buffer> | Iterable<Buffer>;
  close(): Promise<unknown>;
}

/** A download failed in a way that another try may not. */
export class DownloadBroke extends ProviderError {}

const isUrl = (source: string) => /^[a-z][a-z\d+.-]*:\/\//i.test(source);

export function checkSource(source: string): void {
  if (source === "") throw new ProviderError("must not be empty");
  if (isUrl(source) && !(URL.canParse(source) && /^(https?|file):/i.test(source))) {
    throw new ProviderError("must be a path, or a valid http, https or file URL");
  }
}

/** Without the credentials and the query that a URL may carry. */
export function sourceLabel(source: string): string {
  if (!isUrl(source)) return source;
  const { protocol, host, pathname } = new URL(source);
  return `${protocol}//${host}${pathname}`;
}

export function openSource(source: string, operation: Operation): Promise<Content> {
  return /^https?:\/\//i.test(source) ? download(source, operation) : openFile(source);
}

async function openFile(source: string): Promise<Content> {
  const unreadable = (error: unknown): never => {
    throw new ProviderError(`Cannot read the source ${source} on the machine that runs Pulumi: ${messageOf(error)}`);
  };
  const file = await open(isUrl(source) ? fileURLToPath(source) : source).catch(unreadable);
  const stat = await file.stat();
  if (stat.isDirectory()) await file.close().then(() => unreadable("it is a folder"));

  // Two buffers in turn: one is filled while the other is sent, and memory stays flat.
  async function* chunks() {
    const read = (into: Buffer) => file.read(into, 0, CHUNK_BYTES);
    let spare: Buffer = Buffer.allocUnsafe(CHUNK_BYTES);
    for (let reading = read(Buffer.allocUnsafe(CHUNK_BYTES)); ; ) {
      const { buffer, bytesRead } = await reading.catch(unreadable);
      if (bytesRead === 0) return;
      reading = read(spare);
      reading.catch(() => {});
      spare = buffer;
      yield buffer.subarray(0, bytesRead);
    }
  }
  return { length: stat.isFile() ? stat.size : undefined, chunks: chunks(), close: () => file.close() };
}

async function download(source: string, { session, signal }: Operation): Promise<Content> {
  const { EnvHttpProxyAgent, interceptors, request } = await import("undici");
  const { env } = session;
  const failed = (why: string, passing: boolean) =>
    new (passing ? DownloadBroke : ProviderError)(`Cannot download ${sourceLabel(source)}: ${why}`);
  const url = new URL(source);
  const login = [url.username, url.password].map(decodeURIComponent);
  session.conceal(login[1]);

  const agent = new EnvHttpProxyAgent({
    httpProxy: env.http_proxy ?? env.HTTP_PROXY ?? "",
    httpsProxy: env.https_proxy ?? env.HTTPS_PROXY ?? "",
    noProxy: `${env.no_proxy ?? env.NO_PROXY ?? ""},localhost,127.0.0.1`,
    headersTimeout: 60_000,
    bodyTimeout: 60_000,
  });
  const close = () => agent.destroy();
  const broke = (error: unknown): never => {
    signal.throwIfAborted();
    const { code = "" } = error as NodeJS.ErrnoException;
    throw failed(messageOf(error) || code, !/CERT|SIGNATURE|ENOTFOUND/.test(code));
  };
  try {
    const { statusCode, headers, body } = await request(url, {
      dispatcher: agent.compose(interceptors.redirect({ maxRedirections: MOST_REDIRECTS })),
      headers: url.username ? { authorization: `Basic ${Buffer.from(login.join(":")).toString("base64")}` } : {},
      signal,
    }).catch(broke);
    body.on("error", () => {});
    if (statusCode !== 200) throw failed(`HTTP ${statusCode}`, statusCode >= 500 || statusCode === 429);
    async function* chunks() {
      try {
        yield* body;
      } catch (error) {
        broke(error);
      }
    }
    const length = headers["content-length"];
    return { length: length === undefined ? undefined : Number(length), chunks: chunks(), close };
  } catch (error) {
    await close();
    throw error;
  }
}
