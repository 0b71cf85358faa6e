// Where an image comes from: a file on the machine that runs Pulumi, or a URL that this machine can reach.
import { open } from "node:fs/promises";
import { fileURLToPath } from "node:url";
import { messageOf, ProviderError } from "../../../core/runtime/errors";
import { request } from "../../../core/runtime/http";
import type { Operation } from "../../../core/runtime/operation";

const CHUNK_BYTES = 1024 * 1024;
const MOST_DOWNLOADS = 4;
const SILENCE_MS = 60_000;

export interface Content {
  /** Unknown for a chunked response. */
  length?: number;
  /** A chunk is valid only until the next is asked for. */
  chunks: AsyncIterable<Buffer> | Iterable<Buffer>;
}

type Opened = Content & { close(): Promise<unknown> };

export const inMemory = (bytes: Buffer): Content => ({ length: bytes.length, chunks: [bytes] });

/** A download failed in a way that another try may not. */
export class DownloadBroke extends ProviderError {}

export const isUrl = (source: string) => /^[a-z][a-z\d+.-]*:\/\//i.test(source);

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

/** Opens the source for `use`, and again a few times if the download breaks off. */
export async function withSource<T>(source: string, operation: Operation, use: (content: Content) => Promise<T>) {
  for (let tries = 1; ; tries++) {
    let opened: Opened | undefined;
    try {
      opened = await (/^https?:\/\//i.test(source) ? download(source, operation) : openFile(source));
      return await use(opened);
    } catch (error) {
      if (!(error instanceof DownloadBroke) || tries === MOST_DOWNLOADS) throw error;
      operation.progress(`starting over after: ${error.message}`);
    } finally {
      await opened?.close();
    }
    await operation.sleep(100 * 2 ** tries);
  }
}

async function openFile(source: string): Promise<Opened> {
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

async function download(source: string, { session, signal }: Operation): Promise<Opened> {
  const failed = (why: string, passing: boolean) =>
    new (passing ? DownloadBroke : ProviderError)(`Cannot download ${sourceLabel(source)}: ${why}`);
  const broke = (error: unknown): never => {
    signal.throwIfAborted();
    const { code = "" } = error as NodeJS.ErrnoException;
    throw failed(messageOf(error) || code, !/CERT|SIGNATURE|ENOTFOUND|INVALID/.test(code));
  };
  const url = new URL(source);
  session.conceal(url.password);
  const options = { signal, silenceMs: SILENCE_MS, followRedirects: true };
  const { status, length, body, close } = await request(url, session, options).catch(broke);
  if (status !== 200) {
    await close();
    throw failed(`HTTP ${status}`, status >= 500 || status === 429);
  }
  async function* chunks() {
    try {
      yield* body;
    } catch (error) {
      broke(error);
    }
  }
  return { length, chunks: chunks(), close };
}
