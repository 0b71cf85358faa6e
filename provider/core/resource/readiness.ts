import { connect } from "node:net";
import { formatDuration } from "../../../core/runtime/duration";
import { messageOf, ProviderError } from "../../../core/runtime/errors";
import { request } from "../../../core/runtime/http";
import type { Operation } from "../../../core/runtime/operation";
import type { Session } from "../../../core/runtime/session";
import { child, compact } from "../../../core/runtime/values";
import type { ReadyWhen } from "./inputs";

const ATTEMPT_MS = 5000;
const PAUSE_MS = 500;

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

export async function awaitReady(probe: Probe, timeoutMs: number, title: string, operation: Operation): Promise<void> {
  for (const deadline = Date.now() + timeoutMs; ; await operation.sleep(PAUSE_MS)) {
    const why = await whyNotReady(probe, operation);
    if (!why) return;
    if (Date.now() > deadline) {
      throw new ProviderError(
        `The ${title} is deployed, but was not ready after ${formatDuration(timeoutMs)} (${why}). Check its console, and readyWhen.`,
      );
    }
    // This wait has its own limit.
    operation.advanced();
    operation.progress(`${title} is deployed, but not ready (${why})`);
  }
}
