// `readyWhen`: when a machine or a guest counts as up.
import { connect } from "node:net";
import { z } from "zod";
import { formatDuration } from "../runtime/duration";
import { messageOf, ProviderError } from "../runtime/errors";
import { request } from "../runtime/http";
import type { Operation } from "../runtime/operation";
import type { Session } from "../runtime/session";
import { child, compact } from "../runtime/values";
import { optional, type Rule, text } from "../schema/fields";
import { duration } from "../schema/units";

const ATTEMPT_MS = 5000;
const PAUSE_MS = 500;
export const READY_TIMEOUT = "15m";

export const httpUrl = text.refine(
  (url) => /^https?:\/\/[^@/]+(\/|$)/i.test(url) && URL.canParse(url),
  "must be an http or https URL without credentials",
);

/** `defaultHost` and `since` complete the descriptions, which differ by resource. */
export const readinessFields = (defaultHost: string, since: string) => ({
  tcpPort: optional(z.int().min(1).max(65535), "A port that accepts connections once the machine is ready."),
  host: optional(text, `The host for \`tcpPort\`. Defaults to ${defaultHost}.`),
  url: optional(httpUrl, "A URL that answers with a status below 400 once the machine is ready."),
  insecure: optional(z.boolean(), "Whether to accept any certificate at `url`."),
  timeout: optional(duration, `How long to wait after ${since}.`, { default: READY_TIMEOUT }),
});

type Fields = ReturnType<typeof readinessFields>;
export type ReadyWhen = z.output<z.ZodObject<Fields>>;

export const checkProbe: Rule<Fields> = ({ tcpPort, url, host }, complain) => {
  if ((tcpPort === undefined) === (url === undefined)) complain([], "needs either tcpPort or url");
  else if (url && host) complain("host", "goes with tcpPort, not with url");
};

export type Probe = { host: string; port: number } | { url: string; insecure?: boolean };

export function probeFor(readyWhen: ReadyWhen | undefined, host: string): Probe | undefined {
  if (readyWhen?.url) return compact({ url: readyWhen.url, insecure: readyWhen.insecure });
  return readyWhen?.tcpPort ? { host: readyWhen.host ?? host, port: readyWhen.tcpPort } : undefined;
}

/** Why the machine is not ready, or `undefined` if it is. */
export async function whyNotReady(probe: Probe, operation: Operation): Promise<string | undefined> {
  const expiry = AbortSignal.timeout(ATTEMPT_MS);
  const signal = AbortSignal.any([operation.signal, expiry]);
  try {
    if ("url" in probe) await fetchOnce(probe, operation.session, signal);
    else {
      const socket = connect({ host: probe.host.replace(/^\[|\]$/g, ""), port: probe.port, signal });
      await new Promise((resolve, reject) => socket.on("connect", resolve).on("error", reject)).finally(() =>
        socket.destroy(),
      );
    }
    return undefined;
  } catch (error) {
    const cause = expiry.aborted ? "no answer" : (child(error, "code") ?? messageOf(error));
    return `${"url" in probe ? probe.url : `${probe.host} port ${probe.port}`}: ${cause}`;
  }
}

async function fetchOnce(
  { url, insecure }: { url: string; insecure?: boolean },
  session: Session,
  signal: AbortSignal,
) {
  const tls = { rejectUnauthorized: !insecure };
  const { status, close } = await request(new URL(url), session, { direct: true, tls, signal });
  await close();
  if (status >= 400) throw new ProviderError(`HTTP ${status}`);
}

/** Asks `whyNot` until it gives no reason. `subject` is such as "node n0 is deployed". */
export async function awaitReady(
  whyNot: () => Promise<string | undefined>,
  timeoutMs: number,
  subject: string,
  operation: Operation,
): Promise<void> {
  for (const deadline = Date.now() + timeoutMs; ; await operation.sleep(PAUSE_MS)) {
    const why = await whyNot();
    if (!why) return;
    if (Date.now() > deadline) {
      throw new ProviderError(
        `The ${subject}, but was not ready after ${formatDuration(timeoutMs)} (${why}). Check its console, and readyWhen.`,
      );
    }
    // This wait has its own limit.
    operation.advanced();
    operation.progress(`${subject}, but not ready (${why})`);
  }
}
