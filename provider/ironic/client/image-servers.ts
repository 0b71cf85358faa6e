import { createHash } from "node:crypto";
import { messageOf, ProviderError } from "../../core/runtime/errors";
import { child } from "../../core/runtime/values";

const PATIENCE_MS = 5000;
const MOST_LIST_BYTES = 4 * 2 ** 20;

type Verdict = { matches: boolean; sha256: string } | { trouble: string };

export const isHttp = (url: string | undefined): url is string => /^https?:\/\//i.test(url ?? "");

const reasonOf = (error: unknown) => String(child(child(error, "cause"), "code") ?? messageOf(error));

/** Asks the servers that hold images and firmware. A fleet shares its image, so each question is asked once in a run. */
class ImageServers {
  private readonly closing = new AbortController();
  private readonly heads = new Map<string, Promise<string | undefined>>();
  private readonly verdicts = new Map<string, Promise<Verdict>>();

  /** Why a URL does not answer, if it does not. Ironic checks an image with the same request. */
  troubleWith(url: string): Promise<string | undefined> {
    const head = () => this.open(url, "HEAD", AbortSignal.timeout(PATIENCE_MS)).then(() => undefined, reasonOf);
    return remember(this.heads, url, head);
  }

  /** Downloads an image, to see whether its digest is `checksum` or is in the list at that URL. */
  compare(source: string, checksum: string): Promise<Verdict> {
    const download = () => this.download(source, checksum).catch((error) => ({ trouble: reasonOf(error) }));
    return remember(this.verdicts, `${checksum} ${source}`, download);
  }

  close(): void {
    this.closing.abort();
  }

  private async download(source: string, checksum: string): Promise<Verdict> {
    const listed =
      (checksum.includes("://") ? await this.text(checksum) : checksum).toLowerCase().match(/[\da-f]{32,}/g) ?? [];
    const has = (digits: number) => listed.some(({ length }) => length === digits);
    const algorithms = ["sha256", ...(has(128) ? ["sha512"] : []), ...(has(32) ? ["md5"] : [])];
    const hashes = algorithms.map((algorithm) => createHash(algorithm));
    for await (const chunk of await this.open(source)) for (const hash of hashes) hash.update(chunk);
    const digests = hashes.map((hash) => hash.digest("hex"));
    return { matches: listed.some((hex) => digests.includes(hex)), sha256: digests[0] ?? "" };
  }

  private async text(url: string): Promise<string> {
    let bytes = Buffer.alloc(0);
    for await (const chunk of await this.open(url)) {
      bytes = Buffer.concat([bytes, chunk]);
      if (bytes.length > MOST_LIST_BYTES) throw new ProviderError("it is over 4 MiB");
    }
    return new TextDecoder().decode(bytes);
  }

  private async open(text: string, method = "GET", signal = this.closing.signal) {
    const url = new URL(text);
    const login = url.username && decodeURIComponent(`${url.username}:${url.password}`);
    const headers = login ? { authorization: `Basic ${Buffer.from(login).toString("base64")}` } : undefined;
    Object.assign(url, { username: "", password: "" });
    const { fetch } = await import("undici");
    const { ok, status, body } = await fetch(url, { method, headers, signal });
    if (ok) return body ?? [];
    await body?.cancel();
    throw new ProviderError(`HTTP ${status}`);
  }
}

function remember<T>(answers: Map<string, T>, key: string, ask: () => T): T {
  const answer = answers.get(key) ?? ask();
  answers.set(key, answer);
  return answer;
}

export const imageServers = () => new ImageServers();
