import { createHash } from "node:crypto";
import { unescape as percentDecoded } from "node:querystring";
import { setTimeout as delay } from "node:timers/promises";
import { type Answer, readStart, request } from "../../core/runtime/http";
import type { Session } from "../../core/runtime/session";
import { listedDigest, MOST_LIST_BYTES } from "../../core/schema/checksum-list";
import { parseDigest } from "../../core/schema/digest";
import { diagnose } from "./connection/failures";

const PATIENCE_MS = 5000;
const LIST_MS = 15_000;
const SILENCE_MS = 60_000;
/** The pauses before a busy server is asked again. One 503 must not stop a whole fleet. */
const PAUSES_MS = [200, 800];

/** Why a file cannot be had. */
export class Trouble {
  constructor(
    readonly reason: string,
    /** With "no answer", the conductor or the BMC may still reach what this machine cannot. */
    readonly kind: "missing" | "bad answer" | "no answer",
  ) {}
}

type Method = "GET" | "HEAD";
type Verdict = { matches: boolean; sha256: string } | Trouble;

export const isHttp = (url: string | undefined): url is string => /^https?:\/\//i.test(url ?? "");

/** What shows that a 200 does not bring the file, such as a login page in its place. */
function flawOf({ length, contentType = "" }: Answer, { pathname }: URL): Trouble | undefined {
  // A folder is an installer's tree, and its index is a page.
  if (pathname.endsWith("/")) return undefined;
  if (length === 0) return new Trouble("an empty file", "bad answer");
  return /^text\/html/i.test(contentType) ? new Trouble("a web page in place of the file", "bad answer") : undefined;
}

/** Asks the servers that hold images and firmware. A fleet shares its image, so each question is asked once in a run. */
class ImageServers {
  private readonly closing = new AbortController();
  private readonly troubles = new Map<string, Promise<Trouble | undefined>>();
  private readonly lists = new Map<string, Promise<string | Trouble>>();
  private readonly verdicts = new Map<string, Promise<Verdict>>();

  constructor(private readonly session: Session) {}

  /** Why a URL does not give its file, if it does not. Ironic checks an image with HEAD; a BMC only ever sends GET. */
  troubleWith(url: string, method: Method): Promise<Trouble | undefined> {
    return remember(this.troubles, `${method} ${url}`, async () => {
      const trouble = await this.ask(url, method, PATIENCE_MS, async (answer) => flawOf(answer, new URL(url)));
      // Ironic too accepts a folder whose index is forbidden.
      return trouble?.reason === "HTTP 403" && url.endsWith("/") ? undefined : trouble;
    });
  }

  /** The text of a list of digests. */
  list(url: string): Promise<string | Trouble> {
    return remember(this.lists, url, () =>
      this.ask(url, "GET", LIST_MS, async ({ body }) => {
        const { text, cut } = await readStart(body, MOST_LIST_BYTES);
        return cut ? new Trouble("over 4 MiB, which no checksum file is", "bad answer") : text;
      }),
    );
  }

  /** The digest, in hexadecimal, that the list at `checksumUrl` gives for the image's file name. */
  async listed(source: string, checksumUrl: string): Promise<string | Trouble> {
    const list = await this.list(checksumUrl);
    if (list instanceof Trouble) return list;
    const found = listedDigest(list, percentDecoded(URL.parse(source)?.pathname ?? source));
    return "fault" in found ? new Trouble(`a file that ${found.fault}`, "bad answer") : found.hex;
  }

  /** Like `listed`, with `undefined` where the digest cannot be learnt from here. It never rejects. */
  async digestOf(source: string, checksumUrl: string): Promise<string | undefined> {
    const digest = isHttp(checksumUrl) ? await this.listed(source, checksumUrl) : undefined;
    return digest instanceof Trouble ? undefined : digest;
  }

  /** Downloads a file, to see whether it has this digest. */
  compare(source: string, digest: string): Promise<Verdict> {
    const { algorithm, hex } = parseDigest(digest);
    return remember(this.verdicts, `${hex} ${source}`, () =>
      this.ask(source, "GET", undefined, async ({ body }) => {
        const hashes = [...new Set(["sha256", algorithm])].map((name) => createHash(name));
        for await (const chunk of body) for (const hash of hashes) hash.update(chunk);
        const digests = hashes.map((hash) => hash.digest("hex"));
        return { matches: digests.includes(hex), sha256: digests[0] ?? "" };
      }),
    );
  }

  close(): void {
    this.closing.abort();
  }

  private async ask<T>(
    url: string,
    method: Method,
    limitMs: number | undefined,
    read: (answer: Answer) => Promise<T>,
  ): Promise<T | Trouble> {
    for (const pauses = [...PAUSES_MS]; ; await delay(pauses.shift())) {
      const expiry = limitMs === undefined ? undefined : AbortSignal.timeout(limitMs);
      const signal = expiry ? AbortSignal.any([this.closing.signal, expiry]) : this.closing.signal;
      const options = { method, signal, silenceMs: SILENCE_MS, followRedirects: true };
      let answer: Answer | undefined;
      try {
        answer = await request(new URL(url), this.session, options);
        const { status } = answer;
        if (status === 200) return await read(answer);
        if ((status < 500 && status !== 429) || pauses.length === 0)
          return new Trouble(`HTTP ${status}`, status === 404 || status === 410 ? "missing" : "bad answer");
      } catch (error) {
        const reason = expiry?.aborted ? "it took too long" : diagnose(error).reason;
        if (!answer) return new Trouble(reason, "no answer");
        if (signal.aborted || pauses.length === 0)
          return new Trouble(`a download that broke off: ${reason}`, "bad answer");
      } finally {
        await answer?.close();
      }
    }
  }
}

function remember<T>(answers: Map<string, T>, key: string, ask: () => T): T {
  const answer = answers.get(key) ?? ask();
  answers.set(key, answer);
  return answer;
}

export const imageServers = (session: Session) => new ImageServers(session);
